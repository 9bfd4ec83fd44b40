//! Errors as people, scripts and agents are shown them: a code, the cause, and the next step.

pub(crate) mod code;
mod hint;

use delegator_core::Refusal;
use delegator_store::{DatabaseFault, StoreError};
use serde::{Deserialize, Serialize};

use self::code::Code;

/// An error for showing. Its `code` is stable; its wording is not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[error("{message}")]
#[non_exhaustive]
pub struct Problem {
    /// What kind of error it is, in `snake_case`.
    pub code: String,
    /// The cause.
    pub message: String,
    /// The next step.
    pub hint: String,
}

impl Problem {
    /// The code of an error after which the command may or may not have been saved.
    pub const OUTCOME_UNKNOWN: &str = Code::OutcomeUnknown.as_str();

    /// A problem with one of Delegator's own codes, and this cause and next step.
    pub fn of(code: Code, message: impl ToString, hint: impl Into<String>) -> Self {
        Self { code: code.as_str().into(), message: message.to_string(), hint: hint.into() }
    }

    /// Whether it has this code.
    pub fn is(&self, code: Code) -> bool {
        self.code == code.as_str()
    }

    /// A problem with a code of your own, and this cause and next step.
    pub fn new(code: &str, message: impl ToString, hint: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.to_string(), hint: hint.into() }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let json = serde_json::to_value(&refusal).unwrap_or_default();
        let code = json["code"].as_str().unwrap_or(Code::Rejected.as_str()).into();
        Self { code, message: refusal.to_string(), hint: hint::next_step(&refusal).into() }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        let (code, hint) = if let Some(fault) = error.database_fault() {
            after_database_fault(fault)
        } else if error.is_corrupt() && error.seq() == Some(1) {
            (
                Code::DamagedLog,
                "Nothing was changed. Restore `store/journal` from a backup, or move `store/` aside to start afresh.",
            )
        } else if error.is_corrupt() {
            (
                Code::DamagedLog,
                "Nothing was changed. An export saves what precedes the damage; restore the rest from a backup.",
            )
        } else if error.is_newer_format() {
            (Code::NewerFormat, "Nothing was changed. Upgrade Delegator.")
        } else if error.is_format_1() {
            (Code::Format1, "Chain the log anew in format 2 first.")
        } else if error.is_unimportable() {
            (
                Code::NotImportable,
                "Nothing was changed. Import a whole export into a new data folder.",
            )
        } else if error.is_full() {
            (Code::DiskFull, "Free some space, and try again. Nothing saved is lost.")
        } else if error.is_locked() {
            (
                Code::StoreInUse,
                "Another program holds this data folder. Stop it, or use another folder.",
            )
        } else {
            (Code::StoreFailed, "Check the data folder and its permissions.")
        };
        Self::of(code, error, hint)
    }
}

fn after_database_fault(fault: DatabaseFault) -> (Code, &'static str) {
    match fault {
        DatabaseFault::InvalidUrl => {
            (Code::InvalidSettings, "Correct the URL, or the file that it names.")
        }
        DatabaseFault::Unreachable => (
            Code::DatabaseUnreachable,
            "Check the URL's host and port, and that the server is running and listens there.",
        ),
        DatabaseFault::Tls => (
            Code::DatabaseUnreachable,
            "Check the URL's sslmode and sslrootcert against the server's certificate.",
        ),
        DatabaseFault::Login => (
            Code::DatabaseLogin,
            "Check the database's name, the role and its password. A data folder keeps no password: give it in the URL, in PGPASSWORD or in ~/.pgpass.",
        ),
        DatabaseFault::Privilege => (
            Code::DatabasePrivilege,
            "A hub's role should own its database. An auditor's needs USAGE on schema delegator, and SELECT on its tables.",
        ),
        DatabaseFault::NewerSchema => {
            (Code::NewerFormat, "Nothing was changed. Upgrade Delegator.")
        }
        DatabaseFault::Unsuitable => (
            Code::DatabaseUnsuitable,
            "Nothing was changed. Put that right on the server, or name another.",
        ),
        DatabaseFault::NoLog => {
            (Code::NoLog, "Check the database's name. Its first hub starts a log.")
        }
        DatabaseFault::Full => {
            (Code::DiskFull, "Free some space there, and try again. Nothing saved is lost.")
        }
        DatabaseFault::NotActive => {
            (Code::StoreInUse, "Nothing was changed. Stop every hub of that database first.")
        }
        DatabaseFault::OtherKey => (
            Code::InvalidKey,
            "This takes `store.key` from the data folder of the team's first hub.",
        ),
        _ => (Code::StoreFailed, "The server's own log may say more."),
    }
}

#[cfg(feature = "proofs")]
impl From<delegator_store::proof::ProofError> for Problem {
    fn from(error: delegator_store::proof::ProofError) -> Self {
        use delegator_store::proof::ProofError;
        let (code, hint) = match error {
            ProofError::Newer => (Code::NewerFormat, "Upgrade Delegator."),
            ProofError::OtherKey { .. } => {
                (Code::InvalidProof, "Check that you have the key of the log that it is from.")
            }
            _ => (
                Code::InvalidProof,
                "Believe nothing in it. Ask for the file as it was first written.",
            ),
        };
        Self::of(code, error, hint)
    }
}
