//! Why a key, a signed head or a proof was not accepted.

/// A key, a signed head or a proof cannot be read, or does not verify.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProofError {
    /// It is not what it was taken for.
    #[error("this is not {what}: {reason}")]
    #[non_exhaustive]
    Unreadable {
        /// What it was taken for.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// Another key signed it.
    #[error("it was not signed with the key {key}")]
    #[non_exhaustive]
    OtherKey {
        /// The name of the key that it was checked with.
        key: String,
    },
    /// It has been changed since it was signed.
    #[error("it has been changed since it was signed: {reason}")]
    #[non_exhaustive]
    Altered {
        /// What shows that.
        reason: String,
    },
    /// A newer release made it.
    #[error("this proof was made by a newer release of Delegator; upgrade to read it")]
    Newer,
}

pub(super) fn unreadable(what: &'static str, reason: impl ToString) -> ProofError {
    ProofError::Unreadable { what, reason: reason.to_string() }
}

pub(super) fn altered(reason: impl ToString) -> ProofError {
    ProofError::Altered { reason: reason.to_string() }
}
