//! Any item, as far as the timeline needs it. A kind that is new to Delegator is still an action.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::requests::ChangedFile;
use crate::provider::shared::parse::tolerant_text;

/// Of `item/started` and `item/completed`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ItemFrame {
    pub(crate) thread_id: String,
    pub(crate) item: Item,
}

#[derive(Deserialize)]
pub(crate) struct Item {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) id: String,
    #[serde(flatten)]
    pub(crate) rest: Map<String, Value>,
}

/// The items that have a better form than JSON, by kind.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum KnownItem {
    CommandExecution {
        command: String,
        #[serde(default, deserialize_with = "tolerant_text")]
        cwd: Option<String>,
    },
    FileChange {
        changes: Vec<ChangedFile>,
    },
    McpToolCall {
        server: String,
        tool: String,
        #[serde(default)]
        arguments: Value,
    },
}

/// The arguments of a call of `exec_command`.
#[derive(Deserialize)]
pub(crate) struct RawCommand {
    pub(crate) cmd: String,
    pub(crate) workdir: Option<String>,
}
