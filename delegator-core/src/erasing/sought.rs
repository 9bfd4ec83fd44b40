//! The forms in which a given text can stand in the log.

use std::fmt;

use crate::{
    limits::{NOTE_BYTES_MAX, SOUGHT_CHARACTERS_MIN, TEXT_BYTES_MAX},
    mask::json_escaped,
};

/// One line of a longer text counts alone from this length. A shorter one, such as `}`, is anywhere.
const LINE_BYTES_MIN: usize = 16;
/// A cut text counts if the cut left this much of the sought one.
const REMNANT_BYTES_MIN: usize = 6;

/// What a shell or JSON puts into a text in order to quote it. Codex runs `a'b!c'` as `"a'b"'!c'"'"`.
const QUOTING: [char; 3] = ['\'', '"', '\\'];

/// Texts to look for. `Debug` hides them.
#[derive(Clone, Default)]
pub(super) struct Sought {
    forms: Vec<String>,
    /// The same without any quoting, to be looked for in a text without its own.
    unquoted: Vec<String>,
}

impl Sought {
    /// A tool's input is JSON text, in which it is escaped, and a diff puts a mark before each line.
    pub(super) fn add(&mut self, text: &str) {
        let lines = text.lines().map(str::trim).filter(|line| line.len() >= LINE_BYTES_MIN);
        for plain in [text, &text.replace("\r\n", "\n")].into_iter().chain(lines) {
            self.forms.extend([plain.to_owned(), json_escaped(plain)]);
        }
        self.forms.sort_unstable();
        self.forms.dedup();
        let unquoted = self.forms.iter().map(|form| form.replace(QUOTING, ""));
        self.unquoted =
            unquoted.filter(|form| form.chars().count() >= SOUGHT_CHARACTERS_MIN).collect();
    }

    /// Whether a text holds one of them whole, or was cut in the middle of one.
    pub(super) fn is_in(&self, text: &str) -> bool {
        let ends_cut = ends_cut(text);
        self.any(text, |text, form| {
            text.contains(form) || ends_cut && ends_within(text, form) || starts_within(text, form)
        })
    }

    /// Whether a text holds one of them whole.
    pub(super) fn is_whole_in(&self, text: &str) -> bool {
        self.any(text, |text, form| text.contains(form))
    }

    fn any(&self, text: &str, holds: impl Fn(&str, &str) -> bool) -> bool {
        let is_in_any = |text: &str, forms: &[String]| forms.iter().any(|form| holds(text, form));
        is_in_any(text, &self.forms)
            || !self.unquoted.is_empty()
                && text.contains(QUOTING)
                && is_in_any(&text.replace(QUOTING, ""), &self.unquoted)
    }
}

impl fmt::Debug for Sought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sought(..)")
    }
}

/// A cut shows as a last `…`, or by a length at one of the limits.
fn ends_cut(text: &str) -> bool {
    let is_at = |limit: usize| (limit - char::MAX.len_utf8()..=limit).contains(&text.len());
    text.ends_with('…') || is_at(NOTE_BYTES_MAX) || is_at(TEXT_BYTES_MAX)
}

fn ends_within(text: &str, form: &str) -> bool {
    let kept = text.trim_end_matches('…');
    splits(form).any(|(start, _)| is_remnant(start) && kept.ends_with(start))
}

fn starts_within(text: &str, form: &str) -> bool {
    text.strip_prefix('…')
        .is_some_and(|kept| splits(form).any(|(_, end)| is_remnant(end) && kept.starts_with(end)))
}

fn splits(form: &str) -> impl Iterator<Item = (&str, &str)> {
    form.char_indices().map(|(at, _)| form.split_at(at))
}

fn is_remnant(part: &str) -> bool {
    part.len() >= REMNANT_BYTES_MIN
}
