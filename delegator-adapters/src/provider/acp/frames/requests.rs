//! The requests that become questions and permissions.
//!
//! `tests/schemas` compares these types with the schema that the protocol publishes.

use serde::Deserialize;
use serde_json::Value;

use crate::provider::shared::{
    form::schema::FormSchema,
    parse::{non_empty, tolerant, tolerant_text},
};

/// By method.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Request {
    #[serde(rename = "session/request_permission")]
    Permission(PermissionRequest),
    #[serde(rename = "elicitation/create")]
    Elicitation(Elicitation),
}

/// Who sent a request, and for which call. It is read by itself, so that a refused request has a
/// key and a sender too.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Origin {
    #[serde(deserialize_with = "non_empty")]
    pub(crate) session_id: Option<String>,
    tool_call: Option<CallId>,
    tool_call_id: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
struct CallId {
    tool_call_id: String,
}

impl Origin {
    /// A permission request names its call in one place, and an elicitation in another.
    pub(crate) fn call(&self) -> Option<&str> {
        let call = self.tool_call.as_ref().map(|call| &call.tool_call_id);
        call.or(self.tool_call_id.as_ref()).map(String::as_str).filter(|call| !call.is_empty())
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct PermissionRequest {
    pub(crate) tool_call: Description,
    pub(crate) options: Vec<PermissionOption>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct PermissionOption {
    pub(crate) option_id: String,
    pub(crate) kind: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) name: Option<String>,
}

/// What a tool call would do. A request and each update give only the parts that have changed.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Description {
    pub(crate) title: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) kind: Option<String>,
    pub(crate) content: Option<Vec<CallContent>>,
    /// Shown whole, as JSON, for a call that has no input.
    pub(crate) locations: Option<Vec<Value>>,
    /// Each tool has its own.
    pub(crate) raw_input: Option<Value>,
}

/// What agents are known to put in the input of a command. The protocol does not say.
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

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum CallContent {
    Content {
        content: Block,
    },
    Diff(Diff),
    #[serde(other)]
    Other,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Block {
    Text {
        text: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Diff {
    pub(crate) path: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) old_text: Option<String>,
    pub(crate) new_text: String,
    #[serde(default, rename = "_meta", deserialize_with = "tolerant")]
    pub(crate) meta: Option<DiffMeta>,
}

/// Gemini's addition.
#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct DiffMeta {
    pub(crate) kind: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Elicitation {
    pub(crate) mode: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) message: Option<String>,
    pub(crate) requested_schema: Option<FormSchema>,
}
