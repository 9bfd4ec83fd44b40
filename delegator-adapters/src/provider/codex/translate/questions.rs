//! The model's questions, blocking and async.

use delegator_core::{Answer, Field, FieldKind, FieldOption, Question, Route};
use serde_json::{Value, json};

use super::translation::{Replies, Translation};
use crate::provider::{
    codex::{
        answers::Answers,
        frames::requests::{AsyncQuestion, BlockingQuestion, QuestionOption, Questions},
        key::{Channel, Key},
    },
    shared::reasons::NO_QUESTION,
};

/// Codex cuts a longer tool output in the middle on its way to the model, but echoes it whole.
const OUTPUT_BYTES_MAX: usize = 10_000;
/// The id under which Codex offers to install the MCP servers that a skill depends on.
const INSTALL_SERVERS: &str = "skill_mcp_dependency_install";

/// The form of an `agentMessage` item, if it asks anything.
pub(crate) fn asynchronous(questions: Vec<AsyncQuestion>) -> Option<Question> {
    let field = |asked: AsyncQuestion| {
        let labels = asked.options.into_iter().flatten();
        choice_field(asked.title, labels.map(|label| QuestionOption { label, description: None }))
    };
    let fields: Vec<_> = questions.into_iter().map(field).collect();
    (!fields.is_empty()).then(|| Question { route: Route::Message, ..Question::new(fields) })
}

fn choice_field(prompt: String, options: impl Iterator<Item = QuestionOption>) -> Field {
    let option = |option: QuestionOption| FieldOption {
        label: option.label,
        description: option.description.unwrap_or_default(),
    };
    let options: Vec<_> = options.map(option).collect();
    if options.is_empty() {
        return Field::new(FieldKind::Text, prompt);
    }
    Field { options, free_text: true, ..Field::new(FieldKind::One, prompt) }
}

pub(super) fn blocking(id: &Value, asked: Questions) -> Result<Translation, String> {
    if asked.questions.is_empty() {
        return Err(NO_QUESTION.into());
    }
    // Its answer would have Codex edit the user's `config.toml`, so it is no mere question (R6).
    if asked.questions.iter().any(|question| question.is_from_codex(INSTALL_SERVERS)) {
        return Err("Delegator does not carry requests to install MCP servers".into());
    }
    let field = |asked: BlockingQuestion| {
        let mut field = choice_field(asked.question, asked.options.into_iter().flatten());
        field.header = asked.header.unwrap_or_default();
        field.free_text &= asked.is_other != Some(false);
        if asked.is_secret == Some(true) {
            field.kind = FieldKind::Secret;
        }
        field
    };
    let ids: Vec<_> = asked.questions.iter().map(|question| question.id.clone()).collect();
    let fields = asked.questions.into_iter().map(field).collect();
    let blank = Answers::new(&ids, Some(&Answer::of(ids.iter().map(|_| ""))));
    let answer_bytes_max = OUTPUT_BYTES_MAX.saturating_sub(json!(blank).to_string().len()) as u32;
    let key = Key::new(Channel::Question, asked.thread_id, asked.turn_id, id, asked.item_id);
    let question = Question { answer_bytes_max, ..Question::new(fields) };
    Ok(Translation::question(key, question, Replies::Answers { ids }))
}
