//! The control requests that become questions and permissions.
//!
//! `tests/schemas` compares these types with those that the Claude Agent SDK publishes.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::provider::shared::{
    form::schema::FormSchema,
    parse::{Verbatim, non_empty},
};

/// By subtype.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    CanUseTool(Box<ToolRequest>),
    Elicitation(Box<Elicitation>),
}

/// Who sent a request, and for which call. It is read by itself, so that a refused request has a
/// key and a sender too.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Origin {
    /// None for the main thread.
    #[serde(deserialize_with = "non_empty")]
    pub(crate) agent_id: Option<String>,
    /// The call that started the sub-agent.
    #[serde(deserialize_with = "non_empty")]
    pub(crate) parent_tool_use_id: Option<String>,
    /// None for an MCP server's form, which belongs to no call.
    pub(crate) tool_use_id: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ToolRequest {
    pub(crate) tool_name: String,
    /// Each tool has its own, and the owner is shown all of it.
    pub(crate) input: Map<String, Value>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) decision_reason: Option<String>,
    pub(crate) permission_suggestions: Option<Vec<Verbatim<Suggestion>>>,
    pub(crate) suppress_always_allow_rule: Option<bool>,
    pub(crate) decision_reason_type: Option<String>,
    /// Present whenever a safety check is among the reasons.
    pub(crate) classifier_approvable: Option<bool>,
    pub(crate) matched_ask_rule: Option<AskRule>,
    pub(crate) mcp_server: Option<McpServer>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) title: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) display_name: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) description: Option<String>,
    /// The path that made Claude ask, made absolute and with links followed.
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) blocked_path: Option<String>,
    pub(crate) default_to_no: Option<bool>,
    pub(crate) auto_mode_unchecked: Option<bool>,
    /// No program may answer it, and Claude's own dialog may show more than the request holds.
    pub(crate) requires_user_interaction: Option<bool>,
    /// Whatever else it holds. The schema test must not take this for reading a published field.
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) rest: Map<String, Value>,
}

/// The user's rule that forced the request.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct AskRule {
    pub(crate) source: String,
    pub(crate) tool_name: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) rule_content: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct McpServer {
    pub(crate) name: String,
    /// Who configured it, such as `user` or `project`.
    pub(crate) source: String,
}

/// A change to Claude's permissions that may go with an allow.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Suggestion {
    #[serde(flatten)]
    pub(crate) change: Change,
    /// Where Claude would keep it.
    pub(crate) destination: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Change {
    AddRules {
        behavior: String,
        rules: Vec<Rule>,
    },
    AddDirectories {
        directories: Vec<String>,
    },
    SetMode {
        mode: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rule {
    pub(crate) tool_name: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) rule_content: Option<String>,
}

/// The input of `AskUserQuestion`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct QuestionInput {
    /// They go back with the answers.
    pub(crate) questions: Verbatim<Vec<AskedQuestion>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct AskedQuestion {
    pub(crate) question: String,
    pub(crate) header: Option<String>,
    pub(crate) options: Option<Vec<QuestionOption>>,
    pub(crate) multi_select: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct QuestionOption {
    pub(crate) label: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) description: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) preview: Option<String>,
}

/// An MCP server's form.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Elicitation {
    pub(crate) mcp_server_name: String,
    pub(crate) mode: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) message: Option<String>,
    pub(crate) requested_schema: Option<FormSchema>,
    pub(crate) property_order: Option<Vec<String>>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) title: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) display_name: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) description: Option<String>,
    /// Whatever else it holds. The schema test must not take this for reading a published field.
    #[serde(flatten)]
    #[cfg_attr(test, schemars(skip))]
    pub(crate) rest: Map<String, Value>,
}
