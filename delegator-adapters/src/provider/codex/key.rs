//! A request's key, which is all that the history reader has to find it again.

use std::fmt;

use serde_json::Value;

/// What kind of request it is, and so which frames can speak for its reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Channel {
    /// A blocking question. Its call's output echoes the answer.
    Question,
    /// An async question, answered by a message.
    Async,
    /// An MCP server's form, inside the item of its tool call.
    Form,
    /// A command, file change or MCP call, whose item ends with what happened.
    Action,
    /// A step that no item describes alone, such as one network request of a command.
    Step,
    /// A widening of the sandbox. Its call's output echoes the grant.
    Grant,
}

const NAMES: [(Channel, &str); 6] = [
    (Channel::Question, "question"),
    (Channel::Async, "async"),
    (Channel::Form, "form"),
    (Channel::Action, "action"),
    (Channel::Step, "step"),
    (Channel::Grant, "grant"),
];

/// Written as `channel/thread/turn/request/item`. A part that Codex did not give is empty.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) channel: Channel,
    pub(super) thread: String,
    pub(super) turn: String,
    pub(super) request: String,
    pub(super) item: String,
}

impl Key {
    /// `id` is the JSON-RPC request's, and `item` the call or item that it belongs to.
    pub(super) fn new(
        channel: Channel,
        thread: String,
        turn: String,
        id: &Value,
        item: String,
    ) -> Self {
        Self { channel, thread, turn, request: id.to_string(), item }
    }

    pub(super) fn is_about(&self, thread: &str, item: &str) -> bool {
        self.thread == thread && self.item == item
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(5, '/');
        let name = parts.next()?;
        let (channel, _) = NAMES.into_iter().find(|(_, known)| *known == name)?;
        let mut next = || parts.next().map(str::to_owned);
        Some(Self { channel, thread: next()?, turn: next()?, request: next()?, item: next()? })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { channel, thread, turn, request, item } = self;
        let name = NAMES.iter().find(|(known, _)| known == channel).map_or("", |(_, name)| name);
        write!(f, "{name}/{thread}/{turn}/{request}/{item}")
    }
}
