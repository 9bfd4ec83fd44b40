//! A provider's error, as much of it as a result keeps.

pub(crate) const ERROR_BYTES_MAX: usize = 500;

/// A long error is cut between words, and ends in `…`, which tells the bridge that it may end in the
/// start of a secret. None if not even its first word fits.
pub(crate) fn excerpt(error: &str) -> Option<String> {
    if error.len() <= ERROR_BYTES_MAX {
        return Some(error.into());
    }
    let start = &error[..error.floor_char_boundary(ERROR_BYTES_MAX)];
    Some(format!("{} …", start.rsplit_once(char::is_whitespace)?.0))
}
