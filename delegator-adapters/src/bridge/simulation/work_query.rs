//! A bridge's query for its work, held open in the real ledger as the driver's `watch_work` holds it.
//!
//! Nothing here polls the state on a bridge's behalf. If the ledger fails to wake a query, its
//! bridge never hears of the reply, and its agent stays waiting.

use delegator_core::{Query, Rule::R12, Timestamp, View, Work};
use delegator_store::LedgerError;

use super::{hub::Watch, station::Ending, truth::demand, world::World};

pub(super) struct WorkQuery {
    progress: Progress,
    /// The work that the bridge last heard of. The ledger answers only when it differs.
    known: Option<Work>,
    /// When the ledger last had this query open, by the steady clock; at first, when the generation
    /// began. It is noted apart from the ledger's attendance, so that it can check that.
    pub(super) last_open: Timestamp,
}

enum Progress {
    NotSent,
    /// It waits in the ledger.
    Open(Watch),
    /// The answer is on its way back to the bridge.
    Answered(Result<View, LedgerError>),
}

impl WorkQuery {
    pub(super) fn new(now: Timestamp) -> Self {
        Self { progress: Progress::NotSent, known: None, last_open: now }
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.progress, Progress::Open(_))
    }

    /// The connection broke. As after any error, the bridge will ask for its work afresh.
    pub(super) fn disconnect(&mut self) {
        self.progress = Progress::NotSent;
        self.known = None;
    }
}

impl World {
    /// The bridge takes its query's answer, if there is one, and asks again.
    pub(super) fn watch_work(&mut self, index: usize) {
        let station = &mut self.stations[index];
        let query = &mut station.work_query;
        // A driver that has begun to shut down no longer listens for work.
        let Some(relay) = station.relay.as_mut().filter(|_| station.ending == Ending::NotYet)
        else {
            return;
        };
        let Some(hub) = &self.hub else { return };
        if station.link.is_cut || query.is_open() {
            return;
        }
        if let Progress::Answered(answer) =
            std::mem::replace(&mut query.progress, Progress::NotSent)
        {
            match answer {
                Ok(View::Work(work)) => {
                    query.known = Some(work.clone());
                    relay.work(work);
                }
                Err(LedgerError::Refused(refusal)) => return relay.stop(Some(refusal.into())),
                other => panic!("a query for work gave {other:?}"),
            }
        }
        let known = query.known.clone().map(|work| View::Work(work).fingerprint());
        query.progress = Progress::Open(hub.watch(station.as_bridge.clone(), Query::Work, known));
        self.run_work_query(index);
    }

    /// Lets an open query go as far as it can. If it sleeps on, its work must be unchanged.
    pub(super) fn run_work_query(&mut self, index: usize) {
        let station = &mut self.stations[index];
        let query = &mut station.work_query;
        let (Some(hub), Progress::Open(watch)) = (&mut self.hub, &mut query.progress) else {
            return;
        };
        query.last_open = self.clock.steady();
        match hub.run(watch) {
            Some(answer) => query.progress = Progress::Answered(answer),
            None => {
                let is_unchanged = self.saved.state.work(station.transport) == query.known;
                demand(is_unchanged, R12, "a bridge sleeps on work that has changed");
            }
        }
    }

    /// Time has passed, during which the open queries stayed open.
    pub(super) fn note_open_work_queries(&mut self) {
        for station in self.stations.iter_mut().filter(|station| station.work_query.is_open()) {
            station.work_query.last_open = self.clock.steady();
        }
    }
}
