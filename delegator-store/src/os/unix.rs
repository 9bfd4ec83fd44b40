//! Files and folders that only their owner can open, by their mode.

use std::{
    fs::{DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::Path,
};

/// Creates a private file, to read and write.
///
/// # Errors
///
/// If it exists, or the operating system refuses.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).mode(0o600).open(path)
}

/// Creates a private folder, and any missing above it, unless it exists.
///
/// # Errors
///
/// If the operating system refuses.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Why a file is not private to this user; none if it is.
///
/// # Errors
///
/// If the operating system does not say.
pub fn why_not_private(file: &File) -> io::Result<Option<&'static str>> {
    let metadata = file.metadata()?;
    Ok(if metadata.uid() != rustix::process::geteuid().as_raw() {
        Some("it belongs to another user")
    } else if metadata.mode() & 0o077 != 0 {
        Some("others can read or change it (`chmod 600` makes it private)")
    } else {
        None
    })
}
