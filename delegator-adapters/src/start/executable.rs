//! Measuring an executable, and remembering which ones have passed a check.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use delegator_core::{Compatibility, Executable};
use tokio::io::AsyncReadExt;

use super::{
    error::{StartError, failed_to},
    known_files,
};
use crate::{
    os::{environment::Environment, private, spawn},
    provider::agent::Agent,
};

const VERSION_WAIT: Duration = Duration::from_secs(30);
/// The most that is read of what it prints. With more, its version is unknown.
const OUTPUT_BYTES_MAX: usize = 64 * 1024;
const VERSION_BYTES_MAX: usize = 128;

/// The executables that have passed `doctor` on this device: a folder with a file for each digest,
/// which lists the versions that passed. A wrapper's digest stays the same when its agent is upgraded.
///
/// The folder also notes each executable's digest, so that an unchanged one is not read at each start.
#[derive(Clone, Debug)]
pub struct Checks(PathBuf);

impl Checks {
    /// Keeps them in this folder.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Remembers that this very file passed, as this version.
    ///
    /// # Errors
    ///
    /// If the folder cannot be written.
    pub fn record(&self, executable: &Executable) -> io::Result<()> {
        let mut versions = self.versions(&executable.digest);
        if !versions.contains(&executable.version) {
            versions.push(executable.version.clone());
        }
        private::write(&self.0.join(&executable.digest), &versions.join("\n"))
    }

    /// Remembers whether this very file, as this version, can be answered in its terminal UI, or why not.
    #[cfg(all(feature = "terminal", feature = "doctor", unix))]
    pub(crate) fn record_terminal(
        &self,
        executable: &Executable,
        verdict: &Result<(), String>,
    ) -> io::Result<()> {
        private::write(&self.terminal_note(executable)?, &serde_json::json!(verdict).to_string())
    }

    /// None if that has not been checked.
    #[cfg(all(feature = "terminal", unix))]
    pub(crate) fn terminal(&self, executable: &Executable) -> Option<Result<(), String>> {
        serde_json::from_slice(&fs::read(self.terminal_note(executable).ok()?).ok()?).ok()
    }

    #[cfg(all(feature = "terminal", unix))]
    fn terminal_note(
        &self,
        Executable { digest, version, .. }: &Executable,
    ) -> io::Result<PathBuf> {
        Ok(self
            .0
            .join("terminals")
            .join(crate::os::digest::sha256(format!("{digest} {version}").as_bytes())?))
    }

    fn versions(&self, digest: &str) -> Vec<String> {
        let listed = fs::read_to_string(self.0.join(digest)).unwrap_or_default();
        listed.lines().map(Into::into).collect()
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
    let (digest, version) =
        tokio::try_join!(digest(path.clone(), checks), version(agent, &path, environment))?;
    let compatibility = if agent.is_tested(&version) {
        Compatibility::Tested
    } else if checks.is_some_and(|checks| checks.versions(&digest).contains(&version)) {
        Compatibility::Checked
    } else {
        Compatibility::Unknown
    };
    Ok(Executable { path: path.to_string_lossy().into_owned(), version, digest, compatibility })
}

pub(super) async fn digest(path: PathBuf, checks: Option<&Checks>) -> Result<String, StartError> {
    let fail = failed_to("read", path.clone());
    let notes = checks.map(|checks| checks.0.join("files"));
    let hashing = tokio::task::spawn_blocking(move || known_files::digest(&path, notes.as_deref()));
    hashing.await.unwrap_or_else(|error| Err(io::Error::other(error))).map_err(fail)
}

pub(super) async fn version(
    agent: &dyn Agent,
    path: &Path,
    environment: &Environment,
) -> Result<String, StartError> {
    let mut command = environment.command(path);
    spawn::hide_window(&mut command);
    let mut command = tokio::process::Command::from(command);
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
            stdout.take(OUTPUT_BYTES_MAX as u64 + 1).read_to_end(&mut output),
        )
        .await;
    }
    let text = String::from_utf8_lossy(&output);
    let version =
        version_in(&text, agent.provider().as_str()).filter(|_| output.len() <= OUTPUT_BYTES_MAX);
    Ok(version.unwrap_or("unknown").to_owned())
}

/// A wrapper or a version manager may print lines of its own, with numbers in them. So among several
/// lines, it takes the last that says nothing but a name and a version, and perhaps a remark in brackets.
/// One that names the provider comes before any that does not.
fn version_in<'a>(output: &'a str, provider: &str) -> Option<&'a str> {
    let mut lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    if let [only] = lines[..] {
        return only.split_whitespace().find_map(as_version);
    }
    lines.sort_by_key(|line| line.to_lowercase().contains(provider));
    lines.into_iter().rev().find_map(|line| {
        let words: Vec<_> = line.split('(').next()?.split_whitespace().collect();
        match words[..] {
            [version] | [_, version] | [_, "version", version] => as_version(version),
            _ => None,
        }
    })
}

/// A word that starts like `1.2`, or like `v1.2`.
fn as_version(word: &str) -> Option<&str> {
    let version = word.strip_prefix('v').unwrap_or(word);
    let (major, rest) = version.split_once('.')?;
    let is_numbered =
        major.parse::<u64>().is_ok() && rest.starts_with(|first: char| first.is_ascii_digit());
    (is_numbered && version.len() <= VERSION_BYTES_MAX).then_some(version)
}

#[cfg(test)]
mod tests {
    use super::version_in;

    #[test]
    fn a_version_is_told_from_the_lines_around_it() {
        for (output, version) in [
            ("codex-cli 0.177.3\n", Some("0.177.3")),
            ("2.1.358 (Claude Code)\r\n", Some("2.1.358")),
            ("0.72.0", Some("0.72.0")),
            ("Some Agent CLI v1.4.0-beta.2 for Linux\n", Some("1.4.0-beta.2")),
            ("Now using node v22.1.0 (npm 10.7.0)\ncodex-cli 9.0.0\n", Some("9.0.0")),
            ("wrapper 0.177.3\n\n9.0.0 (Claude Code)\n", Some("9.0.0")),
            ("codex-cli 0.178.0\nnode v22.1.0\n", Some("0.178.0")),
            ("agent version 3.1\nAn update to 4.0 is available\n", Some("3.1")),
            ("Last tested with 0.177.3\nno such option\n", None),
            ("3 updates are waiting\n", None),
            ("", None),
        ] {
            assert_eq!(version_in(output, "codex"), version, "{output:?}");
        }
    }
}
