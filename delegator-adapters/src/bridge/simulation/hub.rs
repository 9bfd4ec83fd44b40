//! The hub: the real `decide` and `apply` over a log that outlives it, and the wire that leads to it.

use std::collections::BTreeMap;

use delegator_core::{
    Answer, Caller, Checker, Command, Entry, Event, Outcome, RecordChange, RecordId, Refusal,
    Request, Rule, SessionChange, Source, Stage, State,
};

use super::{truth::demand, world::World};

#[derive(Default)]
pub(super) struct Hub {
    /// What is on disk.
    pub(super) log: Vec<Entry>,
    secrets: BTreeMap<RecordId, Answer>,
    /// What the log comes to. While the hub is down, only the checks may read it.
    pub(super) state: State,
    checker: Checker,
    pub(super) is_down: bool,
    /// Requests on their way. They arrive in any order, however late.
    pub(super) wire: Vec<Packet>,
}

#[derive(Clone)]
pub(super) struct Packet {
    pub(super) caller: Caller,
    pub(super) request: Request,
    /// The station that waits for the reply, and which of its tries this is.
    pub(super) reply_to: Option<(usize, u64)>,
}

impl Hub {
    pub(super) fn restart(&mut self) {
        let mut replayed = State::default();
        self.log.iter().for_each(|entry| replayed.apply(entry));
        demand(replayed == self.state, Rule::R12, "the log replays to another state");
        self.is_down = false;
    }
}

impl World {
    /// Lets one request arrive, with whatever goes wrong on the way there and back.
    pub(super) fn serve(&mut self) {
        // A slow request lets the others pass it.
        let waiting = self.hub.wire.len();
        if waiting == 0 || self.hub.is_down {
            return;
        }
        let packet = self.hub.wire.remove(self.dice.below(waiting));
        if self.fault(self.odds.loss, "request lost") {
            return;
        }
        if self.fault(self.odds.repeat, "request repeated") {
            self.held_up.push(packet.clone());
        }
        if self.fault(self.odds.repeat, "request held up") {
            return self.held_up.push(packet);
        }
        if self.fault(self.odds.hub_death, "hub killed before saving") {
            return self.kill_hub();
        }
        let result = self.commit(&packet.caller, packet.request);
        if self.fault(self.odds.hub_death, "hub killed after saving") {
            return self.kill_hub();
        }
        if !self.fault(self.odds.loss, "reply lost")
            && let Some((station, attempt)) = packet.reply_to
        {
            self.stations[station].receive(attempt, result);
        }
    }

    pub(super) fn commit(
        &mut self,
        caller: &Caller,
        request: impl Into<Request>,
    ) -> Result<Outcome, Refusal> {
        let (request, hub) = (request.into(), &mut self.hub);
        let result = hub.state.execute(caller, request.clone(), self.now);
        if self.traces {
            let result = result.as_ref().map(|(decision, _)| decision.entries().len());
            println!("hub: {request:?} => {result:?}");
        }
        let (decision, mut outcome) = result?;
        hub.secrets.extend(decision.secret().cloned());
        hub.log.extend_from_slice(decision.entries());
        if let Some(secret) = outcome.concealed().and_then(|record| hub.secrets.get(&record)) {
            outcome.reveal(secret.clone());
        }
        for entry in decision.entries() {
            self.hub.checker.check(entry).unwrap_or_else(|violation| panic!("{violation}"));
            self.truth.saved(&self.hub.state, &request.command, entry);
            self.reached.extend(situation(&request.command, &entry.event));
            if let Event::Record { step: Some(step), .. } = entry.event {
                self.reached.insert(step.stage.as_str());
            }
        }
        if outcome.repeated && request.id.is_some() {
            self.reached.insert("retry recognised");
        }
        Ok(outcome)
    }
}

fn situation(command: &Command, event: &Event) -> Option<&'static str> {
    Some(match (command, event) {
        (Command::RevokeGrant { .. } | Command::RevokeCredential { .. }, Event::Session { .. }) => {
            "revoked"
        }
        (Command::Begin { identity, .. }, _) if identity.resume.is_some() => "resumed",
        (Command::End { force: true, .. }, _) => "ended by force",
        (_, Event::Session { change: SessionChange::InterruptRequested, .. }) => "interrupted",
        (_, Event::Record { change, step, .. }) => match (change, step.map(|step| step.stage)) {
            (RecordChange::Forwarded(_), _) => "forwarded",
            (RecordChange::ReplyDropped, _) => "cancel before the claim",
            (RecordChange::CancelRequested, _) => "cancel after the claim",
            (RecordChange::Observed { .. }, Some(Stage::Uncertain) | None) => return None,
            (RecordChange::Observed { evidence, .. }, _) => match (command, evidence.source) {
                (Command::Reconcile { .. }, _) => "uncertain settled by history",
                (_, Source::Bridge) => "claimed but not written",
                _ => return None,
            },
            _ => return None,
        },
        _ => return None,
    })
}
