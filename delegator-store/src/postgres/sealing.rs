//! Encrypting what must not outlive its deletion. A deleted row stays in the database's files, its
//! write-ahead log and its backups, so a secret is never there in clear.

use std::{fmt, str::FromStr};

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::{
    error::{DatabaseFault, Result, StoreError},
    hash::ChainHash,
};

const PREFIX: &str = "DELEGATOR-STORE-KEY-";

/// The key under which a database's secrets are sealed. Every hub of a team needs the same one, and it must
/// be kept outside the database. It has no `Display`, and `Debug` hides it.
#[derive(Clone)]
pub struct SealingKey([u8; 32]);

impl SealingKey {
    /// A new one.
    ///
    /// # Errors
    ///
    /// If the operating system gives no random bytes.
    pub fn generate() -> Result<Self, StoreError> {
        random().map(Self)
    }

    /// The secret itself, as one line to keep in a private file. `parse` reads it.
    pub fn expose(&self) -> String {
        format!("{PREFIX}{}", ChainHash(self.0))
    }

    fn cipher(&self) -> Result<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, &self.0).map(LessSafeKey::new).map_err(unusable)
    }

    /// The name is bound in, so that one record's secret cannot be passed off as another's.
    pub(super) fn seal(&self, name: &str, value: &[u8]) -> Result<Vec<u8>> {
        let (nonce, mut sealed) = (random::<NONCE_LEN>()?, value.to_vec());
        self.cipher()?
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(name),
                &mut sealed,
            )
            .map_err(unusable)?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub(super) fn open(&self, name: &str, sealed: &[u8]) -> Result<Vec<u8>> {
        let other = || {
            DatabaseFault::OtherKey
                .error(format!("the database's {name} was sealed under another key"))
        };
        let (nonce, rest) = sealed.split_first_chunk().ok_or_else(other)?;
        let (nonce, mut value) = (Nonce::assume_unique_for_key(*nonce), rest.to_vec());
        let opened = self.cipher()?.open_in_place(nonce, Aad::from(name), &mut value);
        opened.map(|value| value.to_vec()).map_err(|_| other())
    }
}

fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(unusable)
}

fn unusable(why: impl fmt::Display) -> StoreError {
    StoreError::other(format!("nothing can be sealed: {why}"))
}

impl FromStr for SealingKey {
    type Err = StoreError;

    /// The error never repeats any of the text.
    fn from_str(text: &str) -> Result<Self, StoreError> {
        let key = text.strip_prefix(PREFIX).and_then(|digits| digits.parse().ok());
        key.map(|ChainHash(bytes)| Self(bytes)).ok_or_else(|| {
            StoreError::other(format!("a key is one line: {PREFIX} and 64 hex digits"))
        })
    }
}

impl fmt::Debug for SealingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SealingKey(..)")
    }
}
