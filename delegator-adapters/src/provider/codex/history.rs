//! Reads a thread's rollout file. Codex's history calls omit blocking questions and their answers.

use std::path::{Path, PathBuf};

use delegator_core::{Evidence, Fact, Record, Reply, Stage};
use serde_json::Value;

use super::{
    findings::{self, ItemEnd},
    key::{Channel, Key},
    translate,
};
use crate::provider::{
    HistoryPlace,
    shared::{Json, entries, read_rows},
};

/// What a rollout holds about one call or message. Each find comes with its citation.
#[derive(Default)]
struct Rows {
    /// The turn that it belongs to.
    turn: String,
    question_ids: Option<Vec<String>>,
    output: Option<(Value, String)>,
    item: Option<(ItemEnd, String)>,
    message: Option<String>,
    turn_end: Option<Evidence>,
}

pub(super) fn read(record: &Record, place: &HistoryPlace) -> Result<Vec<Evidence>, String> {
    let key = match record.native() {
        Some(native) => Some(Key::parse(&native.key).ok_or("this is no request of Codex's")?),
        None => None,
    };
    let thread = key.as_ref().map_or(place.native.as_str(), |key| &key.thread);
    let path = rollout(place, thread)?;
    let call = key.as_ref().filter(|key| key.channel != Channel::Async);
    let mut rows =
        Rows { turn: call.map(|key| key.turn.clone()).unwrap_or_default(), ..Rows::default() };
    let (file, client_id) = (path.file_name().unwrap_or_default().display(), record.id.to_string());
    let whole = read_rows(&path, |line, row| {
        rows.see(row, call, &client_id, || format!("line {line} of {file}"));
    })?;
    let found = match call {
        None => rows
            .message
            .map(|cited| with_end(Evidence::direct(Fact::Accepted, cited), rows.turn_end)),
        Some(key) => rows.about_call(key, record, whole),
    };
    found.ok_or_else(|| format!("{file} holds nothing that settles it"))
}

impl Rows {
    /// Rows are matched by type: others hold copies of answers that were lost.
    fn see(&mut self, row: &Value, call: Option<&Key>, client_id: &str, at: impl Fn() -> String) {
        let (payload, item) = (&row["payload"], &row["payload"]["item"]);
        let is_call = |id: &Value| call.is_some_and(|key| *id == key.item);
        let (kind, in_turn) = (payload["type"].text(), payload["turn_id"] == self.turn);
        match (row["type"].text(), kind) {
            // A model may use a call id again in another turn.
            ("response_item", "function_call")
                if is_call(&payload["call_id"]) && self.turn_end.is_none() =>
            {
                let arguments: Value =
                    serde_json::from_str(payload["arguments"].text()).unwrap_or_default();
                self.question_ids = Some(translate::question_ids(&arguments["questions"]));
                self.output = None;
            }
            ("response_item", "function_call_output" | "custom_tool_call_output")
                if is_call(&payload["call_id"]) && self.output.is_none() =>
            {
                let cited = format!("{kind} for {} at {}", payload["call_id"].text(), at());
                self.output = Some((payload["output"].clone(), cited));
            }
            ("event_msg", "item_completed") if is_call(&item["id"]) && in_turn => {
                let cited = format!(
                    "item {} with status {} at {}",
                    item["id"].text(),
                    item["status"].text(),
                    at()
                );
                self.item = Some((ItemEnd::of(item), cited));
            }
            ("event_msg", "item_completed") if call.is_none() && item["client_id"] == client_id => {
                self.turn = payload["turn_id"].text().to_owned();
                self.message = Some(format!("UserMessage with client_id {client_id} at {}", at()));
            }
            ("event_msg", "task_complete" | "turn_aborted")
                if in_turn && self.turn_end.is_none() =>
            {
                let completed = kind == "task_complete" && payload["error"].is_null();
                let fact = if completed { Fact::Finished } else { Fact::Aborted };
                self.turn_end = Some(Evidence::direct(
                    fact,
                    format!("{kind} for turn {} at {}", self.turn, at()),
                ));
            }
            _ => {}
        }
    }

    fn about_call(self, key: &Key, record: &Record, whole: bool) -> Option<Vec<Evidence>> {
        let reply = record.reply.as_ref()?;
        let allowed = matches!(reply, Reply::Allow { .. });
        match key.channel {
            Channel::Question => {
                // A question asked from a script has no call of its own, and never an output.
                let ids = self.question_ids?;
                let Some((output, cited)) = self.output else {
                    let detail = format!("the rollout has call {} and no output for it", key.item);
                    return whole.then(|| vec![Evidence::direct(Fact::Absent, detail)]);
                };
                let answer = if let Reply::Answer(answer) = reply { Some(answer) } else { None };
                let echo =
                    findings::answer_echo(&translate::answers(&ids, answer), &output, &cited);
                Some(with_end(echo, self.turn_end))
            }
            Channel::Grant => {
                self.output.map(|(output, cited)| findings::grant_echo(allowed, &output, &cited))
            }
            Channel::Action => {
                let (end, cited) = self.item?;
                let acknowledged = record.has_reached(Stage::NativeAcknowledged);
                // An interrupt or a shutdown declines an item too.
                let went_on = match &self.output {
                    Some((output, _)) => !output.plain().contains("aborted"),
                    None => self.turn_end.is_some_and(|end| end.fact == Fact::Finished),
                };
                Some(findings::action_end(end, allowed, acknowledged, !went_on, &cited))
            }
            Channel::Form | Channel::Step | Channel::Async => None,
        }
    }
}

fn with_end(first: Evidence, turn_end: Option<Evidence>) -> Vec<Evidence> {
    let turn_end = turn_end.filter(|_| first.fact == Fact::Accepted);
    [first].into_iter().chain(turn_end).collect()
}

/// A sub-agent has a rollout of its own, somewhere under `sessions/YEAR/MONTH/DAY`.
fn rollout(place: &HistoryPlace, thread: &str) -> Result<PathBuf, String> {
    let root = Path::new(place.history.as_deref().ok_or("Codex named no rollout file")?);
    if thread == place.native.as_str() {
        return Ok(root.to_owned());
    }
    let ending = format!("-{thread}.jsonl");
    let years = root.ancestors().nth(4).into_iter().flat_map(entries);
    let days = years.flat_map(|year| entries(&year)).flat_map(|month| entries(&month));
    days.flat_map(|day| entries(&day))
        .find(|file| file.to_string_lossy().ends_with(&ending))
        .ok_or_else(|| format!("there is no rollout file for thread {thread}"))
}
