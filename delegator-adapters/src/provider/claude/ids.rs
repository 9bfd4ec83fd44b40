//! Names that Claude and its history know things by.

use std::fmt;

use delegator_core::{Id, RecordId};

/// A new session's id, as a version 4 UUID.
pub(super) fn session(seed: Id) -> String {
    let mut bytes = *seed.as_bytes();
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    uuid(Id::from_bytes(bytes))
}

pub(super) fn message(record: RecordId) -> String {
    uuid(record.0)
}

/// How the text of a message begins. The inbox socket of a terminal session keeps no other id.
pub(super) fn heading(record: RecordId) -> String {
    format!("[Delegator message {record} from ")
}

/// Whether a prompt is the message with this heading. Claude puts a line of its own above it. A message
/// that only quotes a heading has a mark before it.
pub(super) fn heads(heading: &str, prompt: &str) -> bool {
    prompt.lines().take(2).any(|line| line.starts_with(heading))
}

fn uuid(id: Id) -> String {
    let hex = id.to_string();
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

/// A request's key, written as `request/agent/call`.
pub(super) struct Key {
    pub(super) request: String,
    /// Empty for the main thread.
    pub(super) agent: String,
    /// Empty for an MCP server's form, which belongs to no call.
    pub(super) call: String,
}

const HOOK: &str = "hook-";

impl Key {
    /// For a dialog of the main thread, which reached the bridge through the hook with this number.
    pub(super) fn of_hook(hook: u64, call: &str) -> Self {
        Self { request: format!("{HOOK}{hook}"), agent: String::new(), call: call.into() }
    }

    pub(super) fn is_of_hook(&self) -> bool {
        self.request.starts_with(HOOK)
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '/').map(str::to_owned);
        Some(Self { request: parts.next()?, agent: parts.next()?, call: parts.next()? })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.request, self.agent, self.call)
    }
}
