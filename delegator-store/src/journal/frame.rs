//! The stored bytes of one entry, and of one commit. docs/storage.md draws them.

use std::ops::Range;

use delegator_core::Entry;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    error::{Cause, Result, StoreError},
    hash::ChainHash,
    head::Head,
};

/// Starts the file. Its last byte is the version of the framing.
pub(crate) const MAGIC: [u8; 16] = *b"delegator log\n\0\x01";
/// The version of a frame's payload.
pub(crate) const FORMAT: u8 = 1;

pub(super) const HEADER_BYTES: usize = 6;
pub(super) const HASH_BYTES: usize = 32;
/// Several times the largest entry that the core's own limits allow.
const PAYLOAD_BYTES_MAX: usize = 8 << 20;
pub(super) const COMMIT_BYTES_MAX: usize = 64 << 20;

/// A frame's place in its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flags {
    pub(crate) first: bool,
    pub(crate) last: bool,
}

impl Flags {
    /// No UTF-8 holds a byte from here up, so an agent's text can never imitate a frame.
    const BASE: u8 = 0xf8;

    fn to_byte(self) -> u8 {
        Self::BASE | u8::from(self.first) | u8::from(self.last) << 1
    }

    fn from_byte(byte: u8) -> Option<Self> {
        (byte & !3 == Self::BASE).then_some(Self { first: byte & 1 != 0, last: byte & 2 != 0 })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) flags: Flags,
    pub(super) format: u8,
    payload_bytes: usize,
}

impl Header {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let &[flags, format, length @ ..] = bytes.first_chunk::<HEADER_BYTES>()?;
        let flags = Flags::from_byte(flags)?;
        let payload_bytes = u32::from_le_bytes(length) as usize;
        (payload_bytes <= PAYLOAD_BYTES_MAX).then_some(Self { flags, format, payload_bytes })
    }

    fn bytes(flags: Flags, payload: &[u8]) -> [u8; HEADER_BYTES] {
        let [a, b, c, d] = (payload.len() as u32).to_le_bytes();
        [flags.to_byte(), FORMAT, a, b, c, d]
    }

    /// The length of the header and payload, which is what the hash covers.
    pub(super) fn hashed_bytes(self) -> usize {
        HEADER_BYTES + self.payload_bytes
    }

    pub(super) fn frame_bytes(self) -> usize {
        self.hashed_bytes() + HASH_BYTES
    }
}

/// The end of a frame: in the chain, and in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) head: Head,
    pub(crate) offset: u64,
}

impl Position {
    pub(crate) const START: Self =
        Self { head: Head { seq: 0, hash: ChainHash([0; 32]) }, offset: MAGIC.len() as u64 };
}

pub(super) fn hash(previous: &[u8], header_and_payload: &[u8]) -> ChainHash {
    ChainHash(Sha256::new_with_prefix(previous).chain_update(header_and_payload).finalize().into())
}

/// The hash of the frame that would hold this payload.
pub(crate) fn link(previous: ChainHash, flags: Flags, payload: &[u8]) -> ChainHash {
    let hash = Sha256::new_with_prefix(previous.0).chain_update(Header::bytes(flags, payload));
    ChainHash(hash.chain_update(payload).finalize().into())
}

pub(crate) fn encode(entry: &Entry) -> Result<Vec<u8>> {
    postcard::to_allocvec(entry).map_err(|error| unstorable(entry.seq, error.to_string()))
}

/// Reads a payload whose hash has been verified. One that this release cannot read is therefore
/// not damaged but newer, and skipping it could mean a second delivery.
pub(crate) fn decode(seq: u64, payload: &[u8]) -> Result<Entry> {
    match postcard::take_from_bytes::<Entry>(payload) {
        Ok((entry, [])) if entry.seq == seq => Ok(entry),
        Ok((entry, [])) => Err(StoreError::damaged(seq, format!("it is numbered {}", entry.seq))),
        _ => Err(Cause::NewerFormat { seq }.into()),
    }
}

fn unstorable(seq: u64, reason: impl Into<String>) -> StoreError {
    Cause::Unstorable { seq, reason: reason.into() }.into()
}

/// The frames of one append.
pub(crate) struct Commit {
    pub(crate) head: Head,
    pub(crate) bytes: Vec<u8>,
    payloads: Vec<Range<usize>>,
}

impl Commit {
    pub(crate) fn seal(head: Head, expected: u64, entries: &[Entry]) -> Result<Self> {
        if head.seq != expected {
            return Err(Cause::Conflict { expected, actual: head.seq }.into());
        }
        let mut commit = Self { head, bytes: Vec::new(), payloads: Vec::new() };
        for (index, entry) in entries.iter().enumerate() {
            commit.push(entry, Flags { first: index == 0, last: index + 1 == entries.len() })?;
        }
        Ok(commit)
    }

    fn push(&mut self, entry: &Entry, flags: Flags) -> Result<()> {
        let seq = self.head.seq + 1;
        if entry.seq != seq {
            return Err(unstorable(seq, format!("it is numbered {}", entry.seq)));
        }
        let payload = encode(entry)?;
        if payload.len() > PAYLOAD_BYTES_MAX {
            return Err(unstorable(seq, format!("it is over {PAYLOAD_BYTES_MAX} bytes")));
        }
        // Postcard can write what it cannot read, and the log is for good.
        if decode(seq, &payload).ok().as_ref() != Some(entry) {
            return Err(unstorable(seq, "it would not read back the same"));
        }
        self.head = Head { seq, hash: link(self.head.hash, flags, &payload) };
        self.bytes.reserve(HEADER_BYTES + payload.len() + HASH_BYTES);
        self.bytes.extend(Header::bytes(flags, &payload));
        self.payloads.push(self.bytes.len()..self.bytes.len() + payload.len());
        self.bytes.extend(payload);
        self.bytes.extend(self.head.hash.0);
        if self.bytes.len() > COMMIT_BYTES_MAX {
            return Err(unstorable(seq, format!("its commit is over {COMMIT_BYTES_MAX} bytes")));
        }
        Ok(())
    }

    pub(crate) fn payloads(&self) -> impl Iterator<Item = &[u8]> {
        self.payloads.iter().map(|range| &self.bytes[range.clone()])
    }
}

impl Head {
    /// The head after one [`append`](crate::EventStore::append), for stores of your own.
    ///
    /// # Errors
    ///
    /// If `expected` is not this position, the entries do not count on from it, or one is too large.
    pub fn advance(self, expected: u64, entries: &[Entry]) -> Result<Self> {
        Ok(Commit::seal(self, expected, entries)?.head)
    }
}
