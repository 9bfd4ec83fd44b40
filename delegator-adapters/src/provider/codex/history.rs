//! Reads a thread's rollout file. Codex's history calls omit blocking questions and their answers.

use std::path::{Path, PathBuf};

use delegator_core::{Evidence, Fact, Record, Reply, Stage};

use super::{
    ending::Ending,
    findings,
    frames::{
        notifications::{CallOutput, OutputBody, RawItem},
        rollout::{Event, QuestionArguments, Row, SavedItem},
    },
    home,
    key::{Channel, Key},
};
use crate::provider::{agent::HistoryPlace, shared::history::read_rows};

/// What a rollout holds about one call or message. Each find comes with its citation.
#[derive(Default)]
struct Search {
    /// The call or item to look for; none in a search for a message.
    call: Option<String>,
    /// The turn that it belongs to, which for a message is known only once it is found.
    turn: Option<String>,
    question_ids: Option<Vec<String>>,
    output: Option<(OutputBody, String)>,
    item: Option<(Ending, String)>,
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
    let mut search = Search {
        call: call.map(|key| key.item.clone()),
        turn: call.map(|key| key.turn.clone()),
        ..Search::default()
    };
    let file = path.file_name().unwrap_or_default().display();
    let client_id = record.id.to_string();
    let whole = read_rows(&path, |line, row| {
        let at = || format!("line {line} of {file}");
        match row {
            Row::ResponseItem { payload } => search.see_item(payload, at),
            Row::EventMsg { payload } => search.see_event(payload, &client_id, at),
            Row::Other => {}
        }
    })?;
    let found = match call {
        None => search
            .message
            .map(|cited| with_end(Evidence::direct(Fact::Accepted, cited), search.turn_end)),
        Some(key) => search.about_call(key, record, whole),
    };
    found.ok_or_else(|| format!("{file} holds nothing that settles it"))
}

impl Search {
    fn see_item(&mut self, item: RawItem, at: impl Fn() -> String) {
        match item {
            // A model may use a call id again in another turn.
            RawItem::FunctionCall { call_id, arguments, .. }
                if self.call.as_ref() == Some(&call_id) && self.turn_end.is_none() =>
            {
                self.question_ids = question_ids(&arguments);
                self.output = None;
            }
            RawItem::FunctionCallOutput(output) => {
                self.see_output("function_call_output", output, at)
            }
            RawItem::CustomToolCallOutput(output) => {
                self.see_output("custom_tool_call_output", output, at);
            }
            RawItem::FunctionCall { .. } | RawItem::CustomToolCall { .. } | RawItem::Other => {}
        }
    }

    fn see_output(&mut self, kind: &str, found: CallOutput, at: impl Fn() -> String) {
        if let Some(call) = &self.call
            && found.call_id == self.call
            && self.output.is_none()
        {
            self.output = Some((found.output, format!("{kind} for {call} at {}", at())));
        }
    }

    fn see_event(&mut self, event: Event, message: &str, at: impl Fn() -> String) {
        match event {
            Event::ItemCompleted { turn_id, item: SavedItem::Action(item) }
                if self.call.as_ref() == Some(&item.id) && self.turn.as_ref() == Some(&turn_id) =>
            {
                let cited = format!("item {} at {}", findings::cite_item(&item), at());
                self.item = Some((Ending::of(&item).without_words(), cited));
            }
            Event::ItemCompleted { turn_id, item: SavedItem::Message { client_id } }
                if self.call.is_none() && client_id == message =>
            {
                self.turn = Some(turn_id);
                self.message = Some(format!("UserMessage with client_id {client_id} at {}", at()));
            }
            Event::TaskComplete { turn_id, error } => {
                let fact = if error.is_none() { Fact::Finished } else { Fact::Aborted };
                self.see_turn_end("task_complete", turn_id, fact, at);
            }
            Event::TurnAborted { turn_id } => {
                self.see_turn_end("turn_aborted", turn_id, Fact::Aborted, at);
            }
            Event::ItemCompleted { .. } | Event::Other => {}
        }
    }

    fn see_turn_end(
        &mut self,
        kind: &str,
        ended: Option<String>,
        fact: Fact,
        at: impl Fn() -> String,
    ) {
        if let Some(turn) = &self.turn
            && ended == self.turn
            && self.turn_end.is_none()
        {
            let detail = format!("{kind} for turn {turn} at {}", at());
            self.turn_end = Some(Evidence::direct(fact, detail));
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
                let echo = findings::answer_echo(&ids, reply, &output, &cited);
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
                    Some((output, _)) => !output.mentions("aborted"),
                    None => self.turn_end.is_some_and(|end| end.fact == Fact::Finished),
                };
                Some(findings::action_end(&end, allowed, acknowledged, !went_on, &cited))
            }
            Channel::Form | Channel::Step | Channel::Async => None,
        }
    }
}

/// None if they cannot be read. There is then nothing to compare the call's output with.
fn question_ids(arguments: &str) -> Option<Vec<String>> {
    let arguments: QuestionArguments = serde_json::from_str(arguments).ok()?;
    Some(arguments.questions.into_iter().map(|question| question.id).collect())
}

fn with_end(first: Evidence, turn_end: Option<Evidence>) -> Vec<Evidence> {
    let turn_end = turn_end.filter(|_| first.fact == Fact::Accepted);
    [first].into_iter().chain(turn_end).collect()
}

/// A sub-agent has a rollout of its own.
fn rollout(place: &HistoryPlace, thread: &str) -> Result<PathBuf, String> {
    let root = Path::new(place.history.as_deref().ok_or("Codex named no rollout file")?);
    if thread == place.native.as_str() {
        return Ok(root.to_owned());
    }
    home::of_rollout(root)
        .and_then(|home| home::rollout(home, thread))
        .ok_or_else(|| format!("there is no rollout file for thread {thread}"))
}
