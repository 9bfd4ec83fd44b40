//! The results of Delegator's own requests.

use serde::Deserialize;
use serde_json::Value;

use crate::provider::shared::parse::{non_empty, present, tolerant};

/// Of `initialize`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Initialized {
    pub(crate) protocol_version: u64,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) agent_info: Option<AgentInfo>,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) agent_capabilities: Option<Capabilities>,
}

#[derive(Deserialize)]
pub(crate) struct AgentInfo {
    pub(crate) name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Capabilities {
    pub(crate) load_session: bool,
}

/// Of `session/new` and `session/load`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SessionOpened {
    /// A loaded session does not repeat its id.
    #[serde(deserialize_with = "non_empty")]
    pub(crate) session_id: Option<String>,
    /// Strict, because modes that went unread could leave a model to decide in the owner's place.
    pub(crate) modes: Option<Modes>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) config_options: Option<Vec<ConfigOption>>,
    /// Only its presence counts: it shows that the agent takes `session/set_model`.
    #[serde(deserialize_with = "present")]
    pub(crate) models: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Modes {
    pub(crate) current_mode_id: String,
    pub(crate) available_modes: Vec<Mode>,
}

#[derive(Deserialize)]
pub(crate) struct Mode {
    pub(crate) id: String,
}

#[derive(Deserialize)]
pub(crate) struct ConfigOption {
    pub(crate) id: String,
    pub(crate) category: Option<String>,
}

/// Of `session/prompt`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PromptEnded {
    pub(crate) stop_reason: String,
}
