//! Queries, and those that wait for their view to change.

use delegator_core::{Caller, Interest, Query, Stage, Timestamp, Touched, View};

use super::{LedgerError, Reply, memory::Memory, pace::rows_if_long};

/// When a query's view is the one to return.
#[derive(Clone)]
pub(super) enum Until {
    Now,
    Unlike(String),
    Settled(Stage),
}

impl Until {
    pub(super) fn is_met_by(&self, view: &View) -> bool {
        match (self, view) {
            (Self::Unlike(known), _) => view.fingerprint() != *known,
            (Self::Settled(stage), View::Record(record)) => !record.awaits(*stage),
            _ => true,
        }
    }
}

/// What a query comes to.
pub(super) enum Found {
    View(View),
    /// A long listing of this many rows may have changed. Its waiter asks again, at its own pace.
    AskAgain {
        rows: usize,
    },
}

pub(super) struct Watch {
    caller: Caller,
    query: Query,
    until: Until,
    interest: Interest,
    /// The rows of the view that it waits on, if that is a long listing.
    long: Option<usize>,
    reply: Reply<Found>,
}

impl Watch {
    pub(super) fn new(caller: Caller, query: Query, until: Until, reply: Reply<Found>) -> Self {
        Self { caller, query, until, interest: Interest::default(), long: None, reply }
    }

    pub(super) fn fail(self, error: LedgerError) {
        let _ = self.reply.send(Err(error));
    }
}

/// The queries that are waiting.
#[derive(Default)]
pub(super) struct Watches(Vec<Watch>);

impl Watches {
    /// Answers a query now, or keeps it.
    pub(super) async fn serve(&mut self, mut watch: Watch, memory: &mut Memory, now: Timestamp) {
        if watch.reply.is_closed() {
            return;
        }
        let Watch { caller, query, .. } = &watch;
        match memory.resolve_ahead(|set, more| set.query_ahead(caller, query, now, more)).await {
            Ok(view) if !watch.until.is_met_by(&view) => {
                // Dropping the cancelled ones before growing bounds them by the live ones.
                if self.0.len() == self.0.capacity() {
                    self.0.retain(|watch| !watch.reply.is_closed());
                }
                watch.interest = Interest::of(&view);
                watch.long = rows_if_long(&view);
                self.0.push(watch);
            }
            result => drop(watch.reply.send(result.map(Found::View))),
        }
    }

    /// Reads again those that a commit touched; all of them, if that is unknown.
    pub(super) async fn wake(
        &mut self,
        touched: Option<&Touched>,
        memory: &mut Memory,
        now: Timestamp,
    ) {
        let is_due =
            |watch: &mut Watch| touched.is_none_or(|touched| touched.affects(&watch.interest));
        let mut due: Vec<_> = self.0.extract_if(.., is_due).collect();
        // A bridge that waits for its work goes before the listings, which cost more.
        due.sort_by_key(|watch| watch.interest.is_broad());
        for watch in due {
            match watch.long {
                Some(rows) => drop(watch.reply.send(Ok(Found::AskAgain { rows }))),
                None => self.serve(watch, memory, now).await,
            }
        }
    }

    pub(super) fn fail_all(&mut self, error: &LedgerError) {
        self.0.drain(..).for_each(|watch| watch.fail(error.clone()));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
