//! The responses that each kind of request takes, and how the owner's reply becomes one.

use delegator_core::{Ask, Circumstance, Question, Reply};
use serde_json::{Value, json};

use super::{outcome::Subject, question};
use crate::provider::{
    codec::Undeliverable,
    shared::{
        choices::NativeChoices,
        form::Form,
        reasons::{DECLINED, wrong_kind},
    },
};

const DENIED: &str = "The owner denied this.";

/// A request as the owner sees it, with the responses that it takes.
pub(super) struct Translation {
    pub(super) ask: Ask,
    pub(super) circumstances: Vec<Circumstance>,
    pub(super) replies: Replies,
}

impl Translation {
    pub(super) fn plain(ask: Ask, replies: Replies) -> Self {
        Self { ask, circumstances: Vec::new(), replies }
    }
}

/// The responses that a request takes.
pub(super) enum Replies {
    /// `questions` is Claude's own wording of `asked`.
    Answers {
        asked: Question,
        questions: Value,
    },
    Decision(NativeChoices, Subject),
    Form(Form),
    /// To an MCP server's own permission prompt.
    Confirmation(NativeChoices),
}

impl Replies {
    /// Whether no call's result follows the reply, so that its echo is all the evidence there is.
    pub(super) fn belongs_to_no_call(&self) -> bool {
        matches!(self, Self::Form(_) | Self::Confirmation(_) | Self::Decision(_, Subject::Network))
    }

    pub(super) fn encode(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match (self, reply) {
            (Self::Answers { asked, questions }, Reply::Answer(answer)) => {
                // Only the questions go back: a model could put its own `answers` beside them.
                let answers = question::answers(asked, answer);
                let mut input = json!({"questions": questions, "answers": answers});
                for (prompt, note) in question::notes(asked, answer) {
                    input["annotations"][prompt] = json!({"notes": note});
                }
                Ok(json!({"behavior": "allow", "updatedInput": input}))
            }
            (Self::Answers { .. }, Reply::Decline) | (Self::Decision(..), Reply::Deny { .. }) => {
                Ok(denial(&refusal_words(reply)))
            }
            (
                Self::Decision(offer, _) | Self::Confirmation(offer),
                Reply::Allow { choice, reach },
            ) => offer.pick(*choice, *reach),
            (Self::Confirmation(_), Reply::Deny { .. }) => Ok(json!({"action": "decline"})),
            (Self::Form(form), _) => form.result(reply),
            _ => Err(wrong_kind()),
        }
    }
}

/// What the model is told of a reply that declines or denies.
pub(super) fn refusal_words(reply: &Reply) -> String {
    match reply {
        Reply::Decline => DECLINED.into(),
        Reply::Deny { reason: Some(reason) } => format!("{DENIED} Reason: {reason}"),
        _ => DENIED.into(),
    }
}

pub(super) fn denial(message: &str) -> Value {
    json!({"behavior": "deny", "message": message})
}
