//! What the model does, in words that fit every provider.

use std::{path::PathBuf, sync::Arc};

use serde_json::Value;
use tokio::sync::watch;

use super::{ModelRequest, api::Api};

/// The model's response to one request.
///
/// `call` is the id of a tool call, under which [`result_of`](super::ScriptedModel::result_of) finds
/// its result. Use each id once, and only letters, digits, `_` and `-`. A step that the agent has no
/// tool for fails the request with status 400, and says so.
pub struct Step(pub(super) Kind);

pub(super) enum Kind {
    Say(String),
    Call { call: String, tool: Tool },
    Spawn { call: String, steps: Vec<Step> },
    Together(Vec<Step>),
    Fail(u16),
    Refuse,
    Stall(Gate, Box<Step>),
    Compute(Box<dyn FnOnce(&ModelRequest) -> Step + Send>),
}

pub(super) enum Tool {
    Ask(Vec<FormField>),
    AskAsync(Vec<FormField>),
    Run(String),
    Write { path: PathBuf, content: String },
    Plan(String),
    Mcp { server: String, tool: String, input: Value },
    Spawn { task: String },
    Raw { name: String, input: Value },
}

impl Step {
    /// Says this. Unless it comes [`together`](Self::together) with a call, the turn ends.
    pub fn say(text: impl Into<String>) -> Self {
        Self(Kind::Say(text.into()))
    }

    /// Asks one question and waits. Claude needs two to four options. Gemini and opencode ask none.
    pub fn ask(call: &str, prompt: &str, options: &[&str]) -> Self {
        Self::ask_form(call, [FormField::new(prompt, options)])
    }

    /// Asks several questions at once and waits.
    pub fn ask_form(call: &str, fields: impl IntoIterator<Item = FormField>) -> Self {
        Self::call(call, Tool::Ask(fields.into_iter().collect()))
    }

    /// Asks without waiting, which only Codex can. With no options it takes free text.
    pub fn ask_async(call: &str, prompt: &str, options: &[&str]) -> Self {
        Self::call(call, Tool::AskAsync(vec![FormField::new(prompt, options)]))
    }

    /// Runs a shell command. One that writes needs a permission in a [`Sandbox`](super::Sandbox).
    pub fn run(call: &str, command: impl Into<String>) -> Self {
        Self::call(call, Tool::Run(command.into()))
    }

    /// Makes a file at an absolute path.
    pub fn write(call: &str, path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Self::call(call, Tool::Write { path: path.into(), content: content.into() })
    }

    /// Proposes a plan, in plan mode. Codex only says it. Claude writes it to its plan file, and
    /// asks for approval in a second request.
    pub fn plan(call: &str, plan: impl Into<String>) -> Self {
        Self::call(call, Tool::Plan(plan.into()))
    }

    /// Calls a tool of an MCP server.
    pub fn mcp(call: &str, server: &str, tool: &str, input: Value) -> Self {
        Self::call(call, Tool::Mcp { server: server.into(), tool: tool.into(), input })
    }

    /// Starts a background sub-agent in Codex or Claude, whose requests take these steps.
    pub fn spawn(call: &str, steps: impl IntoIterator<Item = Self>) -> Self {
        Self(Kind::Spawn { call: call.into(), steps: steps.into_iter().collect() })
    }

    /// Calls a tool by its native name; for Codex, `NAMESPACE.NAME` where it has a namespace.
    pub fn raw(call: &str, name: &str, input: Value) -> Self {
        Self::call(call, Tool::Raw { name: name.into(), input })
    }

    /// Puts several texts and calls into one response.
    pub fn together(steps: impl IntoIterator<Item = Self>) -> Self {
        Self(Kind::Together(steps.into_iter().collect()))
    }

    /// Fails the turn, with a status that the agent does not retry in a [`Sandbox`](super::Sandbox).
    pub fn fail_turn() -> Self {
        Self::compute(|request| Self::fail(if request.api == Api::Messages { 500 } else { 400 }))
    }

    /// Fails one request with this HTTP status. A retry takes the next step: Claude retries a 400,
    /// and Gemini a 500.
    pub fn fail(status: u16) -> Self {
        Self(Kind::Fail(status))
    }

    /// Refuses to go on, as a content filter does, in opencode.
    pub fn refuse() -> Self {
        Self(Kind::Refuse)
    }

    /// Never responds.
    pub fn stall() -> Self {
        Self::say("").after(&Gate::default())
    }

    /// Decides on the step when its request arrives.
    pub fn compute(decide: impl FnOnce(&ModelRequest) -> Self + Send + 'static) -> Self {
        Self(Kind::Compute(Box::new(decide)))
    }

    /// Holds the response back until the gate is open.
    #[must_use]
    pub fn after(self, gate: &Gate) -> Self {
        Self(Kind::Stall(gate.clone(), Box::new(self)))
    }

    fn call(call: &str, tool: Tool) -> Self {
        Self(Kind::Call { call: call.into(), tool })
    }
}

/// One question of a form.
#[derive(Clone, Debug)]
pub struct FormField {
    pub(super) prompt: String,
    pub(super) options: Vec<String>,
    pub(super) many: bool,
    pub(super) secret: bool,
}

impl FormField {
    /// A choice of one option. Agents take free text as well.
    pub fn new(prompt: &str, options: &[&str]) -> Self {
        let options = options.iter().map(|&option| option.into()).collect();
        Self { prompt: prompt.into(), options, many: false, secret: false }
    }

    /// Takes several options, in Claude.
    #[must_use]
    pub fn many(self) -> Self {
        Self { many: true, ..self }
    }

    /// Takes a secret, in Codex.
    #[must_use]
    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }
}

/// Holds steps back. It starts shut, and its clones open with it.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<watch::Sender<bool>>);

impl Gate {
    /// Lets its steps through, now and from now on.
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub(super) async fn opened(&self) {
        // It cannot fail: this gate holds the sender.
        let _ = self.0.subscribe().wait_for(|open| *open).await;
    }
}
