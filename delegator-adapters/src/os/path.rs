//! A path as people and agents write it.

use std::{
    io,
    path::{Path, PathBuf},
};

/// The absolute path with every link followed. On Windows it has no `\\?\` in front unless it needs one:
/// `cmd` refuses such a folder, and an agent would keep its history under a second name for it.
pub(crate) fn real(path: &Path) -> io::Result<PathBuf> {
    let real = dunce::canonicalize(path)?;
    // `dunce` leaves a network share alone.
    let shared = real.to_str().and_then(|real| real.strip_prefix(r"\\?\UNC\"));
    let ordinary = shared.map(|shared| PathBuf::from(format!(r"\\{shared}")));
    Ok(ordinary.filter(|path| path.canonicalize().is_ok_and(|same| same == real)).unwrap_or(real))
}
