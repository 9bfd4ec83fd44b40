//! What an agent sent to the model: the only proof of what a model was given.

use std::{path::Path, sync::Arc};

use serde_json::Value;

use super::api::Api;

/// One request for the next step.
#[derive(Clone, Debug)]
pub struct ModelRequest {
    pub(super) api: Api,
    pub(super) body: Arc<Value>,
    pub(super) sub_agent: Option<String>,
}

impl ModelRequest {
    /// The whole request, in its API's own JSON.
    pub fn body(&self) -> &Value {
        &self.body
    }

    /// The call that spawned the sub-agent which sent it; none for the main thread.
    pub fn sub_agent(&self) -> Option<&str> {
        self.sub_agent.as_deref()
    }

    /// What it gives as the result of a tool call: the text, or else its JSON.
    pub fn result_of(&self, call: &str) -> Option<String> {
        let result = self.api.result_of(&self.body, call)?;
        let blocks = result.as_array().and_then(|blocks| {
            blocks.iter().map(|block| block["text"].as_str()).collect::<Option<Vec<_>>>()
        });
        Some(match (result.as_str(), blocks) {
            (Some(text), _) => text.to_owned(),
            (None, Some(texts)) => texts.join("\n"),
            (None, None) => result.to_string(),
        })
    }

    /// How often the conversation holds this text. The model's own calls count too, so tell an
    /// answer from an option by giving it words of its own.
    pub fn count(&self, text: &str) -> usize {
        count(self.api.conversation(&self.body), text)
    }
}

pub(super) fn count(value: &Value, text: &str) -> usize {
    match value {
        Value::String(found) => found.matches(text).count(),
        Value::Array(values) => values.iter().map(|value| count(value, text)).sum(),
        Value::Object(members) => members.values().map(|value| count(value, text)).sum(),
        _ => 0,
    }
}

/// The file that Claude, in plan mode, tells its model to write the plan to.
pub(super) fn plan_file(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => text.split_whitespace().find(|word| {
            let path = Path::new(word);
            path.is_absolute()
                && word.ends_with(".md")
                && path.parent().is_some_and(|folder| folder.ends_with("plans"))
        }),
        Value::Array(values) => values.iter().find_map(plan_file),
        Value::Object(members) => members.values().find_map(plan_file),
        _ => None,
    }
}
