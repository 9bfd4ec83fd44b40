//! The digests of executables, noted so that hundreds of megabytes are not read at each start.
//!
//! A note holds while the file's stamp does: its device, inode, size and two times. One of those is the
//! time of the inode's last change, which the system sets at each write and no ordinary user can set
//! back. So a file that is swapped or edited is always read again.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use crate::os::{digest::sha256, private};

/// `notes` is the folder to keep the note in, if there is one.
pub(super) fn digest(path: &Path, notes: Option<&Path>) -> io::Result<String> {
    let file = File::open(path)?;
    let Some((notes, before)) = notes.zip(stamp(&file)) else { return sha256(file) };
    let note = notes.join(sha256(path.as_os_str().as_encoded_bytes())?);
    let noted = fs::read_to_string(&note).unwrap_or_default();
    if let Some(digest) = noted.strip_prefix(&before).and_then(|rest| rest.strip_suffix('\n')) {
        return Ok(digest.into());
    }
    let digest = sha256(&file)?;
    if stamp(&file).as_ref() == Some(&before) {
        // Without its note, it is only read again next time.
        let _ = private::write(&note, &format!("{before}{digest}\n"));
    }
    Ok(digest)
}

/// None for a file that has just changed: some file systems count time so coarsely that it could change
/// again and keep its stamp.
#[cfg(unix)]
fn stamp(file: &File) -> Option<String> {
    use std::{os::unix::fs::MetadataExt, time::UNIX_EPOCH};

    const SETTLED_SECONDS: i64 = 3;
    let now = i64::try_from(UNIX_EPOCH.elapsed().ok()?.as_secs()).ok()?;
    let it = file.metadata().ok().filter(|it| it.ctime() <= now - SETTLED_SECONDS)?;
    let times = [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()];
    Some(format!("{} {} {} {times:?} ", it.dev(), it.ino(), it.size()))
}

/// Elsewhere a program can set every one of a file's times.
#[cfg(not(unix))]
fn stamp(_: &File) -> Option<String> {
    None
}
