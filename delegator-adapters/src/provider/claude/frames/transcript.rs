//! The rows of a session's transcript.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::stream::{Decision, Message};
use crate::provider::shared::parse::{non_empty, tolerant};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) uuid: Option<String>,
    pub(crate) parent_uuid: Option<String>,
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
}

/// A message that joined a running turn.
#[derive(Deserialize)]
pub(crate) struct QueuedMessage {
    pub(crate) source_uuid: String,
}
