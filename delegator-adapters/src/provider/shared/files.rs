//! Finds an agent's files.

use std::path::{Path, PathBuf};

use crate::provider::agent::AgentError;

/// The absolute path of an executable, given its path or its name on `PATH`.
pub(crate) fn find_executable(name: &Path, remedy: &str) -> Result<PathBuf, AgentError> {
    which::which(name).ok().and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        AgentError::NotFound { name: name.display().to_string(), remedy: remedy.into() }
    })
}

/// The entries of a folder; none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
