//! The rows of a session's transcript.

use delegator_core::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::stream::{Content, Decision, Message};
use crate::provider::shared::parse::{non_empty, tolerant};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) uuid: Option<String>,
    pub(crate) parent_uuid: Option<String>,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) timestamp: Option<Timestamp>,
    #[serde(flatten)]
    pub(crate) kind: RowKind,
}

/// Rows are matched by type, because those of other types hold copies.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(crate) enum RowKind {
    User(UserRow),
    Assistant {
        message: Message,
    },
    Attachment {
        #[serde(default, deserialize_with = "tolerant")]
        attachment: Option<QueuedMessage>,
    },
    CallStarted {
        tool_use_id: String,
    },
    System {
        #[serde(default, deserialize_with = "tolerant")]
        subtype: Option<String>,
    },
    #[serde(other)]
    Other,
}

/// A prompt, or the result of a call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UserRow {
    pub(crate) message: Message,
    /// Whether Claude wrote it for the model, in the user's name.
    pub(crate) is_meta: Option<bool>,
    /// Each tool has its own.
    #[serde(default)]
    pub(crate) tool_use_result: Value,
    pub(crate) permission_decision: Option<Decision>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) tool_denial_kind: Option<String>,
    pub(crate) tool_call_ended: Option<IgnoredAny>,
    pub(crate) tool_result_file_refusal: Option<IgnoredAny>,
    /// Both are set where someone dismissed the call's dialog in the terminal.
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) tool_denial_by_person: Option<bool>,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) tool_denial_before_run: Option<bool>,
    /// The reason that they typed for a denial.
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) user_feedback: Option<String>,
    #[serde(default, deserialize_with = "tolerant")]
    origin: Option<Origin>,
}

/// A message that joined a running turn.
#[derive(Deserialize)]
pub(crate) struct QueuedMessage {
    pub(crate) source_uuid: String,
    #[serde(default, deserialize_with = "tolerant")]
    prompt: Option<Content>,
    #[serde(default, deserialize_with = "tolerant")]
    origin: Option<Origin>,
}

/// Who gave a prompt in a terminal session.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Origin {
    Human,
    /// Whoever wrote to the session's inbox socket.
    Peer,
    /// Such as the end of a background task.
    #[serde(other)]
    Other,
}

impl RowKind {
    /// Who gave it and its words, if it is a prompt that says so.
    pub(crate) fn prompt(&self) -> Option<(Origin, String)> {
        let (origin, content) = match self {
            Self::User(user) => (user.origin, &user.message.content),
            Self::Attachment { attachment: Some(queued) } => (queued.origin, &queued.prompt),
            _ => return None,
        };
        Some((origin?, content.as_ref().map(Content::words).unwrap_or_default()))
    }
}
