//! What a bridge tells whoever is watching it.

use delegator_core::{Call, CallEnd, RecordView, TurnEnd};

use crate::provider::codec::Failure;

/// Something for a person watching to see. Secret answers are scrubbed from it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// The agent is ready, and its session is bound.
    Ready,
    /// A record was opened, or reached a new stage.
    Record(Box<RecordView>),
    /// The agent finished a piece of text.
    #[non_exhaustive]
    Said {
        /// The sub-agent that said it; none for the main thread.
        thread: Option<String>,
        /// What it said.
        text: String,
    },
    /// The agent started or stopped working.
    Working(bool),
    /// A turn failed. The session goes on.
    TurnFailed(Failure),
    /// A line of this many bytes was too long to read, and was skipped.
    Gap(u64),
    /// The ledger is out of reach, for this reason. The agent is kept.
    Disconnected(String),
    /// The ledger is in reach again.
    Reconnected,
    /// The agent was given its first prompt.
    Prompted(String),
    /// An action began or ended, whether or not the agent asked first.
    #[non_exhaustive]
    Acted {
        /// The action.
        call: Call,
        /// What came of it; none as it begins.
        end: Option<CallEnd>,
    },
    /// A turn of the main thread ended. A failed one has come as [`TurnFailed`](Self::TurnFailed) too.
    TurnEnded(TurnEnd),
    /// The agent cannot reach its model, for this reason, and is trying again; none once it has.
    Retrying(Option<String>),
}
