//! What the commands carry that are free to gain fields.

use serde::{Deserialize, Serialize};

use crate::{
    id::{CredentialId, LaunchId, RecordId},
    limits::{PART_BYTES_MIN, fitting},
    model::{
        authority::Terms,
        circumstance::Circumstance,
        launch::{Identity, Setting},
        receipt::Receipt,
        record::NativeRequest,
        session::Process,
    },
    name::{Device, Person},
    time::Timestamp,
};

/// An agent's request, with everything that its bridge records beside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Asking {
    /// The id that the bridge minted.
    pub record: RecordId,
    /// The request.
    pub native: NativeRequest,
    /// The agent's last words. They are kept only with `history`.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::TEXT_BYTES_MAX)))]
    pub context: Option<String>,
    /// What the provider says about the action. Only a permission has any.
    #[serde(default)]
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::CIRCUMSTANCES_MAX)))]
    pub circumstances: Vec<Circumstance>,
}

impl Asking {
    /// A request with nothing beside it.
    pub fn new(record: RecordId, native: NativeRequest) -> Self {
        Self { record, native, context: None, circumstances: Vec::new() }
    }
}

/// The reply or message to take back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TakingBack {
    /// The record.
    pub record: RecordId,
    /// The `seq` of the receipt that says `answered` or `saved`.
    pub receipt: u64,
}

impl TakingBack {
    /// What this receipt of this record saved.
    pub fn new(record: RecordId, receipt: &Receipt) -> Self {
        Self { record, receipt: receipt.seq }
    }
}

/// A credential to issue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Issuing {
    /// The hash of a token that the caller drew at random.
    pub credential: CredentialId,
    /// What it allows.
    pub terms: Terms,
    /// Whose it is. With none, it is its issuer's person's, if there is one.
    #[serde(default)]
    pub person: Option<Person>,
    /// The one device that it works for. With none, it is bound as its issuer is.
    #[serde(default)]
    pub device: Option<Device>,
}

impl Issuing {
    /// One with these terms.
    pub fn new(credential: CredentialId, terms: Terms) -> Self {
        Self { credential, terms, person: None, device: None }
    }
}

/// A credential to revoke.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Revoking {
    /// The credential.
    pub credential: CredentialId,
}

impl Revoking {
    /// This credential.
    pub fn new(credential: CredentialId) -> Self {
        Self { credential }
    }
}

/// A person whose credentials are to be revoked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RevokingPerson {
    /// Their name, exactly.
    pub person: Person,
}

impl RevokingPerson {
    /// This person.
    pub fn new(person: Person) -> Self {
        Self { person }
    }
}

/// What a waiting bridge would start, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Presenting {
    /// The identity receipt's id.
    pub launch: LaunchId,
    /// What would start.
    pub identity: Identity,
    /// How it would be run. An empty list says that nothing is set.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::LIST_ITEMS_MAX)))]
    pub settings: Vec<Setting>,
    /// The bridge's process, so that a hub on its machine withdraws the receipt if it dies.
    #[serde(default)]
    pub process: Option<Process>,
}

impl Presenting {
    /// An identity receipt with these settings.
    pub fn new(launch: LaunchId, identity: Identity, settings: Vec<Setting>) -> Self {
        Self { launch, identity, settings, process: None }
    }
}

/// One part of a long message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReadingPart {
    /// The message.
    pub record: RecordId,
    /// The byte at which the part starts. It may not skip ahead of what has been read.
    pub from: usize,
    /// The part is as much as fits in this many bytes once escaped, or in 1,024 if that is more.
    pub budget: usize,
}

impl ReadingPart {
    /// The part that starts here.
    pub fn new(record: RecordId, from: usize, budget: usize) -> Self {
        Self { record, from, budget }
    }

    /// This part of a message's text.
    pub fn of<'a>(&self, text: &'a str) -> &'a str {
        fitting(&text[text.floor_char_boundary(self.from)..], self.budget.max(PART_BYTES_MIN))
    }
}

/// History that was not captured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Skipping {
    /// How many history entries it would have been.
    pub texts: u64,
    /// Their length.
    pub bytes: u64,
}

impl Skipping {
    /// This much history.
    pub fn new(texts: u64, bytes: u64) -> Self {
        Self { texts, bytes }
    }
}

/// One line of a record's trail, as a bridge was shown it. A log only grows at its end, so a log that
/// has this line has everything that the bridge was told before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Witness {
    /// The record.
    pub record: RecordId,
    /// The line's position in the log.
    pub seq: u64,
    /// Its time, which tells it from a line that a restored log has since put in its place.
    pub at: Timestamp,
}

impl Witness {
    /// This line of this record.
    pub fn new(record: RecordId, line: &Receipt) -> Self {
        Self { record, seq: line.seq, at: line.at }
    }
}
