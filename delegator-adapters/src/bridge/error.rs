//! How a bridge can end badly.

use delegator_core::Refusal;

use crate::{
    link::LinkError,
    problem::{Problem, code::Code},
    provider::codec::Failure,
};

/// Why a bridge ended other than by finishing or being told to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BridgeError {
    /// The agent reported a failure.
    #[error(transparent)]
    Agent(#[from] Failure),
    /// The agent's process left by itself.
    #[error("{how} {}", if *ready { "by itself" } else { "before it was ready" })]
    Exited {
        /// How it exited.
        how: String,
        /// Whether it had finished its handshake.
        ready: bool,
        /// The end of its standard error, where the bridge started it.
        stderr: String,
    },
    /// It was to run one turn, and was interrupted or ended before that was done.
    #[error("the turn was stopped before its work was done")]
    CutShort,
    /// The rules would not let the generation go on, as when a resumed agent names another session.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The agent is gone, but the ledger stayed out of reach, so the last events were not recorded.
    #[error("the agent has stopped, but its last events could not be recorded: {0}")]
    Unrecorded(LinkError),
}

impl From<BridgeError> for Problem {
    fn from(error: BridgeError) -> Self {
        let (code, hint) = match &error {
            BridgeError::Refused(refusal) => return refusal.clone().into(),
            BridgeError::Agent(Failure::NotSignedIn(_)) => (
                Code::NotSignedIn,
                "Sign in with the agent's own command, such as `codex login` or `claude auth login`.",
            ),
            BridgeError::Agent(_) => (Code::AgentFailed, "Run the agent by itself in that folder."),
            BridgeError::Exited { .. } => {
                (Code::AgentExited, "The inbox shows any delivery that this left uncertain.")
            }
            BridgeError::CutShort => (Code::CutShort, "Resuming the session continues it."),
            BridgeError::Unrecorded(_) => {
                (Code::OutcomeUnknown, "The inbox shows what is left to reconcile.")
            }
        };
        match &error {
            BridgeError::Exited { stderr, .. } if !stderr.is_empty() => {
                Self::of(code, format!("{error}. It said:\n{stderr}"), hint)
            }
            _ => Self::of(code, error, hint),
        }
    }
}
