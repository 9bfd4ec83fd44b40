//! The notifications that show what an agent does, and what became of a reply.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::requests::{Block, CallContent, Description};
use crate::provider::shared::parse::{Deferred, tolerant};

/// By method.
#[derive(Deserialize)]
#[serde(rename_all_fields = "camelCase")]
pub(crate) enum Notification {
    #[serde(rename = "session/update")]
    Update { session_id: String, update: Box<Update> },
    #[serde(rename = "$/cancel_request")]
    CancelRequest { request_id: Value },
}

#[derive(Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case")]
pub(crate) enum Update {
    UserMessageChunk {
        content: Block,
    },
    AgentMessageChunk {
        content: Block,
    },
    AgentThoughtChunk,
    /// It announces a call, which may have the id of an earlier one.
    #[serde(rename = "tool_call")]
    CallStarted(CallUpdate),
    #[serde(rename = "tool_call_update")]
    CallChanged(CallUpdate),
    #[serde(rename = "current_mode_update", rename_all = "camelCase")]
    ModeChanged {
        #[serde(default, deserialize_with = "tolerant")]
        current_mode_id: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallUpdate {
    pub(crate) tool_call_id: String,
    /// None if it has not changed, or cannot be read. The rest of the update still counts.
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) status: Option<String>,
    /// It holds an echo only in one agent's updates about one tool, and anything at all in others.
    #[serde(default, rename = "_meta", deserialize_with = "tolerant")]
    meta: Option<EchoMeta>,
    #[serde(default, deserialize_with = "tolerant")]
    raw_output: Option<RawOutput>,
    #[serde(flatten)]
    pub(crate) description: Deferred<Description>,
}

/// The forms of a command's output that hold its exit status. The protocol gives it none.
#[derive(Deserialize)]
#[serde(untagged)]
enum RawOutput {
    Opencode {
        metadata: Exit,
    },
    /// From Claude's adapter. It starts with `Exit code N` if the command failed.
    Text(String),
}

#[derive(Deserialize)]
struct Exit {
    exit: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EchoMeta {
    claude_code: ClaudeCodeMeta,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaudeCodeMeta {
    tool_response: ToolResponse,
}

#[derive(Deserialize)]
struct ToolResponse {
    answers: Map<String, Value>,
}

impl CallUpdate {
    pub(crate) fn is_completed(&self) -> bool {
        self.status.as_deref() == Some("completed")
    }

    pub(crate) fn is_final(&self) -> bool {
        matches!(self.status.as_deref(), Some("completed" | "failed"))
    }

    pub(crate) fn exit_status(&self) -> Option<i64> {
        match self.raw_output.as_ref()? {
            RawOutput::Opencode { metadata } => Some(metadata.exit),
            RawOutput::Text(_) if self.is_completed() => None,
            RawOutput::Text(text) => text.lines().next()?.strip_prefix("Exit code ")?.parse().ok(),
        }
    }

    /// Its first text, which in a final update is the tool's output or its error.
    pub(crate) fn text(&self) -> Option<&str> {
        self.description.0.as_ref().ok()?.content.iter().flatten().find_map(|content| match content
        {
            CallContent::Content { content: Block::Text { text } } => Some(text.as_str()),
            _ => None,
        })
    }

    /// The answers that it repeats, by their question's text. Only Claude's adapter repeats any.
    pub(crate) fn echoed_answers(&self) -> Option<&Map<String, Value>> {
        self.meta.as_ref().map(|meta| &meta.claude_code.tool_response.answers)
    }
}
