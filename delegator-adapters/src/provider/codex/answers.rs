//! The result of a blocking question, which Codex also echoes as its call's output.

use std::collections::BTreeMap;

use delegator_core::{Answer, FieldAnswer};
use serde::{Deserialize, Serialize};

/// How Codex's terminal marks what its user typed.
const NOTE: &str = "user_note: ";

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Answers {
    /// By the id of their question.
    answers: BTreeMap<String, Values>,
}

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
struct Values {
    answers: Vec<String>,
}

impl Answers {
    /// No answer declines. A model may repeat an id; those fields' values then share it, in order.
    pub(super) fn new(ids: &[String], answer: Option<&Answer>) -> Self {
        let mut answers = BTreeMap::<String, Values>::new();
        for (id, given) in ids.iter().zip(answer.iter().flat_map(|answer| &answer.0)) {
            answers.entry(id.clone()).or_default().answers.extend(given.values.iter().cloned());
        }
        Self { answers }
    }

    /// As Codex's terminal gave them for the questions with these ids; none if it gave no value at all.
    pub(super) fn as_typed(&self, ids: &[String]) -> Option<Answer> {
        let given = |id: &String| {
            let mut given = FieldAnswer::default();
            for value in self.answers.get(id).into_iter().flat_map(|values| &values.answers) {
                match value.strip_prefix(NOTE) {
                    Some(note) => given.note = Some(note.into()),
                    None => given.values.push(value.clone()),
                }
            }
            // Where there is nothing to choose, the terminal sends the typed answer as a note.
            if given.values.is_empty() {
                given.values.extend(given.note.take());
            }
            given
        };
        let answer = Answer(ids.iter().map(given).collect());
        answer.0.iter().any(|given| !given.values.is_empty()).then_some(answer)
    }

    /// A record keeps only a marker for a secret, so any value that is not blank fits one.
    pub(super) fn equal_but_for_secrets(&self, echo: &Self) -> bool {
        let fits = |(sent, echoed): (&String, &String)| {
            sent == echoed || (sent == Answer::SECRET && !echoed.trim().is_empty())
        };
        self.answers.keys().eq(echo.answers.keys())
            && self.answers.values().zip(echo.answers.values()).all(|(sent, echoed)| {
                sent.answers.len() == echoed.answers.len()
                    && sent.answers.iter().zip(&echoed.answers).all(fits)
            })
    }
}
