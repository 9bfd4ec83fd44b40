//! What a request becomes, and the results that it takes.

use delegator_core::{Action, Ask, Circumstance, Question, Reply};
use serde_json::{Value, json};

use crate::provider::{
    codec::Undeliverable,
    codex::{answers::Answers, key::Key},
    shared::{choices::NativeChoices, form::Form, reasons::wrong_kind},
};

/// A request that the codec can carry.
pub(crate) struct Translation {
    pub(crate) key: Key,
    pub(crate) ask: Ask,
    pub(crate) circumstances: Vec<Circumstance>,
    pub(crate) replies: Replies,
    /// The text that it asks to type into a running command, if it is such a request.
    pub(crate) input: Option<String>,
}

/// Everything that the owner is told about a permission, but for its choices.
pub(super) struct Shown {
    pub(super) action: Action,
    pub(super) reason: Option<String>,
    pub(super) circumstances: Vec<Circumstance>,
}

impl Translation {
    pub(super) fn question(key: Key, question: Question, replies: Replies) -> Self {
        Self { key, ask: Ask::Question(question), circumstances: Vec::new(), replies, input: None }
    }

    pub(super) fn permission(key: Key, shown: Shown, offer: NativeChoices, denial: Value) -> Self {
        let Shown { action, reason, circumstances } = shown;
        let ask = offer.ask(action, Vec::from_iter(reason), false);
        Self { key, ask, circumstances, replies: Replies::Decision { offer, denial }, input: None }
    }
}

/// The results that a request takes.
pub(crate) enum Replies {
    Answers { ids: Vec<String> },
    Form(Form),
    Decision { offer: NativeChoices, denial: Value },
}

impl Replies {
    pub(crate) fn encode(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match (self, reply) {
            (Self::Answers { ids }, Reply::Answer(answer)) => {
                Ok(json!(Answers::new(ids, Some(answer))))
            }
            (Self::Answers { ids }, Reply::Decline) => Ok(json!(Answers::new(ids, None))),
            (Self::Form(form), _) => form.result(reply),
            (Self::Decision { offer, .. }, Reply::Allow { choice, reach }) => {
                offer.pick(*choice, *reach)
            }
            (Self::Decision { denial, .. }, Reply::Deny { .. }) => Ok(denial.clone()),
            _ => Err(wrong_kind()),
        }
    }
}

/// The result that decides on a command or a file change.
pub(super) fn decision(decision: impl Into<Value>) -> Value {
    json!({"decision": decision.into()})
}
