//! Reads a provider's JSON Lines history in bounded memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use serde_json::Value;

const ROW_BYTES_MAX: u64 = 16 * 1024 * 1024;

/// Visits each row with its line number, and says whether the file is whole: with no row that was
/// too long or damaged. A kill can cut the last line short, which providers ignore too.
pub(crate) fn read_rows(path: &Path, visit: impl FnMut(u64, &Value)) -> Result<bool, String> {
    let read = || {
        // Opening a pipe would block for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        scan_rows(BufReader::new(File::open(path)?), visit)
    };
    read().map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub(crate) fn scan_rows(
    mut file: impl BufRead,
    mut visit: impl FnMut(u64, &Value),
) -> io::Result<bool> {
    let (mut line, mut whole) = (Vec::new(), true);
    for number in 1.. {
        line.clear();
        let length = file.by_ref().take(ROW_BYTES_MAX).read_until(b'\n', &mut line)?;
        if length == 0 {
            break;
        }
        let ended = line.ends_with(b"\n");
        if !ended && length as u64 == ROW_BYTES_MAX {
            file.skip_until(b'\n')?;
            whole = false;
        } else if let Ok(row) = serde_json::from_slice(&line) {
            visit(number, &row);
        } else if ended {
            whole = false;
        }
    }
    Ok(whole)
}
