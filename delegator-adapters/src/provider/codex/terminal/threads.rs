//! The threads that the terminal opens, which of them is its conversation, and the settings they need.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::news::TerminalNews;
use crate::provider::shared::{limits::OPEN_MAX, parse::parse, recent::Recent};

/// Why the terminal opens a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    NewConversation,
    /// It resumes or forks one.
    EarlierConversation,
    SideConversation,
    /// Work of its own that its user never sees, such as thinking of a title.
    Hidden,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Opening {
    ephemeral: Option<bool>,
    thread_source: Option<String>,
}

#[derive(Deserialize)]
struct Opened {
    thread: Thread,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: String,
    /// Only a sub-agent has one.
    parent_thread_id: Option<String>,
}

impl Purpose {
    /// None for a request that opens no thread.
    pub(super) fn of(method: &str, params: &Value) -> Option<Self> {
        let Opening { ephemeral, thread_source } = parse(params).unwrap_or_default();
        let is_users = thread_source.is_none_or(|source| source == "user");
        Some(match (method, ephemeral == Some(true)) {
            ("thread/start" | "thread/fork", true) if !is_users => Self::Hidden,
            ("thread/start", _) => Self::NewConversation,
            ("thread/fork", true) => Self::SideConversation,
            ("thread/fork" | "thread/resume", _) => Self::EarlierConversation,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct Threads {
    /// The conversation that the codec takes for the session's own.
    current: Option<String>,
    /// Each conversation so far, with the result that opened it. The terminal can go back to one with no
    /// request but its next turn.
    conversations: Recent<Value>,
    hidden: Recent<()>,
    /// Those that the terminal has unsubscribed from, and that the bridge still follows.
    muted: Recent<()>,
    working: BTreeSet<String>,
}

impl Threads {
    /// Takes the result of a request that opens a thread.
    pub(super) fn opened(&mut self, purpose: Purpose, mut result: Value) -> Option<TerminalNews> {
        let Opened { thread } = parse(&result).ok()?;
        self.muted.remove(&thread.id);
        match purpose {
            Purpose::Hidden => self.hidden.insert(&thread.id, ()),
            Purpose::SideConversation => {
                return Some(TerminalNews::OpenedSide { thread: thread.id });
            }
            _ if thread.parent_thread_id.is_some() => {}
            _ => {
                result["thread"]["turns"] = Value::Null;
                self.conversations.insert(&thread.id, result.clone());
                self.current = Some(thread.id);
                let is_new = purpose == Purpose::NewConversation;
                return Some(TerminalNews::Entered { result, is_new });
            }
        }
        None
    }

    /// The terminal's user writes to this thread.
    pub(super) fn written_to(&mut self, thread: &str) -> Option<TerminalNews> {
        let result = self.conversations.get(thread).filter(|_| !self.is_current(thread))?.clone();
        self.current = Some(thread.into());
        Some(TerminalNews::Entered { result, is_new: false })
    }

    pub(super) fn set_working(&mut self, thread: &str, is_working: bool) {
        if !is_working {
            self.working.remove(thread);
        } else if self.working.len() < OPEN_MAX {
            self.working.insert(thread.into());
        }
    }

    /// The terminal unsubscribes. Says whether the server is to go on sending this thread's frames, without
    /// which its requests and its evidence would never reach the bridge.
    pub(super) fn keeps(&mut self, thread: &str) -> bool {
        let is_kept =
            !self.is_hidden(thread) && (self.is_current(thread) || self.working.contains(thread));
        if is_kept {
            self.muted.insert(thread, ());
        }
        is_kept
    }

    pub(super) fn unmute(&mut self, thread: &str) {
        self.muted.remove(thread);
    }

    pub(super) fn is_hidden(&self, thread: &str) -> bool {
        self.hidden.get(thread).is_some()
    }

    pub(super) fn is_muted(&self, thread: &str) -> bool {
        self.muted.get(thread).is_some()
    }

    fn is_current(&self, thread: &str) -> bool {
        self.current.as_deref() == Some(thread)
    }
}

/// Adds the bridge's settings to those that the terminal opens a thread with.
pub(super) fn add_settings(
    params: &mut Map<String, Value>,
    ours: &Map<String, Value>,
    purpose: Purpose,
) {
    let mut config = match params.remove("config") {
        Some(Value::Object(theirs)) => theirs,
        _ => Map::new(),
    };
    // A whole table would take the place of our single keys in it.
    for table in ["features", "mcp_servers"] {
        if let Some(Value::Object(members)) = config.remove(table) {
            config.extend(
                members.into_iter().map(|(name, value)| (format!("{table}.{name}"), value)),
            );
        }
    }
    // The server has the same flags, so our own keys repeat what this one says.
    config.remove("features.code_mode");
    for (key, value) in ours {
        config.entry(key).or_insert_with(|| value.clone());
    }
    params.insert("config".into(), config.into());
    if purpose == Purpose::NewConversation {
        params.insert("experimentalRawEvents".into(), true.into());
    }
}
