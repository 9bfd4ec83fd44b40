//! The six bytes that start a frame.

use crate::error::{Cause, Result};

pub(super) const HEADER_BYTES: usize = 6;
pub(super) const HASH_BYTES: usize = 32;
/// Several times the largest entry that the core's own limits allow. Its texts may take as much again.
pub(super) const PAYLOAD_BYTES_MAX: usize = 8 << 20;
pub(super) const COMMIT_BYTES_MAX: usize = 64 << 20;

/// How a frame holds its entry. One log may have frames of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// The hash covers the whole entry, so none of it can be erased.
    Whole = 1,
    /// The hash covers a commitment to each text, and the texts follow it.
    Split = 2,
}

impl Format {
    /// The format with this number, of the frame at this position.
    pub(crate) fn of(number: u8, seq: u64) -> Result<Self> {
        match number {
            1 => Ok(Self::Whole),
            2 => Ok(Self::Split),
            _ => Err(Cause::NewerFormat { seq }.into()),
        }
    }
}

/// A frame's place in its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flags {
    pub(crate) first: bool,
    pub(crate) last: bool,
}

impl Flags {
    /// No UTF-8 holds a byte from here up, so an agent's text can never imitate a frame.
    const BASE: u8 = 0xf8;

    /// For the frame with this index, in a commit of this many.
    pub(crate) fn at(index: usize, count: usize) -> Self {
        Self { first: index == 0, last: index + 1 == count }
    }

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
    /// A number that this release does not know means a newer release, but only if the hash verifies.
    pub(super) format: u8,
    pub(super) payload_bytes: usize,
}

impl Header {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let &[flags, format, length @ ..] = bytes.first_chunk::<HEADER_BYTES>()?;
        let flags = Flags::from_byte(flags)?;
        let payload_bytes = u32::from_le_bytes(length) as usize;
        (payload_bytes <= PAYLOAD_BYTES_MAX).then_some(Self { flags, format, payload_bytes })
    }

    pub(super) fn to_bytes(self) -> [u8; HEADER_BYTES] {
        let [a, b, c, d] = (self.payload_bytes as u32).to_le_bytes();
        [self.flags.to_byte(), self.format, a, b, c, d]
    }

    /// The length of the header and payload, which is what the hash covers.
    pub(super) fn hashed_bytes(self) -> usize {
        HEADER_BYTES + self.payload_bytes
    }

    /// The same, and the hash. In format 2, the texts come after that.
    pub(super) fn chained_bytes(self) -> usize {
        self.hashed_bytes() + HASH_BYTES
    }
}
