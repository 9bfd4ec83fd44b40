//! The notifications that show what a thread does, and what became of a reply.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::requests::{AsyncQuestion, ChangedFile};
use crate::provider::shared::parse::{Deferred, shown, tolerant, tolerant_text};

/// By method.
#[derive(Deserialize)]
#[serde(rename_all_fields = "camelCase")]
pub(crate) enum Notification {
    #[serde(rename = "turn/started")]
    TurnStarted { thread_id: String, turn: Turn },
    #[serde(rename = "turn/completed")]
    TurnCompleted { thread_id: String, turn: Turn },
    #[serde(rename = "item/started")]
    ItemStarted { thread_id: String, item: StartedItem },
    #[serde(rename = "item/completed")]
    ItemCompleted { thread_id: String, turn_id: String, item: CompletedItem },
    #[serde(rename = "item/commandExecution/outputDelta")]
    CommandOutput { thread_id: String, item_id: String },
    #[serde(rename = "item/commandExecution/terminalInteraction")]
    CommandInput { thread_id: String, item_id: String, stdin: String },
    #[serde(rename = "rawResponseItem/completed")]
    RawItemCompleted { thread_id: String, item: RawItem },
    #[serde(rename = "serverRequest/resolved")]
    Resolved { request_id: Value },
    #[serde(rename = "thread/closed")]
    ThreadClosed { thread_id: String },
    #[serde(rename = "thread/status/changed")]
    StatusChanged { thread_id: String, status: ThreadStatus },
    #[serde(rename = "thread/settings/updated")]
    SettingsUpdated { thread_id: String, thread_settings: ThreadSettings },
    #[serde(rename = "error")]
    Error { error: TurnError, will_retry: bool },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ThreadSettings {
    /// It goes back with each turn that the bridge starts.
    pub(crate) collaboration_mode: Option<Value>,
}

/// One part of a user's message. An image has no text.
#[derive(Deserialize)]
pub(crate) struct UserInput {
    pub(crate) text: Option<String>,
}

/// Only its id is needed: a turn's end must be seen however oddly it is described.
#[derive(Deserialize)]
pub(crate) struct Turn {
    pub(crate) id: String,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) status: Option<String>,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) error: Option<TurnError>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct TurnError {
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) message: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) additional_details: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) codex_error_info: Option<ErrorCause>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum ErrorCause {
    Named(String),
    /// Its name, with what went with it.
    Detailed(BTreeMap<String, CauseDetail>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CauseDetail {
    pub(crate) http_status_code: Option<u16>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum ThreadStatus {
    SystemError,
    NotLoaded,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum StartedItem {
    CommandExecution {
        id: String,
        #[serde(default, deserialize_with = "tolerant_text")]
        command: Option<String>,
    },
    FileChange {
        id: String,
        changes: Deferred<Vec<ChangedFile>>,
    },
    McpToolCall(McpCall),
    SubAgentActivity(SubAgentActivity),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(crate) struct McpCall {
    pub(crate) id: String,
    pub(crate) server: String,
    pub(crate) tool: String,
    #[serde(default)]
    pub(crate) arguments: Value,
    #[serde(default, rename = "environmentId", deserialize_with = "tolerant_text")]
    pub(crate) environment_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SubAgentActivity {
    pub(crate) agent_thread_id: String,
    pub(crate) kind: String,
    #[serde(default, deserialize_with = "tolerant_text")]
    pub(crate) agent_path: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum CompletedItem {
    UserMessage {
        client_id: Option<String>,
        #[serde(default, deserialize_with = "tolerant")]
        content: Option<Vec<UserInput>>,
    },
    AgentMessage(AgentMessage),
    Plan {
        #[serde(default, deserialize_with = "tolerant_text")]
        text: Option<String>,
    },
    CommandExecution(ActionItem),
    FileChange(ActionItem),
    McpToolCall(ActionItem),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(crate) struct AgentMessage {
    pub(crate) id: String,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) text: Option<String>,
    pub(crate) questions: Option<Deferred<Vec<AsyncQuestion>>>,
}

/// The finished item of a command, file change or MCP call. The rollout holds the same record.
/// What cannot be read of it only makes its end unclear.
#[derive(Deserialize)]
pub(crate) struct ActionItem {
    pub(crate) id: String,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) status: Option<String>,
    #[serde(default, alias = "exitCode", deserialize_with = "tolerant")]
    pub(crate) exit_code: Option<i64>,
    #[serde(default, alias = "processId")]
    pub(crate) process_id: Option<IgnoredAny>,
    /// A command's output, or Codex's error if it did not start.
    #[serde(default, alias = "aggregatedOutput", deserialize_with = "tolerant")]
    pub(crate) aggregated_output: Option<String>,
    /// Only a file change has them.
    pub(crate) changes: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) result: Option<ToolResult>,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) error: Option<ActionError>,
}

#[derive(Deserialize)]
pub(crate) struct ToolResult {
    #[serde(default, deserialize_with = "tolerant")]
    content: Option<Vec<ToolContent>>,
}

#[derive(Deserialize)]
struct ToolContent {
    text: Option<String>,
}

impl ToolResult {
    /// Its first piece of text.
    pub(crate) fn text(&self) -> Option<&str> {
        self.content.iter().flatten().find_map(|part| part.text.as_deref())
    }
}

#[derive(Deserialize)]
pub(crate) struct ActionError {
    pub(crate) message: String,
}

/// An item as the model sees it. The rollout holds the same record.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum RawItem {
    FunctionCall {
        call_id: String,
        #[serde(default, deserialize_with = "tolerant")]
        name: Option<String>,
        /// JSON, as the model wrote it.
        arguments: String,
    },
    /// A patch or a script.
    CustomToolCall {
        #[serde(default, deserialize_with = "tolerant")]
        call_id: Option<String>,
        #[serde(default, deserialize_with = "tolerant")]
        name: Option<String>,
        #[serde(default, deserialize_with = "tolerant")]
        input: Option<String>,
    },
    FunctionCallOutput(CallOutput),
    CustomToolCallOutput(CallOutput),
    #[serde(other)]
    Other,
}

/// The arguments of a call of `exec_command`.
#[derive(Default, Deserialize)]
pub(crate) struct CommandArguments {
    pub(crate) sandbox_permissions: Option<String>,
    pub(crate) environment_id: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct CallOutput {
    pub(crate) call_id: Option<String>,
    pub(crate) output: OutputBody,
}

/// What the model is given as a call's result.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text or a list")]
pub(crate) enum OutputBody {
    Text(String),
    Parts(Vec<Value>),
}

impl OutputBody {
    pub(crate) fn mentions(&self, word: &str) -> bool {
        match self {
            Self::Text(text) => text.contains(word),
            Self::Parts(parts) => parts.iter().any(|part| shown(part).contains(word)),
        }
    }
}
