//! What agents are known to put in a call's `rawInput`. The protocol does not say.

use serde::Deserialize;

use crate::provider::shared::parse::{tolerant, tolerant_text};

/// Of a tool that runs a command.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CommandInput {
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) command: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) cwd: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) workdir: Option<String>,
}

/// Of opencode's `write` and `edit` tools.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct WriteInput {
    #[serde(deserialize_with = "tolerant")]
    pub(crate) content: Option<String>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) new_string: Option<String>,
}

/// What a request of opencode's has in the place of its tool's input.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OpencodeRequest {
    pub(crate) command: Option<String>,
    /// The folder of a file that is outside the agent's own.
    pub(crate) parent_dir: Option<String>,
    /// The folders outside the agent's own that a command names.
    pub(crate) directories: Vec<String>,
    pub(crate) filepath: Option<String>,
    pub(crate) diff: Option<String>,
    /// Only from the `apply_patch` tool.
    pub(crate) files: Vec<PatchedFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PatchedFile {
    pub(crate) file_path: String,
    #[serde(rename = "type")]
    pub(crate) change: String,
    pub(crate) patch: String,
    pub(crate) move_path: Option<String>,
}
