//! Reads a provider's JSON Lines history in bounded memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use delegator_core::{Evidence, Fact, Source};
use serde::de::DeserializeOwned;
use serde_json::Value;

const ROW_BYTES_MAX: u64 = 16 * 1024 * 1024;

/// What a provider's history showed, or else why it showed nothing.
pub(crate) fn from_history(found: Result<Vec<Evidence>, String>) -> Vec<Evidence> {
    let found = found.unwrap_or_else(|why| vec![Evidence::direct(Fact::Inconclusive, why)]);
    found.into_iter().map(|evidence| evidence.seen_in(Source::History)).collect()
}

/// Visits each row with its line number, and says whether the file is whole: with no row that was
/// too long, damaged or of another shape than `T`. Only in a whole file does a missing row prove
/// anything. A kill can cut the last line short, which providers ignore too.
pub(crate) fn read_rows<T: DeserializeOwned>(
    path: &Path,
    visit: impl FnMut(u64, T),
) -> Result<bool, String> {
    let read = || {
        // Opening a pipe would block for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        scan_rows(BufReader::new(File::open(path)?), visit)
    };
    read().map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub(crate) fn scan_rows<T: DeserializeOwned>(
    mut file: impl BufRead,
    mut visit: impl FnMut(u64, T),
) -> io::Result<bool> {
    let mut line = Vec::new();
    let mut whole = true;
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
            continue;
        }
        // The step through `Value` tells a line that was cut short from a complete, unknown one.
        match serde_json::from_slice::<Value>(&line).map(T::deserialize) {
            Ok(Ok(row)) => visit(number, row),
            Err(_) if !ended => {}
            Ok(Err(_)) | Err(_) => whole = false,
        }
    }
    Ok(whole)
}
