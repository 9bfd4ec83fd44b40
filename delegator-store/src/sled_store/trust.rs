//! Decides whether sled's files may be opened at all.
//!
//! After a power cut they can open and silently lack a key, which would let a duplicate through. So
//! they are trusted in two cases only: they were synced and nothing has touched the store since, or
//! their writer was killed and the page cache that held its writes is still there.

use std::{fmt::Write, fs, io, path::Path};

use delegator_core::WireVersion;
use sha2::{Digest, Sha256};

use crate::{
    error::{Context, Result},
    files,
    hash::ChainHash,
    journal, os,
};

/// sled's folder within the store's.
pub(super) const INDEX: &str = "index";
const CLEAN: &str = "clean";
pub(super) const RUNNING: &str = "running";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    Clean,
    Killed,
    None,
}

pub(super) fn assess(folder: &Path) -> Result<Trust> {
    let matches = |name, stamp: Option<String>| -> Result<bool> {
        let found = files::read(&folder.join(name))?;
        Ok(found.zip(stamp).is_some_and(|(found, stamp)| found == stamp.as_bytes()))
    };
    Ok(if matches(CLEAN, clean_stamp(folder).ok())? {
        Trust::Clean
    } else if matches(RUNNING, running_stamp(folder))? && folder.join(INDEX).is_dir() {
        Trust::Killed
    } else {
        Trust::None
    })
}

/// Must be durable before sled's files change.
pub(super) fn withdraw_clean(folder: &Path) -> Result<()> {
    files::remove(&folder.join(CLEAN))
}

pub(super) fn withdraw(folder: &Path) -> Result<()> {
    withdraw_clean(folder)?;
    files::remove(&folder.join(RUNNING))
}

/// Losing this mark costs only a rebuild, so it is neither synced nor allowed to fail an open.
pub(super) fn mark_running(folder: &Path) {
    if let Some(stamp) = running_stamp(folder) {
        let file = os::open_empty(&folder.join(RUNNING));
        let _ = file.and_then(|file| os::write_all_at(&file, stamp.as_bytes(), 0));
    }
}

/// Syncs every file of a closed sled, which sled itself never does, and then vouches for them.
pub(super) fn mark_clean(folder: &Path) -> Result<()> {
    let index = folder.join(INDEX);
    walk(&index, &mut |path, metadata| match metadata.is_dir() {
        true => os::sync_folder(path),
        false => os::open(path)?.sync_all(),
    })
    .context("sync", &index)?;
    files::replace(&folder.join(CLEAN), clean_stamp(folder).context("list", &index)?.as_bytes())?;
    files::remove(&folder.join(RUNNING))
}

/// Another release may file entries under other keys. Two releases may share a version number, but
/// never a wire version. The last word names the layout of the index.
fn release() -> String {
    format!("{} {} offsets", env!("CARGO_PKG_VERSION"), WireVersion::CURRENT)
}

fn running_stamp(folder: &Path) -> Option<String> {
    let journal = fs::metadata(folder.join(journal::FILE)).ok()?;
    Some(format!("{} {}\n", release(), os::cache_identity(&journal)?))
}

/// Changes when the journal or a file of sled's is edited, replaced or removed.
fn clean_stamp(folder: &Path) -> io::Result<String> {
    let mut listing = String::new();
    for name in [journal::FILE, INDEX] {
        walk(&folder.join(name), &mut |path, metadata| {
            if metadata.is_file() {
                let (name, modified) = (path.file_name(), metadata.modified()?);
                let _ = writeln!(listing, "{name:?} {} {modified:?}", metadata.len());
            }
            Ok(())
        })?;
    }
    Ok(format!("{} {}\n", release(), ChainHash(Sha256::digest(listing).into())))
}

/// Visits a file, or a folder after everything in it, in order of name.
fn walk(
    path: &Path,
    visit: &mut dyn FnMut(&Path, &fs::Metadata) -> io::Result<()>,
) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        let children = fs::read_dir(path)?.map(|child| Ok(child?.path()));
        let mut children = children.collect::<io::Result<Vec<_>>>()?;
        children.sort();
        children.iter().try_for_each(|child| walk(child, visit))?;
    }
    visit(path, &metadata)
}
