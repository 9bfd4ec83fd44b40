//! How often a long listing is read again for those who wait on it.
//!
//! The writer reads every view, and no commit goes on meanwhile. Reading thousands of rows again at each
//! commit would take most of its time, so whoever waits on such a listing first sits out a pause.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use delegator_core::{Page, Query, View};
use futures_timer::Delay;

/// A shorter listing is read again at once.
const LONG_ROWS_MIN: usize = 100;
/// Some tens of times what a row takes to read, which leaves the writer nearly all of its time.
const PAUSE_PER_ROW: Duration = Duration::from_micros(50);

/// A row of a timeline is read from the store, which takes this many times as long as one in memory.
const STORED_ROW_WEIGHT: usize = 4;

/// When the present pause ends.
#[derive(Default)]
pub(super) struct Pace(Mutex<Option<Instant>>);

/// The rows of a long listing; none for any other view.
pub(super) fn rows_if_long(view: &View) -> Option<usize> {
    let rows = match view {
        View::Inbox(items) => items.len(),
        View::Records(records) | View::Page(Page { records, .. }) => records.len(),
        View::Sessions(sessions) => sessions.len(),
        View::Timeline(entries) => entries.len() * STORED_ROW_WEIGHT,
        _ => 0,
    };
    (rows >= LONG_ROWS_MIN).then_some(rows)
}

impl Pace {
    /// Waits until the pause is over, if this query lists records, sessions or a timeline.
    pub(super) async fn wait_for_turn(&self, query: &Query) {
        use Query::{Inbox, List, Mail, Open, Recent, Search, Sessions, Timeline};
        let lists = matches!(
            query,
            Inbox
                | Open
                | Mail
                | Recent { .. }
                | Sessions { .. }
                | List(_)
                | Search(_)
                | Timeline(_)
        );
        let until = self.until().filter(|_| lists);
        if let Some(left) = until.and_then(|until| until.checked_duration_since(Instant::now())) {
            Delay::new(left).await;
        }
    }

    /// Starts the pause that a listing of this length calls for.
    pub(super) fn pause(&self, rows: usize) {
        let pause = PAUSE_PER_ROW.saturating_mul(u32::try_from(rows).unwrap_or(u32::MAX));
        let mut until = self.until();
        *until = (*until).max(Some(Instant::now() + pause));
    }

    fn until(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
