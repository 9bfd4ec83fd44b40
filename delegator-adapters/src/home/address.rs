//! The note by which a data folder's hub is found.

use std::{
    fs::{self, File},
    path::Path,
};

use delegator_core::{Process, WireVersion};
use delegator_store::DatabaseUrl;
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
    /// The database that holds its log, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store: Option<DatabaseUrl>,
}

impl HubAddress {
    /// The note as it stands, which a hub that crashed has left behind.
    pub(super) fn noted_in(home: &Home) -> Option<Self> {
        Self::read(&home.hub_address())
    }

    /// The note that was withdrawn last.
    pub(super) fn last_in(home: &Home) -> Option<Self> {
        Self::read(&home.last_hub_address())
    }

    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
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

#[cfg(feature = "hub")]
impl HubAddress {
    /// Makes this the folder's note. On a full disk it reuses the space of the note before it, so that
    /// a hub can still start and the owner can still read.
    pub(super) fn note_in(&self, home: &Home) -> std::io::Result<()> {
        use std::io::Write;

        let (path, last) = (home.hub_address(), home.last_hub_address());
        let text = serde_json::json!(self).to_string();
        let over_the_last = || {
            // A hub that crashed has left its note in place.
            let _ = fs::rename(&path, &last);
            // Not truncated first, which would give its space away.
            let mut file = File::options().write(true).open(&last)?;
            file.write_all(text.as_bytes())?;
            file.set_len(text.len() as u64)?;
            drop(file);
            fs::rename(&last, &path)
        };
        crate::os::private::write(&path, &text).or_else(|error| over_the_last().or(Err(error)))
    }

    /// If the folder was removed and made again, its note is another hub's.
    pub(super) fn is_noted_in(&self, home: &Home) -> bool {
        Self::noted_in(home).is_some_and(|noted| noted.process == self.process)
    }

    pub(super) fn withdraw_from(&self, home: &Home) {
        if self.is_noted_in(home) {
            let path = home.hub_address();
            let _ = delegator_store::os::rename(&path, &home.last_hub_address())
                .or_else(|_| fs::remove_file(&path));
        }
    }
}
