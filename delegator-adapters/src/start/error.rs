//! Why no agent was started.

use std::{io, path::PathBuf};

use delegator_core::Refusal;

use crate::{
    link::LinkError,
    problem::{Problem, code::Code},
    provider::agent::AgentError,
};

/// Why no agent was started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A start condition is not met, or the ledger is out of reach.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The executable is missing, or a setting means nothing to it.
    #[error(transparent)]
    Agent(#[from] AgentError),
    /// A file or a program could not be used.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// Why it failed.
        source: io::Error,
    },
}

impl From<Refusal> for StartError {
    fn from(refusal: Refusal) -> Self {
        Self::Link(refusal.into())
    }
}

impl From<StartError> for Problem {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Link(error) => error.into(),
            StartError::Agent(error) => error.into(),
            StartError::Io { .. } => {
                Self::of(Code::CannotStart, error, "Check that path and its permissions.")
            }
        }
    }
}

pub(crate) fn failed_to(
    action: &'static str,
    path: impl Into<PathBuf>,
) -> impl FnOnce(io::Error) -> StartError {
    move |source| StartError::Io { action, path: path.into(), source }
}
