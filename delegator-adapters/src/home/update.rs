//! What an installation tells its user while they wait.

use std::{path::PathBuf, sync::Arc};

use delegator_core::Provider;
use serde::{Deserialize, Serialize};

use super::address::HubAddress;

pub(super) type OnUpdate = Arc<dyn Fn(Update) + Send + Sync>;

/// News of slow or unusual work. A hub that starts in the background passes its own on as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Update {
    /// A starting hub is rebuilding its store's index.
    #[non_exhaustive]
    Rebuilding {
        /// How much is done.
        done: u64,
        /// How much there is, in the same unit.
        total: u64,
    },
    /// A starting hub mended something in its store.
    #[non_exhaustive]
    Repaired {
        /// What it mended.
        message: String,
    },
    /// A hub has started, and takes requests.
    Ready(HubAddress),
    /// A team's hub has become the active one.
    Active,
    /// A team's hub stands by, while another is active.
    StandingBy,
    /// A team's hub cannot use its database, and goes on trying.
    #[non_exhaustive]
    NoDatabase {
        /// Why not.
        why: String,
    },
    /// A team's hub lacks the key that its database's secrets are sealed under. It serves all the same.
    #[non_exhaustive]
    OtherKey {
        /// Where the team's key belongs.
        file: PathBuf,
    },
    /// A team's database has no log yet, and the one in the data folder is not going to be used.
    OwnLogUnused,
    /// A background hub of an older release is being replaced. Its bridges keep their agents.
    Replacing,
    /// An executable is neither tested nor checked, so it is being checked now.
    #[non_exhaustive]
    Checking {
        /// The kind of agent.
        provider: Provider,
        /// The version that it gives.
        version: String,
    },
    /// The terminal UI of such an executable is being checked, before its first start.
    CheckingTerminal,
    /// An observed session is to be adopted, and its agent has not let go of it yet.
    AwaitingRelease,
    /// An agent's terminal UI is about to start with no bridge, so the inbox cannot answer it.
    #[non_exhaustive]
    Unanswerable {
        /// Why it has none.
        why: String,
    },
    /// An agent's terminal UI takes over this process's terminal. Print nothing until it is closed.
    TerminalOpened,
    /// That UI has exited.
    TerminalClosed,
    /// The hub is out of reach, so the end of that UI's session is yet to be recorded.
    AwaitingHub,
    /// The log is being read for what to erase.
    #[non_exhaustive]
    Searching {
        /// How much is done.
        done: u64,
        /// How much there is, in the same unit.
        total: u64,
    },
    /// Texts are being erased.
    #[non_exhaustive]
    Erasing {
        /// How much is done.
        done: u64,
        /// How much there is, in the same unit.
        total: u64,
    },
    /// The log is being chained anew.
    #[non_exhaustive]
    Rechaining {
        /// How much is done.
        done: u64,
        /// How much there is, in the same unit.
        total: u64,
    },
}
