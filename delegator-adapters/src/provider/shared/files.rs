//! Finds an agent's files.

use std::path::{Path, PathBuf};

use crate::{os::npm, provider::agent::AgentError};

/// The absolute path of an executable, given its path or its name on `PATH`.
pub(crate) fn find_executable(name: &Path, remedy: &str) -> Result<PathBuf, AgentError> {
    let found = which::which(name).ok().and_then(|path| std::path::absolute(path).ok());
    found.map(|path| npm::launched_by(&path).unwrap_or(path)).ok_or_else(|| AgentError::NotFound {
        name: name.display().to_string(),
        remedy: remedy.into(),
    })
}

/// The entries of a folder; none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
