//! Messages on their way into a thread, answers to async questions among them.

use delegator_core::{Fact, RecordId};
use serde_json::{Value, json};

use super::{
    frames::responses::TurnQueued,
    threads::{Threads, TurnEnd},
};
use crate::provider::{
    codec::{Failure, Output},
    shared::{
        messages::{OpenMessage, OpenMessages},
        outputs::Outputs,
        parse::parse,
        recent::Recent,
        rpc::{self, Outcome},
    },
};

/// A message's id is that of our request, which is also the `clientId` of its item.
#[derive(Default)]
pub(super) struct Messages {
    pub(super) open: OpenMessages<Progress>,
    /// Those whose turn ended without them. A later turn may still take one.
    overdue: Recent<OpenMessage<Progress>>,
}

pub(super) struct Progress {
    /// None until Codex has named it.
    turn: Option<String>,
}

impl Messages {
    /// `turn/start` also joins a running turn, so unlike `turn/steer` it cannot miss one's end.
    pub(super) fn send(
        &mut self,
        key: String,
        record: RecordId,
        mut params: Value,
        out: &mut Outputs,
    ) {
        let id = record.to_string();
        params["clientUserMessageId"] = json!(id);
        out.write(&rpc::request(&id, "turn/start", &params));
        self.open.add(OpenMessage::new(key, id, Progress { turn: None }));
    }

    /// A result only means "queued", and names the turn.
    pub(super) fn response(
        &mut self,
        id: &str,
        outcome: &Outcome,
        threads: &Threads,
        out: &mut Outputs,
    ) {
        let Some(message) = self.open.find(id) else { return };
        match outcome.as_ref().map(parse::<TurnQueued>) {
            Ok(Ok(queued)) => {
                let turn = message.progress.turn.get_or_insert(queued.turn.id);
                if let Some(end) = threads.ending(turn) {
                    self.turn_ended(end, out);
                }
            }
            // The message's own item names the turn too.
            Ok(Err(malformed)) => malformed.log("turn/start"),
            Err(error) => {
                let detail = format!("turn/start {id:?} got {}", error.cite());
                out.direct(&message.key, Fact::Discarded, detail);
                out.push(Output::TurnFailed(Failure::Other(error.to_string())));
                self.open.remove(id);
            }
        }
    }

    /// Forgets the answer to the async question with this key, which the proxy has kept from the server.
    pub(super) fn lost(&mut self, key: &str) {
        self.open.remove_all(|message| message.key == key);
    }

    /// A `userMessage` item has this `clientId`.
    pub(super) fn started(&mut self, id: &str, turn: &str, out: &mut Outputs) {
        if let Some(message) = self.overdue.remove(id) {
            self.open.add(message);
        }
        if let Some(message) = self.open.find(id).filter(|message| !message.started) {
            message.started = true;
            message.progress.turn = Some(turn.to_owned());
            let detail = format!("item/completed userMessage with clientId {id} in turn {turn}");
            out.direct(&message.key, Fact::Accepted, detail);
        }
    }

    pub(super) fn turn_ended(&mut self, end: &TurnEnd, out: &mut Outputs) {
        let turn = Some(&end.turn);
        for message in self.open.remove_all(|message| message.progress.turn.as_ref() == turn) {
            if message.started {
                out.evidence(&message.key, [end.evidence()]);
            } else if end.interrupted() && message.never_started() {
                // An interrupt silently drops what was queued behind it.
                let detail =
                    format!("turn {} was interrupted before any item had its clientId", end.turn);
                out.inferred(&message.key, Fact::Discarded, detail);
            } else {
                out.evidence(&message.key, [end.cite(Fact::Aborted)]);
                self.overdue.insert(&message.id.clone(), message);
            }
        }
    }
}
