//! What git knows of a folder.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// The most that is read of one of git's one-line files.
const LINE_BYTES_MAX: u64 = 4096;

/// The top of the working tree that a folder is in.
pub(crate) fn root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The branch that a folder is on; none outside a repository, or on no branch. A bridge asks after each
/// action, so this reads git's file and starts no process.
pub(crate) fn branch(folder: &Path) -> Option<String> {
    let head = line(&git_folder(root(folder)?).join("HEAD"))?;
    match head.strip_prefix("ref: refs/heads/")? {
        // A repository that keeps its references in a table has only this placeholder in the file.
        ".invalid" => ask(folder, &["symbolic-ref", "--short", "-q", "HEAD"]),
        branch => Some(branch.into()),
    }
}

/// Whether a folder is in a working tree that `git worktree add` made.
pub(crate) fn is_linked_worktree(folder: &Path) -> bool {
    root(folder).is_some_and(|root| git_folder(root).join("commondir").is_file())
}

/// A value of `git config` there, which git gathers from several files.
pub(crate) fn setting(folder: &Path, key: &str) -> Option<String> {
    root(folder).and_then(|_| ask(folder, &["config", "--get", key]))
}

/// None if git is not installed, or has no answer.
fn ask(folder: &Path, args: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    // Inside one of git's own hooks, these would point it at that repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    super::spawn::hide_window(&mut git);
    let output = git.args(args).current_dir(folder).stdin(Stdio::null()).output().ok()?;
    let answer = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    (output.status.success() && !answer.is_empty()).then_some(answer)
}

/// In a linked worktree or a submodule, `.git` is a file that names the folder.
fn git_folder(root: &Path) -> PathBuf {
    let named =
        line(&root.join(".git")).and_then(|line| Some(root.join(line.strip_prefix("gitdir: ")?)));
    named.unwrap_or_else(|| root.join(".git"))
}

fn line(path: &Path) -> Option<String> {
    // Opening a pipe would block for ever.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut text = String::new();
    file.take(LINE_BYTES_MAX).read_to_string(&mut text).ok()?;
    Some(text.trim_end().into())
}
