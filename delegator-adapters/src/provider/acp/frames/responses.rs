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
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Capabilities {
    pub(crate) load_session: bool,
}

/// Of `session/list`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SessionList {
    pub(crate) sessions: Vec<ListedSession>,
    pub(crate) next_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedSession {
    pub(crate) session_id: String,
    pub(crate) cwd: String,
}

/// Of `session/new` and `session/load`. That of `session/set_config_option` has only the options.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SessionOpened {
    /// A loaded session does not repeat its id.
    #[serde(deserialize_with = "non_empty")]
    pub(crate) session_id: Option<String>,
    /// Strict, because modes that went unread could leave a model to decide in the owner's place.
    pub(crate) modes: Option<Modes>,
    /// Strict too, because an agent may give its modes only here.
    pub(crate) config_options: Option<Vec<ConfigOption>>,
    /// Only its presence counts: it shows that the agent takes `session/set_model`.
    #[serde(deserialize_with = "present")]
    pub(crate) models: Option<Value>,
}

impl SessionOpened {
    pub(crate) fn mode_ids(&self) -> Vec<&str> {
        let modes = self.modes.iter().flat_map(|modes| &modes.available_modes);
        modes.map(|mode| mode.id.as_str()).collect()
    }

    /// The option of this category. A category is optional, so an id may stand for it.
    pub(crate) fn option(&self, category: &str) -> Option<&ConfigOption> {
        let mut options = self.config_options.iter().flatten();
        options.find(|option| option.category.as_ref().unwrap_or(&option.id) == category)
    }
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
#[serde(rename_all = "camelCase")]
pub(crate) struct ConfigOption {
    pub(crate) id: String,
    pub(crate) category: Option<String>,
    #[serde(default)]
    pub(crate) current_value: Value,
    #[serde(default, deserialize_with = "tolerant")]
    options: Option<Vec<Selectable>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Selectable {
    Value { value: String },
    Group { options: Vec<Selectable> },
}

impl ConfigOption {
    /// Those that it offers; none if it does not list them.
    pub(crate) fn values(&self) -> Vec<&str> {
        self.options.iter().flatten().flat_map(Selectable::values).collect()
    }
}

impl Selectable {
    fn values(&self) -> Vec<&str> {
        match self {
            Self::Value { value } => vec![value],
            Self::Group { options } => options.iter().flat_map(Self::values).collect(),
        }
    }
}

/// Of `session/prompt`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PromptEnded {
    pub(crate) stop_reason: String,
}
