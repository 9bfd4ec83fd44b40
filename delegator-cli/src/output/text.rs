//! An agent's or a user's text stays text: nothing in it can move the cursor or pass for our own.

use std::fmt::Write;

use console::style;
use delegator_core::{TextKind, Timestamp};
use serde::Serialize;

/// On one line, with every invisible character spelled out.
pub(crate) fn line(text: &str) -> String {
    line_of(TextKind::Prose, text)
}

/// The same for a command or a path, in which every character counts.
pub(crate) fn exact(text: &str) -> String {
    line_of(TextKind::Code, text)
}

fn line_of(kind: TextKind, text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if kind.is_invisible(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

pub(crate) fn lines(text: &str) -> impl Iterator<Item = String> {
    lines_of(TextKind::Prose, text)
}

pub(crate) fn lines_of(kind: TextKind, text: &str) -> impl Iterator<Item = String> {
    text.split_terminator('\n').map(move |one| line_of(kind, &one.replace('\t', "    ")))
}

/// Behind a bar, so that no line of it reads as a receipt.
pub(crate) fn quoted(text: &str) -> String {
    lines(text).map(behind_bar).collect()
}

pub(crate) fn quoted_exactly(text: &str) -> String {
    lines_of(TextKind::Code, text).map(behind_bar).collect()
}

pub(crate) fn behind_bar(line: impl std::fmt::Display) -> String {
    format!("  {} {line}\n", style("│").dim())
}

/// JSON that is safe on a terminal too: it also escapes what JSON need not.
pub(crate) fn json(value: &(impl Serialize + ?Sized)) -> String {
    let json = serde_json::to_string(value).unwrap_or_else(|_| "null".into());
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        if TextKind::Prose.is_invisible(character) {
            character
                .encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|unit| _ = write!(safe, "\\u{unit:04x}"));
        } else {
            safe.push(character);
        }
    }
    safe
}

pub(crate) fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

/// In the user's own time zone, by a `strftime` format.
fn local(at: Timestamp, format: &str) -> String {
    let instant = i64::try_from(at.millis())
        .ok()
        .and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok());
    instant.map_or_else(
        || at.to_string(),
        |instant| {
            instant.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
        },
    )
}

pub(crate) fn moment(at: Timestamp) -> String {
    local(at, "%Y-%m-%d %H:%M:%S%.3f")
}

pub(crate) fn minute(at: Timestamp) -> String {
    local(at, "%Y-%m-%d %H:%M")
}

pub(crate) fn second(at: Timestamp) -> String {
    local(at, "%Y-%m-%d %H:%M:%S")
}

/// With the zone's offset, for a time that someone typed.
pub(crate) fn with_offset(at: Timestamp) -> String {
    local(at, "%Y-%m-%d %H:%M:%S %:z")
}

/// How long ago, in its largest unit.
pub(crate) fn age(at: Timestamp) -> String {
    match delegator_adapters::mint::now().since(at).as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// A command to type.
pub(crate) fn command(words: impl std::fmt::Display) -> String {
    style(format!("delegator {words}")).cyan().to_string()
}

/// A name as one shell word, so that a suggested command is safe to paste.
pub(crate) fn word(name: impl ToString) -> String {
    let name = line(&name.to_string());
    let is_plain = !name.is_empty()
        && name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character));
    if is_plain { name } else { format!("'{}'", name.replace('\'', r"'\''")) }
}

/// A word of JSON's, such as `in_terminal`, as part of a sentence.
pub(crate) fn spaced(word: impl ToString) -> String {
    word.to_string().replace('_', " ")
}

/// The same as the start of one.
pub(crate) fn capitalized(word: &str) -> String {
    let (first, rest) = word.split_at_checked(1).unwrap_or_default();
    first.to_uppercase() + &spaced(rest)
}

pub(crate) fn count(number: u64, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
