//! Everything that differs between operating systems.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod private;

use std::{
    fs::{File, Metadata},
    io,
    path::Path,
    time::{Duration, Instant},
};

pub use private::{create_private_file, create_private_folder, why_not_private};

/// Opens a file that exists, to read and write.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(path)
}

/// The same, for a file that is created private if it is missing.
pub(crate) fn open_or_create(path: &Path) -> io::Result<File> {
    match create_private_file(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => open(path),
        created => created,
    }
}

/// The same, and empties it.
pub(crate) fn open_empty(path: &Path) -> io::Result<File> {
    let file = open_or_create(path)?;
    file.set_len(0).map(|()| file)
}

/// Gives a file another's name, in one step.
///
/// Windows may refuse while the old file is open, as it is for a moment to a reader or a virus scanner. So
/// there it is tried for up to two seconds.
///
/// # Errors
///
/// If the operating system refuses.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let deadline = Instant::now() + Duration::from_secs(2);
    loop {
        let renamed = std::fs::rename(from, to);
        let code = renamed.as_ref().err().and_then(io::Error::raw_os_error);
        let is_in_use = cfg!(windows) && matches!(code, Some(ACCESS_DENIED | SHARING_VIOLATION));
        if !is_in_use || Instant::now() > deadline {
            return renamed;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Makes a folder's list of names durable. Windows has no such call, and NTFS logs names itself.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

pub(crate) fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(not(unix))]
    {
        let mut file = file;
        io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
        io::Write::write_all(&mut file, bytes)
    }
}

pub(crate) fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset);
    #[cfg(windows)]
    match std::os::windows::fs::FileExt::seek_read(file, bytes, offset)? {
        read if read == bytes.len() => Ok(()),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// Tells a file from another that has taken its name, where the system can, and gives its length.
pub(crate) fn inode_and_length(path: &Path) -> io::Result<(u64, u64)> {
    // Once its times have been read, Linux updates them at the next write, which slows that sync.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
        if let Ok(file) = statx(CWD, path, AtFlags::empty(), StatxFlags::INO | StatxFlags::SIZE) {
            return Ok((file.stx_ino, file.stx_size));
        }
    }
    let file = std::fs::metadata(path)?;
    #[cfg(unix)]
    return Ok((std::os::unix::fs::MetadataExt::ino(&file), file.len()));
    #[cfg(not(unix))]
    Ok((0, file.len()))
}

/// Names one file during one boot, and so the page cache that holds its folder's unsynced writes.
/// A restart, a copy or a system that cannot say gives another name, or none.
pub(crate) fn cache_identity(file: &Metadata) -> Option<String> {
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::fs::MetadataExt;
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        Some(format!("{} {} {}", boot.trim(), file.dev(), file.ino()))
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = file;
        None
    }
}
