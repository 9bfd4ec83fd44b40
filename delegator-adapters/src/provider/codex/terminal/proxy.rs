//! Lets the terminal and the codec share one app-server, which takes them for a single client. It has no
//! I/O: frames in, deliveries out.
//!
//! Every reply to a request passes here, and only the first goes on. That order is who won (R15).

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    async_replies::{self, AsyncReply},
    frame::RawFrame,
    news::{ANSWERED_METHOD, TerminalNews},
    replies::stops_turn,
    threads::{Purpose, Threads, add_settings},
};
use crate::provider::{
    agent::McpServer,
    codex::{frames::notifications::UserInput, handshake},
    shared::{limits::OPEN_MAX, recent::Recent, rpc},
};

/// The terminal's frames that may wait for the codec's handshake, and the server's for the first terminal.
const EARLY_FRAMES_MAX: usize = 64;
/// Requests that are followed at once. The codec refuses far fewer.
const PENDING_MAX: usize = 16 * OPEN_MAX;
/// How Codex warns of the feature that the bridge turns on, if its user has turned on no such one.
const OUR_WARNING: &str = "Under-development features enabled: default_mode_request_user_input. ";
/// What the ids of the terminal's requests start with, on their way to the server.
const TERMINAL_ID: &str = "terminal/";

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    Server(String),
    Terminal(String),
    Codec(String),
    /// Close the terminal's connection. It comes back by itself, and draws its conversation anew.
    HangUp,
}

/// Which thread, turn or request a frame is about.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct About {
    thread_id: String,
    turn_id: Option<String>,
    request_id: Value,
    item: Item,
}

#[derive(Default, Deserialize)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Default, Deserialize)]
struct TurnInput {
    input: Vec<UserInput>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Terminal,
    Codec,
}

pub(crate) struct Proxy {
    mcp: Option<McpServer>,
    /// The server's result for the codec's `initialize`, which each terminal is given for its own.
    initialized: Value,
    /// What each thread needs in its `config`; none until the codec has read the user's.
    settings: Option<Map<String, Value>>,
    /// The number of the terminal that is attached, and of how many there have been.
    attached: Option<u64>,
    terminals: u64,
    /// The last one whose `initialize` was answered.
    greeted: Option<u64>,
    early_from_terminal: Vec<String>,
    early_from_server: Vec<String>,
    threads: Threads,
    /// The requests that open a thread, by the id that the server knows.
    opening: Recent<Purpose>,
    /// The server's requests that have had no reply, by id, each with its turn.
    pending: BTreeMap<String, Option<String>>,
    /// Those that have. The server repeats a request to a terminal that joins, until it has read the reply.
    replied: Recent<()>,
    /// Who answered each async question, by call.
    answered_async: Recent<Side>,
    /// The threads whose plan the terminal may be offering to carry out. No request is behind that dialog.
    /// Each has its own entry, since the terminal also starts turns elsewhere, such as to think of a title.
    offered_plans: Recent<()>,
}

impl Proxy {
    pub(crate) fn new(mcp: Option<McpServer>) -> Self {
        Self {
            mcp,
            initialized: Value::Null,
            settings: None,
            attached: None,
            terminals: 0,
            greeted: None,
            early_from_terminal: Vec::new(),
            early_from_server: Vec::new(),
            threads: Threads::default(),
            opening: Recent::default(),
            pending: BTreeMap::new(),
            replied: Recent::default(),
            answered_async: Recent::default(),
            offered_plans: Recent::default(),
        }
    }

    pub(crate) fn attach(&mut self) -> Vec<Delivery> {
        self.terminals += 1;
        self.attached = Some(self.terminals);
        vec![tell(&TerminalNews::Attached)]
    }

    pub(crate) fn detach(&mut self) -> Vec<Delivery> {
        self.attached = None;
        self.offered_plans = Recent::default();
        self.early_from_terminal.clear();
        vec![tell(&TerminalNews::Detached)]
    }

    pub(crate) fn start_is_over() -> Vec<Delivery> {
        vec![tell(&TerminalNews::HasHadTime)]
    }

    pub(crate) fn read_server(&mut self, text: String) -> Vec<Delivery> {
        let mut out = Vec::new();
        let is_for_codec = match RawFrame::read(&text) {
            Some(frame) => match (&frame.id, frame.method.as_deref()) {
                (Some(id), None) => self.response(id, &frame, &mut out),
                (_, Some(method)) => self.request_or_notification(method, &frame, &text, &mut out),
                (None, None) => true,
            },
            None => true,
        };
        out.extend(is_for_codec.then_some(Delivery::Codec(text)));
        out
    }

    /// Says whether it is the codec's.
    fn response(&mut self, id: &Value, frame: &RawFrame<'_>, out: &mut Vec<Delivery>) -> bool {
        let id = id.as_str().unwrap_or_default();
        let result = || frame.get::<Value>("result").unwrap_or_default();
        if let Some((terminal, own_id)) =
            id.strip_prefix(TERMINAL_ID).and_then(|id| id.split_once('/'))
        {
            let news = self.opening.remove(id).and_then(|why| self.threads.opened(why, result()));
            out.extend(news.as_ref().map(tell));
            if terminal.parse().ok() == self.attached
                && let Ok(own_id) = serde_json::from_str(own_id)
            {
                out.push(Delivery::Terminal(frame.with([("id", &own_id)])));
            }
            return false;
        }
        match id {
            "initialize" => self.initialized = result(),
            "config/read" => {
                self.settings = Some(handshake::thread_settings(&result(), self.mcp.as_ref()));
                for early in std::mem::take(&mut self.early_from_terminal) {
                    out.extend(self.read_terminal(early));
                }
            }
            // The codec has opened its own conversation, and needs no telling.
            "thread/start" | "thread/resume" => {
                self.threads.opened(Purpose::EarlierConversation, result());
            }
            _ => {}
        }
        true
    }

    /// Says whether the codec is to have it.
    fn request_or_notification(
        &mut self,
        method: &str,
        frame: &RawFrame<'_>,
        text: &str,
        out: &mut Vec<Delivery>,
    ) -> bool {
        let About { thread_id: thread, turn_id, request_id, item } =
            frame.get("params").unwrap_or_default();
        match (frame.id.as_ref().map(Value::to_string), method) {
            (Some(id), _) if self.replied.get(&id).is_some() => return false,
            (Some(id), _) if self.pending.len() < PENDING_MAX => {
                drop(self.pending.insert(id, turn_id))
            }
            (None, "serverRequest/resolved") if self.take_pending(&request_id).is_some() => {
                out.push(tell(&TerminalNews::Unanswered { id: request_id }));
            }
            (None, "warning") if text.contains(OUR_WARNING) => return false,
            (None, "item/completed") if item.kind == "plan" && self.is_ready() => {
                self.offered_plans.insert(&thread, ())
            }
            (None, "turn/started") => self.threads.set_working(&thread, true),
            (None, "turn/completed" | "thread/closed") => self.threads.set_working(&thread, false),
            (None, "configWarning" | "deprecationNotice")
                if self.terminals <= 1
                    && self.early_from_server.len() < EARLY_FRAMES_MAX
                    && !self.is_ready() =>
            {
                self.early_from_server.push(text.into());
            }
            _ => {}
        }
        if self.threads.is_muted(&thread) {
            out.extend(frame.id.clone().map(|id| tell(&TerminalNews::NotShown { id })));
        } else if self.is_ready() && !method.starts_with("rawResponse") {
            out.push(Delivery::Terminal(blocking(method, frame).unwrap_or_else(|| text.into())));
        }
        frame.id.is_some() || !self.threads.is_hidden(&thread)
    }

    pub(crate) fn read_codec(&mut self, text: String) -> Vec<Delivery> {
        let mut out = Vec::new();
        let goes_on =
            RawFrame::read(&text).is_none_or(|frame| match (&frame.id, frame.method.as_deref()) {
                (Some(id), None) => {
                    self.take_pending(id).is_some() || self.replied.get(&id.to_string()).is_none()
                }
                (None, Some(ANSWERED_METHOD)) => {
                    let calls: Vec<String> = frame.get("params").unwrap_or_default();
                    calls.iter().for_each(|call| self.answered_async.insert(call, Side::Codec));
                    false
                }
                (_, method) => {
                    let About { thread_id, .. } = frame.get("params").unwrap_or_default();
                    // The dialog would stay, and its Enter would have the plan carried out a second time.
                    if method == Some("turn/start") {
                        let outdated = self.offered_plans.remove(&thread_id);
                        out.extend(outdated.map(|()| Delivery::HangUp));
                    }
                    self.is_first_async(&async_replies_in(&frame), Side::Codec)
                }
            });
        out.extend(goes_on.then_some(Delivery::Server(text)));
        out
    }

    pub(crate) fn read_terminal(&mut self, text: String) -> Vec<Delivery> {
        let mut out = Vec::new();
        if self.settings.is_none() {
            if self.early_from_terminal.len() < EARLY_FRAMES_MAX {
                self.early_from_terminal.push(text);
            }
        } else if let Some(frame) = RawFrame::read(&text) {
            match (&frame.id, frame.method.as_deref()) {
                (Some(id), Some(method)) => self.terminal_request(id, method, &frame, &mut out),
                (Some(id), None) => self.terminal_reply(id, &frame, &mut out),
                (None, Some("initialized") | None) => {}
                (None, Some(_)) => out.push(Delivery::Server(frame.with([]))),
            }
        }
        out
    }

    fn terminal_reply(&mut self, id: &Value, frame: &RawFrame<'_>, out: &mut Vec<Delivery>) {
        let Some(turn) = self.take_pending(id) else { return };
        let id = id.clone();
        match frame.get::<Value>("result") {
            Some(result) => {
                let turn = turn.filter(|_| stops_turn(&result));
                out.push(tell(&TerminalNews::Replied { id, result }));
                out.extend(turn.map(|turn| tell(&TerminalNews::Interrupted { turn })));
            }
            None => out.push(tell(&TerminalNews::Unanswered { id })),
        }
        out.push(Delivery::Server(frame.with([])));
    }

    fn terminal_request(
        &mut self,
        id: &Value,
        method: &str,
        frame: &RawFrame<'_>,
        out: &mut Vec<Delivery>,
    ) {
        let answer = |frame: Value| Delivery::Terminal(frame.to_string());
        let About { thread_id: thread, turn_id, .. } = frame.get("params").unwrap_or_default();
        let servers_id = format!("{TERMINAL_ID}{}/{id}", self.terminals);
        match method {
            "initialize" => {
                out.push(answer(rpc::result(id, &self.initialized)));
                self.greeted = self.attached;
                return out.extend(self.early_from_server.drain(..).map(Delivery::Terminal));
            }
            "thread/unsubscribe" if self.threads.keeps(&thread) => {
                return out.push(answer(rpc::result(id, &json!({"status": "unsubscribed"}))));
            }
            "turn/start" | "turn/steer" => {
                self.offered_plans.remove(&thread);
                let replies = async_replies_in(frame);
                if !self.is_first_async(&replies, Side::Terminal) {
                    let why = "That question has been answered from Delegator's inbox.";
                    return out.push(answer(rpc::refusal(id, why)));
                }
                out.extend(self.threads.written_to(&thread).as_ref().map(tell));
                if !replies.is_empty() {
                    out.push(tell(&TerminalNews::RepliedAsync { replies }));
                }
            }
            "turn/interrupt" => {
                out.extend(turn_id.map(|turn| tell(&TerminalNews::Interrupted { turn })))
            }
            "thread/start" | "thread/resume" | "thread/fork" => {
                if let (Some(params), Some(settings)) =
                    (frame.get::<Value>("params"), &self.settings)
                    && let Some(purpose) = Purpose::of(method, &params)
                    && let Value::Object(mut params) = params
                {
                    if purpose != Purpose::Hidden {
                        add_settings(&mut params, settings, purpose);
                    }
                    self.threads.unmute(&thread);
                    self.opening.insert(&servers_id, purpose);
                    let changes = [("id", &servers_id.into()), ("params", &params.into())];
                    return out.push(Delivery::Server(frame.with(changes)));
                }
            }
            _ => {}
        }
        out.push(Delivery::Server(frame.with([("id", &servers_id.into())])));
    }

    /// Whether a terminal is attached, and has had its `initialize` answered.
    fn is_ready(&self) -> bool {
        self.attached.is_some() && self.greeted == self.attached
    }

    /// Marks a request as over, and gives its turn if it was not over before.
    fn take_pending(&mut self, id: &Value) -> Option<Option<String>> {
        let turn = self.pending.remove(&id.to_string())?;
        self.replied.insert(&id.to_string(), ());
        Some(turn)
    }

    /// Codex would take an answer from each side. The terminal sends one message for each field.
    fn is_first_async(&mut self, replies: &[AsyncReply], side: Side) -> bool {
        let calls: BTreeSet<_> =
            replies.iter().filter_map(|reply| Some(reply.place()?.0)).collect();
        let is_first =
            calls.iter().all(|call| self.answered_async.get(call).is_none_or(|by| *by == side));
        calls.iter().filter(|_| is_first).for_each(|call| self.answered_async.insert(call, side));
        is_first
    }
}

fn tell(news: &TerminalNews) -> Delivery {
    Delivery::Codec(news.frame())
}

/// A question as the terminal is to have it. It would otherwise answer blank by itself, after two minutes.
fn blocking(method: &str, frame: &RawFrame<'_>) -> Option<String> {
    (method == "item/tool/requestUserInput").then_some(())?;
    let mut params: Map<String, Value> = frame.get("params")?;
    params.insert("isBlocking".into(), true.into());
    Some(frame.with([("params", &params.into())]))
}

fn async_replies_in(frame: &RawFrame<'_>) -> Vec<AsyncReply> {
    let TurnInput { input } = frame.get("params").unwrap_or_default();
    input.iter().filter_map(|part| part.text.as_deref()).flat_map(async_replies::read).collect()
}
