//! Small private files that change all at once.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use crate::{
    error::{Context, Result},
    os,
};

/// The extension of a file that is still being written.
pub(crate) const DRAFT: &str = "draft";

/// Durably gives a file new contents. A crash leaves the old ones or the new.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let draft = path.with_extension(DRAFT);
    let write = || {
        let mut file = os::open_empty(&draft)?;
        file.write_all(contents)?;
        file.sync_all()?;
        drop(file);
        os::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft))).context("write", path)?;
    sync_parent(path)
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    if_present(fs::read(path)).context("read", path)
}

/// Durably removes a file, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if_present(fs::remove_file(path)).context("remove", path)? {
        Some(()) => sync_parent(path),
        None => Ok(()),
    }
}

/// Overwrites a file before removing it, which clears its blocks where the file system writes in
/// place. It is removed even if that fails.
pub(crate) fn shred(path: &Path) -> Result<()> {
    let _ = os::open(path).and_then(|mut file| {
        let mut zeros = io::repeat(0).take(file.metadata()?.len());
        io::copy(&mut zeros, &mut file)?;
        file.sync_data()
    });
    remove(path)
}

/// The paths in a folder, which has none if it is missing.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = if_present(fs::read_dir(folder)).context("list", folder)?;
    listing.into_iter().flatten().map(|file| Ok(file.context("list", folder)?.path())).collect()
}

/// Whether a crash left this file half written.
pub(crate) fn is_draft(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == DRAFT)
}

pub(crate) fn sync_parent(path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    os::sync_folder(parent).context("sync", parent)
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
