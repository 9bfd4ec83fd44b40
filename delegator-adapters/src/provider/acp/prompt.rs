//! The one open prompt. A second would make agents abort or merge the first.

use delegator_core::{Evidence, Fact, RecordId};
use serde_json::json;

use super::{
    dialect::Dialect,
    frames::responses::PromptEnded,
    handshake::{Session, failure},
};
use crate::provider::{
    codec::Failure,
    shared::{
        outputs::Outputs,
        parse::parse,
        rpc::{self, Outcome},
    },
};

/// The one stop reason of a turn that went to its end.
const END_TURN: &str = "end_turn";

pub(super) struct Prompt {
    /// The message's key, and the id of our request.
    pub(super) key: String,
    pub(super) cancelled: bool,
    accepted: bool,
}

impl Prompt {
    pub(super) fn send(session: &Session, record: RecordId, text: &str, out: &mut Outputs) -> Self {
        // Only Gemini is known to read no file for an `@path` in plain text.
        let mut text = if session.dialect == Dialect::Gemini {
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
        Self { key, cancelled: false, accepted: false }
    }

    /// Nothing echoes a prompt. The model's first output is the first sign of it.
    pub(super) fn output_seen(&mut self, kind: &str, out: &mut Outputs) {
        if !self.cancelled && !std::mem::replace(&mut self.accepted, true) {
            let detail = format!("{kind} while session/prompt {} was the only one open", self.key);
            out.inferred(&self.key, Fact::Accepted, detail);
        }
    }

    /// How its turn ended. A result that cannot be read ends the turn too, but completes nothing.
    pub(super) fn ending(&self, outcome: &Outcome) -> Evidence {
        let (fact, words) = match outcome.as_ref().map(parse) {
            Ok(Ok(PromptEnded { stop_reason })) => {
                let fact = if stop_reason == END_TURN { Fact::Finished } else { Fact::Aborted };
                (fact, format!("stopReason {stop_reason:?}"))
            }
            Ok(Err(_)) => (Fact::Aborted, "no stopReason".into()),
            Err(error) => (Fact::Aborted, error.cite()),
        };
        Evidence::direct(fact, format!("session/prompt {} returned {words}", self.key))
    }

    /// Why its turn did not go to its end, unless the owner interrupted it.
    pub(super) fn failure(&self, outcome: &Outcome) -> Option<Failure> {
        let stop_reason = match outcome.as_ref().map(parse) {
            _ if self.cancelled => return None,
            Err(error) => return Some(failure(error)),
            Ok(Ok(PromptEnded { stop_reason })) => stop_reason,
            Ok(Err(_)) => {
                return Some(Failure::Other("the agent did not say how its turn ended".into()));
            }
        };
        let words = match stop_reason.as_str() {
            END_TURN => return None,
            "max_tokens" => "the agent reached its limit of tokens",
            "max_turn_requests" => "the agent reached its limit of model requests",
            "refusal" => "the model refused to go on",
            _ => "the agent stopped early",
        };
        Some(Failure::Other(format!("{words} (stopReason {stop_reason:?})")))
    }
}

/// How every prompt starts: no slash command can, and a replay shows which message it was.
pub(super) fn heading(record: RecordId) -> String {
    format!("[Delegator message {record}")
}

/// Puts a backslash before each `@` that starts a word, where an agent may take it for a file.
fn without_mentions(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut in_word = false;
    for character in text.chars() {
        if character == '@' && !in_word {
            plain.push('\\');
        }
        in_word = character.is_ascii_alphanumeric();
        plain.push(character);
    }
    plain
}
