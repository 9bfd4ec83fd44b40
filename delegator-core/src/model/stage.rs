//! The stages of a receipt.

use serde::{Deserialize, Serialize};

super::words! {
    /// What a receipt establishes. No stage implies the next, and none proves that a model read
    /// anything (R1).
    Stage, "a stage" {
        /// A supported native request awaits the owner. It does not prove that the agent still waits.
        Pending = "pending",
        /// The reply is on disk. It does not prove that any bridge has seen it.
        Answered = "answered",
        /// The message is on disk. It does not prove that its recipient knows of it.
        Saved = "saved",
        /// The owning bridge claimed the one write. It does not prove that the write happened.
        Submitted = "submitted",
        /// The native protocol accepted this very reply. It does not prove that a model was sent it.
        NativeAcknowledged = "native_acknowledged",
        /// The interaction reached its completion evidence. It does not prove that the model heeded
        /// the reply, or that an allowed action succeeded.
        Completed = "completed",
        /// Submitted, and then the turn or the transport ended without the evidence. It proves
        /// neither delivery nor loss.
        Uncertain = "uncertain",
        /// The generation ended before submission. Nothing was delivered.
        Stale = "stale",
        /// The provider took the request back before submission. Something else may have answered it.
        Withdrawn = "withdrawn",
        /// The bridge turned the request down. It is not the owner's decision.
        Refused = "refused",
        /// The bridge never wrote it, or native evidence shows that it was not applied.
        NotDelivered = "not_delivered",
        /// A message, cancelled before it was claimed or read.
        Cancelled = "cancelled",
        /// The owner closed an Uncertain record, or mail that was read and never acknowledged. What
        /// became of it stays unknown.
        Abandoned = "abandoned",
        /// The recipient fetched the mail. It does not prove that a model read it.
        Read = "read",
        /// The recipient says that it has dealt with the mail. It does not prove that it has.
        Acknowledged = "acknowledged",
    }
}

/// A decided move to a stage. Events carry it, so replay never derives one (R12).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Step {
    /// The record's stage from now on.
    pub stage: Stage,
    /// Whether anything is still awaited. A closed record never opens again.
    pub open: bool,
}

impl Step {
    pub(crate) const fn open(stage: Stage) -> Option<Self> {
        Some(Self { stage, open: true })
    }

    pub(crate) const fn closed(stage: Stage) -> Option<Self> {
        Some(Self { stage, open: false })
    }
}
