//! The one interface to a ledger, whether it is in this process or behind a hub.

mod calls;
pub(crate) mod direct;
mod following;
pub mod mint;
mod naming;
mod stops;

use std::sync::Arc;

use async_trait::async_trait;
use delegator_core::{Channel, Outcome, Query, Refusal, Request, Token, View};
use delegator_store::LedgerError;
use serde::{Deserialize, Serialize};

pub use self::naming::Recipient;
use crate::problem::{Problem, code::Code};

/// A caller's connection to a ledger.
///
/// These three methods are what a connection provides. Most callers use the typed ones that are
/// built on them, such as `read`, `submit` and `next_pending`:
///
/// ```
/// use delegator_adapters::Direct;
/// use delegator_core::{Caller, Command, NoteView, Query};
/// use delegator_store::{Ledger, MemoryStore};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let ledger = Ledger::open(MemoryStore::new()).await?;
/// let link = Direct::link(&ledger, Caller::host("my tool"));
///
/// let post = Command::Post { project: "shop".parse()?, task: None, text: "Use Postgres".into() };
/// let posted: NoteView = link.submit(post).await?;
/// let board = Query::Board { project: "shop".parse()?, task: None, before: None };
/// assert_eq!(link.read::<Vec<NoteView>>(board).await?, [posted]);
/// # Ok(()) }
/// ```
#[async_trait]
pub trait Link: Send + Sync {
    /// Carries out a command, and returns once its events are durable.
    ///
    /// # Errors
    ///
    /// After [`LinkError::Unknown`] the command may have been saved: retry under the same id.
    async fn execute(&self, request: Request) -> Result<Outcome, LinkError>;

    /// Reads a view. Given the fingerprint of an earlier one, it first waits for a change, but may
    /// give up waiting and return the same view.
    ///
    /// # Errors
    ///
    /// If the caller may not read it, or the ledger cannot be reached.
    async fn watch(&self, query: Query, known: Option<String>) -> Result<Watched, LinkError>;

    /// The same connection, as another caller.
    fn acting_as(&self, token: &Token, channel: Channel) -> Arc<dyn Link>;
}

/// A view, and what to pass to [`Link::watch`] to wait for the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Watched {
    /// The view.
    pub view: View,
    /// Changes when the view does.
    pub fingerprint: String,
}

impl From<View> for Watched {
    fn from(view: View) -> Self {
        Self { fingerprint: view.fingerprint(), view }
    }
}

/// Why a call on a [`Link`] gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// The rules turned it down. Nothing was saved.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The hub would not take it, and never will. Nothing was saved.
    #[error("{0}")]
    Rejected(String),
    /// The ledger is out of reach or cannot write. Nothing was saved; a later try may work.
    #[error("{0}")]
    Unavailable(String),
    /// It was sent, and no reply came that could be read. It may have been saved.
    #[error("{0}")]
    Unknown(String),
}

impl LinkError {
    /// Whether the same request, under the same id, is worth sending again.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Unknown(_))
    }

    /// The earlier name of [`is_transient`](Self::is_transient).
    #[deprecated(note = "it is now called `is_transient`")]
    pub fn is_passing(&self) -> bool {
        self.is_transient()
    }
}

impl From<LedgerError> for LinkError {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::Refused(refusal) => Self::Refused(refusal),
            LedgerError::Store(error) if error.is_outcome_unknown() => {
                Self::Unknown(error.to_string())
            }
            other => Self::Unavailable(other.to_string()),
        }
    }
}

impl From<LinkError> for Problem {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::Refused(refusal) => refusal.into(),
            LinkError::Rejected(why) => {
                let hint = "Nothing was saved. Correct the request, or the hub's address.";
                Self::of(Code::Rejected, why, hint)
            }
            LinkError::Unavailable(why) => Self::of(
                Code::Unavailable,
                why,
                "Nothing was saved. Try again once the hub is back.",
            ),
            LinkError::Unknown(why) => {
                let hint = "It may have been saved. Inspect it before you do anything else.";
                Self::of(Code::OutcomeUnknown, why, hint)
            }
        }
    }
}

/// A query's view as its own type.
pub(crate) fn typed<T: TryFrom<View>>(view: View) -> Result<T, LinkError> {
    T::try_from(view).map_err(|_| {
        LinkError::Rejected("the ledger gave another kind of view than was asked for".into())
    })
}
