//! Measuring an executable, and remembering which ones have passed a check.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use delegator_core::{Compatibility, Executable};
use tokio::io::AsyncReadExt;

use super::error::{StartError, failed_to};
use crate::{
    os::{digest::sha256, environment::Environment, private},
    provider::agent::Agent,
};

const VERSION_WAIT: Duration = Duration::from_secs(30);
const VERSION_BYTES_MAX: u64 = 1024;

/// The executables that have passed `doctor` on this device: a folder with a file for each digest.
#[derive(Clone, Debug)]
pub struct Checks(PathBuf);

impl Checks {
    /// Keeps them in this folder.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Remembers that this very file passed.
    ///
    /// # Errors
    ///
    /// If the folder cannot be written.
    pub fn record(&self, executable: &Executable) -> io::Result<()> {
        private::write(&self.0.join(&executable.digest), &executable.version)
    }
}

/// Finds an agent's executable, hashes it, asks its version, and says why it may be trusted.
///
/// # Errors
///
/// If it is missing, unreadable or cannot be run.
pub(super) async fn measure(
    agent: &dyn Agent,
    named: Option<&Path>,
    checks: Option<&Checks>,
    environment: &Environment,
) -> Result<Executable, StartError> {
    let path = agent.locate(named)?;
    let (digest, version) = tokio::try_join!(digest(path.clone()), version(&path, environment))?;
    let compatibility = if agent.is_tested(&version) {
        Compatibility::Tested
    } else if checks.is_some_and(|checks| checks.0.join(&digest).exists()) {
        Compatibility::Checked
    } else {
        Compatibility::Unknown
    };
    Ok(Executable { path: path.to_string_lossy().into_owned(), version, digest, compatibility })
}

pub(super) async fn digest(path: PathBuf) -> Result<String, StartError> {
    let fail = failed_to("read", path.clone());
    let hashing = tokio::task::spawn_blocking(move || sha256(File::open(path)?));
    hashing.await.unwrap_or_else(|error| Err(io::Error::other(error))).map_err(fail)
}

async fn version(path: &Path, environment: &Environment) -> Result<String, StartError> {
    let mut command = tokio::process::Command::from(environment.command(path));
    command
        .arg("--version")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    let mut child = command.spawn().map_err(failed_to("run", path))?;
    let mut output = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        // A program that gives no version is merely untested.
        let _ = tokio::time::timeout(
            VERSION_WAIT,
            stdout.take(VERSION_BYTES_MAX).read_to_end(&mut output),
        )
        .await;
    }
    let output = String::from_utf8_lossy(&output);
    Ok(output
        .split_whitespace()
        .find(|word| word.starts_with(|first: char| first.is_ascii_digit()))
        .unwrap_or("unknown")
        .to_owned())
}
