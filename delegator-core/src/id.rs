//! Identities. All share one 128-bit space, so a prefix names one thing of any kind.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::name::Invalid;

/// A 128-bit identity, written as 32 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id([u8; 16]);

impl Id {
    /// Wraps bytes that the caller drew at random.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The raw bytes, which sort as the id does.
    pub const fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }

    /// The id that these parts always give. Part boundaries count.
    pub fn derive(parts: &[&[u8]]) -> Self {
        let mut hash = hmac_sha256::Hash::new();
        for part in parts {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&hash.finalize()[..16]);
        Self(bytes)
    }

    /// The first eight digits, for people to read and type.
    pub fn short(&self) -> String {
        self.to_string()[..8].to_owned()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.short())
    }
}

impl FromStr for Id {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.parse::<IdPrefix>() {
            Ok(prefix) if text.len() == 32 => Ok(prefix.first()),
            _ => Err(Invalid::new("an id", "32 hex digits")),
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            <[u8; 16]>::deserialize(deserializer).map(Self)
        }
    }
}

/// The first 1 to 32 hex digits of an [`Id`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(extend("pattern" = "^[0-9a-fA-F]{1,32}$")))]
#[serde(try_from = "String")]
pub struct IdPrefix(String);

impl IdPrefix {
    /// The lowest id with this prefix.
    pub fn first(&self) -> Id {
        self.padded('0')
    }

    /// The highest id with this prefix.
    pub fn last(&self) -> Id {
        self.padded('f')
    }

    fn padded(&self, filler: char) -> Id {
        let digits = self.0.chars().chain(std::iter::repeat(filler)).take(32);
        let value =
            digits.fold(0, |value, digit| value << 4 | u128::from(digit.to_digit(16).unwrap_or(0)));
        Id(u128::to_be_bytes(value))
    }
}

impl From<Id> for IdPrefix {
    fn from(id: Id) -> Self {
        Self(id.to_string())
    }
}

impl TryFrom<String> for IdPrefix {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        if !(1..=32).contains(&text.len()) || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Invalid::new("an id", "1 to 32 hex digits"));
        }
        Ok(Self(text.to_ascii_lowercase()))
    }
}

impl FromStr for IdPrefix {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for IdPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

macro_rules! typed_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(transparent)]
        #[expect(clippy::exhaustive_structs, reason = "released this way")]
        pub struct $name(pub Id);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

typed_ids! {
    /// Names a question, a permission or a message.
    RecordId,
    /// Names a session across all its generations.
    SessionId,
    /// Names a credential. It is the hash of the token, which is never stored.
    CredentialId,
    /// Names an identity receipt, and the grant issued for it.
    LaunchId,
    /// Names one bridge's attempt to write one reply.
    ClaimId,
    /// Names one stop of one session.
    StopId,
}
