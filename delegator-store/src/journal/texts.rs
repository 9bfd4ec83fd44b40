//! Format 2 keeps an entry's texts apart from what its hash covers.
//!
//! The payload has a commitment in each text's place: the hash of a random salt and the text. The texts
//! and their salts follow the frame's hash. Overwriting one with zeros therefore changes no hash, and
//! takes the salt with it, without which even a short text cannot be guessed from its commitment.

use std::{mem, ops::Range};

use delegator_core::{Entry, Erasure};
use sha2::{Digest, Sha256};

use super::header::HASH_BYTES;
use crate::error::{Result, StoreError};

pub(crate) const SALT_BYTES: usize = 16;
pub(super) const LENGTH_BYTES: usize = 4;
/// A text's state and its length.
const LEAD_BYTES: usize = 1 + LENGTH_BYTES;

/// The values differ in at least two bits, and none is the zero that a torn write leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextState {
    Present = 0xf5,
    Erased = 0xf6,
    /// Only in a frame that was read from an export.
    LeftOut = 0xf3,
}

impl TextState {
    /// What a text reads as in an export that leaves it out.
    pub(crate) const LEFT_OUT_MARKER: &str = "[left out]";

    fn from_byte(byte: u8) -> Option<Self> {
        [Self::Present, Self::Erased, Self::LeftOut].into_iter().find(|state| *state as u8 == byte)
    }
}

/// What ties a text to its frame's hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seal {
    Salt([u8; SALT_BYTES]),
    /// The text is not there, and only its commitment is.
    Erased([u8; HASH_BYTES]),
    LeftOut([u8; HASH_BYTES]),
}

/// Fresh salts, drawn from the operating system a few at a time.
#[derive(Default)]
pub(crate) struct Salts(Vec<[u8; SALT_BYTES]>);

impl Salts {
    pub(crate) fn draw(&mut self) -> Result<Seal> {
        if self.0.is_empty() {
            let mut fresh = vec![[0; SALT_BYTES]; 8];
            getrandom::fill(fresh.as_flattened_mut())
                .map_err(|error| StoreError::other(format!("no salt could be drawn: {error}")))?;
            self.0 = fresh;
        }
        Ok(Seal::Salt(self.0.remove(0)))
    }
}

/// One text of a frame.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    /// Its index among its entry's texts, the empty ones included.
    pub(crate) index: u32,
    pub(crate) state: TextState,
    pub(crate) commitment: &'a [u8; HASH_BYTES],
    /// Its salt, and then its bytes.
    salted: &'a [u8],
    /// Where its state is in the frame.
    at: usize,
}

/// The bytes of a frame that erase one text: its state is set, and then the rest is zeroed.
pub(crate) struct Blank {
    pub(crate) state_at: usize,
    pub(crate) salted: Range<usize>,
}

impl Text<'_> {
    /// Whether it is erased, and all of it has been overwritten.
    pub(crate) fn is_blank(&self) -> bool {
        self.state == TextState::Erased && self.salted.iter().all(|byte| *byte == 0)
    }

    pub(crate) fn seal(&self) -> Seal {
        match (self.state, self.salted.first_chunk()) {
            (TextState::Present, Some(salt)) => Seal::Salt(*salt),
            (TextState::LeftOut, _) => Seal::LeftOut(*self.commitment),
            _ => Seal::Erased(*self.commitment),
        }
    }

    pub(super) fn blank(self) -> Blank {
        let start = self.at + LEAD_BYTES;
        Blank { state_at: self.at, salted: start..start + self.salted.len() }
    }
}

impl Blank {
    /// Carries it out on a frame in memory.
    pub(crate) fn apply(&self, frame: &mut [u8]) {
        frame[self.state_at] = TextState::Erased as u8;
        frame[self.salted.clone()].fill(0);
    }
}

/// The texts of one frame, in order. The iteration ends early where the bytes are malformed.
#[derive(Clone)]
pub(super) struct Texts<'a> {
    count: u32,
    next: u32,
    /// What is left of the payload: the commitments, and after them the entry without its texts.
    payload: &'a [u8],
    trailer: &'a [u8],
    at: usize,
}

impl<'a> Texts<'a> {
    /// The trailer starts at byte `at` of its frame, and has its length at both ends.
    pub(super) fn new(payload: &'a [u8], trailer: &'a [u8], at: usize) -> Option<Self> {
        let (count, payload) = postcard::take_from_bytes(payload).ok()?;
        let (length, rest) = trailer.split_first_chunk::<LENGTH_BYTES>()?;
        let trailer = rest.strip_suffix(length)?;
        Some(Self { count, next: 0, payload, trailer, at: at + LENGTH_BYTES })
    }

    pub(super) fn are_sound(mut self) -> bool {
        let is_sound = |text: Text<'_>| {
            text.state != TextState::Present || Sha256::digest(text.salted)[..] == *text.commitment
        };
        self.all(is_sound) && self.next == self.count && self.trailer.is_empty()
    }

    /// The entry without its texts.
    pub(super) fn skeleton(&self) -> &'a [u8] {
        let mut rest = self.clone();
        rest.by_ref().for_each(drop);
        rest.payload
    }

    /// Puts the texts into the entry that was decoded without them. None if they do not fit it.
    pub(super) fn fill(self, entry: &mut Entry) -> Option<()> {
        let mut slots = entry.event.texts_mut();
        if slots.len() != self.count as usize || slots.iter().any(|slot| !slot.is_empty()) {
            return None;
        }
        for text in self {
            let words = match text.state {
                TextState::Present => str::from_utf8(&text.salted[SALT_BYTES..]).ok()?,
                TextState::Erased => Erasure::MARKER,
                TextState::LeftOut => TextState::LEFT_OUT_MARKER,
            };
            *slots[text.index as usize] = Some(words).filter(|words| !words.is_empty())?.into();
        }
        Some(())
    }
}

impl<'a> Iterator for Texts<'a> {
    type Item = Text<'a>;

    fn next(&mut self) -> Option<Text<'a>> {
        while self.next < self.count {
            let payload = match self.payload.split_first()? {
                (0, rest) => {
                    (self.payload, self.next) = (rest, self.next + 1);
                    continue;
                }
                (1, rest) => rest,
                _ => return None,
            };
            let (commitment, payload) = payload.split_first_chunk()?;
            let (&[state, length @ ..], rest) = self.trailer.split_first_chunk::<LEAD_BYTES>()?;
            let length = SALT_BYTES.checked_add(u32::from_le_bytes(length) as usize)?;
            let (salted, trailer) = rest.split_at_checked(length)?;
            let state = TextState::from_byte(state)?;
            let text = Text { index: self.next, state, commitment, salted, at: self.at };
            *self = Self {
                next: self.next + 1,
                payload,
                trailer,
                at: self.at + LEAD_BYTES + length,
                ..*self
            };
            return Some(text);
        }
        None
    }
}

/// Adds an entry's payload to `out`, and gives the trailer that is to follow the hash. `seal` is
/// called for each text that is not empty. The entry is left as it was.
pub(super) fn split(
    entry: &mut Entry,
    out: &mut Vec<u8>,
    mut seal: impl FnMut() -> Result<Seal>,
) -> Result<Vec<u8>> {
    let mut trailer = vec![0; LENGTH_BYTES];
    let slots = entry.event.texts_mut();
    append(out, &(slots.len() as u32))?;
    for slot in &slots {
        out.push(u8::from(!slot.is_empty()));
        if !slot.is_empty() {
            out.extend(add_to_trailer(&mut trailer, slot, seal()?));
        }
    }
    let length = ((trailer.len() - LENGTH_BYTES) as u32).to_le_bytes();
    trailer[..LENGTH_BYTES].copy_from_slice(&length);
    trailer.extend(length);

    let taken: Vec<_> = slots.into_iter().map(mem::take).collect();
    let appended = append(out, entry);
    entry.event.texts_mut().into_iter().zip(taken).for_each(|(slot, text)| *slot = text);
    appended.map(|()| trailer)
}

/// Gives the text's commitment.
fn add_to_trailer(trailer: &mut Vec<u8>, text: &str, seal: Seal) -> [u8; HASH_BYTES] {
    let (state, salt, text) = match seal {
        Seal::Salt(salt) => (TextState::Present, salt, text),
        Seal::Erased(_) => (TextState::Erased, [0; SALT_BYTES], ""),
        Seal::LeftOut(_) => (TextState::LeftOut, [0; SALT_BYTES], ""),
    };
    trailer.reserve(LEAD_BYTES + SALT_BYTES + text.len() + LENGTH_BYTES);
    trailer.push(state as u8);
    trailer.extend((text.len() as u32).to_le_bytes());
    let start = trailer.len();
    trailer.extend(salt);
    trailer.extend(text.as_bytes());
    match seal {
        Seal::Salt(_) => Sha256::digest(&trailer[start..]).into(),
        Seal::Erased(commitment) | Seal::LeftOut(commitment) => commitment,
    }
}

pub(super) fn append(out: &mut Vec<u8>, value: &impl serde::Serialize) -> Result<()> {
    *out = postcard::to_extend(value, mem::take(out)).map_err(StoreError::other)?;
    Ok(())
}
