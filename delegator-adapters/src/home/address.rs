//! The note by which a data folder's hub is found.

use std::fs::File;

use delegator_core::{Process, WireVersion};
use serde::{Deserialize, Serialize};

use super::folder::Home;
use crate::os::process;

/// What a running hub notes in its data folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HubAddress {
    /// Where programs on this machine reach it.
    pub url: String,
    /// Checked before any token is sent, because a dead hub's port may be someone else's by now.
    pub process: Process,
    /// Whether it was started on demand, and so may be replaced.
    pub background: bool,
    /// The newest version that it speaks.
    #[serde(default)]
    pub wire: WireVersion,
}

impl HubAddress {
    /// The note as it stands, which a hub that crashed has left behind.
    pub(super) fn noted_in(home: &Home) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(home.hub_address()).ok()?).ok()
    }

    /// The note, unless its hub is known not to be running for this folder.
    pub(super) fn running_in(home: &Home) -> Option<Self> {
        let address = Self::noted_in(home)?;
        // A copy of the folder has the note of the original's hub, but not its lock.
        if File::open(home.hub_lock()).is_ok_and(|lock| lock.try_lock_shared().is_ok()) {
            return None;
        }
        // A sandboxed MCP server may be unable to see the process, which is no reason to doubt it.
        (process::is_running(&address.process) != Some(false)).then_some(address)
    }

    pub(super) fn is_seen_running(&self) -> bool {
        process::is_running(&self.process) == Some(true)
    }

    pub(super) fn is_listening(&self) -> bool {
        std::net::TcpStream::connect(self.url.trim_start_matches("http://")).is_ok()
    }
}
