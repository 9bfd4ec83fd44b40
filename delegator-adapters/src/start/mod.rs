//! Starting an agent under a bridge: a reviewed config, a measured executable, an identity receipt,
//! the owner's grant and start signal, and only then a process.

mod candidate;
mod config;
mod environment;
mod executable;

use std::{io, path::PathBuf, sync::Arc};

pub use candidate::{Candidate, Started};
pub use config::{Config, Reviewed};
use delegator_core::{Provider, Refusal};
pub use environment::Environment;
pub use executable::Checks;

use crate::{
    LinkError,
    provider::{Agent, AgentError},
};

/// The agent that a config's `provider` names, among those that this build has.
pub(crate) fn agent_named(provider: &Provider) -> Option<Arc<dyn Agent>> {
    #[cfg(feature = "testing")]
    if provider.as_str() == crate::testing::scripted::PROVIDER {
        return Some(Arc::new(crate::testing::scripted::Scripted));
    }
    crate::provider::by_name(provider.as_str())
}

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

fn failed_to(
    action: &'static str,
    path: impl Into<PathBuf>,
) -> impl FnOnce(io::Error) -> StartError {
    move |source| StartError::Io { action, path: path.into(), source }
}
