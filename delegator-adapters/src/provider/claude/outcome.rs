//! How an allowed call ended. Claude marks a refused edit, a failed command and a command that never
//! started with the same `is_error`, and a command that is still running like one that succeeded.

use delegator_core::{Action, Evidence, Fact};
use serde_json::Value;

use super::frames::{
    stream::{TaskEnd, TaskStatus},
    tools::ToolOutput,
};
use crate::provider::shared::{excerpt::excerpt, parse::parse};

/// What a permission is about, as far as that changes how its result is read.
pub(super) enum Subject {
    Command,
    /// The plan that the owner was shown.
    Plan(String),
    /// The sandbox's request for a host. It belongs to no call, so it has no result.
    Network,
    Other,
}

impl Subject {
    pub(super) fn of(action: &Action) -> Self {
        match action {
            Action::Command { .. } => Self::Command,
            Action::Plan(plan) => Self::Plan(plan.clone()),
            Action::Access(_) => Self::Network,
            _ => Self::Other,
        }
    }
}

/// What Claude reports of a call that it was allowed to make.
pub(super) struct Report {
    pub(super) is_error: bool,
    /// The tool's own result. A sub-agent's frames often leave it out.
    pub(super) output: Value,
    /// What the model was given.
    pub(super) text: String,
    /// Whether a file tool declined to touch its file.
    pub(super) file_refused: bool,
    /// Whether Claude has said that the call's work goes on as a background task.
    pub(super) in_background: bool,
    /// Whether its words may be recorded. Only a bridge knows which secrets to mask in them.
    pub(super) quotable: bool,
}

pub(super) struct Outcome {
    /// None if the report does not show whether the action started.
    pub(super) started: Option<bool>,
    /// `Succeeded` or `Failed`, if the report shows either.
    pub(super) result: Option<Evidence>,
}

impl Report {
    pub(super) fn outcome(&self, subject: &Subject) -> Outcome {
        if self.is_error {
            let (started, words) = self.failure(subject);
            Outcome { started, result: Some(Evidence::direct(Fact::Failed, words)) }
        } else {
            Outcome { started: Some(true), result: self.result_without_error(subject) }
        }
    }

    fn failure(&self, subject: &Subject) -> (Option<bool>, String) {
        // The model's copy may have advice added to it.
        let error = self.output.as_str().and_then(|error| error.strip_prefix("Error: "));
        let error = error.unwrap_or(&self.text);
        let words = || self.quoted(error).unwrap_or("Claude reported an error".into());
        if !matches!(subject, Subject::Command) {
            return (Some(!self.file_refused), words());
        }
        // A command's output only ever follows its exit code, so any other text is Claude's own.
        match error.strip_prefix("Exit code ").map(leading_number) {
            Some(Some(status)) => (Some(true), format!("exit status {status}")),
            Some(None) => (Some(true), "an exit status that cannot be read".into()),
            None => (error.contains("was not run").then_some(false), words()),
        }
    }

    fn result_without_error(&self, subject: &Subject) -> Option<Evidence> {
        let output = match &self.output {
            Value::Object(_) => parse::<ToolOutput>(&self.output).ok()?,
            // Only its output tells a command that succeeded from one whose failure Claude excuses.
            _ if matches!(subject, Subject::Command) => return None,
            _ => ToolOutput::default(),
        };
        if self.in_background || output.is_unfinished() {
            return None;
        }
        // Claude takes any line that ends in `grep` or `diff` and exits with 1 for a search that
        // found nothing, even if it was an earlier command of the line that failed.
        if let Some(meaning) = output.return_code_interpretation {
            let read_as =
                self.quoted(&meaning).map(|words| format!(", read by Claude as: {words}"));
            let words = format!("an exit status other than 0{}", read_as.unwrap_or_default());
            return Some(Evidence::direct(Fact::Failed, words));
        }
        let words = match (subject, output.plan) {
            (Subject::Plan(shown), Some(taken)) if *shown != taken => {
                "Claude took another plan than the one shown, because its file had changed"
            }
            _ => "",
        };
        Some(Evidence::direct(Fact::Succeeded, words))
    }

    pub(super) fn quoted(&self, text: &str) -> Option<String> {
        excerpt(Some(text.trim()).filter(|text| self.quotable && !text.is_empty())?)
    }
}

/// The result of a call whose work went on in the background. A task that was stopped has none.
pub(super) fn of_task(end: &TaskEnd) -> Option<Evidence> {
    // The summary reads `Background command "DESCRIPTION" failed with exit code 4`, and the
    // description is the model's. So is all of a sub-agent's report.
    let summary = end.summary.as_deref().filter(|_| end.summary_is_report != Some(true));
    let ending = summary.and_then(|summary| summary.rsplit('"').next());
    let code = ending.and_then(|ending| leading_number(ending.split_once("exit code ")?.1));
    let (fact, words) = match (end.status, code) {
        (TaskStatus::Other, _) => return None,
        (TaskStatus::Completed, None | Some(0)) => (Fact::Succeeded, String::new()),
        (TaskStatus::Failed, None | Some(0)) => (Fact::Failed, "its background task failed".into()),
        (_, Some(status)) => (Fact::Failed, format!("exit status {status}")),
    };
    Some(Evidence::direct(fact, words))
}

fn leading_number(text: &str) -> Option<i64> {
    text.split(|character: char| !character.is_ascii_digit() && character != '-')
        .next()?
        .parse()
        .ok()
}
