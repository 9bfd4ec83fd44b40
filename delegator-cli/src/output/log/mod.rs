//! What the `log` commands found, for people.

pub(crate) mod csv;
pub(crate) mod erasure;
pub(crate) mod rows;

use std::collections::HashMap;

use console::style;
use delegator_core::{
    Entry, Event, Moment, RecordView, SessionId, Stage, TimelineEntry, TimelineKind,
};
use delegator_store::{
    Head, Rechained,
    audit::{Replay, Replayed, SearchedSession, Verified},
    proof::{Proven, PublicKey},
};
use serde_json::Value;

use super::{permission, record, table, text, timeline};

const EXCERPT_COLUMNS_MAX: usize = 100;
const UNKNOWN_SHOWN_MAX: usize = 50;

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
    if verified.erased > 0 {
        lines.push(format!(
            "Erased: {}, each by a recorded erasure.",
            text::count(verified.erased, "text")
        ));
    }
    if verified.left_out > 0 {
        lines.push(format!(
            "Left out of this export, and so not checked: {}.",
            text::count(verified.left_out, "text")
        ));
    }
    if verified.erasure_unfinished {
        lines.push("An erasure is recorded whose texts are not all gone yet. A hub finishes that as it starts.".into());
    }
    lines.join("\n")
}

pub(crate) fn proven(proven: &Proven, key: &PublicKey) -> String {
    let erased = (proven.erased > 0)
        .then(|| format!(" Erased before then: {}.", text::count(proven.erased, "text")));
    format!(
        "The proof is sound. This was in the log of {} when that had {}.{}\nIt does not show what was recorded later. Times are in your own zone.\n\n{}",
        text::line(key.name()),
        text::count(proven.log_records, "record"),
        erased.unwrap_or_default(),
        with_replier(record::facts(&proven.record), &proven.record)
    )
}

pub(crate) fn imported(head: &Head) -> String {
    format!(
        "Imported {}. The head is the same: {}\nTo sign as before, copy `log.key` too, if it came from a data folder. A team's key stays in its database.",
        text::count(head.seq, "record"),
        head.hash
    )
}

pub(crate) fn rechained(Rechained { converted, old, new, .. }: &Rechained) -> String {
    if *converted == 0 {
        return "The whole log is in format 2 already. Nothing was changed.".into();
    }
    format!(
        "Moved {} to format 2, so that their texts can be erased.\nThe old head was {}, which record {} notes.\nThe new head is {}\nNo earlier head or signed head can be checked against this log any more. Keep a new one: {}",
        text::count(*converted, "record"),
        old.hash,
        new.seq,
        new.hash,
        text::command("log head --signed")
    )
}

pub(crate) fn replayed(replayed: &Replayed, options: &Replay, is_long: bool) -> String {
    let until = replayed.at.map(|at| format!(", up to {}", text::moment(at))).unwrap_or_default();
    let rules = if replayed.violations.is_empty() { "keeps" } else { "breaks" };
    let mut sections = vec![format!(
        "Replayed {}{until}. The chain is sound, and the log {rules} the rules.",
        text::count(replayed.head.seq, "event")
    )];
    match (&options.filter, options.grep.as_deref()) {
        (Some(filter), grep) => {
            sections.push(rows::heading(filter, grep, replayed.rows.len()));
            sections.extend(if is_long {
                matches(replayed)
            } else {
                rows::listing(&replayed.rows)
            });
            sections.extend(rows::caveats(replayed));
        }
        (None, Some(grep)) => sections.extend(search(replayed, grep)),
        (None, None) => sections.extend(state(replayed)),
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
        let about = table::shortened(&record::summary(open), EXCERPT_COLUMNS_MAX);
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

fn matches(replayed: &Replayed) -> Vec<String> {
    let mut sections: Vec<_> = replayed.matches.iter().map(trail).collect();
    sections.extend(timelines(replayed));
    let others = replayed.matching_entries.iter().filter(|one| on_timeline(one).is_none());
    let others: Vec<_> = others.map(entry).collect();
    if !others.is_empty() {
        sections.push(format!("{}\n{}", style("Other matches").bold(), others.join("\n")));
    }
    sections
}

fn search(replayed: &Replayed, grep: &str) -> Vec<String> {
    let mut sections = matches(replayed);
    if sections.is_empty() {
        sections.push(format!("Nothing in the log holds \"{}\".", text::line(grep)));
    }
    if replayed.truncated {
        sections.push(format!("Only the first {} matches are shown.", Replay::MATCHES_MAX));
    }
    sections.extend(unknown(&replayed.unknown_sessions));
    sections
}

/// What an agent was told, said or did. A session's other events match by more than a timeline shows.
fn on_timeline(entry: &Entry) -> Option<(SessionId, TimelineEntry)> {
    TimelineEntry::of(entry).filter(|_| entry.event.subject().is_none())
}

/// The matches on each session's timeline. An action that is found with its result is shown once.
fn timelines(replayed: &Replayed) -> Vec<String> {
    let mut found: HashMap<SessionId, Vec<TimelineEntry>> = HashMap::new();
    for (session, entry) in replayed.matching_entries.iter().filter_map(on_timeline) {
        let earlier = found.entry(session).or_default();
        let call = |entry: &TimelineEntry| entry.action.as_ref().map(|action| action.call.clone());
        let is_its_start = |start: &TimelineEntry| {
            start.kind == TimelineKind::Action && call(start) == call(&entry)
        };
        if let Some(at) =
            earlier.iter().rposition(is_its_start).filter(|_| entry.kind == TimelineKind::Result)
        {
            earlier.remove(at);
        }
        earlier.push(entry);
    }
    let section = |session: &SearchedSession| {
        let told = found.remove(&session.id)?.into_iter().map(|entry| {
            let told = timeline::Narrator::default().tell(&entry);
            let unfinished = if entry.kind == TimelineKind::Action {
                "\n  The log has no result for it."
            } else {
                ""
            };
            format!("{}{unfinished}\n", told.trim_end())
        });
        Some(format!(
            "{} {}\n{}",
            style("Session").bold(),
            named(session),
            told.collect::<String>()
        ))
    };
    replayed.matching_sessions.iter().filter_map(section).collect()
}

fn unknown(sessions: &[SearchedSession]) -> Option<String> {
    let row = |session: &SearchedSession| {
        let reasons: Vec<_> = session.blind_spots.iter().map(|spot| spot.explanation()).collect();
        [named(session), reasons.join("; ")]
    };
    let hidden = sessions.len().saturating_sub(UNKNOWN_SHOWN_MAX);
    let rest = if hidden > 0 {
        format!("  and {hidden} older ones, which --json lists")
    } else {
        String::new()
    };
    let heading = style("The log cannot know all that these sessions did").bold();
    (!sessions.is_empty())
        .then(|| format!("{heading}\n{}{rest}", table::columns(sessions[hidden..].iter().map(row))))
}

fn named(session: &SearchedSession) -> String {
    format!("{} ({}, project {})", session.name, session.id.0.short(), session.project)
}

fn trail(found: &RecordView) -> String {
    with_replier(record::full(found), found)
}

/// Adds the credential behind a record's reply, since labels need not be unique.
fn with_replier(page: String, found: &RecordView) -> String {
    let reply = found.receipts.iter().rfind(|receipt| receipt.stage == Stage::Answered);
    let which =
        if found.in_terminal.is_some() { "The reply that was not used" } else { "The reply" };
    let credential = reply.map(|reply| match reply.by.credential {
        Some(id) => {
            let whose = reply.person.as_ref().map(|person| format!(", which is {person}'s"));
            format!(
                "\n\n{which} came from credential {id} ({}){}.",
                reply.by.label,
                whose.unwrap_or_default()
            )
        }
        None => format!("\n\n{which} came from the program that holds the ledger."),
    });
    page.trim_end().to_owned() + &credential.unwrap_or_default()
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
        Event::Happened { session, moment } => {
            let about = match &**moment {
                Moment::Prompt(text) => excerpt(text),
                Moment::Action(call) | Moment::Result { call, .. } => {
                    excerpt(&permission::headline(&call.action))
                }
                _ => String::new(),
            };
            format!("session {} {}: {about}", session.0.short(), variant(moment))
        }
        Event::Erased(erasure) => {
            format!(
                "erased {}: {}",
                text::count(erasure.texts.len() as u64, "text"),
                excerpt(&erasure.reason)
            )
        }
        Event::Rechained(rechaining) => {
            format!("chained anew; the old head was {}", text::line(&rechaining.old_hash))
        }
        other => variant(other),
    };
    let by = text::line(&entry.by.to_string());
    format!("{:>6}  {}  {by:<24}  {what}", entry.seq, text::moment(entry.at))
}

fn excerpt(whole: &str) -> String {
    table::shortened(&text::line(whole), EXCERPT_COLUMNS_MAX)
}

/// A variant's name in the export, and its value if that is one word.
fn variant(value: &impl serde::Serialize) -> String {
    match serde_json::json!(value) {
        Value::String(name) => name,
        Value::Object(fields) => match fields.into_iter().next() {
            Some((name, Value::String(word)))
                if ["became", "by_person", "held_by", "bound_to"].contains(&&*name) =>
            {
                format!("{name} {word}")
            }
            first => first.map(|(name, _)| name).unwrap_or_default(),
        },
        _ => String::new(),
    }
}
