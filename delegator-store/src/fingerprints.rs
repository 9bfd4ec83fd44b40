//! Says from memory that an id is new, as nearly every id that a command brings is.
//!
//! Ids are random, so in an index on disk each would cost a cold page to look up and another to insert. Here
//! one costs eight bytes. A match is only a hint, which the caller checks against the entry.

use delegator_core::Key;

const SEQ_BITS: u32 = 40;
const SEQ_MASK: u64 = (1 << SEQ_BITS) - 1;

/// Forty bits of a key's hash and a position under it, as stored: a bucket, and then a slot.
pub(crate) type Fingerprint = [u8; 10];

pub(crate) fn fingerprint(key: Key, seq: u64) -> Fingerprint {
    let (bucket, tag) = hash(key);
    let mut bytes = [0; 10];
    bytes[..2].copy_from_slice(&bucket.to_le_bytes());
    bytes[2..].copy_from_slice(&(tag | seq).to_le_bytes());
    bytes
}

/// Callers choose some ids, so their bits are mixed (by FNV-1a) and not taken as they are.
fn hash(key: Key) -> (u16, u64) {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let hash = key.to_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    (hash as u16, hash & !SEQ_MASK)
}

pub(crate) struct Fingerprints {
    buckets: Vec<Vec<u64>>,
}

impl Fingerprints {
    pub(crate) fn new() -> Self {
        Self { buckets: vec![Vec::new(); 1 << u16::BITS] }
    }

    pub(crate) fn extend(&mut self, fingerprints: &[Fingerprint]) {
        for &[low, high, slot @ ..] in fingerprints {
            self.buckets[usize::from(u16::from_le_bytes([low, high]))]
                .push(u64::from_le_bytes(slot));
        }
    }

    /// Every position that was added under this key, and very rarely another.
    pub(crate) fn candidates(&self, key: Key) -> impl Iterator<Item = u64> {
        let (bucket, tag) = hash(key);
        let slots = self.buckets[usize::from(bucket)].iter();
        slots.filter(move |slot| *slot & !SEQ_MASK == tag).map(|slot| slot & SEQ_MASK)
    }
}
