//! Erasure hides text, never facts (R16).

use serde::{Deserialize, Serialize};

use crate::{
    id::{RecordId, SessionId},
    time::Timestamp,
};

/// The owner's decision to erase some of the log's texts. A store carries it out once it is saved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Erasure {
    /// What the owner asked to have erased.
    pub target: ErasureTarget,
    /// Why, in the owner's words.
    #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::NOTE_BYTES_MAX)))]
    pub reason: String,
    /// The texts, in the log's order. A [`Selector`](crate::Selector) finds them.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::ERASED_TEXTS_MAX)))]
    pub texts: Vec<TextPlace>,
}

impl Erasure {
    /// What an erased text reads as.
    pub const MARKER: &str = "[erased]";

    /// The erasure of these texts.
    pub fn new(target: ErasureTarget, reason: impl Into<String>, texts: Vec<TextPlace>) -> Self {
        Self { target, reason: reason.into(), texts }
    }

    /// The texts that it erases from the entry at this position.
    pub fn texts_of(&self, seq: u64) -> &[TextPlace] {
        let from = &self.texts[self.texts.partition_point(|place| place.seq < seq)..];
        &from[..from.partition_point(|place| place.seq == seq)]
    }

    /// The position of each entry that it erases from, in order.
    pub fn seqs(&self) -> impl Iterator<Item = u64> {
        self.texts.chunk_by(|one, next| one.seq == next.seq).map(|places| places[0].seq)
    }
}

/// What an owner can ask to have erased.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErasureTarget {
    /// A closed question, permission or message, and the copies of it.
    Record(RecordId),
    /// An ended session, with its records.
    Session(SessionId),
    /// Every text that holds a given one. Nothing about that one is recorded.
    Text,
    /// Every text that was recorded before this time.
    Before(Timestamp),
}

/// Where a text is in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TextPlace {
    /// Its entry's position.
    pub seq: u64,
    /// Its index in [`Event::texts_mut`](crate::Event::texts_mut).
    pub index: u32,
}

impl TextPlace {
    /// The text with this index in the entry at this position.
    pub fn new(seq: u64, index: u32) -> Self {
        Self { seq, index }
    }
}

/// The head that a log had before it was chained anew in a later format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rechaining {
    /// The hash that the entry before this one had, in hex.
    pub old_hash: String,
}

impl Rechaining {
    /// For a log that ended in this hash.
    pub fn new(old_hash: impl Into<String>) -> Self {
        Self { old_hash: old_hash.into() }
    }
}
