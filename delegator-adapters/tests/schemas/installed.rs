//! What `.ci/install-agents` installed. Anything missing fails the test that needs it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

pub(crate) fn installed(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let path = root.join(env::var_os("DELEGATOR_AGENTS").unwrap_or(".agents".into())).join(path);
    assert!(
        path.exists(),
        "there is no {}: run .ci/install-agents, or set DELEGATOR_AGENTS",
        path.display()
    );
    path
}

pub(crate) fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Runs a program with a throwaway home and no other variable, and gives what it printed.
pub(crate) fn run(command: &mut Command) -> String {
    let home = tempfile::tempdir().unwrap();
    let output = command.env_clear().env("HOME", home.path()).current_dir(&home).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
