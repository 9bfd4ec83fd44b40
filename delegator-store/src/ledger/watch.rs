//! Queries, and those that wait for their view to change.

use delegator_core::{Caller, Id, Query, Stage, Timestamp, Touched, View};

use super::{LedgerError, Reply, memory::Memory};

/// When a query's view is the one to return.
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

pub(super) struct Watch {
    caller: Caller,
    query: Query,
    until: Until,
    interest: Option<Id>,
    reply: Reply<View>,
}

impl Watch {
    pub(super) fn new(caller: Caller, query: Query, until: Until, reply: Reply<View>) -> Self {
        Self { caller, query, until, interest: None, reply }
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
        match memory.resolve(|set| set.query(&watch.caller, &watch.query, now)).await {
            Ok(view) if !watch.until.is_met_by(&view) => {
                // Dropping the cancelled ones before growing bounds them by the live ones.
                if self.0.len() == self.0.capacity() {
                    self.0.retain(|watch| !watch.reply.is_closed());
                }
                watch.interest = view.interest();
                self.0.push(watch);
            }
            result => drop(watch.reply.send(result)),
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
            |watch: &mut Watch| touched.is_none_or(|touched| touched.concerns(watch.interest));
        let mut due: Vec<_> = self.0.extract_if(.., is_due).collect();
        // A bridge that waits for its work goes before the listings, which cost more.
        due.sort_by_key(|watch| watch.interest.is_none());
        for watch in due {
            self.serve(watch, memory, now).await;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
