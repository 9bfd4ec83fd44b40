//! The faults stop. Then no agent may stay waiting, and the owner can close every record (R12).

use delegator_core::{
    Command, Fact, Liveness, Receipt, RecordId, Rule::R12, Stage, testing::Scenario,
};

use super::{faults::Odds, truth::demand, world::World};

/// Far more than any run needs, so that running out means being stuck.
const STEPS_MAX: usize = 3000;

impl World {
    pub(super) fn heal(&mut self) {
        self.odds = Odds::default();
        self.start_hub();
        self.wire.append(&mut self.held_up);
        for station in &mut self.stations {
            station.link.is_cut = false;
            station.agent.is_alive &= station.relay.is_some();
        }
        self.until(Self::is_at_rest, "an agent or a delivery is left waiting");
        self.check_stops();

        let running = self.saved.state.sessions().filter(|session| session.is_open());
        for session in running.map(|session| session.id).collect::<Vec<_>>() {
            self.post(Scenario::owner(), Command::End { session, force: false });
        }
        self.until(Self::has_stopped, "a generation does not end");

        for record in self.open_records(|_| true) {
            let abandon = Command::Abandon { record, note: "nothing more can be learnt".into() };
            let ways = [self.reconcile(record), Command::Acknowledge { record }, abandon];
            // Each way fits some records, and is refused for the others.
            for way in ways.into_iter().chain([Command::Cancel { record }]) {
                let _ = self.commit(&Scenario::owner(), way);
            }
        }
        demand(self.open_records(|_| true).is_empty(), R12, "a record cannot be closed");
        self.stop_hub();
        self.start_hub();
        self.saved.check_disk_at_end(&self.disk);
        for record in self.saved.state.records() {
            self.truth.compare(record);
            let accepts = |line: &Receipt| {
                line.evidence.as_ref().is_some_and(|seen| seen.fact == Fact::Accepted)
            };
            let has_lost = self.truth.settled_in_terminal(record.id).is_some();
            self.reached.extend(match (record.in_terminal.is_some(), record.claim.is_some()) {
                (true, false) => Some("answered in the terminal"),
                (true, true) => Some("reply lost the race"),
                (false, _) => (has_lost && record.remarks.iter().any(accepts))
                    .then_some("history hid the winner"),
            });
        }
    }

    fn open_records(&self, suits: impl Fn(Stage) -> bool) -> Vec<RecordId> {
        let open = self.saved.state.open_records();
        open.filter(|record| suits(record.stage)).map(|record| record.id).collect()
    }

    /// Lets everything run, with an owner who replies to every request.
    fn until(&mut self, is_done: fn(&Self) -> bool, otherwise: &str) {
        for _ in 0..STEPS_MAX {
            if self.wire.is_empty() && is_done(self) {
                return;
            }
            self.work(true);
            for record in self.open_records(|stage| stage == Stage::Pending) {
                let reply = self.reply(record);
                let _ = self.commit(&Scenario::owner(), reply);
            }
        }
        demand(false, R12, otherwise);
    }

    fn is_at_rest(&self) -> bool {
        self.stations.iter().all(|station| {
            let work = self.saved.state.work(station.transport).unwrap();
            let agent = &station.agent;
            let is_idle = !agent.is_in_turn && agent.input.is_empty() && agent.output.is_empty();
            match &station.relay {
                // A dead agent's bridge has yet to end its generation.
                Some(relay) => {
                    agent.is_alive && is_idle && relay.job().is_none() && work.ready.is_empty()
                }
                None => work.state == Liveness::Ended,
            }
        })
    }

    fn has_stopped(&self) -> bool {
        self.stations.iter().all(|station| station.relay.is_none())
            && self.saved.state.sessions().all(|session| !session.is_open())
    }
}
