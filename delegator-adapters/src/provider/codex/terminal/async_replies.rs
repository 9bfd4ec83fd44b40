//! The message in which Codex's terminal answers an async question, and which it shows as an answer.

use std::fmt;

use delegator_core::{Answer, FieldAnswer, Question};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::provider::shared::reasons::DECLINED;

const OPENING: &str = "<send_user_message_question_reply>";
const CLOSING: &str = "</send_user_message_question_reply>";
const TOOL: &str = "request_user_input_async";

/// The answer to one field.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AsyncReply {
    answer: String,
    #[serde(default)]
    question: String,
    /// JSON, as text: the tool, the call and the field's index.
    question_item_id: String,
}

impl AsyncReply {
    /// The call that asked, and the field's index.
    pub(crate) fn place(&self) -> Option<(String, usize)> {
        let (_, call, index): (String, _, _) = serde_json::from_str(&self.question_item_id).ok()?;
        Some((call, index))
    }

    pub(crate) fn is_for(&self, call: &str) -> bool {
        self.place().is_some_and(|(own, _)| own == call)
    }
}

impl fmt::Display for AsyncReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (in answer to: {})", self.answer, self.question)
    }
}

/// Empty for any other message.
pub(crate) fn read(text: &str) -> Vec<AsyncReply> {
    let inside = text.trim().strip_prefix(OPENING).and_then(|rest| rest.strip_suffix(CLOSING));
    inside.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// No answer declines.
pub(crate) fn write(call: &str, question: &Question, answer: Option<&Answer>) -> String {
    let reply = |(index, field): (usize, &delegator_core::Field)| AsyncReply {
        answer: match answer.and_then(|answer| answer.0.get(index)) {
            Some(given) => given.values.join(", "),
            None => DECLINED.into(),
        },
        question: field.prompt.clone(),
        question_item_id: json!([TOOL, call, index]).to_string(),
    };
    let replies: Vec<_> = question.fields.iter().enumerate().map(reply).collect();
    format!("{OPENING}\n{}\n{CLOSING}", json!(replies))
}

/// What these replies say to the question of this call; none if they are about others.
pub(crate) fn answer_to(call: &str, question: &Question, replies: &[AsyncReply]) -> Option<Answer> {
    let given = |index| {
        let own = replies.iter().filter(|reply| reply.place() == Some((call.into(), index)));
        FieldAnswer { values: own.map(|reply| reply.answer.clone()).collect(), note: None }
    };
    let answer = Answer((0..question.fields.len()).map(given).collect());
    answer.0.iter().any(|field| !field.values.is_empty()).then_some(answer)
}
