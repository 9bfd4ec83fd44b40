//! Reading the stored bytes of one entry. docs/storage.md draws them.

use delegator_core::{Entry, Erasure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    header::{Flags, Format, HASH_BYTES, HEADER_BYTES, Header, PAYLOAD_BYTES_MAX},
    texts::{Blank, LENGTH_BYTES, Text, TextState, Texts},
};
use crate::{
    error::{Cause, Result, StoreError},
    hash::ChainHash,
    head::Head,
};

/// Starts the file. Its last byte is the version of the framing.
pub(crate) const MAGIC: [u8; 16] = *b"delegator log\n\0\x01";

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

/// What some bytes start with.
pub(super) enum Start<'a> {
    Frame(FrameRef<'a>),
    /// It takes at least this many bytes to tell.
    Short(usize),
    Rubbish,
}

/// One frame, where it lies. Its lengths fit, but only [`is_sound`](Self::is_sound) checks its hashes.
#[derive(Clone, Copy)]
pub(crate) struct FrameRef<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) seq: u64,
    header: Header,
}

impl<'a> FrameRef<'a> {
    pub(super) fn at_start_of(bytes: &'a [u8], seq: u64) -> Start<'a> {
        let Some(header) = Header::parse(bytes) else {
            return if bytes.len() < HEADER_BYTES {
                Start::Short(HEADER_BYTES)
            } else {
                Start::Rubbish
            };
        };
        let mut length = header.chained_bytes();
        if header.format == Format::Split as u8 {
            let Some(stated) = bytes.get(length..).and_then(<[u8]>::first_chunk) else {
                return Start::Short(length + LENGTH_BYTES);
            };
            match u32::from_le_bytes(*stated) as usize {
                texts @ ..=PAYLOAD_BYTES_MAX => length += texts + 2 * LENGTH_BYTES,
                _ => return Start::Rubbish,
            }
        }
        bytes
            .get(..length)
            .map_or(Start::Short(length), |bytes| Start::Frame(Self { bytes, seq, header }))
    }

    /// The frame that some bytes start with, which a store saved at this position.
    pub(crate) fn saved(bytes: &'a [u8], seq: u64) -> Result<Self> {
        match Self::at_start_of(bytes, seq) {
            Start::Frame(frame) => Ok(frame),
            _ => Err(StoreError::damaged(seq, "its stored bytes are no frame")),
        }
    }

    pub(crate) fn flags(self) -> Flags {
        self.header.flags
    }

    pub(crate) fn format(self) -> Result<Format> {
        Format::of(self.header.format, self.seq)
    }

    pub(crate) fn is_split(self) -> bool {
        self.header.format == Format::Split as u8
    }

    /// Its position, and the hash that it has stored.
    pub(crate) fn head(self) -> Head {
        let mut hash = ChainHash::default();
        hash.0.copy_from_slice(&self.bytes[self.header.hashed_bytes()..][..HASH_BYTES]);
        Head { seq: self.seq, hash }
    }

    /// What the hash covers, less the header: the whole entry in format 1, and its facts in format 2.
    pub(crate) fn payload(self) -> &'a [u8] {
        &self.bytes[HEADER_BYTES..self.header.hashed_bytes()]
    }

    /// Whether it follows this hash in the chain, and has the very texts that it commits to.
    pub(crate) fn is_sound(self, previous: ChainHash) -> bool {
        hash(&previous.0, &self.bytes[..self.header.hashed_bytes()]) == self.head().hash
            && self.has_sound_texts()
    }

    pub(super) fn has_sound_texts(self) -> bool {
        !self.is_split() || self.split().is_some_and(Texts::are_sound)
    }

    fn split(self) -> Option<Texts<'a>> {
        let trailer_at = self.header.chained_bytes();
        self.is_split()
            .then(|| Texts::new(self.payload(), &self.bytes[trailer_at..], trailer_at))?
    }

    /// Each of its texts that is not empty. Format 1 keeps none apart.
    pub(crate) fn texts(self) -> impl Iterator<Item = Text<'a>> {
        self.split().into_iter().flatten()
    }

    /// The entry of a frame that is sound. If this release cannot read it, it is therefore not damaged
    /// but newer, and skipping it could mean a second delivery.
    pub(crate) fn entry(self) -> Result<Entry> {
        let newer = || StoreError::from(Cause::NewerFormat { seq: self.seq });
        let decode = |bytes| match postcard::take_from_bytes::<Entry>(bytes) {
            Ok((entry, [])) if entry.seq == self.seq => Ok(entry),
            Ok((entry, [])) => {
                Err(StoreError::damaged(self.seq, format!("it is numbered {}", entry.seq)))
            }
            _ => Err(newer()),
        };
        if self.format()? == Format::Whole {
            return decode(self.payload());
        }
        let texts = self.split().ok_or_else(newer)?;
        let mut entry = decode(texts.skeleton())?;
        texts.fill(&mut entry).ok_or_else(newer)?;
        Ok(entry)
    }

    /// What an erasure has yet to overwrite in it.
    pub(crate) fn blanks(self, erasure: &Erasure) -> impl Iterator<Item = Blank> {
        let places = erasure.texts_of(self.seq);
        let is_listed =
            |text: &Text<'_>| places.binary_search_by_key(&text.index, |place| place.index).is_ok();
        self.texts().filter(move |text| is_listed(text) && !text.is_blank()).map(Text::blank)
    }

    /// Whether an export has left any of its texts out, which no store may hold.
    pub(crate) fn lacks_texts(self) -> bool {
        self.texts().any(|text| text.state == TextState::LeftOut)
    }
}

/// The frames that some stored bytes consist of, each checked against the one before it.
pub(crate) fn frames_in(
    mut bytes: &[u8],
    mut head: Head,
) -> impl Iterator<Item = Result<FrameRef<'_>>> {
    std::iter::from_fn(move || {
        let rest = Some(std::mem::take(&mut bytes)).filter(|rest| !rest.is_empty())?;
        Some(FrameRef::saved(rest, head.seq + 1).and_then(|frame| {
            if !frame.is_sound(head.hash) {
                return Err(StoreError::unsound(frame.seq));
            }
            (bytes, head) = (&rest[frame.bytes.len()..], frame.head());
            Ok(frame)
        }))
    })
}
