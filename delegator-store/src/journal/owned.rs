//! A frame, for stores of your own.

use std::fmt;

use delegator_core::{Entry, Erasure};

use super::frame::FrameRef;
use crate::{
    error::{Result, StoreError},
    head::Head,
};

/// The stored bytes of one entry, with its link in the hash chain.
///
/// A store keeps each frame of a [`Commit`](crate::Commit) [as it is](Self::as_bytes), so that its log
/// can be audited and can move to another store with the same head.
#[derive(Clone, PartialEq, Eq)]
pub struct Frame {
    head: Head,
    bytes: Vec<u8>,
}

impl Frame {
    /// The frame that a store has kept for this position. An audit checks its link to the one before.
    ///
    /// # Errors
    ///
    /// If the bytes are not one frame, or one of its texts has been changed.
    pub fn from_bytes(seq: u64, bytes: Vec<u8>) -> Result<Self, StoreError> {
        let frame = FrameRef::saved(&bytes, seq)?;
        if frame.bytes.len() != bytes.len() || !frame.has_sound_texts() || frame.lacks_texts() {
            return Err(StoreError::damaged(seq, "its texts are not the ones that were saved"));
        }
        Ok(Self { head: frame.head(), bytes })
    }

    /// The bytes to keep.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its position and its hash.
    pub fn head(&self) -> Head {
        self.head
    }

    /// Its entry, in which an erased text reads as [`Erasure::MARKER`].
    ///
    /// # Errors
    ///
    /// If a newer release wrote it.
    pub fn entry(&self) -> Result<Entry, StoreError> {
        self.borrowed()?.entry()
    }

    /// Overwrites whichever of its texts an erasure lists, and says whether that changed it. Its length
    /// and its hash stay the same.
    pub fn erase(&mut self, erasure: &Erasure) -> bool {
        let blanks: Vec<_> =
            self.borrowed().into_iter().flat_map(|frame| frame.blanks(erasure)).collect();
        blanks.iter().for_each(|blank| blank.apply(&mut self.bytes));
        !blanks.is_empty()
    }

    pub(crate) fn borrowed(&self) -> Result<FrameRef<'_>> {
        FrameRef::saved(&self.bytes, self.head.seq)
    }
}

impl From<FrameRef<'_>> for Frame {
    fn from(frame: FrameRef<'_>) -> Self {
        Self { head: frame.head(), bytes: frame.bytes.to_vec() }
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame").field("head", &self.head).finish_non_exhaustive()
    }
}
