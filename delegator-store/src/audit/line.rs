//! One frame as JSON, for an export or a proof.
//!
//! A line carries no opaque copy of its record. Verifying rebuilds the stored bytes from the visible
//! fields, so what is read is what is verified.

use std::fmt;

use delegator_core::Entry;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    error::{Cause, Result, StoreError},
    hash::ChainHash,
    head::Head,
    journal::{Flags, Format, FrameRef, SALT_BYTES, Seal, Sealing, TextState, seal_frame},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Line {
    #[serde(flatten)]
    pub(crate) entry: Entry,
    pub(crate) chain: Chain,
}

/// What the stored frame holds besides the entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Chain {
    format: u8,
    pub(super) first: bool,
    pub(super) last: bool,
    pub(crate) hash: ChainHash,
    /// In format 2: one for each text that is not empty, in the order of `Event::texts_mut`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    texts: Vec<TextSeal>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum TextSeal {
    Salt(Salt),
    Erased(ChainHash),
    LeftOut(ChainHash),
}

impl Line {
    pub(crate) fn of(frame: FrameRef<'_>, entry: Entry) -> Result<Self> {
        let seal = |seal| match seal {
            Seal::Salt(salt) => TextSeal::Salt(Salt(salt)),
            Seal::Erased(commitment) => TextSeal::Erased(ChainHash(commitment)),
            Seal::LeftOut(commitment) => TextSeal::LeftOut(ChainHash(commitment)),
        };
        let (Flags { first, last }, hash) = (frame.flags(), frame.head().hash);
        let texts = frame.texts().map(|text| seal(text.seal())).collect();
        Ok(Self { entry, chain: Chain { format: frame.format()? as u8, first, last, hash, texts } })
    }

    /// Like [`of`](Self::of), with a commitment in the place of each text.
    pub(super) fn without_texts(frame: FrameRef<'_>, entry: Entry) -> Result<Self> {
        let mut line = Self::of(frame, entry)?;
        let mut slots = line.entry.event.texts_mut();
        if !frame.is_split() && slots.iter().any(|text| !text.is_empty()) {
            return Err(Cause::Format1 { seq: frame.seq }.into());
        }
        for (text, seal) in frame.texts().zip(&mut line.chain.texts) {
            if text.state == TextState::Present {
                *slots[text.index as usize] = TextState::LEFT_OUT_MARKER.into();
                *seal = TextSeal::LeftOut(ChainHash(*text.commitment));
            }
        }
        Ok(line)
    }

    /// Puts the frame that it stands for into `out`, and says whether that follows this hash and has
    /// the hash that the line claims.
    pub(crate) fn rebuild(&mut self, previous: ChainHash, out: &mut Vec<u8>) -> Result<bool> {
        let Chain { format, first, last, hash, texts } = &self.chain;
        let mut seals = texts.iter();
        let mut seal =
            || match seals.next().ok_or_else(|| StoreError::other("a text has no salt"))? {
                TextSeal::Salt(salt) => Ok(Seal::Salt(salt.0)),
                TextSeal::Erased(commitment) => Ok(Seal::Erased(commitment.0)),
                TextSeal::LeftOut(commitment) => Ok(Seal::LeftOut(commitment.0)),
            };
        let mut sealing = match Format::of(*format, self.entry.seq) {
            Ok(Format::Whole) => Sealing::Whole,
            Ok(Format::Split) => Sealing::Split(&mut seal),
            Err(_) if *format == 0 => return Ok(false),
            Err(newer) => return Err(newer),
        };
        let Some(seq) = self.entry.seq.checked_sub(1) else { return Ok(false) };
        let (follows, flags) = (Head { seq, hash: previous }, Flags { first: *first, last: *last });
        out.clear();
        // Sealing reads the frame back, which fails unless each absent text shows as its marker.
        let head = seal_frame(out, follows, flags, &mut self.entry, &mut sealing);
        Ok(head.is_ok_and(|head| head.hash == *hash) && seals.next().is_none())
    }
}

/// Written as 32 hex digits.
#[derive(Clone, Copy)]
struct Salt([u8; SALT_BYTES]);

impl fmt::Debug for Salt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl Serialize for Salt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:?}"))
    }
}

impl<'de> Deserialize<'de> for Salt {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let salt = u128::from_str_radix(&String::deserialize(deserializer)?, 16);
        salt.map(|salt| Self(salt.to_be_bytes()))
            .map_err(|_| de::Error::custom("a salt must be 32 hex digits"))
    }
}
