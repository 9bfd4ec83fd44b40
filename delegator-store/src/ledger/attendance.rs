//! Which bridges have a query for work open. It is kept here, where every such query ends up, so
//! that a bridge in this process counts just as one that calls through a hub.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use delegator_core::{Liveness, Transport};
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};

/// A bridge opened or closed a query for its work. Pass it to a
/// [`Presence`](delegator_core::Presence).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attendance {
    /// The bridge's generation.
    pub transport: Transport,
    /// Where that generation stood when the query was opened.
    pub state: Liveness,
    /// Whether the query was opened, rather than answered or dropped.
    pub arrived: bool,
}

#[derive(Default)]
pub(super) struct WorkQueries(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    opened: u64,
    open: BTreeMap<u64, Attendance>,
    listeners: Vec<UnboundedSender<Attendance>>,
}

/// Counts as an open query until it is dropped.
pub(super) struct OpenQuery<'a> {
    queries: &'a WorkQueries,
    number: u64,
}

impl WorkQueries {
    pub(super) fn open(&self, transport: Transport, state: Liveness) -> OpenQuery<'_> {
        let arrival = Attendance { transport, state, arrived: true };
        let mut inner = self.lock();
        inner.opened += 1;
        let number = inner.opened;
        inner.open.insert(number, arrival);
        inner.announce(arrival);
        OpenQuery { queries: self, number }
    }

    pub(super) fn listen(&self) -> UnboundedReceiver<Attendance> {
        let (listener, changes) = mpsc::unbounded();
        let mut inner = self.lock();
        for arrival in inner.open.values() {
            // The receiver is still in hand, so this cannot fail.
            let _ = listener.unbounded_send(*arrival);
        }
        inner.listeners.push(listener);
        changes
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inner {
    fn announce(&mut self, change: Attendance) {
        self.listeners.retain(|listener| listener.unbounded_send(change).is_ok());
    }
}

impl Drop for OpenQuery<'_> {
    fn drop(&mut self) {
        let mut inner = self.queries.lock();
        if let Some(arrival) = inner.open.remove(&self.number) {
            inner.announce(Attendance { arrived: false, ..arrival });
        }
    }
}
