//! An audit with one line for each action.

use delegator_core::{
    AllowedBy, AuditFilter, AuditRow, Reach, RowKind, Stage, limits::AUDIT_ROWS_MAX,
};
use delegator_store::audit::Replayed;

use crate::output::{permission, record, table, text};

const EXACT: &str = " A name has to match exactly, so check its spelling.";

/// It repeats each time as it was understood.
pub(super) fn heading(filter: &AuditFilter, grep: Option<&str>, count: usize) -> String {
    let parts = [
        filter.since.map(|since| format!("since {}", text::with_offset(since))),
        filter.before.map(|before| format!("before {}", text::with_offset(before))),
        filter.project.as_ref().map(|project| format!("in project {project}")),
        filter.session.as_ref().map(|session| format!("in session {session}")),
        filter.person.as_ref().map(|person| format!("by {person}")),
        grep.map(|grep| format!("with \"{}\"", text::line(grep))),
    ];
    let parts: String = parts.into_iter().flatten().map(|part| format!(" {part}")).collect();
    let has_name = filter.project.is_some() || filter.session.is_some() || filter.person.is_some();
    match count {
        0 => format!(
            "The log has no action, question, message or erasure{parts}.{}",
            if has_name { EXACT } else { "" }
        ),
        _ => format!("Found {count}{parts}:"),
    }
}

pub(super) fn listing(rows: &[AuditRow]) -> Vec<String> {
    let line = |row: &AuditRow| {
        [
            text::second(row.at),
            text::or_dash(row.record.map(|id| id.0.short())),
            text::or_dash(row.project.as_ref()),
            text::or_dash(row.session_name.as_ref()),
            text::line(&decision(row)),
            table::shortened(&text::line(&came_of(row)), OUTCOME_COLUMNS_MAX),
            text::exact(&what(row)),
        ]
    };
    let heading = ["TIME", "ID", "PROJECT", "SESSION", "WHO", "OUTCOME", "WHAT"];
    Vec::from_iter((!rows.is_empty()).then(|| table::listing_whole(heading, rows.iter().map(line))))
}

/// Delegator's own words for a stage and an outcome fit. A provider's, which may follow, are cut.
const OUTCOME_COLUMNS_MAX: usize = 56;

/// What the rows may lack.
pub(crate) fn caveats(replayed: &Replayed) -> impl Iterator<Item = String> {
    let cut = replayed.truncated.then(|| format!("Only the first {AUDIT_ROWS_MAX} are listed."));
    cut.into_iter().chain(super::unknown(&replayed.unknown_sessions))
}

/// Whose decision it was, in one word or by their name.
pub(super) fn decider(row: &AuditRow) -> Option<String> {
    match (&row.by, row.decider) {
        (_, Some(AllowedBy::Terminal)) => Some("its terminal".into()),
        (_, Some(AllowedBy::Provider)) => Some("the provider's rules".into()),
        (by, _) => by.as_ref().map(|by| by.name().into()),
    }
}

fn decision(row: &AuditRow) -> String {
    let reach = row.reach.filter(|reach| *reach != Reach::Once).map(|reach| format!(" ({reach})"));
    let decision = row.decision.map(|decision| format!("{decision}{}", reach.unwrap_or_default()));
    match (row.kind, decision, decider(row)) {
        (RowKind::Message, _, Some(who)) => format!("sent by {who}"),
        (RowKind::Erasure, _, Some(who)) => format!("erased by {who}"),
        (_, Some(decision), Some(who)) if row.decider == Some(AllowedBy::Terminal) => {
            format!("{decision} in {who}")
        }
        (_, Some(decision), Some(who)) => format!("{decision} by {who}"),
        (RowKind::Action, ..) => "not known".into(),
        _ => "no reply".into(),
    }
}

/// An allow that never arrived must not read as one that did, so any stage but the last is shown.
fn came_of(row: &AuditRow) -> String {
    let stage = row.stage.filter(|stage| {
        row.outcome.is_none()
            || *stage != Stage::Completed && row.decider != Some(AllowedBy::Terminal)
    });
    let stage = stage.map(|stage| console::strip_ansi_codes(&record::stage(stage)).into_owned());
    stage.into_iter().chain(row.outcome.clone()).collect::<Vec<_>>().join("; ")
}

fn what(row: &AuditRow) -> String {
    match (&row.action, row.kind) {
        (Some(action), _) => permission::headline(action),
        (None, RowKind::Erasure) => format!("reason: {}", row.text),
        (None, kind) => format!("{kind}: {}", row.text),
    }
}
