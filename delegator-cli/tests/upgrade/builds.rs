//! The two executables, and choosing between them.

use std::{
    env, fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use crate::support::{DELEGATOR, World};

pub(crate) fn released() -> PathBuf {
    let path = PathBuf::from(env::var_os("DELEGATOR_RELEASED").unwrap_or_default());
    assert!(
        path.is_file(),
        "DELEGATOR_RELEASED must name the released executable: run .ci/upgrade"
    );
    assert!(!is_same_file(&path, &new()), "DELEGATOR_RELEASED names this build");
    path
}

pub(crate) fn new() -> PathBuf {
    DELEGATOR.into()
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| fs::metadata(path).unwrap());
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Whether a `process` from the JSON is running the file that is now at this path.
pub(crate) fn runs(process: &Value, executable: &Path) -> bool {
    is_same_file(format!("/proc/{}/exe", process["pid"]).as_ref(), executable)
}

impl World {
    /// Runs later commands from this executable, and leaves the other where it is.
    pub(crate) fn switch_to(&mut self, executable: &Path) {
        self.delegator = Some(executable.into());
    }

    /// Puts this executable in place of the last one installed, as a package manager would, and
    /// gives the path that both have had.
    pub(crate) fn install(&mut self, executable: &Path) -> PathBuf {
        let (arriving, installed) = (self.path("delegator.new"), self.path("delegator"));
        // Copied by another process, so that no test's fork holds it open for writing when it is run.
        assert!(Command::new("cp").arg(executable).arg(&arriving).status().unwrap().success());
        fs::rename(arriving, &installed).unwrap();
        self.switch_to(&installed);
        installed
    }
}
