//! Keeps secret answers out of what an agent says afterwards.

use std::{fmt, ops::Range};

use crate::{
    command::arguments::Asking,
    limits::NOTE_BYTES_MAX,
    model::{
        circumstance::Circumstance,
        question::{Answer, FieldKind, Question},
        record::Ask,
    },
};

/// A shorter value would match ordinary words, and so give itself away.
const SECRET_BYTES_MIN: usize = 3;

/// The secret answers that one agent has been given. A bridge passes everything that the agent says
/// or asks through it before recording it. `Debug` hides the secrets.
///
/// ```
/// use delegator_core::{Answer, Field, FieldKind, Question, SecretMask};
///
/// let field = |prompt| Field::new(FieldKind::Secret, prompt);
/// let mut mask = SecretMask::default();
/// mask.learn(&Question::new(vec![field("User?"), field("Password?")]), &Answer::of(["admin", "admin-Xk93"]));
///
/// let mut said = "I logged in with admin-Xk93.".to_owned();
/// mask.hide(&mut said);
/// assert_eq!(said, "I logged in with [secret].");
/// ```
#[derive(Clone, Default)]
pub struct SecretMask(Vec<String>);

impl SecretMask {
    /// Notes the secrets in an answer. An option that the question lists is public, and so is none.
    pub fn learn(&mut self, question: &Question, answer: &Answer) {
        for (field, given) in question.fields.iter().zip(&answer.0) {
            for secret in field.typed(given).filter(|_| field.kind == FieldKind::Secret) {
                // An agent may drop the space that was pasted with a secret, and a diff puts a mark
                // before each of its lines. A tool's input is JSON text, in which it is escaped.
                let plain = [secret.as_str()].into_iter().chain(secret.lines().map(str::trim));
                for form in plain.flat_map(|form| [form.into(), json_escaped(form)]) {
                    if form.len() >= SECRET_BYTES_MIN && !self.0.contains(&form) {
                        self.0.push(form);
                    }
                }
            }
        }
    }

    /// Whether it knows no secret.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces each stretch of text that secrets cover with `[secret]`, and says whether there was any.
    ///
    /// Every occurrence is found in the original text before anything is replaced. Replacing one secret
    /// after another would break up a longer one that holds or overlaps it, and leave the rest in clear.
    pub fn hide(&self, text: &mut String) -> bool {
        let mut found: Vec<_> =
            self.0.iter().flat_map(|secret| occurrences(text, secret)).collect();
        if found.is_empty() {
            return false;
        }
        found.sort_by_key(|range| range.start);
        let mut hidden = String::with_capacity(text.len());
        let mut covered_to = 0;
        for (index, range) in found.into_iter().enumerate() {
            if index == 0 || range.start > covered_to {
                hidden.push_str(&text[covered_to..range.start]);
                hidden.push_str(Answer::SECRET);
            }
            covered_to = covered_to.max(range.end);
        }
        *text = hidden + &text[covered_to..];
        true
    }

    /// The same for a piece of evidence's detail. One that was cut short, as shown by a last `…` or by
    /// its length, may end in the start of a secret. No other is searched for that: to mask the end
    /// of a fixed phrase would tell every reader how the secret starts.
    pub fn hide_in_excerpt(&self, text: &mut String) {
        let was_cut = text.ends_with('…') || text.len() + char::MAX.len_utf8() > NOTE_BYTES_MAX;
        self.hide(text);
        if !was_cut {
            return;
        }
        let excerpt = text.trim_end_matches('…').trim_end();
        let is_start_of_secret = |at: &usize| {
            let end = &excerpt[*at..];
            end.len() >= SECRET_BYTES_MIN && self.0.iter().any(|secret| secret.starts_with(end))
        };
        if let Some(at) = excerpt.char_indices().map(|(at, _)| at).find(is_start_of_secret) {
            text.replace_range(at.., Answer::SECRET);
        }
    }

    /// Hides secrets in a request. A permission that had any says so, since the owner then decides on
    /// something that is not shown whole (R13).
    pub fn hide_in(&self, asking: &mut Asking) {
        let texts = asking.native.ask.texts_with(&mut asking.circumstances);
        let masked = texts.map(|text| usize::from(self.hide(text))).sum::<usize>();
        if masked > 0 && matches!(asking.native.ask, Ask::Permission(_)) {
            asking.circumstances.push(Circumstance::Masked);
        }
    }

    /// Gives an answer the agent's own labels, where the owner chose among masked ones.
    pub fn restore_labels(&self, question: &Question, answer: &mut Answer) {
        for (field, given) in question.fields.iter().zip(&mut answer.0) {
            for option in &field.options {
                let mut shown = option.label.clone();
                self.hide(&mut shown);
                let chosen = given.values.iter_mut().filter(|value| **value == shown);
                chosen.for_each(|value| value.clone_from(&option.label));
            }
        }
    }
}

impl fmt::Debug for SecretMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretMask(..)")
    }
}

/// Also those that overlap each other, which `str::match_indices` would skip.
fn occurrences<'a>(text: &'a str, secret: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(secret)?;
        from = text.ceil_char_boundary(start + 1);
        Some(start..start + secret.len())
    })
}

/// As it stands inside a JSON string. The core takes on no JSON library for this alone.
pub(crate) fn json_escaped(text: &str) -> String {
    let escape = |character| match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        '\u{8}' => r"\b".into(),
        '\u{c}' => r"\f".into(),
        ..' ' => format!(r"\u{:04x}", u32::from(character)),
        plain => plain.into(),
    };
    text.chars().map(escape).collect()
}
