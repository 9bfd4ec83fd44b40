//! Reads a session's transcript. A row is saved after its model request, so absence proves nothing.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use delegator_core::{Ask, Evidence, Fact, Record, RecordId, Reply, Stage};

use super::{
    findings::CallResult,
    frames::transcript::{Origin, Row, RowKind},
    ids::{self, Key},
    outcome::Subject,
};
use crate::provider::{
    agent::HistoryPlace,
    shared::{files::entries, history::read_rows},
};

pub(super) const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// Rows that are followed in search of a turn's end.
const DESCENDANTS_MAX: usize = 100_000;

pub(super) fn read(record: &Record, place: &HistoryPlace) -> Result<Vec<Evidence>, String> {
    let transcript = place.history.as_ref().map_or_else(|| find(place), |path| Ok(path.into()))?;
    let Some(native) = record.native() else {
        return about_message(record.id, &transcript);
    };
    let key = Key::parse(&native.key).filter(|key| !key.call.is_empty());
    let key = key.ok_or("Claude's history does not hold replies to forms")?;
    let mut call = Call::default();
    read_rows(&transcript, |_, row| call.see(&key.call, &row))?;
    if !key.agent.is_empty() {
        let own = of_sub_agent(&transcript, &key.agent);
        read_rows(&own, |_, row| call.see(&key.call, &row))?;
    }
    call.findings(&key, record)
}

pub(super) fn of_sub_agent(transcript: &Path, agent: &str) -> PathBuf {
    transcript.with_extension("").join(format!("subagents/agent-{agent}.jsonl"))
}

fn about_message(record: RecordId, transcript: &Path) -> Result<Vec<Evidence>, String> {
    let (uuid, heading) = (&*ids::message(record), ids::heading(record));
    let mut saved = None;
    let mut turn = RestOfTurn::default();
    read_rows(transcript, |line, row: Row| {
        // A message either opens a turn, or joins the running one as an attachment.
        let held_by = match &row.kind {
            RowKind::User(_) if row.uuid.as_deref() == Some(uuid) => Some("user"),
            RowKind::Attachment { attachment: Some(queued) } if queued.source_uuid == uuid => {
                Some("attachment")
            }
            kind if kind.prompt().is_some_and(|(from, text)| {
                from == Origin::Peer && ids::heads(&heading, &text)
            }) =>
            {
                Some("peer's")
            }
            _ => None,
        };
        if let Some(kind) = held_by.filter(|_| saved.is_none()) {
            let detail = format!("{kind} row for message {uuid} at line {line}");
            saved = Some(Evidence::direct(Fact::Accepted, detail));
            turn.start(&row);
        } else {
            turn.see(&row);
        }
    })?;
    let saved = saved.ok_or_else(|| format!("the transcript has no row for message {uuid}"))?;
    Ok([saved].into_iter().chain(turn.end).collect())
}

/// What the transcript holds about one tool call.
#[derive(Default)]
struct Call {
    started: bool,
    result: Option<CallResult>,
    results: usize,
    turn: RestOfTurn,
}

impl Call {
    fn see(&mut self, call: &str, row: &Row) {
        self.started |=
            matches!(&row.kind, RowKind::CallStarted { tool_use_id } if tool_use_id == call);
        if let RowKind::User(user) = &row.kind
            && let Some(block) = user.message.tool_results().find(|block| block.tool_use_id == call)
        {
            self.results += 1;
            self.result = Some(CallResult::of_row(row.uuid.as_deref(), user, block));
            self.turn.start(row);
        } else {
            self.turn.see(row);
        }
    }

    fn findings(self, key: &Key, record: &Record) -> Result<Vec<Evidence>, String> {
        let call = &key.call;
        let reply = record.reply.as_ref().ok_or("the record has no reply")?;
        if self.results > 1 {
            return Err(format!(
                "the transcript has several results for {call}, as if two processes shared it"
            ));
        }
        let nothing = || format!("the transcript does not show what became of {call}");
        let subject = match record.native().map(|native| &native.ask) {
            Some(Ask::Permission(permission)) => Subject::of(&permission.action),
            _ => Subject::Other,
        };
        let mut result = self.result.filter(|result| !result.is_placeholder());
        if let Some(result) = result.as_mut().filter(|_| key.is_of_hook()) {
            result.replied_by_hook(reply);
            if result.allowed_in_terminal().is_some() {
                let lost = result.cite(Fact::AnsweredInTerminal, "names the terminal's user");
                let action = result
                    .about_action(&subject)
                    .into_iter()
                    .filter(|_| record.question().is_none());
                return Ok([lost].into_iter().chain(action).collect());
            }
        }
        if let Some(asked) = record.question() {
            let found = result.ok_or_else(nothing)?.about_answer(asked, reply);
            let end = self.turn.end.filter(|_| found.fact == Fact::Accepted);
            return Ok([found].into_iter().chain(end).collect());
        }
        let allowed = matches!(reply, Reply::Allow { .. });
        if let Some(result) = result.filter(|result| !result.cut_short) {
            let acknowledged = record.has_reached(Stage::NativeAcknowledged);
            return Ok(result.about_decision(&subject, allowed, acknowledged));
        }
        if !self.started {
            return Err(nothing());
        }
        let cited = format!("call-started row for {call}");
        // It does not say who allowed the call, and beside a hook there is the terminal too.
        let accepted =
            (allowed && !key.is_of_hook()).then(|| Evidence::inferred(Fact::Accepted, &cited));
        Ok(accepted.into_iter().chain([Evidence::inferred(Fact::Ran, cited)]).collect())
    }
}

/// Follows the rows that descend from one, until the model ends the turn or a new prompt begins.
#[derive(Default)]
struct RestOfTurn {
    rows: BTreeSet<String>,
    end: Option<Evidence>,
}

impl RestOfTurn {
    fn start(&mut self, row: &Row) {
        self.rows.extend(row.uuid.clone());
    }

    fn see(&mut self, row: &Row) {
        let descends = row.parent_uuid.as_ref().is_some_and(|parent| self.rows.contains(parent));
        if !descends || self.end.is_some() || self.rows.len() > DESCENDANTS_MAX {
            return;
        }
        match &row.kind {
            RowKind::User(user)
                if user.message.tool_results().next().is_none() && user.is_meta != Some(true) => {}
            RowKind::Assistant { message } if message.is_synthetic() => {}
            RowKind::Assistant { message }
                if message.stop_reason.as_deref() == Some("end_turn") =>
            {
                let uuid = row.uuid.as_deref().unwrap_or("with no uuid");
                let detail = format!("assistant row {uuid} descends from it and ends the turn");
                self.end = Some(Evidence::inferred(Fact::Finished, detail));
            }
            _ => self.start(row),
        }
    }
}

/// The folder's name is a lossy form of the working folder, so each project is tried for the id.
pub(super) fn find(place: &HistoryPlace) -> Result<PathBuf, String> {
    let projects = place.home(HOME_VARIABLE, ".claude")?.join("projects");
    let name = format!("{}.jsonl", place.native);
    entries(&projects)
        .map(|project| project.join(&name))
        .find(|path| path.is_file())
        .ok_or_else(|| format!("there is no {name} under {}", projects.display()))
}
