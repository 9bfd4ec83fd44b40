//! Messages on their way into the session, followed by their `command_lifecycle` frames.

use std::collections::BTreeMap;

use delegator_core::{Fact, RecordId};
use serde_json::{Value, json};

use super::ids;
use crate::provider::shared::{Json, OPEN_MAX, Outbox};

/// By uuid.
#[derive(Default)]
pub(super) struct Messages(BTreeMap<String, Message>);

struct Message {
    key: String,
    started: bool,
}

impl Messages {
    pub(super) fn any_open(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn has_room(&self) -> bool {
        self.0.len() < OPEN_MAX
    }

    /// `client_composed` keeps the text as text: `@path` reads no file and `/clear` runs nothing.
    pub(super) fn send(&mut self, record: RecordId, text: &str, out: &mut Outbox) {
        let uuid = ids::message(record);
        out.write(&json!({
            "type": "user",
            "uuid": uuid,
            "client_composed": true,
            "parent_tool_use_id": null,
            "message": {"role": "user", "content": text},
        }));
        self.0.insert(uuid, Message { key: record.to_string(), started: false });
    }

    pub(super) fn lifecycle(&mut self, frame: &Value, out: &mut Outbox) {
        let (uuid, state) = (frame["command_uuid"].text(), frame["state"].text());
        let Some(message) = self.0.get_mut(uuid) else { return };
        let fact = match state {
            "queued" => Fact::Accepted,
            "started" => {
                message.started = true;
                return;
            }
            "completed" => Fact::Finished,
            "cancelled" | "discarded" | "refused" if message.started => Fact::Aborted,
            "cancelled" | "discarded" | "refused" => Fact::Discarded,
            _ => return,
        };
        out.direct(&message.key, fact, format!("command_lifecycle {state} for {uuid}"));
        if fact != Fact::Accepted {
            self.0.remove(uuid);
        }
    }

    /// One that has not started may have been written just as the session fell idle.
    pub(super) fn idle(&mut self, out: &mut Outbox) {
        for (_, message) in self.0.extract_if(.., |_, message| message.started) {
            out.direct(&message.key, Fact::Aborted, "session_state_changed to idle");
        }
    }
}
