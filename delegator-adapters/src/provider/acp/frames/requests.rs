//! The requests that become questions and permissions.
//!
//! `tests/schemas` compares these types with the schema that the protocol publishes.

use serde::Deserialize;
use serde_json::Value;

use crate::provider::shared::{
    form::schema::FormSchema,
    parse::{non_empty, tolerant},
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
    pub(crate) locations: Option<Vec<Location>>,
    /// Each tool has its own.
    pub(crate) raw_input: Option<Value>,
    #[serde(default, rename = "_meta", deserialize_with = "tolerant")]
    pub(crate) meta: Option<CallMeta>,
}

impl Description {
    /// Takes each part that `new` gives.
    pub(crate) fn update(&mut self, new: &Self) {
        let (old, new) = (std::mem::take(self), new.clone());
        *self = Self {
            title: new.title.or(old.title),
            name: new.name.or(old.name),
            kind: new.kind.or(old.kind),
            content: new.content.or(old.content),
            locations: new.locations.or(old.locations),
            raw_input: new.raw_input.or(old.raw_input),
            meta: new.meta.or(old.meta),
        };
    }

    pub(crate) fn diffs(&self) -> impl Iterator<Item = &Diff> {
        self.content.iter().flatten().filter_map(|content| match content {
            CallContent::Diff(diff) => Some(diff),
            _ => None,
        })
    }
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Location {
    pub(crate) path: String,
    pub(crate) line: Option<u64>,
}

/// Gemini's addition to a call of an MCP tool.
#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct CallMeta {
    #[serde(rename = "gemini-cli")]
    pub(crate) gemini: Option<GeminiMeta>,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct GeminiMeta {
    pub(crate) mcp: Option<McpTool>,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct McpTool {
    pub(crate) server_name: String,
    pub(crate) tool_name: String,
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
    ResourceLink {
        uri: String,
    },
    Resource {
        resource: Value,
    },
    #[serde(other)]
    Other,
}

/// Gemini adds a `kind` under `_meta`, which is not read: it calls emptying a file `delete`.
#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Diff {
    pub(crate) path: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) old_text: Option<String>,
    pub(crate) new_text: String,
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
