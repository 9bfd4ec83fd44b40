//! The prompts that only the terminal can answer. Nothing says when one is answered, so it counts as open
//! until a call that it may be about is seen to go on.

use serde_json::json;

use crate::provider::{
    claude::frames::{hooks::Dialog, stream::ToolUse},
    codec::Output,
    shared::{outputs::Outputs, recent::Recent},
};

pub(super) struct Prompt {
    about: String,
    /// What the name of its call's tool is known to start with.
    tool: String,
}

impl Prompt {
    pub(super) fn of_dialog(dialog: &Dialog) -> Self {
        let about = format!("{} {}", dialog.tool_name, json!(dialog.tool_input));
        Self { about, tool: dialog.tool_name.clone() }
    }

    pub(super) fn of_form(message: Option<String>) -> Self {
        Self {
            about: message.unwrap_or_else(|| "an MCP server's form".into()),
            tool: "mcp__".into(),
        }
    }

    pub(super) fn of_any_call(about: String) -> Self {
        Self { about, tool: String::new() }
    }
}

#[derive(Default)]
pub(super) struct Uncarried {
    /// Each thread's prompt, by the id of its sub-agent. The main thread's id is empty.
    prompts: Recent<Prompt>,
    /// The tool of each call.
    tools: Recent<String>,
}

impl Uncarried {
    pub(super) fn add(&mut self, agent: Option<&str>, prompt: Prompt, out: &mut Outputs) {
        self.prompts.insert(agent.unwrap_or_default(), prompt);
        self.report(out);
    }

    pub(super) fn call_made(&mut self, used: &ToolUse) {
        if let (Some(call), Some(tool)) = (&used.id, &used.name) {
            self.tools.insert(call, tool.clone());
        }
    }

    /// A call has started or ended. One of another tool may run beside a prompt that is still open.
    pub(super) fn call_went_on(&mut self, agent: Option<&str>, call: &str, out: &mut Outputs) {
        let known = self.prompts.get(agent.unwrap_or_default()).zip(self.tools.get(call));
        if known.is_none_or(|(prompt, tool)| tool.starts_with(&prompt.tool)) {
            self.remove(agent, out);
        }
    }

    pub(super) fn remove(&mut self, agent: Option<&str>, out: &mut Outputs) {
        if self.prompts.remove(agent.unwrap_or_default()).is_some() {
            self.report(out);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.prompts.values().next().is_none()
    }

    fn report(&self, out: &mut Outputs) {
        let first = self.prompts.values().next();
        out.push(Output::AskedInTerminal(first.map(|prompt| prompt.about.clone())));
    }
}
