//! What the log must say of each turn's end and each death, judged by what the agent truly did (R14).

use delegator_core::{
    Entry, Event, InboxItem, Listed, Listing, Liveness, Query, Rule::R14, SessionChange, SessionId,
    StopReason, TurnOutcome, WorkingSet, testing::Scenario,
};

use super::{
    station::{Ending, Station},
    truth::demand,
    world::World,
};

impl World {
    /// Turns are logged in order, each as it truly ended. Only a bridge that is leaving may skip one.
    pub(super) fn turn_saved(&mut self, entry: &Entry) {
        let Event::Session { change: SessionChange::TurnEnded(end), .. } = &entry.event else {
            return;
        };
        let is_sender =
            |station: &&mut Station| entry.by.credential == Some(station.credentials[1]);
        let station = self.stations.iter_mut().find(is_sender).unwrap();
        let unlogged = &station.agent.turns[station.turns_logged..];
        let skipped = unlogged.iter().position(|outcome| *outcome == end.outcome);
        let is_true = skipped.is_some_and(|count| count == 0 || station.ending != Ending::NotYet);
        demand(is_true, R14, "a turn is said to have ended otherwise than it did");
        station.turns_logged += skipped.unwrap() + 1;
    }

    /// Once everything is at rest, the inbox has every agent that has stopped, for the true reason.
    pub(super) fn check_stops(&mut self) {
        let mut whole = WorkingSet::default();
        self.saved.log.iter().for_each(|entry| whole.apply(entry));
        let query = Query::List(Listing::of(Listed::InboxWithStops));
        let inbox = whole.query(&Scenario::owner(), &query, self.clock.wall()).unwrap();
        let inbox = Vec::<InboxItem>::try_from(inbox).unwrap();
        for station in &self.stations {
            let session = self.saved.state.session(station.transport.session).unwrap();
            if session.generations.len() != station.transport.generation as usize {
                continue;
            }
            let (shown, expected) = (reason_in(&inbox, session.id), self.true_reason(station));
            if let Some(expected) = expected {
                demand(
                    shown == Some(expected),
                    R14,
                    "an agent has stopped, and the inbox is silent",
                );
                self.reached.insert(match expected {
                    StopReason::Finished => "stop after a finished turn",
                    StopReason::Failed => "stop after a failed turn",
                    _ => "stop after a death",
                });
            }
        }
    }

    /// None where it need have no stop.
    fn true_reason(&self, station: &Station) -> Option<StopReason> {
        if station.relay.is_none() {
            // A bridge that had begun to stop may have said why before it died.
            let was_killed = station.ending == Ending::NotYet && !self.was_ended_by_owner(station);
            return was_killed.then_some(StopReason::Lost);
        }
        let work = self.saved.state.work(station.transport).unwrap();
        let stays = station.relay.as_ref().is_some_and(|relay| !relay.once);
        if !stays || station.ending != Ending::NotYet || work.state != Liveness::Live {
            return None;
        }
        let turns = &station.agent.turns;
        demand(station.turns_logged == turns.len(), R14, "a turn ended, and the log is silent");
        Some(match turns.last()? {
            TurnOutcome::Finished => StopReason::Finished,
            _ => StopReason::Failed,
        })
    }

    fn was_ended_by_owner(&self, station: &Station) -> bool {
        let changes = self.saved.log.iter().rev().filter_map(|entry| match &entry.event {
            Event::Session { id, change } if *id == station.transport.session => Some(change),
            _ => None,
        });
        changes.take_while(|change| !matches!(change, SessionChange::Began(_))).any(|change| {
            matches!(change, SessionChange::Became(Liveness::Fenced))
                || matches!(change, SessionChange::Ended { ending, .. } if !ending.proved)
        })
    }
}

fn reason_in(inbox: &[InboxItem], session: SessionId) -> Option<StopReason> {
    inbox.iter().find_map(|item| match item {
        InboxItem::Stop(stop) if stop.session.id == session => Some(stop.reason),
        _ => None,
    })
}
