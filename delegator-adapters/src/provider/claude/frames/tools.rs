//! The inputs of the tools that have a better form than JSON.
//!
//! Nothing in an input can go unseen: `rest` is shown beside the action, and an input that does not
//! fit its type is shown whole.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value};

use crate::provider::shared::parse::non_empty;

/// By the tool's name.
#[derive(Deserialize)]
pub(crate) enum KnownTool {
    Bash {
        command: String,
        #[serde(default, deserialize_with = "non_empty")]
        description: Option<String>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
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
    ExitPlanMode {
        plan: String,
        /// Where Claude keeps its copy, which says nothing about the plan.
        #[serde(rename = "planFilePath")]
        _plan_file: Option<IgnoredAny>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
}
