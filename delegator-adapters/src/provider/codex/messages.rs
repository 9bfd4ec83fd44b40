//! Messages on their way into a thread, answers to async questions among them.

use delegator_core::{Fact, RecordId};
use serde_json::{Value, json};

use super::threads::{Threads, TurnEnd};
use crate::provider::shared::{Json, OPEN_MAX, Outbox, Recent, rpc};

#[derive(Default)]
pub(super) struct Messages {
    open: Vec<Message>,
    /// Those whose turn ended without them. A later turn may still take one.
    overdue: Recent<Message>,
}

struct Message {
    key: String,
    /// The id of our request, which is also the `clientId` of its item.
    id: String,
    turn: Option<String>,
    taken: bool,
}

impl Messages {
    pub(super) fn any_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub(super) fn has_room(&self) -> bool {
        self.open.len() < OPEN_MAX
    }

    /// `turn/start` also joins a running turn, so unlike `turn/steer` it cannot miss one's end.
    pub(super) fn send(
        &mut self,
        key: String,
        record: RecordId,
        mut params: Value,
        out: &mut Outbox,
    ) {
        let id = record.to_string();
        params["clientUserMessageId"] = json!(id);
        out.write(&rpc::request(&id, "turn/start", &params));
        self.open.push(Message { key, id, turn: None, taken: false });
    }

    /// A result only means "queued", and names the turn.
    pub(super) fn response(
        &mut self,
        id: &Value,
        outcome: Result<&Value, &Value>,
        threads: &Threads,
        out: &mut Outbox,
    ) -> Result<(), String> {
        let Some(index) = self.open.iter().position(|message| *id == message.id) else {
            return Ok(());
        };
        match outcome {
            Ok(result) => {
                let turn = result["turn"]["id"].text();
                let turn = self.open[index].turn.get_or_insert_with(|| turn.to_owned());
                if let Some(end) = threads.ending(turn) {
                    self.turn_ended(end, out);
                }
                Ok(())
            }
            Err(error) => {
                let detail = format!("turn/start {id} got error {}", error["code"]);
                out.direct(&self.open.remove(index).key, Fact::Discarded, detail);
                Err(rpc::describe(error))
            }
        }
    }

    pub(super) fn taken(&mut self, item: &Value, turn: &str, out: &mut Outbox) {
        let id = item["clientId"].text();
        self.open.extend(self.overdue.remove(id));
        if let Some(message) =
            self.open.iter_mut().find(|message| message.id == id && !message.taken)
        {
            (message.turn, message.taken) = (Some(turn.to_owned()), true);
            let detail = format!("item/completed userMessage with clientId {id} in turn {turn}");
            out.direct(&message.key, Fact::Accepted, detail);
        }
    }

    pub(super) fn turn_ended(&mut self, end: &TurnEnd, out: &mut Outbox) {
        for message in self.open.extract_if(.., |message| message.turn.as_ref() == Some(&end.turn))
        {
            if message.taken {
                out.evidence(&message.key, [end.evidence()]);
            } else if end.status == "interrupted" {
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
