//! What the `log` commands found, for people.

use console::{style, truncate_str};
use delegator_core::{Entry, Event, RecordView, Stage};
use delegator_store::{
    Head,
    audit::{Replay, Replayed, Verified},
};
use serde_json::Value;

use super::{record, table, text};

const EXCERPT_COLUMNS_MAX: usize = 100;

pub(crate) fn head(head: &Head) -> String {
    format!(
        "Record {} has the hash {}\nKeep it somewhere else. Later, {} shows whether the log was cut short or rewritten.",
        head.seq,
        head.hash,
        text::command("log verify --head HASH")
    )
}

pub(crate) fn verified(verified: &Verified) -> String {
    let Head { seq, hash } = verified.head;
    let mut lines =
        vec![format!("The chain of {} is sound. It ends in {hash}", text::count(seq, "record"))];
    lines.push(match verified.anchor {
        Some(anchor) if anchor == seq => {
            "That is the given head, so the log was neither cut short nor rewritten.".into()
        }
        Some(anchor) => format!(
            "Record {anchor} has the given head, so the log was neither cut short nor rewritten up to there."
        ),
        None => "With no `--head`, this cannot show whether it was cut short or rewritten whole.".into(),
    });
    if verified.unfinished {
        lines.push("It ends in part of a commit, which is being written or was cut short.".into());
    }
    lines.join("\n")
}

pub(crate) fn replayed(replayed: &Replayed, grep: Option<&str>) -> String {
    let until = replayed.at.map(|at| format!(", up to {}", text::moment(at))).unwrap_or_default();
    let rules = if replayed.violations.is_empty() { "keeps" } else { "breaks" };
    let mut sections = vec![format!(
        "Replayed {}{until}. The chain is sound, and the log {rules} the rules.",
        text::count(replayed.head.seq, "event")
    )];
    match grep {
        Some(grep) => sections.extend(matches(replayed, grep)),
        None => sections.extend(state(replayed)),
    }
    sections.iter().map(|section| section.trim_end()).collect::<Vec<_>>().join("\n\n")
}

fn state(replayed: &Replayed) -> impl Iterator<Item = String> {
    let stages = replayed.stages.iter().map(|(at, count)| [record::stage(*at), count.to_string()]);
    let sessions = replayed.sessions.iter().map(|session| {
        let profile = &session.profile;
        let state = session.state.map_or("observed".into(), |state| state.to_string());
        [session.name.to_string(), profile.project.to_string(), profile.provider.to_string(), state]
    });
    let open = replayed.open.iter().map(|open| {
        let about = truncate_str(&record::summary(open), EXCERPT_COLUMNS_MAX, "…").into_owned();
        let (id, kind) = (open.id.0.short(), open.kind.to_string());
        [id, kind, record::stage(open.stage), record::session_name(open), about]
    });
    let sections = [
        ("Questions, permissions and messages", table::columns(stages)),
        ("Open sessions", table::columns(sessions)),
        ("Still open", table::columns(open)),
    ];
    let filled = sections.into_iter().filter(|(_, rows)| !rows.is_empty());
    filled.map(|(title, rows)| format!("{}\n{rows}", style(title).bold()))
}

fn matches(replayed: &Replayed, grep: &str) -> Vec<String> {
    let mut sections: Vec<_> = replayed.matches.iter().map(trail).collect();
    if !replayed.matching_entries.is_empty() {
        let entries: Vec<_> = replayed.matching_entries.iter().map(entry).collect();
        sections.push(format!("{}\n{}", style("Other matches").bold(), entries.join("\n")));
    }
    if sections.is_empty() {
        sections.push(format!("Nothing holds \"{}\".", text::line(grep)));
    }
    if replayed.truncated {
        sections.push(format!("Only the first {} matches are shown.", Replay::MATCHES_MAX));
    }
    sections
}

/// A record in full, with the credential behind its reply, since labels need not be unique.
fn trail(found: &RecordView) -> String {
    let reply = found.receipts.iter().rfind(|receipt| receipt.stage == Stage::Answered);
    let credential = reply.map(|reply| match reply.by.credential {
        Some(id) => format!("\n\nThe reply came from credential {id} ({}).", reply.by.label),
        None => "\n\nThe reply came from the program that holds the ledger.".into(),
    });
    record::full(found).trim_end().to_owned() + &credential.unwrap_or_default()
}

/// One line: its position, time, author, subject and what happened.
pub(crate) fn entry(entry: &Entry) -> String {
    let subject = entry.event.subject().map(|id| id.short()).unwrap_or_default();
    let what = match &entry.event {
        Event::Record { change, step, .. } => {
            let stage = step.map(|step| format!(" → {}", record::stage(step.stage)));
            format!("record {subject} {}{}", variant(change), stage.unwrap_or_default())
        }
        Event::Session { change, .. } => format!("session {subject} {}", variant(change)),
        Event::Launch { change, .. } => format!("grant {subject} {}", variant(change)),
        Event::Credential { change, .. } => format!("credential {subject} {}", variant(change)),
        Event::Posted(note) => format!("board {}: {}", note.project, excerpt(&note.text)),
        Event::Captured { session, text, .. } => {
            format!("session {} said: {}", session.0.short(), excerpt(text))
        }
        other => variant(other),
    };
    let by = text::line(&entry.by.to_string());
    format!("{:>6}  {}  {by:<24}  {what}", entry.seq, text::moment(entry.at))
}

fn excerpt(whole: &str) -> String {
    truncate_str(&text::line(whole), EXCERPT_COLUMNS_MAX, "…").into_owned()
}

/// A variant's name in the export, and its value if that is one word.
fn variant(value: &impl serde::Serialize) -> String {
    match serde_json::json!(value) {
        Value::String(name) => name,
        Value::Object(fields) => match fields.into_iter().next() {
            Some((name, Value::String(word))) if name == "became" => format!("{name} {word}"),
            first => first.map(|(name, _)| name).unwrap_or_default(),
        },
        _ => String::new(),
    }
}
