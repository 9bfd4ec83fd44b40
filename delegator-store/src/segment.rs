//! Where a run of consecutive frames lie in a journal, and the keys that find them.

use std::{collections::BTreeMap, ops::Range};

use delegator_core::{Entry, Id, IdPrefix, Key, Span};

use crate::journal::{Commit, Position};

/// A page of [`EventStore::read`](crate::EventStore::read) ends once it holds this much.
pub(crate) const PAGE_BYTES_MAX: u64 = 4 << 20;

pub(crate) struct Segment {
    /// The end of the frame before its first, and then the end of each of its own.
    ends: Vec<Position>,
    postings: BTreeMap<Key, Vec<u64>>,
}

impl Segment {
    pub(crate) fn after(base: Position) -> Self {
        Self { ends: vec![base], postings: BTreeMap::new() }
    }

    pub(crate) fn push(&mut self, entry: &Entry, end: Position) {
        self.ends.push(end);
        for key in entry.keys() {
            self.postings.entry(key).or_default().push(entry.seq);
        }
    }

    /// Takes in a commit that follows its end.
    pub(crate) fn add(&mut self, commit: &Commit) {
        for (entry, frame) in commit.entries().iter().zip(commit.frame_refs()) {
            let offset = self.end().offset + frame.bytes.len() as u64;
            self.push(entry, Position { head: frame.head(), offset });
        }
    }

    /// Where each of its frames ends.
    pub(crate) fn ends(&self) -> &[Position] {
        &self.ends[1..]
    }

    pub(crate) fn end(&self) -> Position {
        self.ends[self.ends.len() - 1]
    }

    /// Where the frame at a position ends, if that is one of its own or the one before its first.
    pub(crate) fn end_of(&self, seq: u64) -> Option<Position> {
        self.ends.get(usize::try_from(seq.checked_sub(self.ends[0].head.seq)?).ok()?).copied()
    }

    /// The bytes of one of its frames.
    pub(crate) fn range_of(&self, seq: u64) -> Option<Range<usize>> {
        Some(self.end_of(seq.checked_sub(1)?)?.offset as usize..self.end_of(seq)?.offset as usize)
    }

    pub(crate) fn postings(&self) -> impl Iterator<Item = (Key, &[u64])> {
        self.postings.iter().map(|(key, seqs)| (*key, seqs.as_slice()))
    }

    pub(crate) fn seqs(&self, key: Key, span: Span) -> &[u64] {
        self.postings.get(&key).map_or(&[], |seqs| select(seqs, span))
    }

    pub(crate) fn subjects(&self, prefix: &IdPrefix) -> impl Iterator<Item = Id> {
        let range = Key::Subject(prefix.first())..=Key::Subject(prefix.last());
        self.postings.range(range).filter_map(|(key, _)| match key {
            Key::Subject(id) => Some(*id),
            _ => None,
        })
    }
}

/// The last position of the page that follows `after`, given where each frame ends.
pub(crate) fn last_of_page<E>(
    after: u64,
    limit: usize,
    head: u64,
    mut end_of: impl FnMut(u64) -> Result<u64, E>,
) -> Result<u64, E> {
    let most = after.saturating_add(limit as u64).min(head);
    if most <= after {
        return Ok(after);
    }
    let full = end_of(after)? + PAGE_BYTES_MAX;
    let mut last = after + 1;
    while last < most && end_of(last)? < full {
        last += 1;
    }
    Ok(last)
}

/// The part of some ascending positions that a span selects.
pub(crate) fn select(seqs: &[u64], span: Span) -> &[u64] {
    let seqs = &seqs[seqs.partition_point(|seq| *seq <= span.after)..];
    let seqs = &seqs[..seqs.partition_point(|seq| *seq < span.before)];
    let count = seqs.len().min(span.limit);
    if span.newest { &seqs[seqs.len() - count..] } else { &seqs[..count] }
}
