//! Whoever answered gets the credit (R15): what may follow from a race with the agent's own terminal.

use super::{Checked, Rule::R15, authority::Author, ensure, sessions::Run};
use crate::model::{
    evidence::{Evidence, Fact, Source},
    stage::{Stage, Step},
};

/// Where a record stands with the agent's terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Race {
    /// It is a message, which no terminal answers.
    Never,
    /// A request whose reply travels as a message, and so names itself in the provider's history.
    OpenByMessage,
    Open,
    WonByTerminal,
    /// The terminal's reply is recorded too.
    Credited,
}

impl Race {
    /// Judges a piece of evidence about a delivery that was, or was not, acknowledged before it.
    pub(super) fn observe(
        &mut self,
        run: &Run,
        author: &Author,
        evidence: &Evidence,
        step: Option<Step>,
        was_acknowledged: bool,
    ) -> Checked {
        let stage = step.map(|step| step.stage);
        if evidence.fact == Fact::AnsweredInTerminal {
            let is_shown = *self != Self::Never && evidence.source != Source::Bridge;
            ensure(is_shown, R15, "the terminal is credited without native evidence of a request")?;
            ensure(!was_acknowledged, R15, "both the inbox and the terminal are credited")?;
            if *self != Self::Credited {
                *self = Self::WonByTerminal;
            }
        }
        if !matches!(stage, Some(Stage::NativeAcknowledged | Stage::Completed)) {
            return Ok(());
        }
        ensure(!self.is_lost(), R15, "a reply that lost the race is acknowledged")?;
        // Only the bridge that ordered the two replies knows which came first.
        let is_guess =
            *self == Self::Open && run.had_proxy && !was_acknowledged && !run.is_bridge(author);
        ensure(!is_guess, R15, "it is acknowledged on history that does not say who replied")
    }

    /// Judges the recording of the terminal's reply. The record must have closed by then.
    pub(super) fn credit(&mut self, run: &Run, author: &Author, is_open: bool) -> Checked {
        let is_shown = *self == Self::WonByTerminal && run.is_bridge(author);
        ensure(is_shown, R15, "a reply is put down to the terminal with no evidence, or twice")?;
        *self = Self::Credited;
        ensure(!is_open, R15, "a request that the terminal settled is still open")
    }

    pub(super) fn is_lost(self) -> bool {
        matches!(self, Self::WonByTerminal | Self::Credited)
    }
}
