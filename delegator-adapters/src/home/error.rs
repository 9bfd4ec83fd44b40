//! What can go wrong with a user's data folder, hub or token.

use std::{fmt::Display, io, path::PathBuf};

use delegator_core::{Refusal, SessionName};
use delegator_store::{LedgerError, StoreError};

use crate::{
    link::LinkError,
    problem::{Problem, code::Code},
    start::StartError,
};

/// Why an [`Installation`](super::Installation) could not do something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it and its fields")]
pub enum HomeError {
    #[error("this user has no data folder")]
    NoHome,
    #[error("a hub on another machine needs a token")]
    NoToken,
    #[error("a command that an agent runs does not act as the owner")]
    InsideAgent,
    #[error("this needs the `delegator` program, which is not on PATH")]
    NoProgram,
    #[error("{}: {reason}", path.display())]
    #[non_exhaustive]
    InvalidSettings { path: PathBuf, reason: String },
    #[error("a hub is already running at {url}")]
    #[non_exhaustive]
    HubRunning { url: String },
    #[error("the hub is still stopping")]
    #[non_exhaustive]
    HubStopping { pid: u32 },
    #[error("a hub holds this data folder, but has given no address after a minute")]
    #[non_exhaustive]
    HubStarting { log: PathBuf },
    #[error("the hub stopped as it was starting")]
    #[non_exhaustive]
    HubDied { log: PathBuf },
    #[error("the hub cannot listen: {source}")]
    #[non_exhaustive]
    CannotListen { source: io::Error, settings: PathBuf },
    #[error("the bridge stopped before its agent was ready")]
    BridgeDied,
    #[error("the log is read from files, not a hub")]
    LogIsRemote,
    #[error("the log is in PostgreSQL, and {}", if cfg!(feature = "postgres") { "this call serves only a data folder's own" } else { "this build lacks the `postgres` feature" })]
    LogIsInDatabase,
    #[error("the hub serves another log than the one in that database")]
    OtherLog,
    #[error(
        "this needs a hub, and that database has an active one elsewhere or does not let this role be one"
    )]
    HubIsElsewhere,
    #[error("there is no log in {}", home.display())]
    #[non_exhaustive]
    NoLog { home: PathBuf },
    #[cfg(feature = "proofs")]
    #[error("cannot use the key in {}: {source}", path.display())]
    #[non_exhaustive]
    UnusableKey { path: PathBuf, source: io::Error },
    #[error("an agent's terminal UI needs a terminal, and standard input or output is not on one")]
    NoTerminal,
    #[error("{name} cannot be opened here: {reason}")]
    #[non_exhaustive]
    NotAttachable { name: SessionName, reason: String },
    #[error("the settings that {name} ran with are not on this machine, or have been changed")]
    #[non_exhaustive]
    SettingsGone { name: SessionName },
    #[cfg(feature = "doctor")]
    #[error("{} {} failed its check:\n{}", .0.provider, .0.executable.version, .0.causes().join("\n"))]
    CheckFailed(Box<crate::doctor::Report>),
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    Io { action: String, source: io::Error },
    /// What the `delegator` program said, when it was started in the background and failed.
    #[error(transparent)]
    Reported(Problem),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Start(#[from] StartError),
}

pub(super) fn failed_to(action: impl Display) -> impl FnOnce(io::Error) -> HomeError {
    let action = action.to_string();
    move |source| HomeError::Io { action, source }
}

impl From<Refusal> for HomeError {
    fn from(refusal: Refusal) -> Self {
        Self::Link(refusal.into())
    }
}

impl From<LedgerError> for HomeError {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::Store(error) => Self::Store(error),
            other => Self::Link(other.into()),
        }
    }
}

impl From<HomeError> for Problem {
    fn from(error: HomeError) -> Self {
        let (code, hint) = match error {
            HomeError::Reported(problem) => return problem,
            HomeError::Store(error) => return error.into(),
            HomeError::Link(error) => return error.into(),
            HomeError::Start(error) => return error.into(),
            HomeError::NoHome => (Code::NoHome, "Name a data folder.".into()),
            HomeError::NoToken => (Code::NoToken, "Give one that its owner issued.".into()),
            HomeError::InsideAgent => (
                Code::InsideAgent,
                "Agents use Delegator's MCP tools. The owner works from their own terminal.".into(),
            ),
            HomeError::NoProgram => (
                Code::Unavailable,
                "Install it, or name it as the installation's `program`.".into(),
            ),
            HomeError::InvalidSettings { .. } => {
                (Code::InvalidSettings, "Correct that file, or remove it.".into())
            }
            HomeError::HubRunning { .. } => (Code::HubRunning, "Stop that one first.".into()),
            HomeError::HubStopping { pid } => {
                (Code::HubRunning, format!("Its process id is {pid}."))
            }
            HomeError::HubStarting { ref log } => (
                Code::Unavailable,
                format!(
                    "It may be rebuilding a long log's index. Try again, or see {}.",
                    log.display()
                ),
            ),
            HomeError::HubDied { ref log } => {
                (Code::Unavailable, format!("See {}.", log.display()))
            }
            HomeError::CannotListen { ref settings, .. } => (
                Code::CannotListen,
                format!("Check its address, and the settings in {}.", settings.display()),
            ),
            HomeError::BridgeDied => {
                (Code::AgentExited, "Run it in the foreground to see why.".into())
            }
            HomeError::LogIsRemote => (
                Code::LocalOnly,
                "Run this on the hub's machine, or name its database or an export.".into(),
            ),
            HomeError::LogIsInDatabase => (Code::InvalidSettings, "Join the team, from a build with that feature.".into()),
            HomeError::OtherLog => (Code::OtherLog, "Nothing was changed. Name that database's own hub.".into()),
            HomeError::HubIsElsewhere => (Code::HubRunning, "Name that hub, and give a token for it.".into()),
            HomeError::NoLog { .. } => {
                (Code::NoLog, "Check the data folder. Its first hub starts a log.".into())
            }
            #[cfg(feature = "proofs")]
            HomeError::UnusableKey { .. } => (
                Code::InvalidKey,
                "Restore that file from a backup. If you remove it, a new key is made, which others have to be given.".into(),
            ),
            HomeError::NoTerminal => {
                (Code::NoTerminal, "Start it from a terminal, or run it without its UI.".into())
            }
            HomeError::NotAttachable { .. } => {
                (Code::NotAttachable, "It is untouched. Its timeline shows what it does.".into())
            }
            HomeError::SettingsGone { .. } => (
                Code::SettingsGone,
                "Nothing was started. Start it from a terminal on the machine where it ran.".into(),
            ),
            #[cfg(feature = "doctor")]
            HomeError::CheckFailed(_) => (
                Code::CheckFailed,
                "Install a tested version, or accept the risk with `allow_untested` in its config."
                    .into(),
            ),
            HomeError::Io { .. } => {
                (Code::Io, "Check the path, its permissions and the free space.".into())
            }
        };
        Self::of(code, error, hint)
    }
}
