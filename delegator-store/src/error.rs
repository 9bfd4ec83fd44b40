//! What can go wrong with what is kept.

use std::{
    error::Error,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::hash::ChainHash;

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A store or a log could not be read or written. The predicates say what a caller can do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct StoreError(Arc<Cause>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("another process holds the store in {}", .0.display())]
    Locked(PathBuf),
    #[error("the log is damaged at record {seq}: {reason}")]
    Damaged { seq: u64, reason: String },
    #[error(
        "none of the log's {records} records has the hash {kept}: it has been cut short or rewritten, or is another log"
    )]
    HeadNotFound { kept: ChainHash, records: u64 },
    #[error(
        "the log does not pass through that head; it was chained anew at record {seq}, and no head from before then can be checked"
    )]
    HeadRechained { seq: u64 },
    #[cfg(feature = "proofs")]
    #[error("that head was signed for {signed} records, {}", if records < signed {
        format!("and the log has only {records}: it has been cut short, or is another log")
    } else {
        "and the log's first that many are not those: it has been rewritten, or is another log".into()
    })]
    OtherTree { signed: u64, records: u64 },
    #[error(
        "this store keeps entries without their frames, so it has no hashes to check or to erase under"
    )]
    NoFrames,
    #[error("record {seq} is stored in format 1, whose hash covers its texts")]
    Format1 { seq: u64 },
    #[error("the export leaves out the texts of record {seq}, and a store must have them all")]
    TextsLeftOut { seq: u64 },
    #[error(
        "the store already holds a log, up to record {records}, and another can be imported only into an empty one"
    )]
    NotEmpty { records: u64 },
    #[error("record {seq} was written by a newer release of Delegator; upgrade to read it")]
    NewerFormat { seq: u64 },
    #[error("the log ends at record {actual}, not at {expected}; nothing was saved")]
    Conflict { expected: u64, actual: u64 },
    #[error("record {seq} cannot be stored: {reason}")]
    Unstorable { seq: u64, reason: String },
    #[error("could not {action} {}: {error}", path.display())]
    Io { action: &'static str, path: PathBuf, error: io::Error },
    #[error("{0}; whether it was saved is unknown")]
    OutcomeUnknown(StoreError),
    #[error("the erasure is saved, but has not been carried out: {0}")]
    ErasureUnfinished(StoreError),
    #[error(
        "{} was removed, moved or overwritten while it was open; restart the hub or the program that holds it",
        .0.display()
    )]
    Displaced(PathBuf),
    #[error("{1}")]
    Database(DatabaseFault, String),
    #[error("the store is closed")]
    Closed,
    #[error("{0}")]
    Other(Box<dyn Error + Send + Sync>),
}

/// What is wrong with a database, or with the way to it. The error's own words give the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DatabaseFault {
    /// Its URL, or a file that the URL names, cannot be used.
    InvalidUrl,
    /// No connection could be made, or one was lost.
    Unreachable,
    /// The connection could not be secured as its `sslmode` asks.
    Tls,
    /// It does not take this role or this password.
    Login,
    /// The role lacks a privilege.
    Privilege,
    /// A newer release has migrated its schema.
    NewerSchema,
    /// It is too old, or is set up so that a commit might not last.
    Unsuitable,
    /// It holds no log.
    NoLog,
    /// Its disk has no room.
    Full,
    /// Another hub is the active one.
    NotActive,
    /// A value was sealed under another key than the one that was given.
    OtherKey,
    /// It refused for another reason.
    Other,
}

impl DatabaseFault {
    pub(crate) fn error(self, words: impl Into<String>) -> StoreError {
        Cause::Database(self, words.into()).into()
    }
}

impl From<Cause> for StoreError {
    fn from(cause: Cause) -> Self {
        Self(Arc::new(cause))
    }
}

impl StoreError {
    /// A failure of your own store. An [`io::Error`] for a full disk counts as [`is_full`](Self::is_full).
    pub fn other(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Cause::Other(error.into()).into()
    }

    /// Marks a failed append that may have been saved all the same.
    #[must_use]
    pub fn with_unknown_outcome(self) -> Self {
        Cause::OutcomeUnknown(self).into()
    }

    /// Whether another process holds the store.
    pub fn is_locked(&self) -> bool {
        matches!(*self.0, Cause::Locked(_) | Cause::Database(DatabaseFault::NotActive, _))
    }

    /// What is wrong, if the store is a database.
    pub fn database_fault(&self) -> Option<DatabaseFault> {
        match &*self.0 {
            Cause::Database(fault, _) => Some(*fault),
            Cause::OutcomeUnknown(error) | Cause::ErasureUnfinished(error) => {
                error.database_fault()
            }
            _ => None,
        }
    }

    /// Whether saved events are damaged or missing. [`seq`](Self::seq) names the first.
    pub fn is_corrupt(&self) -> bool {
        match *self.0 {
            Cause::Damaged { .. } | Cause::HeadNotFound { .. } | Cause::HeadRechained { .. } => {
                true
            }
            #[cfg(feature = "proofs")]
            Cause::OtherTree { .. } => true,
            _ => false,
        }
    }

    /// Whether a newer release wrote something that this one cannot read.
    pub fn is_newer_format(&self) -> bool {
        matches!(
            *self.0,
            Cause::NewerFormat { .. } | Cause::Database(DatabaseFault::NewerSchema, _)
        )
    }

    /// Whether the store does not implement [`read_frames`](crate::EventStore::read_frames).
    pub fn lacks_frames(&self) -> bool {
        matches!(*self.0, Cause::NoFrames)
    }

    /// Whether a text would have to be taken from an entry of format 1.
    /// [`SledStore::rechain`](crate::SledStore::rechain) makes that possible.
    pub fn is_format_1(&self) -> bool {
        matches!(*self.0, Cause::Format1 { .. })
    }

    /// Whether an import was refused, because its store is not empty or its export lacks texts.
    pub fn is_unimportable(&self) -> bool {
        matches!(*self.0, Cause::NotEmpty { .. } | Cause::TextsLeftOut { .. })
    }

    /// Whether an append expected another position than the log's end.
    pub fn is_conflict(&self) -> bool {
        matches!(*self.0, Cause::Conflict { .. })
    }

    /// Whether the append may have been saved. After any other error, it was not.
    pub fn is_outcome_unknown(&self) -> bool {
        matches!(*self.0, Cause::OutcomeUnknown(_) | Cause::ErasureUnfinished(_))
    }

    /// Whether the disk, a quota or a file size limit has no room.
    pub fn is_full(&self) -> bool {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let is_full =
            |error: &io::Error| matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge);
        match &*self.0 {
            Cause::Io { error, .. } => is_full(error),
            Cause::OutcomeUnknown(error) | Cause::ErasureUnfinished(error) => error.is_full(),
            Cause::Database(fault, _) => *fault == DatabaseFault::Full,
            Cause::Other(error) => error.downcast_ref().is_some_and(is_full),
            _ => false,
        }
    }

    /// The position of the record at fault, if one is.
    pub fn seq(&self) -> Option<u64> {
        match *self.0 {
            Cause::Damaged { seq, .. }
            | Cause::NewerFormat { seq }
            | Cause::Format1 { seq }
            | Cause::TextsLeftOut { seq }
            | Cause::Unstorable { seq, .. } => Some(seq),
            _ => None,
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        matches!(*self.0, Cause::Closed)
    }

    pub(crate) fn missing(seq: u64) -> Self {
        Self::damaged(seq, "the store does not have it")
    }

    pub(crate) fn unsound(seq: u64) -> Self {
        Self::damaged(seq, "it fails its hash")
    }

    pub(crate) fn damaged(seq: u64, reason: impl Into<String>) -> Self {
        Cause::Damaged { seq, reason: reason.into() }.into()
    }
}

/// Says what was being done to which file.
pub(crate) trait Context<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|error| Cause::Io { action, path: path.to_owned(), error }.into())
    }
}
