//! What an agent was told and what it did, for its timeline. None of it is evidence for a receipt.

use serde::{Deserialize, Serialize};

use crate::{
    id::RecordId,
    limits::{NOTE_BYTES_MAX, TEXT_BYTES_MAX, start_of},
    model::{
        authority::Actor,
        permission::{Action, ActionOutcome, ActionResult},
    },
};

/// Something on a session's timeline, beside its agent's words and its records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Moment {
    /// The agent was given this prompt. Unlike a message, a prompt has no receipts.
    Prompt(String),
    /// The agent set about an action, whether or not it then asked.
    Action(Call),
    /// An action came to an end. The call is repeated, so that this entry can be read and found alone.
    Result {
        /// The action.
        call: Call,
        /// What came of it.
        end: CallEnd,
        /// Who decided on it.
        ruling: Ruling,
    },
}

/// One command, change of files or use of a tool.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Call {
    /// The provider's id for it, which ties a result to its action.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub id: String,
    /// The sub-agent that made it; none for the main thread.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub thread: Option<String>,
    /// What it does. A bridge leaves the diffs out, and keeps the paths.
    pub action: Action,
}

impl Call {
    /// A call of the main thread.
    pub fn new(id: impl Into<String>, action: Action) -> Self {
        Self { id: id.into(), thread: None, action }
    }

    /// Whether it does what a permission asks for. A provider may give a command's folder in only one
    /// of the two, and a call has no diffs.
    pub(crate) fn does(&self, asked: &Action) -> bool {
        match (&self.action, asked) {
            (Action::Command { command, .. }, Action::Command { command: asked, .. }) => {
                command == asked
            }
            (Action::Files(files), Action::Files(asked)) => {
                files.iter().map(|file| &file.path).eq(asked.iter().map(|file| &file.path))
            }
            (action, asked) => action == asked,
        }
    }

    /// Leaves out the diffs, and cuts the rest to what a timeline keeps. It gives the number of bytes
    /// that were cut, which a bridge records as a gap. Mask secrets first: half of one is not found.
    pub fn trim(&mut self) -> usize {
        for name in [&mut self.id].into_iter().chain(&mut self.thread) {
            *name = start_of(name, NOTE_BYTES_MAX);
        }
        let (mut room, mut cut) = (TEXT_BYTES_MAX, 0);
        if let Action::Files(files) = &mut self.action {
            files.retain_mut(|file| {
                file.diff = String::new();
                let bytes = (file.path.len() + file.change.len()).max(1);
                let fits = bytes <= room;
                if fits {
                    room -= bytes
                } else {
                    cut += bytes
                }
                fits
            });
            return cut;
        }
        // The shortest first, so that a long command does not crowd its folder out.
        let mut texts = self.action.texts_mut();
        texts.sort_by_key(|text| text.len());
        for (left, text) in (1..=texts.len()).rev().zip(texts) {
            let share = room / left;
            cut += text.len().saturating_sub(share);
            *text = start_of(text, share);
            room -= text.len();
        }
        cut
    }
}

/// What the provider reports of a call's end.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CallEnd {
    /// Whether it started.
    pub outcome: ActionOutcome,
    /// How it ended, if the provider says.
    pub result: Option<ActionResult>,
    /// The provider's words or exit status.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub detail: String,
    /// The end of a command's output.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::OUTPUT_BYTES_MAX)))]
    pub output: String,
}

impl CallEnd {
    /// An end with no output.
    pub fn new(
        outcome: ActionOutcome,
        result: Option<ActionResult>,
        detail: impl Into<String>,
    ) -> Self {
        Self { outcome, result, detail: detail.into(), output: String::new() }
    }
}

/// Who decided whether a call could go ahead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ruling {
    /// Nothing shows who did, or that anyone did.
    Unknown,
    /// It ran with nobody asked, by the provider's own rules and settings.
    Provider,
    /// A person replied to a permission, and its bridge claimed that reply.
    Person {
        /// The permission.
        record: RecordId,
        /// Who replied.
        by: Actor,
        /// Whether they allowed it, rather than denied it.
        allowed: bool,
    },
    /// Someone decided in the agent's own terminal (R15).
    Terminal {
        /// The permission, unless only the terminal was asked.
        record: Option<RecordId>,
        /// Whether they allowed it, rather than denied it.
        allowed: bool,
    },
}
