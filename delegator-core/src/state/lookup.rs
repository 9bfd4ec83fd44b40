//! What a rule asks for when the part of the state in memory cannot settle a matter.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    event::Entry,
    id::{Id, IdPrefix},
    key::Key,
    model::refusal::Refusal,
};

/// Why a [`WorkingSet`](crate::WorkingSet) gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "released this way")]
pub enum Halt {
    /// The command or query is refused.
    Refused(Refusal),
    /// Supply this from the store, and call again.
    Needs(Lookup),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Something to read from the store.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "released this way")]
pub enum Lookup {
    /// The entries filed under a key, in log order. Pass them to [`supply`](crate::WorkingSet::supply).
    Filed {
        /// The key.
        key: Key,
        /// Which of them.
        span: Span,
    },
    /// The distinct subjects whose id has a prefix.
    /// Pass them to [`supply_ids`](crate::WorkingSet::supply_ids).
    Prefix {
        /// The prefix.
        prefix: IdPrefix,
        /// The most to give.
        limit: usize,
    },
}

/// A stretch of the entries filed under one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Span {
    /// Only positions above this.
    pub after: u64,
    /// Only positions below this.
    pub before: u64,
    /// The most to give.
    pub limit: usize,
    /// Whether the limit keeps the newest, rather than the oldest.
    pub newest: bool,
}

impl Span {
    /// Every entry.
    pub const ALL: Self = Self { after: 0, before: u64::MAX, limit: usize::MAX, newest: false };
    /// The first look at a subject. Only a session with many turns, or a very long trail, has more.
    pub(super) const FIRST_LOOK: Self = Self { limit: 128, ..Self::ALL };
}

/// How to go on reading a subject that has many entries.
#[derive(Clone, Copy, Debug)]
pub(super) enum Long {
    /// It is a session, whose first entry is at this position. Its outline may do.
    Outline(u64),
    Whole,
}

/// What the store has supplied since the last trim.
#[derive(Clone, Debug, Default)]
pub(super) struct Fetched {
    pub(super) keys: BTreeSet<Key>,
    /// Subjects that a first look did not hold whole.
    pub(super) long: BTreeMap<Id, Long>,
    pub(super) listings: BTreeMap<(Key, Span), Vec<Entry>>,
    pub(super) prefixes: BTreeMap<(Id, Id), Vec<Id>>,
}
