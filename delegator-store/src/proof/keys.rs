//! The Ed25519 key that signs a log's heads, in the text forms of Go's `sumdb/note`.

use std::{fmt, str::FromStr};

use base64ct::{Base64, Encoding};
use serde::{Serialize, Serializer};
use signed_note::{
    Note, NoteError, Signer, StandardSigner, StandardVerifier, Verifier, VerifierList,
};

use super::{
    error::{ProofError, altered, unreadable},
    text,
};
use crate::error::StoreError;

const PRIVATE: &str = "PRIVATE+KEY+";
/// Marks a key as Ed25519.
const ALGORITHM: u8 = 1;

/// The secret half of a key. It has no `Display`, and `Debug` hides it.
#[derive(Clone)]
pub struct SigningKey {
    secret: String,
    signer: StandardSigner,
    public: PublicKey,
}

/// The half of a key that others check signatures with. It is one line of text.
#[derive(Clone)]
pub struct PublicKey {
    text: String,
    verifier: StandardVerifier,
}

impl SigningKey {
    /// A new one, with a name of its own. That name also names the log in each head that it signs.
    ///
    /// # Errors
    ///
    /// If the operating system gives no random bytes.
    pub fn generate() -> Result<Self, StoreError> {
        let (mut seed, mut number) = ([0; 32], [0; 8]);
        let drawn = getrandom::fill(&mut seed).and_then(|()| getrandom::fill(&mut number));
        drawn.map_err(|error| StoreError::other(format!("no key could be drawn: {error}")))?;
        let name = format!("delegator/{:016x}", u64::from_be_bytes(number));
        let public = public_text(&name, &seed);
        let (name_and_id, _) = public.split_at(name.len() + "+12345678+".len());
        let seed = Base64::encode_string(&[&[ALGORITHM], &seed[..]].concat());
        Self::from_bytes(format!("{PRIVATE}{name_and_id}{seed}").as_bytes())
            .map_err(StoreError::other)
    }

    /// Reads what [`expose`](Self::expose) gave, from a file.
    ///
    /// # Errors
    ///
    /// If it is anything else. The error never repeats any of it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ProofError> {
        const WHAT: &str = "a signing key";
        let secret = text::of(bytes, WHAT)?;
        let Some(rest) = secret.strip_prefix(PRIVATE) else {
            return Err(unreadable(WHAT, format!("it does not start with {PRIVATE}")));
        };
        let damaged = || unreadable(WHAT, "it has been cut short or changed");
        let signer = StandardSigner::new(secret).map_err(|_| damaged())?;
        let seed = rest.splitn(3, '+').nth(2).and_then(|seed| Base64::decode_vec(seed).ok());
        let seed = seed.as_deref().and_then(<[u8]>::last_chunk).ok_or_else(damaged)?;
        Ok(Self {
            secret: secret.into(),
            public: public_text(signer.name(), seed).parse()?,
            signer,
        })
    }

    /// The secret itself, to keep in a private file.
    pub fn expose(&self) -> &str {
        &self.secret
    }

    /// Its public half.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// The signed note with this text.
    pub(super) fn sign(&self, text: &[u8]) -> Result<String, StoreError> {
        let mut note = Note::new(text, &[]).map_err(StoreError::other)?;
        note.add_sigs(&[&self.signer]).map_err(StoreError::other)?;
        String::from_utf8(note.to_bytes()).map_err(StoreError::other)
    }
}

fn public_text(name: &str, seed: &[u8; 32]) -> String {
    let public = ed25519_dalek::SigningKey::from_bytes(seed).verifying_key();
    signed_note::new_ed25519_verifier_key(name, &public)
}

impl PublicKey {
    /// Reads one from a file: its line, or JSON that has it as `key`.
    ///
    /// # Errors
    ///
    /// If it is anything else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ProofError> {
        const WHAT: &str = "a public key";
        let text = text::or_field(bytes, "key", WHAT)?;
        if text.starts_with(PRIVATE) {
            return Err(unreadable(WHAT, "it is the secret half, which nobody else may be given"));
        }
        let why =
            "one is a single line of the form NAME+ID+KEY, and this is none, or has been changed";
        let verifier = StandardVerifier::new(&text).map_err(|_| unreadable(WHAT, why))?;
        Ok(Self { text, verifier })
    }

    /// Its name, which is also that of the log whose heads it signs.
    pub fn name(&self) -> &str {
        self.verifier.name()
    }

    /// The text of a note, if this key signed it. Others, such as witnesses, may have signed it too.
    pub(super) fn open<'a>(&self, note: &'a Note) -> Result<&'a [u8], ProofError> {
        match note.verify(&VerifierList::new(vec![Box::new(self.verifier.clone())])) {
            Ok(_) => Ok(note.text()),
            Err(NoteError::UnverifiedNote) => Err(ProofError::OtherKey { key: self.name().into() }),
            Err(_) => Err(altered("its signature does not match")),
        }
    }
}

impl FromStr for PublicKey {
    type Err = ProofError;

    fn from_str(text: &str) -> Result<Self, ProofError> {
        Self::from_bytes(text.as_bytes())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("public", &self.public).finish_non_exhaustive()
    }
}
