//! How turns and generations end, and the stop that this leaves for the owner (R14).

use serde::{Deserialize, Serialize};

use crate::{
    id::{Id, RecordId, SessionId, StopId},
    limits::{NOTE_BYTES_MAX, TEXT_BYTES_MAX, start_of, tail_of},
    model::session::{Process, Status},
    time::Timestamp,
};

super::words! {
    /// Why an agent is no longer working.
    StopReason, "a reason for a stop" {
        /// Its turn ended.
        Finished = "finished",
        /// Its turn failed or was cut short, or its session could not go on.
        Failed = "failed",
        /// It is gone, and nobody asked for that.
        Lost = "lost",
        /// It shows a prompt that only its own terminal can answer.
        InTerminal = "in_terminal",
    }
}

super::words! {
    /// How a turn ended.
    TurnOutcome, "an outcome of a turn" {
        /// It went to its end.
        Finished = "finished",
        /// The provider reports an error, or that it stopped early.
        Failed = "failed",
        /// It was interrupted.
        Interrupted = "interrupted",
        /// It is over, and nothing says how it went.
        Unknown = "unknown",
    }
}

super::words! {
    /// Why a session's agent is gone.
    EndCause, "a cause of an end" {
        /// Its owner ended it, or it finished the one turn that it was started for.
        Asked = "asked",
        /// Its bridge stopped it because of a failure.
        Failed = "failed",
        /// Nobody asked it to end.
        Lost = "lost",
    }
}

/// The end of one turn of an agent's main thread.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TurnEnd {
    /// How it ended.
    pub outcome: TurnOutcome,
    /// The provider's error, or else the agent's last words or plan, which need `history`. A long one
    /// is cut.
    pub text: Option<String>,
    /// Whether the agent proposes a plan, and waits to be told to carry it out.
    #[serde(default)]
    pub proposes_plan: bool,
    /// The provider's id for the turn. Until the agent works again, a second report of it changes nothing.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub turn: Option<String>,
}

impl TurnEnd {
    /// A turn that ended so, with this error or these last words.
    pub fn new(outcome: TurnOutcome, text: Option<String>) -> Self {
        Self { outcome, text, proposes_plan: false, turn: None }
    }

    /// The same, with its text cut to what is kept. Of last words that is the end, where a question
    /// would be.
    #[must_use]
    pub fn bounded(&self) -> Self {
        let text = self.text.as_deref().map(|text| match self.outcome {
            _ if self.proposes_plan => start_of(text, TEXT_BYTES_MAX),
            TurnOutcome::Failed => start_of(text, NOTE_BYTES_MAX),
            _ => tail_of(text, NOTE_BYTES_MAX),
        });
        Self { text, turn: self.turn.clone(), ..*self }
    }

    /// It [bounded](Self::bounded), and without the agent's words unless those are kept. A provider's
    /// error always is.
    #[must_use]
    pub fn as_kept(&self, keeps_words: bool) -> Self {
        let mut kept = self.bounded();
        kept.text.take_if(|_| !keeps_words && self.outcome != TurnOutcome::Failed);
        kept
    }
}

/// What a generation's bridge says of itself as it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Manner {
    /// Whether its agent tells it of every action.
    pub sees_every_action: bool,
    /// Whether it ends when its first turn's work is done.
    pub once: bool,
}

/// Why a session closed, and how things stood with it then.
///
/// It repeats all that the session's [passing](crate::SessionChange::is_passing) events had left, so
/// that an ended session is read without them, however many turns it had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Departure {
    /// Why it closed.
    pub cause: EndCause,
    /// What happened, in words.
    pub text: String,
    /// The first of the records that were still open.
    pub unfinished: Vec<RecordId>,
    /// What it was last seen doing.
    pub status: Status,
    /// When it was last seen.
    pub active_at: Timestamp,
    /// An observed agent's process.
    pub observed_process: Option<Process>,
    /// How its last turn ended, unless it was in another or had none.
    pub last_turn: Option<TurnOutcome>,
    /// Whether it ever had a turn.
    pub has_worked: bool,
    /// Whether its last turn proposed a plan, which it still waits to carry out.
    pub proposes_plan: bool,
    /// The position of the entry that raised a stop which outlasts the session, and so keeps its id.
    pub stopped_since: Option<u64>,
}

/// The latest reason for which a session may want its owner.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Stop {
    /// The position and the time of the entry that raised it.
    pub(crate) seq: u64,
    pub(crate) at: Timestamp,
    pub(crate) reason: StopReason,
    pub(crate) text: Option<String>,
    pub(crate) proposes_plan: bool,
    pub(crate) unfinished: Vec<RecordId>,
    pub(crate) was_working: bool,
    /// Whether its owner was typing in the agent's own terminal as it came.
    pub(crate) attended: bool,
}

impl Stop {
    pub(crate) fn id(&self, session: SessionId) -> StopId {
        StopId(Id::derive(&[b"stop", session.0.as_bytes(), &self.seq.to_be_bytes()]))
    }
}
