//! What the model's own calls say about an action that Codex's requests leave out.
//!
//! Codex sends them as raw items: not on a resumed thread, and not for a call made by a script.

use super::frames::notifications::{CommandArguments, RawItem};
use crate::provider::shared::recent::Recent;

/// Those that have had no output yet.
#[derive(Default)]
pub(super) struct Calls(Recent<Call>);

#[derive(Default)]
pub(super) struct Call {
    pub(super) leaves_sandbox: bool,
    pub(super) environment: Option<String>,
}

impl Calls {
    pub(super) fn see(&mut self, thread: &str, item: &RawItem) {
        match item {
            RawItem::FunctionCall { call_id, arguments, .. } => {
                self.0.insert(&name(thread, call_id), Call::of_function(arguments));
            }
            RawItem::CustomToolCall { call_id: Some(id), input, .. } => {
                let call = input.as_deref().map(Call::of_patch).unwrap_or_default();
                self.0.insert(&name(thread, id), call);
            }
            RawItem::FunctionCallOutput(output) | RawItem::CustomToolCallOutput(output) => {
                if let Some(id) = &output.call_id {
                    self.0.remove(&name(thread, id));
                }
            }
            RawItem::CustomToolCall { call_id: None, .. } | RawItem::Other => {}
        }
    }

    pub(super) fn get(&self, thread: &str, id: &str) -> Option<&Call> {
        self.0.get(&name(thread, id))
    }
}

impl Call {
    fn of_function(arguments: &str) -> Self {
        let arguments: CommandArguments = serde_json::from_str(arguments).unwrap_or_default();
        Self {
            leaves_sandbox: arguments.sandbox_permissions.as_deref() == Some("require_escalated"),
            environment: arguments.environment_id,
        }
    }

    /// A patch names its environment on the line after `*** Begin Patch`.
    fn of_patch(patch: &str) -> Self {
        let named = patch.lines().nth(1).and_then(|line| line.strip_prefix("*** Environment ID:"));
        Self { leaves_sandbox: false, environment: named.map(|id| id.trim().to_owned()) }
    }
}

pub(super) fn name(thread: &str, id: &str) -> String {
    format!("{thread}/{id}")
}
