//! One line of a record's trail.

use serde::{Deserialize, Serialize};

use crate::{
    model::{
        authority::{Actor, NamedActor},
        evidence::Evidence,
        stage::Stage,
    },
    name::Person,
    time::Timestamp,
};

/// One line of a record's trail.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "ReceiptFields", into = "ReceiptFields")]
#[non_exhaustive]
pub struct Receipt {
    /// The record's stage after this line.
    pub stage: Stage,
    /// When, by the ledger's clock.
    pub at: Timestamp,
    /// Who caused it.
    pub by: Actor,
    /// Whose credential that was, if it was a person's. JSON has this within `by`.
    pub person: Option<Person>,
    /// What it rests on.
    pub evidence: Option<Evidence>,
    /// Why, in words.
    pub note: Option<String>,
    /// The log position of its event; 0 from a hub that speaks wire version 1.
    pub seq: u64,
}

impl Receipt {
    /// Who caused it, by name.
    pub fn author(&self) -> NamedActor {
        NamedActor::new(self.by.clone(), self.person.clone())
    }
}

// `Actor` is stored, so it cannot gain the person that JSON gives it.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
struct ReceiptFields {
    /// The record's stage after this line.
    stage: Stage,
    /// When, by the ledger's clock.
    at: Timestamp,
    /// Who caused it.
    by: NamedActor,
    /// What it rests on.
    evidence: Option<Evidence>,
    /// Why, in words.
    note: Option<String>,
    /// The log position of its event; 0 from a hub that speaks wire version 1.
    #[serde(default)]
    seq: u64,
}

impl From<Receipt> for ReceiptFields {
    fn from(Receipt { stage, at, by, person, evidence, note, seq }: Receipt) -> Self {
        Self { stage, at, by: NamedActor::new(by, person), evidence, note, seq }
    }
}

impl From<ReceiptFields> for Receipt {
    fn from(ReceiptFields { stage, at, by, evidence, note, seq }: ReceiptFields) -> Self {
        let NamedActor { label, channel, credential, person } = by;
        Self { stage, at, by: Actor { label, channel, credential }, person, evidence, note, seq }
    }
}
