//! Provider-neutral evidence: what codecs make of native frames and history.

use serde::{Deserialize, Serialize};

use crate::limits::shortened;

super::words! {
    /// What was seen about one request or delivery. [`judge`](crate::judge) says what follows.
    Fact, "a fact" {
        /// The native protocol accepted this very reply or message.
        Accepted = "accepted",
        /// The interaction reached its completion frame. Alone, it proves no delivery.
        Finished = "finished",
        /// The turn failed, was interrupted, or ended with nothing more to come for this delivery.
        Aborted = "aborted",
        /// Native evidence shows that the reply or message was not applied.
        Discarded = "discarded",
        /// The bridge never wrote it, and never will.
        NotWritten = "not_written",
        /// The request no longer takes a reply. It says nothing about one already written.
        RequestGone = "request_gone",
        /// The action started.
        Ran = "ran",
        /// The action never started, and never will.
        DidNotRun = "did_not_run",
        /// History lacks it, for a provider whose history always holds what its model was sent.
        Absent = "absent",
        /// History was read, and proves nothing.
        Inconclusive = "inconclusive",
        /// The action ran, and the provider reports success. The detail is its words or exit status.
        Succeeded = "succeeded",
        /// The provider reports that the action failed, which does not say whether it started. The
        /// detail is its words or exit status. A denial is no failure.
        Failed = "failed",
        /// The request was settled in the agent's own terminal, and so by no reply from the inbox (R15).
        AnsweredInTerminal = "answered_in_terminal",
    }
}

super::words! {
    /// How closely a frame shows a fact (R5).
    Basis, "a basis" {
        /// The frame itself shows it.
        Direct = "direct",
        /// It follows from the order of frames; none repeats the reply.
        Inferred = "inferred",
    }
}

super::words! {
    /// Where a fact was seen.
    Source, "a source" {
        /// On the agent's live output.
        Stream = "stream",
        /// In the provider's own saved history.
        History = "history",
        /// In the bridge. It is not native evidence, so it acknowledges nothing.
        Bridge = "bridge",
    }
}

/// A fact, and the citation that backs it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Evidence {
    /// What was seen.
    pub fact: Fact,
    /// How closely the frame shows it.
    pub basis: Basis,
    /// Where it was seen.
    pub source: Source,
    /// The frame or row, named so that an auditor can find it. Never an answer's text.
    pub detail: String,
}

impl Evidence {
    /// A fact that a live frame shows directly. A detail over 4 KiB is shortened.
    pub fn direct(fact: Fact, detail: impl Into<String>) -> Self {
        let detail = shortened(&detail.into()).into();
        Self { fact, basis: Basis::Direct, source: Source::Stream, detail }
    }

    /// A fact that follows from the order of live frames.
    pub fn inferred(fact: Fact, detail: impl Into<String>) -> Self {
        Self { basis: Basis::Inferred, ..Self::direct(fact, detail) }
    }

    /// The same fact, seen elsewhere.
    #[must_use]
    pub fn seen_in(self, source: Source) -> Self {
        Self { source, ..self }
    }
}
