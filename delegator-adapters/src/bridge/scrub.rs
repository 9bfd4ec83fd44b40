//! Keeps secret answers out of what an agent says afterwards.

use delegator_core::{Answer, FieldKind, Question};

/// A shorter value would match ordinary words, and so give itself away.
const SECRET_BYTES_MIN: usize = 3;

#[derive(Default)]
pub(super) struct Scrubber(Vec<String>);

impl Scrubber {
    pub(super) fn learn(&mut self, question: &Question, answer: &Answer) {
        let secret = question
            .fields
            .iter()
            .zip(&answer.0)
            .filter(|(field, _)| field.kind == FieldKind::Secret);
        for value in secret
            .flat_map(|(_, given)| given.values.iter().chain(&given.note))
            .filter(|value| value.len() >= SECRET_BYTES_MIN)
        {
            // A tool's input is JSON text, in which the value is escaped.
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            self.0.extend([quoted[1..quoted.len() - 1].to_owned(), value.clone()]);
        }
    }

    /// The owner chose among scrubbed labels, and the agent must get its own back.
    pub(super) fn restore_labels(&self, question: &Question, answer: &mut Answer) {
        for (field, given) in question.fields.iter().zip(&mut answer.0) {
            for option in &field.options {
                let mut shown = option.label.clone();
                self.scrub(&mut shown);
                given
                    .values
                    .iter_mut()
                    .filter(|value| **value == shown)
                    .for_each(|value| value.clone_from(&option.label));
            }
        }
    }

    pub(super) fn knows_any(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn scrub(&self, text: &mut String) {
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, Answer::SECRET);
            }
        }
    }
}
