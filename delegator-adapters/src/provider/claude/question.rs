//! `AskUserQuestion`, which arrives over the permission channel but is a question (R6).

use std::collections::BTreeMap;

use delegator_core::{Answer, Field, FieldAnswer, FieldKind, FieldOption, Question};
use serde_json::{Map, Value, json};

use super::frames::{
    requests::{AskedQuestion, QuestionInput, QuestionOption},
    stream::QuestionResult,
};
use crate::provider::shared::{
    parse::{parse, shown},
    reasons::NO_QUESTION,
};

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

/// What was answered in the terminal.
pub(super) fn given_in_terminal(question: &Question, result: &QuestionResult) -> Answer {
    let given = |field: &Field| {
        let whole =
            result.answers.as_ref().and_then(|answers| answers.get(&field.prompt)).map(shown);
        let several = whole.as_deref().filter(|_| field.kind == FieldKind::Many).and_then(split);
        let values = several.unwrap_or_else(|| Vec::from_iter(whole));
        let note =
            result.annotations.as_ref().and_then(|all| all.get(&field.prompt)?.notes.clone());
        FieldAnswer { values, note }
    };
    Answer(question.fields.iter().map(given).collect())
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

/// The reverse of [`joined`], since the terminal does the same. None for a string of another form.
fn split(mut rest: &str) -> Option<Vec<String>> {
    let mut values = Vec::new();
    loop {
        let (value, end) = if rest.starts_with('"') {
            let mut quoted = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            (quoted.next()?.ok()?, quoted.byte_offset())
        } else {
            let value = rest.split(", ").next()?;
            (value.into(), value.len())
        };
        values.push(value);
        match rest.get(end..)? {
            "" => return Some(values),
            after => rest = after.strip_prefix(", ")?,
        }
    }
}
