//! Claude's requests as questions and permissions, and the owner's replies as its responses.

use delegator_core::{Ask, Question, Reply};
use serde_json::{Value, json};

use super::{frames::requests::Request, permission, question};
use crate::provider::{
    codec::Undeliverable,
    shared::{choices::NativeChoices, form::Form, reasons::wrong_kind},
};

const DECLINED: &str = "The owner declined to answer.";
const DENIED: &str = "The owner denied this.";

/// The responses that a request takes.
pub(super) enum Replies {
    /// `questions` is Claude's own wording of `asked`.
    Answers {
        asked: Question,
        questions: Value,
    },
    Decision(NativeChoices),
    Form(Form),
}

impl Replies {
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
            (Self::Answers { .. }, Reply::Decline) => Ok(denial(DECLINED)),
            (Self::Decision(offer), Reply::Allow { choice, reach }) => offer.pick(*choice, *reach),
            (Self::Decision(_), Reply::Deny { reason: None }) => Ok(denial(DENIED)),
            (Self::Decision(_), Reply::Deny { reason: Some(reason) }) => {
                Ok(denial(&format!("{DENIED} Reason: {reason}")))
            }
            (Self::Form(form), _) => form.result(reply),
            _ => Err(wrong_kind()),
        }
    }
}

/// Translates a request, or gives the reason to refuse it.
pub(super) fn request(request: Request) -> Result<(Ask, Replies), String> {
    match request {
        Request::CanUseTool(request) if request.tool_name == question::TOOL => {
            let (asked, questions) = question::read(&request.input.into())?;
            Ok((Ask::Question(asked.clone()), Replies::Answers { asked, questions }))
        }
        Request::CanUseTool(request) => {
            permission::read(*request).map(|(ask, offer)| (ask, Replies::Decision(offer)))
        }
        Request::Elicitation(asked) => {
            let order = asked.property_order.unwrap_or_default();
            let form =
                Form::new(asked.mode.as_deref(), asked.message, asked.requested_schema, &order)?
                    .asked_by(&asked.mcp_server_name);
            Ok((Ask::Question(form.question.clone()), Replies::Form(form)))
        }
    }
}

pub(super) fn denial(message: &str) -> Value {
    json!({"behavior": "deny", "message": message})
}
