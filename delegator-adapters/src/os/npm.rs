//! The `.cmd` files that npm writes on Windows, where elsewhere it makes a link.
//!
//! They are looked through, as a link is. Otherwise the digest would be the launcher's and not the agent's,
//! and `cmd` would parse the agent's arguments and refuse a folder on a network share.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// npm's own are about 350 bytes.
const LAUNCHER_BYTES_MAX: u64 = 4096;

/// The program or script that a launcher of npm's starts. None for any other file, and for a launcher that
/// adds variables or arguments of its own, which has to be run as it is.
pub(crate) fn launched_by(launcher: &Path) -> Option<PathBuf> {
    launcher.extension().filter(|extension| extension.eq_ignore_ascii_case("cmd"))?;
    let mut text = String::new();
    File::open(launcher).ok()?.take(LAUNCHER_BYTES_MAX).read_to_string(&mut text).ok()?;
    let (_, body) = text.split_once("CALL :find_dp0")?;
    let (start, target) = body.trim_end().rsplit_once(r#""%dp0%\"#)?;
    let (target, arguments) = target.split_once('"')?;
    let target =
        target.split('\\').fold(launcher.parent()?.to_owned(), |path, name| path.join(name));
    let is_program = start.trim().is_empty();
    let is_plain_script = start.trim_start().starts_with(r#"IF EXIST "%dp0%\node.exe""#)
        && start.trim_end().ends_with(r#""%_prog%""#)
        && is_script(&target);
    ((is_program || is_plain_script) && arguments.trim() == "%*").then_some(())?;
    super::path::real(&target).ok()
}

/// Whether it is for Node to run. Windows reads no `#!` line, so there Node has to be named.
pub(crate) fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["js", "mjs", "cjs"].iter().any(|js| extension == *js))
}
