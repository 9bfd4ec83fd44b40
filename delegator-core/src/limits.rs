//! Every size and rate that the rules bound. Text over a limit is refused whole, never cut.

use std::time::Duration;

/// A project, task, label or session name.
pub const NAME_BYTES_MAX: usize = 128;
/// A path, a reason, a note, or one piece of evidence.
pub const NOTE_BYTES_MAX: usize = 4096;
/// A message, a board note, a history entry or any answer. Providers may pass less of an answer.
pub const TEXT_BYTES_MAX: usize = 64 * 1024;
/// All the text of one question or permission, diffs included.
pub const REQUEST_BYTES_MAX: usize = 1024 * 1024;
/// Fields in one form, options in one field, choices in one permission, findings in one reconcile.
pub const LIST_ITEMS_MAX: usize = 256;
/// Rows in one listing of past records, notes or history.
pub const PAGE_ITEMS_MAX: usize = 200;
/// Requests of one generation that may wait for their reply to be written.
pub const REQUESTS_WAITING_MAX: usize = 128;
/// The same, together with those that have had their reply, which may stay open until a long turn ends.
pub const REQUESTS_OPEN_MAX: usize = 1024;
/// Pieces of evidence that a bridge takes from its agent about one record, so that an agent which
/// repeats itself cannot fill the log.
pub const EVIDENCE_MAX: usize = 64;
/// Unacknowledged mail that one sender may have waiting for one recipient.
pub const MAIL_WAITING_MAX: usize = 200;
/// Times that agents may wake one session in a minute.
pub const WAKES_PER_MINUTE_MAX: usize = 10;
/// Times that agents may wake one session before the owner next wakes or resumes it.
pub const WAKES_UNATTENDED_MAX: u32 = 100;
/// How long a grant stays fresh.
pub const GRANT_LIFETIME: Duration = Duration::from_secs(10 * 60);
/// How long a working session may be silent before listings say so.
pub const QUIET_AFTER: Duration = Duration::from_secs(5 * 60);
/// How long a bridge may have no query for work open before it counts as unreachable.
pub const ABSENCE_MAX: Duration = Duration::from_secs(10);

/// An agent's long text as several history entries, so that none of it is cut.
pub fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(text.floor_char_boundary(TEXT_BYTES_MAX));
        text = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
