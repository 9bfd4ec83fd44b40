//! The forms in which a given text can stand in the log.

use std::fmt;

use crate::{
    limits::{NOTE_BYTES_MAX, TEXT_BYTES_MAX},
    mask::json_escaped,
};

/// One line of a longer text counts alone from this length. A shorter one, such as `}`, is anywhere.
const LINE_BYTES_MIN: usize = 16;
/// A cut text counts if the cut left this much of the sought one.
const REMNANT_BYTES_MIN: usize = 6;

/// Texts to look for. `Debug` hides them.
#[derive(Clone, Default)]
pub(super) struct Sought(Vec<String>);

impl Sought {
    /// A tool's input is JSON text, in which it is escaped, and a diff puts a mark before each line.
    pub(super) fn add(&mut self, text: &str) {
        let lines = text.lines().map(str::trim).filter(|line| line.len() >= LINE_BYTES_MIN);
        for plain in [text, &text.replace("\r\n", "\n")].into_iter().chain(lines) {
            self.0.extend([plain.to_owned(), json_escaped(plain)]);
        }
        self.0.sort_unstable();
        self.0.dedup();
    }

    /// Whether a text holds one of them whole, or was cut in the middle of one.
    pub(super) fn is_in(&self, text: &str) -> bool {
        self.0.iter().any(|form| {
            text.contains(form.as_str()) || ends_within(text, form) || starts_within(text, form)
        })
    }

    /// Whether a text holds one of them whole.
    pub(super) fn is_whole_in(&self, text: &str) -> bool {
        self.0.iter().any(|form| text.contains(form.as_str()))
    }
}

impl fmt::Debug for Sought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sought(..)")
    }
}

/// A cut shows as a last `…`, or by a length at one of the limits.
fn ends_within(text: &str, form: &str) -> bool {
    let is_at = |limit: usize| (limit - char::MAX.len_utf8()..=limit).contains(&text.len());
    let was_cut = text.ends_with('…') || is_at(NOTE_BYTES_MAX) || is_at(TEXT_BYTES_MAX);
    let kept = text.trim_end_matches('…');
    was_cut && splits(form).any(|(start, _)| is_remnant(start) && kept.ends_with(start))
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
