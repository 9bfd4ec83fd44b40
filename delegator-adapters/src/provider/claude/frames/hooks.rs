//! What Claude gives a hook on its standard input.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value};

use crate::provider::shared::parse::{tolerant, tolerant_text};

#[derive(Deserialize)]
pub(crate) struct Payload {
    pub(crate) session_id: String,
    #[serde(default, deserialize_with = "tolerant_text")]
    pub(crate) transcript_path: Option<String>,
    #[serde(default, deserialize_with = "tolerant_text")]
    pub(crate) permission_mode: Option<String>,
    /// None for the main thread.
    #[serde(default, deserialize_with = "tolerant_text")]
    pub(crate) agent_id: Option<String>,
    #[serde(flatten)]
    pub(crate) event: Event,
}

/// The events that the bridge has a hook for. None of them comes with each tool call, which would slow
/// every turn: the transcript tells of those.
pub(crate) const EVENTS: [&str; 11] = [
    "SessionStart",
    "SessionEnd",
    "PermissionRequest",
    "Elicitation",
    "ElicitationResult",
    "Notification",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
];

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub(crate) enum Event {
    SessionStart {
        /// Such as `startup`, `clear`, `resume`, `compact` or `fork`.
        #[serde(default, deserialize_with = "tolerant_text")]
        source: Option<String>,
    },
    SessionEnd,
    PermissionRequest(Dialog),
    Elicitation {
        #[serde(default, deserialize_with = "tolerant_text")]
        message: Option<String>,
    },
    ElicitationResult,
    Notification {
        #[serde(default, deserialize_with = "tolerant_text")]
        notification_type: Option<String>,
        #[serde(default, deserialize_with = "tolerant_text")]
        message: Option<String>,
    },
    Stop {
        #[serde(default, deserialize_with = "tolerant")]
        background_tasks: Option<Vec<IgnoredAny>>,
    },
    StopFailure {
        #[serde(default, deserialize_with = "tolerant_text")]
        error: Option<String>,
        /// Claude's own words about the error.
        #[serde(default, deserialize_with = "tolerant_text")]
        last_assistant_message: Option<String>,
    },
    Interrupt,
    SubagentStart {
        #[serde(default, deserialize_with = "tolerant_text")]
        agent_type: Option<String>,
    },
    SubagentStop,
    #[serde(other)]
    Other,
}

/// A question, a permission or a plan that the terminal is about to show. It names no call.
#[derive(Deserialize)]
pub(crate) struct Dialog {
    pub(crate) tool_name: String,
    #[serde(default)]
    pub(crate) tool_input: Map<String, Value>,
    #[serde(flatten)]
    pub(crate) rest: Map<String, Value>,
}
