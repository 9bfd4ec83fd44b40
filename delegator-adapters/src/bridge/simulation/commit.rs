//! Putting requests to the ledger, and checking what it saves and replies.
//!
//! An entry does not say which request caused it, and a killed hub replies to none. So each request
//! is decided again, in order, on the whole state that the checks keep. The ledger decided on its
//! working set, and must have saved exactly those entries or, after a fault, none of them.

use delegator_core::{
    Caller, Command, Entry, Event, Moment, Outcome, RecordChange, Refusal, Request,
    Rule::{R2, R12},
    Ruling, SessionChange, Source, Stage,
};
use delegator_store::LedgerError;

use super::{disk::AppendFault, truth::demand, world::World};

/// None if the hub died first.
type Reply = Option<Result<Outcome, LedgerError>>;

impl World {
    /// Carries out one request on a running hub, with nothing going wrong.
    pub(super) fn commit(&mut self, caller: &Caller, command: Command) -> Result<Outcome, Refusal> {
        match self.commit_together(&[(caller.clone(), command.into())], None).remove(0) {
            Some(Ok(outcome)) => Ok(outcome),
            Some(Err(LedgerError::Refused(refusal))) => Err(refusal),
            other => panic!("with no fault, the ledger gave {other:?}"),
        }
    }

    /// Gives a running hub several requests at once. The fault strikes their first append.
    pub(super) fn commit_together(
        &mut self,
        requests: &[(Caller, Request)],
        fault: Option<AppendFault>,
    ) -> Vec<Reply> {
        self.disk.replace_fault(fault);
        let replies = self.hub.as_mut().unwrap().execute(requests);
        // Refusals and retries append nothing, so the fault may have had nothing to strike.
        let struck = if self.disk.replace_fault(None).is_some() { None } else { fault };
        self.check_saved(requests, &replies);
        if let Some(fault) = struck {
            self.note_fault(fault.name());
            self.hub_untroubled_since = self.clock.steady();
        }
        if let Some(AppendFault::HubKilled { .. }) = struck {
            self.drop_hub();
        }
        for index in 0..self.stations.len() {
            self.run_work_query(index);
        }
        replies
    }

    fn check_saved(&mut self, requests: &[(Caller, Request)], replies: &[Reply]) {
        let appends = self.disk.take_saved_appends();
        let entries = appends.concat();
        let mut unexplained = entries.as_slice();
        let mut requests_saved = 0;
        for ((caller, request), reply) in requests.iter().zip(replies) {
            let saved = self.entries_of(caller, request, reply, unexplained);
            unexplained = &unexplained[saved.len()..];
            requests_saved += usize::from(!saved.is_empty());
            let result = reply.as_ref().map(|reply| reply.as_ref().map(|_| saved.len()));
            self.trace(format_args!("hub: {request:?} => {result:?}"));
            self.take_in(&request.command, saved);
            if request.id.is_some() && matches!(reply, Some(Ok(outcome)) if outcome.repeated) {
                self.reached.insert("retry recognised");
            }
        }
        demand(unexplained.is_empty(), R12, "the ledger saved what no request comes to");
        self.reached.extend((requests_saved > appends.len()).then_some("commit shared"));
    }

    /// The entries at the start of `unexplained` that this request saved. Its reply must agree.
    fn entries_of<'a>(
        &self,
        caller: &Caller,
        request: &Request,
        reply: &Reply,
        unexplained: &'a [Entry],
    ) -> &'a [Entry] {
        if matches!(reply, Some(Err(LedgerError::Store(error))) if !error.is_outcome_unknown()) {
            // The ledger says that it saved nothing. If it did, those entries stay unexplained.
            return &[];
        }
        let decision = self.saved.state.decide(caller, request, self.clock.wall());
        let decided = decision.as_ref().map_or(&[][..], |decision| decision.entries());
        let is_saved = unexplained.starts_with(decided);
        let otherwise = "the ledger and the whole state decide differently";
        match reply {
            Some(Ok(_)) => {
                demand(decision.is_ok(), R12, otherwise);
                demand(is_saved || unexplained.is_empty(), R12, otherwise);
                demand(is_saved, R2, "the ledger replied to a request that it had not saved");
            }
            Some(Err(LedgerError::Refused(refusal))) => {
                demand(decision.as_ref().err() == Some(refusal), R12, otherwise);
            }
            // The sender was told nothing definite, so it may or may not have been saved.
            Some(Err(_)) | None => {}
        }
        if is_saved { &unexplained[..decided.len()] } else { &[] }
    }

    /// Adds one command's entries to what the checks know, and judges each.
    fn take_in(&mut self, command: &Command, entries: &[Entry]) {
        self.saved.extend(entries);
        for entry in entries {
            self.truth.saved(&self.saved.state, command, entry);
            self.liveness_saved(command, &entry.event);
            self.turn_saved(entry);
            self.reached.extend(situation(command, &entry.event));
            if let Event::Record { step: Some(step), .. } = entry.event {
                self.reached.insert(step.stage.as_str());
            }
        }
    }
}

fn situation(command: &Command, event: &Event) -> Option<&'static str> {
    Some(match (command, event) {
        (Command::RevokeGrant { .. } | Command::RevokeCredential { .. }, Event::Session { .. }) => {
            "revoked"
        }
        (Command::Begin { identity, .. }, _) if identity.resume.is_some() => "resumed",
        (Command::End { force: true, .. }, _) => "ended by force",
        (Command::Presence { reachable: false, .. }, _) => "bridge unreachable",
        (Command::Presence { reachable: true, .. }, _) => "bridge live again",
        (_, Event::Session { change: SessionChange::InterruptRequested, .. }) => "interrupted",
        (_, Event::Erased(_)) => "erased",
        (_, Event::Happened { moment, .. }) => match **moment {
            Moment::Result { ruling: Ruling::Provider, .. } => "action allowed by the provider",
            Moment::Result { ruling: Ruling::Person { .. }, .. } => "action allowed by a person",
            _ => return None,
        },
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
