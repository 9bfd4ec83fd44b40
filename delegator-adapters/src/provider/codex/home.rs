//! What is where in Codex's own folder.

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use delegator_core::NativeSession;

use crate::provider::{agent::HistoryPlace, shared::files::entries};

pub(super) const HOME_VARIABLE: &str = "CODEX_HOME";

pub(super) fn find(place: &HistoryPlace) -> Result<PathBuf, String> {
    let (home, thread) = (place.home(HOME_VARIABLE, ".codex")?, place.native.as_str());
    rollout(&home, thread)
        .ok_or_else(|| format!("there is no rollout of thread {thread} under {}", home.display()))
}

/// A thread's rollout is somewhere under `sessions/YEAR/MONTH/DAY`, and most likely on a recent day.
pub(super) fn rollout(home: &Path, thread: &str) -> Option<PathBuf> {
    let newest_first = |folder: PathBuf| {
        let mut all: Vec<_> = entries(&folder).collect();
        all.sort_unstable();
        all.into_iter().rev()
    };
    let ending = format!("-{thread}.jsonl");
    let days = newest_first(home.join("sessions")).flat_map(newest_first).flat_map(newest_first);
    days.flat_map(|day| entries(&day)).find(|file| file.to_string_lossy().ends_with(&ending))
}

pub(super) fn of_rollout(rollout: &Path) -> Option<&Path> {
    rollout.ancestors().nth(5)
}

/// Codex locks a file for each thread that it has open. Its terminal UI leaves that to a server in
/// the background, which outlives it, so no process shows whether a thread is still in use.
pub(super) fn is_locked(thread: &NativeSession, rollout: &Path) -> Option<bool> {
    let locks = of_rollout(rollout).filter(|_| rollout.is_file())?.join("thread-writer-locks");
    let lock = locks.join(format!("{thread}.lock"));
    if !locks.is_dir() || lock.parent() != Some(&locks) {
        return None;
    }
    match File::open(lock).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Some(false),
        Ok(Err(TryLockError::WouldBlock)) => Some(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Some(false),
        Ok(Err(_)) | Err(_) => None,
    }
}
