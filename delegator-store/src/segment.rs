//! A run of consecutive entries in memory, with its own index.

use std::collections::BTreeMap;

use delegator_core::{Entry, Id, IdPrefix, Key, Span};

use crate::{error::Result, journal};

/// A page of [`EventStore::read`](crate::EventStore::read) ends once it holds this much.
pub(crate) const PAGE_BYTES_MAX: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Segment {
    /// The position just before its first entry.
    base: u64,
    payloads: Vec<u8>,
    /// Where each entry's bytes end in `payloads`.
    ends: Vec<usize>,
    postings: BTreeMap<Key, Vec<u64>>,
}

impl Segment {
    pub(crate) fn after(base: u64) -> Self {
        Self { base, ..Self::default() }
    }

    pub(crate) fn push(&mut self, entry: &Entry, payload: &[u8]) {
        self.payloads.extend_from_slice(payload);
        self.ends.push(self.payloads.len());
        for key in entry.keys() {
            self.postings.entry(key).or_default().push(entry.seq);
        }
    }

    pub(crate) fn entry_count(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn byte_count(&self) -> usize {
        self.payloads.len()
    }

    pub(crate) fn payload(&self, seq: u64) -> Option<&[u8]> {
        let index = usize::try_from(seq.checked_sub(self.base)?.checked_sub(1)?).ok()?;
        let end = *self.ends.get(index)?;
        Some(&self.payloads[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..end])
    }

    /// Each entry's position and stored bytes, past `after`.
    pub(crate) fn payloads(&self, after: u64) -> impl Iterator<Item = (u64, &[u8])> {
        (after.max(self.base).saturating_add(1)..u64::MAX)
            .map_while(|seq| Some((seq, self.payload(seq)?)))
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

    pub(crate) fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        let mut bytes = 0;
        let page = self.payloads(after).take(limit).take_while(|(_, payload)| {
            let has_room = bytes < PAGE_BYTES_MAX;
            bytes += payload.len();
            has_room
        });
        page.map(|(seq, payload)| journal::decode(seq, payload)).collect()
    }
}

/// The part of some ascending positions that a span selects.
pub(crate) fn select(seqs: &[u64], span: Span) -> &[u64] {
    let seqs = &seqs[seqs.partition_point(|seq| *seq <= span.after)..];
    let seqs = &seqs[..seqs.partition_point(|seq| *seq < span.before)];
    let count = seqs.len().min(span.limit);
    if span.newest { &seqs[seqs.len() - count..] } else { &seqs[..count] }
}
