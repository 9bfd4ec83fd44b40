//! Finds text in entries.

use std::ops::RangeInclusive;

use delegator_core::{Entry, Erasure, Id, IdPrefix};
use memchr::memmem::Finder;
use serde_json::Value;

/// Shorter hex, such as `add` or `2024`, is far more likely to be meant as text alone.
const ID_DIGITS_MIN: usize = 8;

impl super::replay::Replay {
    /// Whether `grep` could be the start of an id, but is too short to be looked for as one.
    pub fn takes_id_as_text(&self) -> bool {
        let is_short_id =
            |text: &str| text.len() < ID_DIGITS_MIN && text.parse::<IdPrefix>().is_ok();
        self.grep.as_deref().is_some_and(is_short_id)
    }
}

pub(super) struct Search<'a> {
    text: &'a str,
    finder: Finder<'a>,
    ids: Option<RangeInclusive<Id>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let prefix = text.parse::<IdPrefix>().ok().filter(|_| text.len() >= ID_DIGITS_MIN);
        let ids = prefix.map(|prefix| prefix.first()..=prefix.last());
        Self { text, finder: Finder::new(text), ids }
    }

    pub(super) fn finds(&self, entry: &Entry, frame: &[u8]) -> bool {
        let names = |id| self.ids.as_ref().is_some_and(|ids| ids.contains(&id));
        // Text is stored as it is, so the bytes rule nearly every entry out at no cost.
        entry.event.subject().is_some_and(names)
            || entry.by.credential.is_some_and(|credential| names(credential.0))
            || ((self.finder.find(frame).is_some() || Erasure::MARKER.contains(self.text))
                && serde_json::to_value(entry).is_ok_and(|fields| self.is_in(&fields)))
    }

    fn is_in(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => text.contains(self.text),
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(fields) => fields.values().any(|field| self.is_in(field)),
            _ => false,
        }
    }
}
