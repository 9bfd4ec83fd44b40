//! A log's length and tree root, signed.

use std::fmt;

use serde::{Serialize, Serializer};
use signed_note::Note;
use tlog_tiles::{Checkpoint, Hash};

use super::{
    error::{ProofError, altered, unreadable},
    keys::{PublicKey, SigningKey},
    text,
};
use crate::{
    audit::{Log, Verified},
    error::{Cause, StoreError},
    head::Head,
    tree::Frontier,
};

const WHAT: &str = "a signed head";
/// Far beyond any log, and within what the tree's arithmetic can count.
const RECORDS_MAX: u64 = 1 << 48;

/// A signed head, as text. Nothing in it can be believed until it has been [checked](Self::verify).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignedHead(String);

/// A signed head whose signature has been checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrustedHead {
    pub(super) records: u64,
    pub(super) root: Hash,
}

impl TrustedHead {
    /// How many records the log had.
    pub fn records(&self) -> u64 {
        self.records
    }

    pub(super) fn sign(self, key: &SigningKey) -> Result<SignedHead, StoreError> {
        let checkpoint = Checkpoint::new(key.public().name(), self.records, self.root, "");
        let checkpoint = checkpoint.map_err(|error| StoreError::other(error.to_string()))?;
        key.sign(&checkpoint.to_bytes()).map(SignedHead)
    }
}

impl SignedHead {
    /// Reads one from a file, whatever its line endings: the note, or JSON that has it as `signed_head`.
    ///
    /// # Errors
    ///
    /// If it is anything else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ProofError> {
        let text = text::or_field(bytes, "signed_head", WHAT)?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let head = Self(text.lines().flat_map(|line| [line.trim(), "\n"]).collect());
        head.note().map(|_| head)
    }

    fn note(&self) -> Result<Note, ProofError> {
        let why = "one is three lines, an empty line, and a signature after a dash";
        Note::from_bytes(self.0.as_bytes()).map_err(|_| unreadable(WHAT, why))
    }

    /// Checks that this key signed it.
    ///
    /// # Errors
    ///
    /// If another key did, or it has been changed.
    pub fn verify(&self, key: &PublicKey) -> Result<TrustedHead, ProofError> {
        let checkpoint = Checkpoint::from_bytes(key.open(&self.note()?)?);
        let checkpoint =
            checkpoint.map_err(|_| unreadable(WHAT, "what was signed is something else"))?;
        if checkpoint.origin() != key.name() || checkpoint.size() > RECORDS_MAX {
            return Err(altered("it is no head of this key's log"));
        }
        Ok(TrustedHead { records: checkpoint.size(), root: *checkpoint.hash() })
    }

    pub(super) fn unchecked(text: String) -> Self {
        Self(text)
    }
}

/// It ends in a line break, which is part of what is signed.
impl fmt::Display for SignedHead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Serialize for SignedHead {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Log<'_> {
    /// Verifies the whole log, and signs its head. It gives that head too.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify).
    pub fn sign_head(mut self, key: &SigningKey) -> Result<(Head, SignedHead), StoreError> {
        let mut tree = Frontier::default();
        let head = self.follow_chain(|head| tree.push(head.hash))?;
        Ok((head, TrustedHead { records: head.seq, root: Hash(tree.root()) }.sign(key)?))
    }

    /// Like [`verify`](Self::verify), against a head that was signed earlier.
    ///
    /// # Errors
    ///
    /// As for `verify`.
    pub fn verify_signed(mut self, signed: TrustedHead) -> Result<Verified, StoreError> {
        let mut tree = Frontier::default();
        let head = self.follow_chain(|head| {
            if head.seq <= signed.records {
                tree.push(head.hash);
            }
        })?;
        if head.seq < signed.records || Hash(tree.root()) != signed.root {
            let other = Cause::OtherTree { signed: signed.records, records: head.seq };
            return Err(self.rechained_since(signed.records).unwrap_or(other).into());
        }
        Ok(self.verified(head, Some(signed.records)))
    }
}
