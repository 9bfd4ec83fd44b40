//! The text of a file that people save, mail and paste.

use serde_json::Value;

use super::error::{ProofError, unreadable};

/// The file's text, without a byte order mark or the space around it.
pub(super) fn of<'a>(bytes: &'a [u8], what: &'static str) -> Result<&'a str, ProofError> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| unreadable(what, "it is not UTF-8 text; save it as UTF-8"))?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Err(unreadable(what, "it is empty")),
        text => Ok(text),
    }
}

/// The same, or this field of it, if it was printed as JSON.
pub(super) fn or_field(
    bytes: &[u8],
    field: &str,
    what: &'static str,
) -> Result<String, ProofError> {
    let text = of(bytes, what)?;
    if !text.starts_with('{') {
        return Ok(text.into());
    }
    let json: Value = serde_json::from_str(text).map_err(|error| unreadable(what, error))?;
    let missing = || unreadable(what, format!("it is JSON with no `{field}`"));
    json[field].as_str().map(|text| text.trim().into()).ok_or_else(missing)
}
