//! The results of Delegator's own requests.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::notifications::Turn;
use crate::provider::shared::parse::{tolerant, tolerant_text};

/// Of `account/read`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AccountRead {
    pub(crate) requires_openai_auth: bool,
    pub(crate) account: Option<IgnoredAny>,
}

/// Of `config/read`.
#[derive(Default, Deserialize)]
pub(crate) struct ConfigRead {
    pub(crate) config: UserConfig,
}

/// A setting that cannot be read counts as not made, which leaves every request to the owner.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct UserConfig {
    #[serde(deserialize_with = "tolerant")]
    pub(crate) approvals_reviewer: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) features: Option<Features>,
}

#[derive(Deserialize)]
pub(crate) struct Features {
    pub(crate) code_mode: Option<CodeMode>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum CodeMode {
    Switch(bool),
    Table { direct_only_tool_namespaces: Option<Vec<String>> },
}

/// Of `thread/start` and `thread/resume`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ThreadOpened {
    pub(crate) thread: Thread,
    /// Sent back with each turn that names a mode.
    #[serde(default)]
    pub(crate) model: Value,
    /// Sent back likewise.
    #[serde(default)]
    pub(crate) reasoning_effort: Value,
    pub(crate) cwd: Option<String>,
    pub(crate) sandbox: Option<SandboxPolicy>,
}

#[derive(Deserialize)]
pub(crate) struct SandboxPolicy {
    #[serde(rename = "type")]
    pub(crate) kind: String,
}

#[derive(Deserialize)]
pub(crate) struct Thread {
    pub(crate) id: String,
    /// Its rollout file.
    #[serde(default, deserialize_with = "tolerant_text")]
    pub(crate) path: Option<String>,
    #[serde(default, deserialize_with = "tolerant")]
    pub(crate) environments: Option<Vec<Environment>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Environment {
    pub(crate) environment_id: String,
}

/// Of `fs/getMetadata`. For a link, `is_file` describes what it leads to.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FileMetadata {
    pub(crate) is_file: bool,
    pub(crate) is_symlink: bool,
}

/// Of `turn/start`.
#[derive(Deserialize)]
pub(crate) struct TurnQueued {
    pub(crate) turn: Turn,
}
