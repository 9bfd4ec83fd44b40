//! What really happened, kept apart from the log, and the rules that tie the two together.

use std::collections::{BTreeMap, BTreeSet};

use delegator_core::{
    Action, ActionOutcome, Command, Entry, Erasure, Event, Evidence, Fact, Kind, Moment, Record,
    RecordChange, RecordId, Reply,
    Rule::{self, R1, R2, R3, R4, R5, R6, R7, R8, R10, R11, R13, R15},
    Ruling, Scope, Source, Stage, State, TerminalReply, TerminalRoute, Transport,
};

use super::{
    dice::Dice,
    protocol::{Serial, ToAgent, Want, circumstances_of, serial_of},
};

/// The first message, which the bridge sends by itself.
pub(super) const PROMPT: &str = "Begin";
/// How every command starts that an agent runs without asking.
pub(super) const UNASKED: &str = "unasked";
/// Every command that is allowed in a terminal, and part of every answer given there.
pub(super) const IN_TERMINAL: &str = "typed";
/// How every secret answer starts.
pub(super) const SECRET: &str = "hunter";

#[track_caller]
pub(super) fn demand(holds: bool, rule: Rule, words: &str) {
    assert!(holds, "the run breaks {rule} ({}): {words}", rule.name());
}

fn is_erased(texts: &impl serde::Serialize) -> bool {
    serde_json::json!(texts).to_string().contains(Erasure::MARKER)
}

#[derive(Default)]
pub(super) struct Truth {
    /// What each serial asked for, and whether it has a record.
    asks: Vec<(Want, bool)>,
    /// The owner's latest command that saved a reply, unless it was cancelled.
    meant: BTreeMap<RecordId, Command>,
    /// The records whose reply or message the owner was told had been taken back.
    cancelled: BTreeSet<RecordId>,
    messages: BTreeSet<String>,
    written: BTreeSet<RecordId>,
    /// By the agent's protocol, by its model, and in a turn that then completed.
    pub(super) accepted: BTreeSet<RecordId>,
    pub(super) heard: BTreeSet<RecordId>,
    pub(super) finished: BTreeSet<RecordId>,
    pub(super) ran: BTreeSet<RecordId>,
    /// The requests that were settled in their agent's terminal.
    pub(super) in_terminal: BTreeMap<Serial, (TerminalRoute, TerminalReply)>,
    serials: BTreeMap<RecordId, Serial>,
}

impl Truth {
    pub(super) fn asked(&mut self, want: Want) -> Serial {
        self.asks.push((want, false));
        self.asks.len() as Serial - 1
    }

    pub(super) fn wanted(&self, serial: Serial) -> Want {
        self.asks[serial as usize].0
    }

    pub(super) fn settled_in_terminal(
        &self,
        record: RecordId,
    ) -> Option<&(TerminalRoute, TerminalReply)> {
        self.in_terminal.get(self.serials.get(&record)?)
    }

    pub(super) fn writes(&self) -> usize {
        self.written.len()
    }

    /// What the provider's history shows now. It holds what the model was sent, if it can be read.
    pub(super) fn history(&self, record: RecordId, dice: &mut Dice) -> Vec<Evidence> {
        let route = self.settled_in_terminal(record).map(|(route, _)| *route);
        let facts: &[Fact] = match (self.heard.contains(&record), self.finished.contains(&record)) {
            _ if dice.one_in(4) => &[Fact::Inconclusive],
            // As it does where both sides gave the same reply.
            _ if route == Some(TerminalRoute::Proxy) => &[Fact::Accepted, Fact::Finished],
            _ if route.is_some() => &[Fact::AnsweredInTerminal],
            (true, true) => &[Fact::Accepted, Fact::Finished],
            (true, false) => &[Fact::Accepted],
            (false, _) => &[Fact::Absent],
        };
        facts.iter().map(|fact| Evidence::direct(*fact, "a row").seen_in(Source::History)).collect()
    }

    /// An entry was saved, and `state` holds it.
    pub(super) fn saved(&mut self, state: &State, command: &Command, entry: &Entry) {
        let holds_secret = format!("{:?}", entry.event).contains(SECRET);
        assert!(!holds_secret, "a secret entered the log");
        let (record, change) = match &entry.event {
            Event::Record { id, change, .. } => (state.record(*id).unwrap(), change),
            Event::Happened { moment, .. } => return self.happened(moment),
            _ => return,
        };
        match change {
            RecordChange::Opened(_) => self.opened(record),
            RecordChange::Replied(_) => {
                if record.kind() == Kind::Permission {
                    let said = serial_of(record).map(circumstances_of).unwrap_or_default();
                    demand(
                        record.circumstances == said,
                        R13,
                        "the owner decided on something else",
                    );
                }
                self.cancelled.remove(&record.id);
                self.meant.insert(record.id, command.clone());
            }
            RecordChange::ReplyDropped | RecordChange::Moved(None)
                if matches!(command, Command::Cancel { .. }) =>
            {
                demand(!self.written.contains(&record.id), R11, "cancel took back a written reply");
                self.cancelled.insert(record.id);
            }
            _ => {}
        }
        self.compare(record);
    }

    /// An allowed action's command is the id of its permission.
    fn happened(&self, moment: &Moment) {
        let Moment::Result { call, ruling, .. } = moment else { return };
        let Action::Command { command, .. } = &call.action else { return };
        let credits_terminal = matches!(ruling, Ruling::Terminal { allowed: true, .. });
        let is_credited =
            credits_terminal == (command == IN_TERMINAL) || *ruling == Ruling::Unknown;
        demand(is_credited, R15, "the timeline credits the wrong side with an action");
        let is_true = match ruling {
            Ruling::Provider => command.starts_with(UNASKED),
            Ruling::Person { record, allowed, .. } => {
                *allowed && self.ran.contains(record) && *command == record.to_string()
            }
            _ => true,
        };
        demand(is_true, R1, "the timeline is wrong about who allowed an action");
    }

    fn opened(&mut self, record: &Record) {
        if let Some(message) = record.message() {
            let is_new = self.messages.insert(message.text.clone());
            return demand(is_new, R10, "one message has two records");
        }
        let asked = serial_of(record).and_then(|serial| self.asks.get_mut(serial as usize));
        demand(asked.is_some(), R7, "a request was recorded that no agent made");
        let had_record = std::mem::replace(&mut asked.unwrap().1, true);
        demand(!had_record, R10, "one request has two records");
        self.serials.extend(serial_of(record).map(|serial| (record.id, serial)));
    }

    /// A bridge wrote a frame to its agent.
    pub(super) fn written(&mut self, state: &State, transport: Transport, frame: &ToAgent) {
        let id = match frame {
            ToAgent::Message { text, .. } if text == PROMPT => return,
            ToAgent::Refuse { .. } | ToAgent::Interrupt => return,
            ToAgent::Reply { record, .. } | ToAgent::Message { record, .. } => *record,
        };
        demand(self.written.insert(id), R3, "it was written twice");
        demand(!self.cancelled.contains(&id), R11, "it was written after it was cancelled");
        let record = state.record(id).filter(|record| record.claim.is_some());
        demand(record.is_some(), R2, "it was written before its claim was saved");
        let record = record.unwrap();
        demand(record.opening.transport == Some(transport), R4, "it went to another generation");
        let ToAgent::Reply { serial, reply, .. } = frame else { return };
        demand(serial_of(record) == Some(*serial), R4, "it went to another request");

        let decides = matches!(reply, Reply::Allow { .. } | Reply::Deny { .. });
        let is_permission = self.asks[*serial as usize].0 == Want::Permission;
        demand(decides == is_permission, R6, "an answer and a decision stood in for each other");
        let is_meant = match (self.meant.get(&id), reply) {
            (Some(Command::Answer { answer, .. }), Reply::Answer(written)) => answer == written,
            (Some(Command::Allow { choice, .. }), Reply::Allow { choice: written, .. }) => {
                choice.unwrap_or(0) == *written
            }
            (Some(Command::Decline { .. } | Command::Cancel { .. }), Reply::Decline)
            | (Some(Command::Deny { .. } | Command::Cancel { .. }), Reply::Deny { .. }) => true,
            _ => false,
        };
        demand(is_meant, R7, "what was written is not what the owner said");
        let generation = state.session(transport.session).unwrap().generation(transport.generation);
        let may_relay = generation.unwrap().charter.scopes.contains(&Scope::Execute);
        demand(may_relay || !decides, R8, "a bridge without `execute` wrote a decision");
    }

    /// No receipt claims more than is so. What it denies must stay false, so ask again at the end.
    pub(super) fn compare(&self, record: &Record) {
        let is_in = |set: &BTreeSet<RecordId>| set.contains(&record.id);
        let claims = |stage| record.has_reached(stage);
        let there = self.settled_in_terminal(record.id).map(|(_, reply)| reply);
        demand(
            there.is_none() || !claims(Stage::NativeAcknowledged),
            R15,
            "a reply that lost is acknowledged",
        );
        demand(
            there.is_some() || !record.was_answered_in_terminal(),
            R15,
            "the terminal did not answer it",
        );
        let as_kept = there.zip(record.ask()).and_then(|(reply, ask)| reply.as_recorded_for(ask));
        demand(
            record.in_terminal.is_none()
                || record.in_terminal == as_kept
                || is_erased(&record.in_terminal),
            R15,
            "the terminal said otherwise",
        );
        demand(
            is_in(&self.accepted) || !claims(Stage::NativeAcknowledged),
            R5,
            "a false acknowledgement",
        );
        demand(is_in(&self.finished) || !claims(Stage::Completed), R5, "a false completion");
        demand(
            !is_in(&self.heard) || !claims(Stage::NotDelivered),
            R5,
            "it was delivered after all",
        );
        let is_unsent = [Stage::Stale, Stage::Withdrawn, Stage::Refused].into_iter().any(claims);
        demand(!is_in(&self.written) || !is_unsent, R5, "it was written after all");
        if record.kind() == Kind::Permission && record.outcome != ActionOutcome::Unknown {
            let ran = is_in(&self.ran) || there.is_some_and(TerminalReply::allows);
            let is_true = ran == (record.outcome == ActionOutcome::Ran);
            demand(is_true, R1, "the action's outcome is false");
        }
        if let Some(message) = record.message()
            && message.forwards.is_some_and(|question| self.heard.contains(&question))
        {
            let warns = message.text.starts_with("Possible duplicate") || is_erased(&message.text);
            demand(warns, R3, "an answer that had arrived was forwarded as new");
        }
    }
}
