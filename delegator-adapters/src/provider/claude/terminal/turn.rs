//! When the main thread's turn begins and ends. A hook tells of its end before its last rows are written,
//! and the user's own `Stop` hook may have it go on after all.

use std::time::Duration;

use delegator_core::{Evidence, Fact, Timestamp, TurnOutcome};

use crate::provider::codec::{Failure, Output};

/// How long after its hook a turn's rows may still come.
const ROWS_WAIT: Duration = Duration::from_millis(600);

pub(super) enum End {
    Finished,
    Failed(Failure),
    Interrupted,
    /// Its conversation was closed, or another turn began, with no word of how it went.
    Unknown,
}

#[derive(Default)]
pub(super) struct Turn {
    pub(super) is_running: bool,
    has_reply: bool,
    announced: Option<(End, Timestamp)>,
    /// Whether the last one finished, and so may go on with no new prompt.
    may_go_on: bool,
}

impl Turn {
    /// A turn that only a hook has told of has its prompt's row still to come.
    pub(super) fn has_begun(&self) -> bool {
        self.has_reply || self.announced.is_some()
    }

    pub(super) fn model_replied(&mut self) {
        self.has_reply = true;
        self.announced.take_if(|(end, _)| matches!(end, End::Finished));
        self.is_running |= self.may_go_on;
    }

    pub(super) fn announce(&mut self, end: End, now: Timestamp) {
        self.announced = Some((end, now));
    }

    pub(super) fn is_due(&self, now: Timestamp) -> bool {
        self.announced.as_ref().is_some_and(|(_, at)| now.since(*at) >= ROWS_WAIT)
    }

    /// Ends the running turn as its hook has said, or else in this way.
    pub(super) fn end(&mut self, otherwise: End) -> Option<End> {
        let end = self.announced.take().map_or(otherwise, |(end, _)| end);
        self.has_reply = false;
        std::mem::take(&mut self.is_running).then_some(())?;
        self.may_go_on = matches!(end, End::Finished);
        Some(end)
    }
}

impl End {
    /// What it shows about the replies and messages of its turn.
    pub(super) fn evidence(&self) -> Evidence {
        match self {
            Self::Finished => Evidence::direct(
                Fact::Finished,
                "Claude's Stop hook or turn_duration row ends the turn",
            ),
            Self::Failed(_) => {
                Evidence::direct(Fact::Aborted, "Claude's StopFailure hook ends the turn")
            }
            Self::Interrupted => {
                Evidence::direct(Fact::Aborted, "Claude's Interrupt hook ends the turn")
            }
            Self::Unknown => {
                Evidence::direct(Fact::Aborted, "the turn is over, and nothing says how it went")
            }
        }
    }

    pub(super) fn into_output(self) -> Output {
        match self {
            Self::Finished => Output::TurnEnded(TurnOutcome::Finished),
            Self::Failed(failure) => Output::TurnFailed(failure),
            Self::Interrupted => Output::TurnEnded(TurnOutcome::Interrupted),
            Self::Unknown => Output::TurnEnded(TurnOutcome::Unknown),
        }
    }
}
