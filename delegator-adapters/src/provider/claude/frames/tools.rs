//! The inputs of the tools that have a better form than JSON, and what their outputs say of a result.
//!
//! Nothing in an input can go unseen: `rest` is shown beside the action, and an input that does not
//! fit its type is shown whole.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Number, Value};

use crate::provider::shared::parse::{non_empty, tolerant};

/// By the tool's name.
#[derive(Deserialize)]
pub(crate) enum KnownTool {
    #[serde(alias = "PowerShell")]
    Bash(Shell),
    /// It runs a command in the background, and tells the model of each line that it prints.
    Monitor(Shell),
    Write {
        file_path: String,
        content: String,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
    Edit {
        file_path: String,
        old_string: String,
        new_string: String,
        replace_all: Option<bool>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
    NotebookEdit {
        notebook_path: String,
        cell_id: Option<String>,
        new_source: String,
        edit_mode: Option<CellEdit>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
    ExitPlanMode {
        plan: String,
        /// Where Claude reads the plan from, both when it asks and once it is allowed.
        #[serde(rename = "planFilePath")]
        plan_file: Option<String>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
    /// No model calls this. The sandbox asks under its name when a running command connects.
    SandboxNetworkAccess {
        host: String,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
}

#[derive(Deserialize)]
pub(crate) struct Shell {
    pub(crate) command: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) description: Option<String>,
    /// In milliseconds.
    #[serde(alias = "timeout_ms")]
    pub(crate) timeout: Option<Number>,
    pub(crate) run_in_background: Option<bool>,
    #[serde(rename = "dangerouslyDisableSandbox")]
    pub(crate) dangerously_disable_sandbox: Option<bool>,
    pub(crate) allowed_domains: Option<Vec<String>>,
    #[serde(flatten)]
    pub(crate) rest: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CellEdit {
    Replace,
    Insert,
    Delete,
}

/// Of any call that ended without an error. Each tool has only some of these fields.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ToolOutput {
    /// Of a command.
    background_task_id: Option<IgnoredAny>,
    /// Of a monitor or a workflow.
    task_id: Option<IgnoredAny>,
    /// Of a sub-agent.
    is_async: Option<bool>,
    interrupted: Option<bool>,
    /// What Claude takes an exit status other than 0 to mean, where it sees no error in it.
    pub(crate) return_code_interpretation: Option<String>,
    /// The plan that the model is told was approved.
    #[serde(deserialize_with = "tolerant")]
    pub(crate) plan: Option<String>,
}

impl ToolOutput {
    /// Whether the call's work goes on in the background, or was broken off.
    pub(crate) fn is_unfinished(&self) -> bool {
        self.background_task_id.is_some()
            || self.task_id.is_some()
            || [self.is_async, self.interrupted].contains(&Some(true))
    }
}
