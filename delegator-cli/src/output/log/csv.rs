//! An audit for a spreadsheet, in which an agent's text stays text.

use delegator_core::{Action, AuditRow};

use super::rows;
use crate::output::{permission, text};

const HEADING: [&str; 17] = [
    "time",
    "seq",
    "kind",
    "id",
    "project",
    "session",
    "session_id",
    "folder",
    "what",
    "decision",
    "by",
    "reach",
    "channel",
    "credential",
    "stage",
    "result",
    "outcome",
];
/// What starts a formula. Some spreadsheets take the full-width forms too.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// One line for each row, after a heading.
pub(crate) fn of(rows: &[AuditRow]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = writer.write_record(HEADING);
    rows.iter().for_each(|row| _ = writer.write_record(cells(row).map(|cell| as_text(&cell))));
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

fn cells(row: &AuditRow) -> [String; HEADING.len()] {
    fn cell(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let (what, folder) = match &row.action {
        Some(Action::Command { command, folder }) => (command.clone(), folder.as_ref()),
        Some(action) => (permission::headline(action), None),
        None => (row.text.clone(), None),
    };
    [
        row.at.to_string(),
        row.seq.to_string(),
        row.kind.to_string(),
        cell(row.record),
        cell(row.project.as_ref()),
        cell(row.session_name.as_ref()),
        cell(row.session),
        // A command's own, since the folder in which its session started may not be where it ran (R13).
        cell(folder),
        what,
        cell(row.decision),
        cell(rows::decider(row)),
        cell(row.reach),
        cell(row.by.as_ref().map(|by| by.channel)),
        cell(row.by.as_ref().and_then(|by| by.credential)),
        cell(row.stage),
        cell(row.result),
        cell(row.outcome.as_ref()),
    ]
}

/// Spells out line breaks and invisible characters, and puts `'` before whatever would start a formula.
/// That may also follow a `;`, at which spreadsheets in many countries split a line, whatever its quotes.
fn as_text(cell: &str) -> String {
    let guard = |part: &str| {
        let start = part.trim_start_matches(|first: char| first.is_whitespace() || first == '"');
        format!("{}{part}", if start.starts_with(FORMULA_SIGNS) { "'" } else { "" })
    };
    text::exact(cell).split(';').map(guard).collect::<Vec<_>>().join(";")
}
