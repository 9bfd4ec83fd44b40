//! `AskUserQuestion`, which arrives over the permission channel but is a question (R6).

use delegator_core::{Answer, Field, FieldAnswer, FieldKind, FieldOption, Question};
use serde_json::{Map, Value, json};

use crate::provider::shared::Json;

pub(super) const TOOL: &str = "AskUserQuestion";
/// Claude gives its model only a preview of a longer result.
const RESULT_BYTES_MAX: usize = 40_000;

pub(super) fn read(input: &Value) -> Result<Question, String> {
    let fields: Vec<_> = input["questions"].list().iter().map(field).collect();
    if fields.is_empty() {
        return Err("the request holds no question".into());
    }
    let restated: usize = fields.iter().map(|field| field.prompt.len()).sum();
    let answer_bytes_max = RESULT_BYTES_MAX.saturating_sub(restated) as u32;
    Ok(Question { answer_bytes_max, ..Question::new(fields) })
}

fn field(asked: &Value) -> Field {
    let option = |option: &Value| {
        let parts: Vec<_> =
            ["description", "preview"].iter().filter_map(|name| option[name].words()).collect();
        FieldOption { label: option["label"].text().to_owned(), description: parts.join("\n") }
    };
    let options: Vec<_> = asked["options"].list().iter().map(option).collect();
    let kind = match asked["multiSelect"] == true {
        _ if options.is_empty() => FieldKind::Text,
        true => FieldKind::Many,
        false => FieldKind::One,
    };
    Field {
        header: asked["header"].text().to_owned(),
        options,
        free_text: true,
        notes: true,
        ..Field::new(kind, asked["question"].text())
    }
}

/// Claude's `answers` and `annotations`, each keyed by a question's exact text.
pub(super) fn answers(question: &Question, answer: &Answer) -> [Map<String, Value>; 2] {
    let (mut answers, mut annotations) = (Map::new(), Map::new());
    for (field, given) in question.fields.iter().zip(&answer.0) {
        answers.insert(field.prompt.clone(), joined(field, given).into());
        if let Some(note) = &given.note {
            annotations.insert(field.prompt.clone(), json!({"notes": note}));
        }
    }
    [answers, annotations]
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
