//! What an echo of answers shows. The stream and a replay hold the same updates.

use delegator_core::{FieldKind, Question, Reply};
use serde_json::{Value, json};

use super::frames::notifications::CallUpdate;

/// Whether an update repeats this reply, if it repeats any.
pub(super) fn echo_fits(update: &CallUpdate, asked: &Question, reply: &Reply) -> Option<bool> {
    let echo = update.echoed_answers()?;
    let Reply::Answer(answer) = reply else { return Some(echo.is_empty()) };
    Some(asked.fields.iter().zip(&answer.0).all(|(field, given)| {
        let Some(echoed) = echo.get(&field.prompt).and_then(Value::as_str) else {
            return given.values.is_empty();
        };
        match given.values.as_slice() {
            [value] if echoed == value => true,
            [_] if field.kind != FieldKind::Many => false,
            // The adapter joins several values, and quotes some.
            values => values
                .iter()
                .all(|value| echoed.contains(value) || echoed.contains(&json!(value).to_string())),
        }
    }))
}
