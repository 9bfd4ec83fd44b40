//! Files that only their owner may read.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

pub use delegator_store::os::create_private_folder as create_folder;
use delegator_store::os::{create_private_file, rename, why_not_private};

/// The most that a config, a token or a settings file may hold.
pub const FILE_BYTES_MAX: u64 = 1024 * 1024;

/// Replaces a private file in one step, creating its folder if need be.
///
/// # Errors
///
/// If the operating system refuses.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let mut staged = staged(path, text)?.into_temp_path();
    rename(&staged, path)?;
    staged.disable_cleanup(true);
    Ok(())
}

/// Like [`write()`], but never replaces a file.
///
/// # Errors
///
/// If the file exists, or the operating system refuses.
pub fn create(path: &Path, text: &str) -> io::Result<()> {
    staged(path, text)?.persist_noclobber(path).map(drop).map_err(|failed| failed.error)
}

fn staged(path: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_folder(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, create_private_file)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    Ok(file)
}

/// Reads a file that is the user's own and closed to everyone else.
///
/// # Errors
///
/// If it is not, naming why; or if it is over [`FILE_BYTES_MAX`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let refuse = |why: &str| Err(io::Error::new(io::ErrorKind::InvalidInput, why));
    // Opening a named pipe would block.
    if !fs::metadata(path)?.is_file() {
        return refuse("it is not a regular file");
    }
    let file = File::open(path)?;
    if let Some(why) = why_not_private(&file)? {
        return refuse(why);
    }
    let mut bytes = Vec::new();
    file.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > FILE_BYTES_MAX {
        refuse("it is over the limit of 1 MiB")
    } else {
        Ok(bytes)
    }
}

/// Reads a token from a private file, whatever editor saved it.
///
/// # Errors
///
/// As [`read`].
pub fn read_token(path: &Path) -> io::Result<delegator_core::Token> {
    let bytes = read(path)?;
    Ok(delegator_core::Token::new(
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim(),
    ))
}

/// Parses a private file's TOML, whatever editor saved it.
///
/// # Errors
///
/// Says what is wrong, and on which line.
pub fn parse_toml<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
        .ok_or("it is not UTF-8 text; save it as UTF-8")?;
    // So that a value of several lines reads the same whichever editor saved it.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    toml::from_str(&text).map_err(|error| {
        let line = error
            .span()
            .and_then(|span| text.get(..span.start))
            .map(|before| before.matches('\n').count() + 1);
        format!("line {}: {}", line.unwrap_or(1), error.message())
    })
}
