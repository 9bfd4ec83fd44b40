//! Signals and modes.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

/// Signals a process that this test started, directly or through a command.
pub(crate) fn signal(name: &str, pid: u64) {
    let kill = format!("kill -{name} {pid}");
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Lets every user read a file.
pub(crate) fn open_to_all(path: &Path) {
    fs::set_permissions(path, fs::Permissions::from_mode(0o666)).unwrap();
}
