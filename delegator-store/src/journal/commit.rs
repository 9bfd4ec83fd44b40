//! Making frames: of one entry, and of the entries that are saved together.

use std::fmt;

use delegator_core::Entry;

use super::{
    frame::{self, FrameRef},
    header::{COMMIT_BYTES_MAX, Flags, Format, HEADER_BYTES, Header, PAYLOAD_BYTES_MAX},
    owned::Frame,
    texts::{self, Salts, Seal},
};
use crate::{
    error::{Cause, Result, StoreError},
    head::Head,
};

/// Room for a usual frame, so that most are made without growing their buffer.
const USUAL_FRAME_BYTES: usize = 512;

/// The entries of one append, as frames that follow on from a head.
///
/// Format 2 salts each text at random, so the same entries give other hashes each time. A store must
/// therefore save these very frames: see [`EventStore::append_commit`](crate::EventStore::append_commit).
pub struct Commit {
    follows: Head,
    head: Head,
    entries: Vec<Entry>,
    bytes: Vec<u8>,
}

/// In which format to make a frame.
pub(crate) enum Sealing<'a> {
    Whole,
    /// It is called for each text that is not empty, in order.
    Split(&'a mut dyn FnMut() -> Result<Seal>),
}

impl Commit {
    /// Makes frames of format 2.
    ///
    /// # Errors
    ///
    /// If the entries do not count on from `follows`, or one is too large.
    pub fn seal(follows: Head, entries: Vec<Entry>) -> Result<Self, StoreError> {
        let mut salts = Salts::default();
        Self::made(follows, entries, Sealing::Split(&mut || salts.draw()))
    }

    /// Makes the frames of format 1 that [`append`](crate::EventStore::append) saves, in a log that ends at `head`.
    ///
    /// # Errors
    ///
    /// If `expected` is not that position, or as for [`seal`](Self::seal).
    pub fn of_format_1(head: Head, expected: u64, entries: &[Entry]) -> Result<Self, StoreError> {
        if head.seq != expected {
            return Err(Cause::Conflict { expected, actual: head.seq }.into());
        }
        Self::made(head, entries.to_vec(), Sealing::Whole)
    }

    fn made(follows: Head, mut entries: Vec<Entry>, mut sealing: Sealing<'_>) -> Result<Self> {
        let (count, mut commit) = (entries.len(), Self::after(follows));
        commit.bytes.reserve(USUAL_FRAME_BYTES * count);
        for (index, entry) in entries.iter_mut().enumerate() {
            let flags = Flags::at(index, count);
            commit.head = seal_frame(&mut commit.bytes, commit.head, flags, entry, &mut sealing)?;
            commit.check_size()?;
        }
        Ok(Self { entries, ..commit })
    }

    /// One with no frames yet.
    pub(crate) fn after(follows: Head) -> Self {
        Self { follows, head: follows, entries: Vec::new(), bytes: Vec::new() }
    }

    /// Adds a frame that is known to follow its last.
    pub(crate) fn push(&mut self, frame: FrameRef<'_>, entry: Entry) -> Result<()> {
        self.head = frame.head();
        self.bytes.extend(frame.bytes);
        self.entries.push(entry);
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        match self.bytes.len() {
            ..=COMMIT_BYTES_MAX => Ok(()),
            _ => Err(unstorable(
                self.head.seq,
                format!("its commit is over {COMMIT_BYTES_MAX} bytes"),
            )),
        }
    }

    /// The head that the log must have before it.
    pub fn follows(&self) -> Head {
        self.follows
    }

    /// The head that the log has after it.
    pub fn head(&self) -> Head {
        self.head
    }

    /// For a store whose log ends at `head`: whether it may save this.
    ///
    /// # Errors
    ///
    /// One that [`is_conflict`](StoreError::is_conflict), unless this follows that very head.
    pub fn check_follows(&self, head: Head) -> Result<(), StoreError> {
        if head == self.follows {
            return Ok(());
        }
        Err(Cause::Conflict { expected: self.follows.seq, actual: head.seq }.into())
    }

    /// Its entries, in order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The frame of each entry.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.frame_refs().map(Frame::from)
    }

    pub(crate) fn frame_refs(&self) -> impl Iterator<Item = FrameRef<'_>> {
        self.entries.iter().scan(&self.bytes[..], |rest, entry| {
            let frame = FrameRef::saved(rest, entry.seq).ok()?;
            *rest = &rest[frame.bytes.len()..];
            Some(frame)
        })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commit").field("head", &self.head).finish_non_exhaustive()
    }
}

/// Adds the frame that follows `head` to `out`, and gives the new head. The entry is left as it was.
pub(crate) fn seal_frame(
    out: &mut Vec<u8>,
    head: Head,
    flags: Flags,
    entry: &mut Entry,
    sealing: &mut Sealing<'_>,
) -> Result<Head> {
    let (seq, start) = (head.seq + 1, out.len());
    if entry.seq != seq {
        return Err(unstorable(seq, format!("it is numbered {}", entry.seq)));
    }
    out.extend([0; HEADER_BYTES]);
    let (format, trailer) = match sealing {
        Sealing::Whole => (Format::Whole, texts::append(out, entry).map(|()| Vec::new())?),
        Sealing::Split(seal) => (Format::Split, texts::split(entry, out, seal)?),
    };
    let payload_bytes = out.len() - start - HEADER_BYTES;
    if payload_bytes.max(trailer.len()) > PAYLOAD_BYTES_MAX {
        return Err(unstorable(seq, format!("it is over {PAYLOAD_BYTES_MAX} bytes")));
    }
    let header = Header { flags, format: format as u8, payload_bytes };
    out[start..][..HEADER_BYTES].copy_from_slice(&header.to_bytes());
    let hash = frame::hash(&head.hash.0, &out[start..]);
    out.extend(hash.0);
    out.extend(trailer);
    // Postcard can write what it cannot read, and the log is for good.
    if FrameRef::saved(&out[start..], seq).and_then(FrameRef::entry).ok().as_ref() != Some(entry) {
        return Err(unstorable(seq, "it would not read back the same"));
    }
    Ok(Head { seq, hash })
}

fn unstorable(seq: u64, reason: impl Into<String>) -> StoreError {
    Cause::Unstorable { seq, reason: reason.into() }.into()
}

impl Head {
    /// The head after one [`append`](crate::EventStore::append), for stores of your own.
    ///
    /// # Errors
    ///
    /// If `expected` is not this position, the entries do not count on from it, or one is too large.
    pub fn advance(self, expected: u64, entries: &[Entry]) -> Result<Self> {
        Ok(Commit::of_format_1(self, expected, entries)?.head)
    }
}
