//! The one open prompt. A second would make agents abort or merge the first.

use delegator_core::{Evidence, Fact, RecordId};
use serde_json::{Value, json};

use super::handshake::Session;
use crate::provider::shared::{Json, Outbox, rpc};

/// Agents that are known to read no file for an `@path` in plain text.
const KEEP_MENTIONS_AS_TEXT: [&str; 1] = ["gemini-cli"];

pub(super) struct Prompt {
    /// The message's key, and the id of our request.
    pub(super) key: String,
    pub(super) cancelled: bool,
    taken: bool,
}

impl Prompt {
    pub(super) fn send(session: &Session, record: RecordId, text: &str, out: &mut Outbox) -> Self {
        let mut text = if KEEP_MENTIONS_AS_TEXT.contains(&session.agent.as_str()) {
            text.to_owned()
        } else {
            without_mentions(text)
        };
        if !text.starts_with(&heading(record)) {
            text = format!("{}]\n{text}", heading(record));
        }
        let key = record.to_string();
        let params = json!({"sessionId": session.id, "prompt": [{"type": "text", "text": text}]});
        out.write(&rpc::request(&key, "session/prompt", &params));
        Self { key, cancelled: false, taken: false }
    }

    /// Nothing echoes a prompt. The model's first output is the first sign of it.
    pub(super) fn output_seen(&mut self, kind: &str, out: &mut Outbox) {
        if !self.cancelled && !std::mem::replace(&mut self.taken, true) {
            let detail = format!("{kind} while session/prompt {} was the only one open", self.key);
            out.inferred(&self.key, Fact::Accepted, detail);
        }
    }

    /// How its turn ended.
    pub(super) fn ending(&self, outcome: Result<&Value, &Value>) -> Evidence {
        let (fact, words) = match outcome.map(|result| result["stopReason"].text()) {
            Ok(reason @ ("cancelled" | "")) => (Fact::Aborted, format!("stopReason {reason:?}")),
            Ok(reason) => (Fact::Finished, format!("stopReason {reason:?}")),
            Err(error) => (Fact::Aborted, format!("error {}", error["code"])),
        };
        Evidence::direct(fact, format!("session/prompt {} returned {words}", self.key))
    }
}

/// How every prompt starts: no slash command can, and a replay shows which message it was.
pub(super) fn heading(record: RecordId) -> String {
    format!("[Delegator message {record}")
}

/// Puts a backslash before each `@` that starts a word, where an agent may take it for a file.
fn without_mentions(text: &str) -> String {
    let (mut plain, mut in_word) = (String::with_capacity(text.len()), false);
    for character in text.chars() {
        if character == '@' && !in_word {
            plain.push('\\');
        }
        in_word = character.is_ascii_alphanumeric();
        plain.push(character);
    }
    plain
}
