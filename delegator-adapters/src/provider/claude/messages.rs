//! Messages on their way into the session, followed by their `command_lifecycle` frames.

use delegator_core::{Fact, RecordId};
use serde_json::json;

use super::{frames::stream::Lifecycle, ids};
use crate::provider::shared::{
    messages::{OpenMessage, OpenMessages},
    outputs::Outputs,
};

/// A message's id is its uuid.
#[derive(Default)]
pub(super) struct Messages {
    pub(super) open: OpenMessages<()>,
}

impl Messages {
    /// `client_composed` keeps the text as text: `@path` reads no file and `/clear` runs nothing.
    pub(super) fn send(&mut self, record: RecordId, text: &str, out: &mut Outputs) {
        let uuid = ids::message(record);
        out.write(&json!({
            "type": "user",
            "uuid": uuid,
            "client_composed": true,
            "parent_tool_use_id": null,
            "message": {"role": "user", "content": text},
        }));
        self.open.add(OpenMessage::new(record.to_string(), uuid, ()));
    }

    pub(super) fn lifecycle(&mut self, uuid: &str, state: Lifecycle, out: &mut Outputs) {
        let Some(message) = self.open.find(uuid) else { return };
        let dropped = if message.never_started() { Fact::Discarded } else { Fact::Aborted };
        let (fact, word) = match state {
            Lifecycle::Queued => (Fact::Accepted, "queued"),
            Lifecycle::Started => {
                message.started = true;
                return;
            }
            Lifecycle::Completed => (Fact::Finished, "completed"),
            Lifecycle::Cancelled => (dropped, "cancelled"),
            Lifecycle::Discarded => (dropped, "discarded"),
            Lifecycle::Refused => (dropped, "refused"),
            Lifecycle::Other => return,
        };
        out.direct(&message.key, fact, format!("command_lifecycle {word} for {uuid}"));
        if fact != Fact::Accepted {
            self.open.remove(uuid);
        }
    }

    /// One that has not started may have been written just as the session fell idle.
    pub(super) fn idle(&mut self, out: &mut Outputs) {
        for message in self.open.remove_all(|message| message.started) {
            out.direct(&message.key, Fact::Aborted, "session_state_changed to idle");
        }
    }
}
