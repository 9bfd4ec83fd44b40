//! Permissions: the exact action, and the ways to allow it.

use serde::{Deserialize, Serialize};

/// An agent's request to do something. No answer can settle one (R6).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Permission {
    /// What would happen, as far as the provider reveals it.
    pub action: Action,
    /// Why the agent or its provider asks.
    pub reason: Option<String>,
    /// The ways to allow it that the provider offers, narrowest first. Denying is always possible.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::LIST_ITEMS_MAX)))]
    pub choices: Vec<Choice>,
    /// Whether the provider passes a denial's reason on to the agent.
    pub passes_reason: bool,
}

/// What a permission would let happen.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Run a command.
    Command {
        /// The whole command line.
        command: String,
        /// Where it would run, if the provider says.
        folder: Option<String>,
    },
    /// Change files.
    Files(Vec<FileChange>),
    /// Leave planning and carry out this plan.
    Plan(String),
    /// Widen the sandbox by these rights, in the provider's own JSON.
    Access(String),
    /// Call a tool.
    Tool {
        /// The tool's name.
        name: String,
        /// Its whole input, as JSON text; empty if the provider does not reveal it.
        input: String,
    },
}

/// One file's part in a change.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct FileChange {
    /// The file.
    pub path: String,
    /// What happens to it, in words: `add`, `update`, `delete`, `move to PATH`.
    pub change: String,
    /// Lines that start with `+`, `-`, a space or `@@`.
    pub diff: String,
}

/// One native way to allow an action.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Choice {
    /// What it allows, in words.
    pub label: String,
    /// How long the provider keeps allowing it.
    pub reach: Reach,
}

super::words! {
    /// How far a decision reaches inside the provider. Delegator itself never reuses one (R6).
    Reach, "a reach" {
        /// This action alone.
        Once = "once",
        /// Until the turn ends.
        Turn = "turn",
        /// Until the agent's process ends.
        Session = "session",
        /// The provider saves a rule that outlives the session.
        Lasting = "lasting",
    }
}

super::words! {
    /// Whether the action happened. It is a fact apart from the decision and from the stage (R1).
    ActionOutcome, "an outcome" {
        /// No evidence either way.
        Unknown = "unknown",
        /// It started. Its result says whether it succeeded.
        Ran = "ran",
        /// It never started.
        DidNotRun = "did_not_run",
    }
}

super::words! {
    /// How an action ended, by its provider's account. It is a fact apart from the outcome (R1).
    ActionResult, "a result" {
        /// The provider reports success.
        Succeeded = "succeeded",
        /// The provider reports an error, or an exit status other than zero.
        Failed = "failed",
    }
}

impl FileChange {
    /// What happens to which file: `add PATH`, or `move PATH to OTHER`.
    pub fn headline(&self) -> String {
        match self.change.strip_prefix("move to ") {
            Some(destination) => format!("move {} to {destination}", self.path),
            None => format!("{} {}", self.change, self.path),
        }
    }
}

impl Action {
    /// Every text in it, to mask or to measure.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Action::Command { command, folder } => [command].into_iter().chain(folder).collect(),
            Action::Files(files) => files
                .iter_mut()
                .flat_map(|file| [&mut file.path, &mut file.change, &mut file.diff])
                .collect(),
            Action::Plan(text) | Action::Access(text) => vec![text],
            Action::Tool { name, input } => vec![name, input],
        }
    }
}

impl Permission {
    pub(crate) fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = self.action.texts_mut();
        texts.extend(&mut self.reason);
        texts.extend(self.choices.iter_mut().map(|choice| &mut choice.label));
        texts
    }
}
