//! The requests that become questions and permissions, and the items that they rest on.
//!
//! `tests/schemas` compares these types with the schema that Codex publishes.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::provider::shared::{
    form::schema::FormSchema,
    parse::{Verbatim, non_empty, tolerant, tolerant_text},
};

/// By method.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) enum Request {
    #[serde(rename = "item/tool/requestUserInput")]
    Questions(Questions),
    #[serde(rename = "item/commandExecution/requestApproval")]
    Command(CommandApproval),
    #[serde(rename = "item/fileChange/requestApproval")]
    FileChange(FileChangeApproval),
    #[serde(rename = "item/permissions/requestApproval")]
    Grant(GrantApproval),
    #[serde(rename = "mcpServer/elicitation/request")]
    Elicitation(Elicitation),
}

/// Who sent a request. It is read by itself, so that a refused request has a sender too.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Origin {
    #[serde(deserialize_with = "non_empty")]
    pub(crate) thread_id: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Questions {
    pub(crate) thread_id: String,
    pub(crate) turn_id: String,
    pub(crate) item_id: String,
    pub(crate) questions: Vec<BlockingQuestion>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct BlockingQuestion {
    pub(crate) id: String,
    pub(crate) question: String,
    pub(crate) header: Option<String>,
    pub(crate) options: Option<Vec<QuestionOption>>,
    /// Whether it takes text that is none of the options.
    pub(crate) is_other: Option<bool>,
    pub(crate) is_secret: Option<bool>,
}

impl BlockingQuestion {
    /// Whether it is a prompt of Codex's own whose id starts like this. A model may choose the same
    /// id, but Codex marks each of the model's questions as taking other text.
    pub(crate) fn is_from_codex(&self, id: &str) -> bool {
        self.id.starts_with(id) && self.is_other != Some(true)
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct QuestionOption {
    pub(crate) label: String,
    pub(crate) description: Option<String>,
}

/// It comes inside an `agentMessage` item, and Codex does not wait for its answer.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct AsyncQuestion {
    pub(crate) title: String,
    pub(crate) options: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct CommandApproval {
    pub(crate) thread_id: String,
    pub(crate) turn_id: String,
    pub(crate) item_id: String,
    /// Set when one item asks for several steps.
    pub(crate) approval_id: Option<String>,
    pub(crate) kind: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) command: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) cwd: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) reason: Option<String>,
    pub(crate) network_approval_context: Option<Verbatim<NetworkTarget>>,
    /// Shown whole: in words if they all parse as `Rights`, and otherwise as JSON.
    pub(crate) additional_permissions: Option<Value>,
    pub(crate) available_decisions: Option<Vec<Verbatim<Decision>>>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) environment_id: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct NetworkTarget {
    pub(crate) host: String,
    pub(crate) protocol: String,
}

/// A decision of a kind that is unknown here parses too, and is not offered.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a decision")]
pub(crate) enum Decision {
    Named(String),
    #[serde(rename_all = "camelCase")]
    Amendment {
        accept_with_execpolicy_amendment: Option<CommandAmendment>,
        apply_network_policy_amendment: Option<NetworkAmendment>,
    },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct CommandAmendment {
    /// The first words of the commands that would go unasked.
    pub(crate) execpolicy_amendment: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct NetworkAmendment {
    pub(crate) network_policy_amendment: NetworkRule,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct NetworkRule {
    pub(crate) action: String,
    pub(crate) host: String,
}

/// The changes themselves came earlier, in the item that it names.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct FileChangeApproval {
    pub(crate) thread_id: String,
    pub(crate) turn_id: String,
    pub(crate) item_id: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) reason: Option<String>,
    /// A folder that any allow opens for writing, for the rest of the session.
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) grant_root: Option<String>,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ChangedFile {
    pub(crate) path: String,
    pub(crate) kind: ChangeKind,
    pub(crate) diff: String,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ChangeKind {
    #[serde(rename = "type")]
    pub(crate) name: String,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) move_path: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct GrantApproval {
    pub(crate) thread_id: String,
    pub(crate) turn_id: String,
    pub(crate) item_id: String,
    /// Shown whole, as JSON, and sent back to grant them.
    pub(crate) permissions: Map<String, Value>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) reason: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) cwd: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) environment_id: Option<String>,
}

/// An MCP server's form, or Codex's own request to call one of that server's tools. A server may
/// ask outside any turn.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Elicitation {
    pub(crate) thread_id: Option<String>,
    pub(crate) turn_id: Option<String>,
    pub(crate) server_name: String,
    pub(crate) mode: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) message: Option<String>,
    pub(crate) requested_schema: Option<FormSchema>,
    #[serde(rename = "_meta")]
    pub(crate) meta: Option<ElicitationMeta>,
    #[serde(default, deserialize_with = "non_empty")]
    pub(crate) environment_id: Option<String>,
}

/// A server may put anything here. The other fields have Codex's meaning only beside the first.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct ElicitationMeta {
    pub(crate) codex_approval_kind: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) tool_name: Option<String>,
    pub(crate) tool_params: Value,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) tool_title: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) tool_description: Option<String>,
    /// The server's hints about the tool.
    #[serde(deserialize_with = "tolerant")]
    pub(crate) tool_annotations: Option<Map<String, Value>>,
    #[serde(deserialize_with = "tolerant")]
    pub(crate) persist: Option<Persist>,
    #[serde(flatten)]
    pub(crate) others: Map<String, Value>,
}

/// How long an allow may be made to last.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Persist {
    One(String),
    Several(Vec<String>),
}

impl Persist {
    pub(crate) fn offers(&self, span: &str) -> bool {
        match self {
            Self::One(offered) => offered == span,
            Self::Several(offered) => offered.iter().any(|offered| offered == span),
        }
    }
}
