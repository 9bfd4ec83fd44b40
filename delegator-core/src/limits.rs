//! Every size and rate that the rules bound. Text over a limit is refused whole. Only the words that
//! go with a fact, such as how an agent exited, are cut instead, because the fact must be recorded.

use std::time::Duration;

/// A project, task, label or session name.
pub const NAME_BYTES_MAX: usize = 128;
/// Digits of a session's id that stand for its name. Something shorter, such as `db`, is meant as a name,
/// and would hit an id only by chance.
pub const SESSION_ID_DIGITS_MIN: usize = 4;
/// A path, a reason, a note, or one piece of evidence.
pub const NOTE_BYTES_MAX: usize = 4096;
/// A message, a board note, a history entry or any answer. Providers may pass less of an answer.
pub const TEXT_BYTES_MAX: usize = 64 * 1024;
/// All the text of one question or permission, diffs included.
pub const REQUEST_BYTES_MAX: usize = 1024 * 1024;
/// Fields in one form, options in one field, choices in one permission, findings in one reconcile.
pub const LIST_ITEMS_MAX: usize = 256;
/// Circumstances of one permission. A change of many files may have a warning for each.
pub const CIRCUMSTANCES_MAX: usize = 4096;
/// The end of a command's output, which is all of it that a timeline keeps.
pub const OUTPUT_BYTES_MAX: usize = 1024;
/// The start of a session's first prompt, by which lists show it; and a git branch's name.
pub const TITLE_BYTES_MAX: usize = 256;
/// Pieces of news in one report.
pub const NEWS_MAX: usize = 8;
/// Records that a lost session's stop names as unfinished.
pub const UNFINISHED_MAX: usize = 64;
/// Rows in one listing of past records, notes or history.
pub const PAGE_ITEMS_MAX: usize = 200;
/// Requests of one generation that may wait for their reply to be written.
pub const REQUESTS_WAITING_MAX: usize = 128;
/// The same, together with those that have had their reply, which may stay open until a long turn ends.
pub const REQUESTS_OPEN_MAX: usize = 1024;
/// Pieces of evidence that a bridge takes from its agent about one record, so that an agent which
/// repeats itself cannot fill the log.
pub const EVIDENCE_MAX: usize = 64;
/// Pieces of evidence that the ledger takes from a bridge about one record. It leaves room for what
/// the bridge itself finds, in the provider's history for one.
pub const BRIDGE_EVIDENCE_MAX: usize = 2 * EVIDENCE_MAX;
/// Lines on one record's trail, past which it can no longer be reconciled or have a reply taken back.
/// It can always be closed.
pub const TRAIL_LINES_MAX: usize = 1024;
/// Open questions, permissions and messages in one project.
pub const RECORDS_OPEN_MAX: usize = 16_384;
/// All the text of one project's open records.
pub const OPEN_BYTES_MAX: usize = 256 * 1024 * 1024;
/// Open sessions in one project. Observed ones count apart, so that hooks cannot crowd agents out.
pub const SESSIONS_OPEN_MAX: usize = 4096;
/// Ended sessions in one project that keep their stops. Past it, each new session displaces the oldest.
pub const STOPS_KEPT_MAX: usize = 4096;
/// Identity receipts in one project that have not yet begun a generation.
pub const LAUNCHES_OPEN_MAX: usize = 256;
/// Credentials for one project that have not been revoked.
pub const CREDENTIALS_MAX: usize = 16_384;
/// All projects together may have this many times what one may, so that one cannot use up the rest's room.
pub const ALL_PROJECTS_FACTOR: usize = 4;
/// Credentials in a line, each issued by the one before.
pub const ISSUERS_MAX: usize = 32;
/// Generations of one session.
pub const GENERATIONS_MAX: usize = 10_000;
/// The least that a part of a long message may be asked to hold.
pub const PART_BYTES_MIN: usize = 1024;
/// Unacknowledged mail that one sender may have waiting for one recipient.
pub const MAIL_WAITING_MAX: usize = 200;
/// Times that agents may wake one session in a minute.
pub const WAKES_PER_MINUTE_MAX: usize = 10;
/// Times that agents may wake one session before the owner next wakes or resumes it.
pub const WAKES_UNATTENDED_MAX: u32 = 100;
/// Texts in one erasure event. A larger erasure is several, so that other commands get their turn.
pub const ERASED_TEXTS_MAX: usize = 8192;
/// The characters of a text whose every copy is to be erased. Fewer would match ordinary words.
pub const SOUGHT_CHARACTERS_MIN: usize = 4;
/// Rows of one audit.
pub const AUDIT_ROWS_MAX: usize = 100_000;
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

/// The words that go with a fact, cut to [`NOTE_BYTES_MAX`].
pub fn shortened(words: &str) -> &str {
    &words[..words.floor_char_boundary(NOTE_BYTES_MAX)]
}

/// A text, or else as much of its start as fits in `bytes` together with a last `…`.
pub fn start_of(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}

/// A text, or else as much of its end as fits in `bytes` together with a first `…`.
pub fn tail_of(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let kept = bytes.saturating_sub('…'.len_utf8());
    format!("…{}", &text[text.ceil_char_boundary(text.len() - kept)..])
}

/// The most that text can take up in a tool's result. The tool writes it as a JSON string, and an
/// agent may escape that result once more before it measures it.
pub fn escaped_bytes(text: &str) -> usize {
    text.chars().map(escaped_width).sum()
}

/// The longest start of a text whose [`escaped_bytes`] are within a budget.
pub fn fitting(text: &str, budget: usize) -> &str {
    let mut used = 0;
    let first_over = text.char_indices().find(|(_, character)| {
        used += escaped_width(*character);
        used > budget
    });
    first_over.map_or(text, |(at, _)| &text[..at])
}

fn escaped_width(character: char) -> usize {
    match character {
        '"' | '\\' => 4,
        '\n' | '\r' | '\t' => 3,
        ..' ' => 7,
        other => other.len_utf8(),
    }
}
