//! The frames on Claude's standard output.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value};

use crate::provider::shared::parse::{non_empty, tolerant, tolerant_text};

/// The name under which the rest of a frame is parsed.
#[derive(Deserialize)]
pub(crate) struct FrameType {
    #[serde(rename = "type")]
    pub(crate) name: String,
}

/// By type.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Frame {
    /// No member can fail it, because a request must be seen before it can be refused.
    ControlRequest {
        #[serde(default)]
        request_id: Value,
        #[serde(default)]
        request: Value,
    },
    ControlResponse {
        response: ControlResponse,
    },
    ControlCancelRequest {
        request_id: String,
    },
    CommandLifecycle {
        command_uuid: String,
        state: Lifecycle,
    },
    User(UserFrame),
    Assistant(AssistantFrame),
    System(System),
    Result(TurnResult),
}

/// The name under which the rest of a control request is parsed.
#[derive(Deserialize)]
pub(crate) struct RequestType {
    pub(crate) subtype: String,
}

/// Claude's response to a request of ours, or its echo of our response to one of its own.
#[derive(Deserialize)]
pub(crate) struct ControlResponse {
    pub(crate) request_id: String,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) subtype: Option<String>,
    #[serde(default, rename = "response")]
    pub(crate) body: Value,
    #[serde(default)]
    pub(crate) error: Value,
}

/// How far a message has come.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Lifecycle {
    Queued,
    Started,
    Completed,
    Cancelled,
    Discarded,
    Refused,
    #[serde(other)]
    Other,
}

/// Every field that evidence rests on is strict. Were an odd one taken as missing, a call that was
/// denied or cut short would pass for one that ran.
#[derive(Deserialize)]
pub(crate) struct UserFrame {
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) uuid: Option<String>,
    pub(crate) message: Message,
    /// Each tool has its own.
    #[serde(default)]
    pub(crate) tool_use_result: Value,
    pub(crate) tool_result_meta: Option<Vec<ResultMeta>>,
}

#[derive(Deserialize)]
pub(crate) struct ResultMeta {
    /// The call's.
    pub(crate) id: String,
    pub(crate) permission_decision: Option<Decision>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) non_execution_kind: Option<String>,
    pub(crate) call_ended: Option<IgnoredAny>,
    pub(crate) file_refusal: Option<IgnoredAny>,
}

/// Whether a call was allowed, and by whom.
#[derive(Clone, Deserialize)]
pub(crate) struct Decision {
    pub(crate) decision: String,
    pub(crate) source: Option<String>,
    /// How far a person's allow reaches.
    #[serde(default, rename = "grantScope", deserialize_with = "tolerant")]
    pub(crate) grant_scope: Option<String>,
}

/// The result of `AskUserQuestion`. Both maps go by a question's text.
#[derive(Deserialize)]
pub(crate) struct QuestionResult {
    pub(crate) answers: Option<serde_json::Map<String, Value>>,
    pub(crate) annotations: Option<BTreeMap<String, Annotation>>,
}

#[derive(Deserialize)]
pub(crate) struct Annotation {
    pub(crate) notes: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct AssistantFrame {
    pub(crate) message: Message,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) error: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) agent_id: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) parent_tool_use_id: Option<String>,
}

/// The transcript holds the same record.
#[derive(Deserialize)]
pub(crate) struct Message {
    model: Option<String>,
    pub(crate) stop_reason: Option<String>,
    pub(crate) content: Option<Content>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text or a list of blocks")]
pub(crate) enum Content {
    Prompt(String),
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Block {
    Text {
        text: String,
    },
    ToolUse(ToolUse),
    ToolResult(ToolResult),
    #[serde(other)]
    Other,
}

/// No field can fail it: an action must be seen however oddly it is described.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ToolUse {
    #[serde(deserialize_with = "tolerant")]
    pub(crate) id: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) name: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) input: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
pub(crate) struct ToolResult {
    pub(crate) tool_use_id: String,
    pub(crate) is_error: Option<bool>,
    /// None if it is a list of blocks, which an error is not.
    #[serde(default, rename = "content", deserialize_with = "tolerant")]
    pub(crate) text: Option<String>,
}

impl Content {
    /// Its text, without any images.
    pub(crate) fn words(&self) -> String {
        match self {
            Self::Prompt(text) => text.clone(),
            Self::Blocks(blocks) => texts_of(blocks).collect::<Vec<_>>().join("\n"),
        }
    }
}

fn texts_of(blocks: &[Block]) -> impl Iterator<Item = &str> {
    blocks.iter().filter_map(|block| match block {
        Block::Text { text } => Some(text.as_str()),
        _ => None,
    })
}

impl Message {
    /// Claude words its own errors as messages, which no model wrote.
    pub(crate) fn is_synthetic(&self) -> bool {
        self.model.as_deref() == Some("<synthetic>")
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        texts_of(self.blocks())
    }

    pub(crate) fn tool_uses(&self) -> impl Iterator<Item = &ToolUse> {
        self.blocks().iter().filter_map(|block| match block {
            Block::ToolUse(call) => Some(call),
            _ => None,
        })
    }

    pub(crate) fn tool_results(&self) -> impl Iterator<Item = &ToolResult> {
        self.blocks().iter().filter_map(|block| match block {
            Block::ToolResult(result) => Some(result),
            _ => None,
        })
    }

    fn blocks(&self) -> &[Block] {
        match &self.content {
            Some(Content::Blocks(blocks)) => blocks,
            _ => &[],
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub(crate) enum System {
    Init {
        #[serde(default, deserialize_with = "non_empty")]
        session_id: Option<String>,
    },
    SessionStateChanged {
        state: String,
    },
    TaskStarted {
        task_id: String,
        #[serde(default, deserialize_with = "non_empty")]
        description: Option<String>,
        #[serde(default, deserialize_with = "tolerant")]
        tool_use_id: Option<String>,
        #[serde(default, deserialize_with = "tolerant")]
        is_backgrounded: Option<bool>,
    },
    TaskNotification(TaskEnd),
    ApiRetry {
        attempt: u64,
        error: String,
        #[serde(default, deserialize_with = "tolerant")]
        error_status: Option<u16>,
    },
    Status {
        #[serde(default, rename = "permissionMode", deserialize_with = "tolerant")]
        permission_mode: Option<String>,
    },
    #[serde(other)]
    Other,
}

/// The end of a task, such as a command in the background.
#[derive(Deserialize)]
pub(crate) struct TaskEnd {
    /// The call that started it.
    pub(crate) tool_use_id: Option<String>,
    pub(crate) status: TaskStatus,
    pub(crate) summary: Option<String>,
    pub(crate) summary_is_report: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TaskStatus {
    Completed,
    Failed,
    #[serde(other)]
    Other,
}

/// No field can fail it: a turn's end must be seen however oddly it is described.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TurnResult {
    #[serde(deserialize_with = "tolerant")]
    pub(crate) uuid: Option<String>,
    /// It reads `success` even after an API error or an abort.
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) subtype: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) terminal_reason: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) is_error: Option<bool>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) result: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) errors: Option<Vec<String>>,
}
