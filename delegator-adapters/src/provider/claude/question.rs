//! `AskUserQuestion`, which arrives over the permission channel but is a question (R6).

use std::collections::BTreeMap;

use delegator_core::{Answer, Field, FieldAnswer, FieldKind, FieldOption, Question};
use serde_json::{Map, Value, json};

use super::frames::requests::{AskedQuestion, QuestionInput, QuestionOption};
use crate::provider::shared::{parse::parse, reasons::NO_QUESTION};

pub(super) const TOOL: &str = "AskUserQuestion";
/// Claude gives its model only a preview of a longer result.
const RESULT_BYTES_MAX: usize = 40_000;

/// The question, and Claude's own wording of it, which goes back with the answers.
pub(super) fn read(input: &Value) -> Result<(Question, Value), String> {
    let QuestionInput { questions } = parse(input).map_err(|malformed| malformed.refusal())?;
    let fields: Vec<_> = questions.parsed.into_iter().map(field).collect();
    if fields.is_empty() {
        return Err(NO_QUESTION.into());
    }
    let restated: usize = fields.iter().map(|field| field.prompt.len()).sum();
    let answer_bytes_max = RESULT_BYTES_MAX.saturating_sub(restated) as u32;
    Ok((Question { answer_bytes_max, ..Question::new(fields) }, questions.json))
}

fn field(asked: AskedQuestion) -> Field {
    let option = |option: QuestionOption| {
        let parts: Vec<_> = option.description.into_iter().chain(option.preview).collect();
        FieldOption { label: option.label, description: parts.join("\n") }
    };
    let options: Vec<_> = asked.options.into_iter().flatten().map(option).collect();
    let kind = match asked.multi_select {
        _ if options.is_empty() => FieldKind::Text,
        Some(true) => FieldKind::Many,
        Some(false) | None => FieldKind::One,
    };
    Field {
        header: asked.header.unwrap_or_default(),
        options,
        free_text: true,
        notes: true,
        ..Field::new(kind, asked.question)
    }
}

/// Claude's `answers`, keyed by each question's exact text.
pub(super) fn answers(question: &Question, answer: &Answer) -> Map<String, Value> {
    let given = question.fields.iter().zip(&answer.0);
    given.map(|(field, given)| (field.prompt.clone(), joined(field, given).into())).collect()
}

/// The owner's notes, keyed likewise.
pub(super) fn notes<'a>(question: &'a Question, answer: &'a Answer) -> BTreeMap<&'a str, &'a str> {
    let given = question.fields.iter().zip(&answer.0);
    given
        .filter_map(|(field, given)| Some((field.prompt.as_str(), given.note.as_deref()?)))
        .collect()
}

/// Several values share one string, so one with a comma is quoted to keep it apart.
fn joined(field: &Field, given: &FieldAnswer) -> String {
    let quoted = |value: &String| {
        if field.kind == FieldKind::Many && value.contains(',') {
            json!(value).to_string()
        } else {
            value.clone()
        }
    };
    given.values.iter().map(quoted).collect::<Vec<_>>().join(", ")
}
