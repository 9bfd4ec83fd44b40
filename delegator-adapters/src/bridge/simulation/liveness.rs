//! What the log must say of each bridge's presence, judged by when its query was truly open.

use std::time::Duration;

use delegator_core::{
    Command, Event, Liveness,
    Rule::{R5, R12},
    SessionChange, Transport,
};

use super::{truth::demand, world::World};

/// How long a bridge may be away. It is written out, so that a change to the core's limit shows.
const ABSENCE_ALLOWED: Duration = Duration::from_secs(10);
/// How long the hub may take to record what it can see: one step to hear of it, one to reach its
/// deadline, and one to try again after a failure.
const DELAY_ALLOWED: Duration = Duration::from_secs(3);
/// A claim makes an unreachable generation live, though its bridge may never ask for work again. The
/// hub reads the generation of an unreachable bridge on another machine only this often.
const REREAD_EVERY: Duration = Duration::from_secs(60);

impl World {
    /// Judges or notes an entry that bears on a bridge's presence.
    pub(super) fn liveness_saved(&mut self, command: &Command, event: &Event) {
        match (command, event) {
            (Command::Presence { transport, reachable: false }, _) => {
                self.check_is_absent(*transport);
            }
            (
                Command::Claim { .. },
                Event::Session { id, change: SessionChange::Became(Liveness::Live) },
            ) => {
                let latest =
                    self.stations.iter_mut().rfind(|station| station.transport.session == *id);
                latest.unwrap().revived_by_claim_at = Some(self.clock.steady());
            }
            _ => {}
        }
    }

    /// Calling a bridge unreachable makes its deliveries Uncertain, so it must never be said of one
    /// that was there.
    fn check_is_absent(&self, transport: Transport) {
        let station = self.stations.iter().find(|station| station.transport == transport).unwrap();
        let absence = self.clock.steady().since(station.work_query.last_open);
        demand(absence >= ABSENCE_ALLOWED, R5, "a bridge that was there was recorded unreachable");
    }

    /// A hub that has run without trouble for long enough has recorded every absence, return and death.
    pub(super) fn check_liveness_is_recorded(&self) {
        let now = self.clock.steady();
        let untroubled = now.since(self.hub_untroubled_since);
        if self.hub.is_none() || untroubled < DELAY_ALLOWED {
            return;
        }
        for station in &self.stations {
            let session = self.saved.state.session(station.transport.session).unwrap();
            let liveness = session.generation(station.transport.generation).unwrap().liveness;
            // A hub cannot count the time before it started.
            let absence = now.since(station.work_query.last_open).min(untroubled);
            if station.work_query.is_open() {
                let is_back = liveness != Liveness::Unreachable;
                demand(is_back, R12, "a bridge that has returned is still recorded unreachable");
            }
            let awaits_reread = !station.is_on_hubs_machine
                && station
                    .revived_by_claim_at
                    .is_some_and(|at| now.since(at) < REREAD_EVERY + DELAY_ALLOWED);
            if absence >= ABSENCE_ALLOWED + DELAY_ALLOWED && !awaits_reread {
                demand(liveness != Liveness::Live, R12, "an absent bridge is still recorded live");
            }
            if station.is_on_hubs_machine && station.relay.is_none() && absence >= DELAY_ALLOWED {
                let is_ended = liveness == Liveness::Ended;
                demand(is_ended, R12, "a bridge died on the hub's machine, and was not ended");
            }
        }
    }
}
