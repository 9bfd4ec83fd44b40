//! How a command, file change or MCP call ended. The stream and the rollout hold the same item.

use delegator_core::{ActionOutcome, ActionResult, CallEnd};

use super::frames::notifications::{ActionItem, OutputBody};
use crate::provider::shared::excerpt::ERROR_BYTES_MAX;

/// Codex's errors for an MCP call that was not approved.
const NOT_APPROVED: [&str; 2] = ["user rejected MCP tool call", "user cancelled MCP tool call"];
/// Codex changes a patch's files one by one, and undoes nothing.
const PARTLY_APPLIED: &str = "some of its files may have been changed";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Succeeded,
    RanAndFailed,
    /// It ran, and its status cannot be read.
    Ran,
    CouldNotStart,
    /// Codex tried it, and it failed in a way that does not show whether it started.
    Failed,
    Declined,
    Unclear,
}

#[derive(Clone)]
pub(super) struct Ending {
    pub(super) state: State,
    /// Its exit status or a fixed phrase, which can hold no secret.
    summary: String,
    /// The error, as Codex or the tool put it.
    words: Option<String>,
}

impl Ending {
    pub(super) fn of(item: &ActionItem) -> Self {
        let status = item.status.as_deref();
        let error = item.error.as_ref().map(|error| error.message.as_str());
        if status == Some("declined") || error.is_some_and(|error| NOT_APPROVED.contains(&error)) {
            return Self::new(State::Declined, "");
        }
        if let Some(code) = item.exit_code {
            return Self::of_command(item, code);
        }
        match (status, &item.result, error) {
            (Some("completed"), ..) => Self::new(State::Succeeded, "Codex reports it completed"),
            (Some("failed"), ..) if item.changes.is_some() => {
                Self::new(State::RanAndFailed, PARTLY_APPLIED)
            }
            (Some("failed"), Some(result), _) => {
                Self::new(State::RanAndFailed, "the tool returned an error").saying(result.text())
            }
            (_, Some(_), _) => Self::new(State::Ran, ""),
            (Some("failed"), None, Some(error)) if error.starts_with("tool call error") => {
                Self::new(State::Failed, "the call to the tool's server failed").saying(Some(error))
            }
            _ => Self::new(State::Unclear, ""),
        }
    }

    /// Codex gives -1 whenever it has no exit status. Only a command that started has a process.
    fn of_command(item: &ActionItem, code: i64) -> Self {
        let output = item.aggregated_output.as_deref();
        let was_not_created = |output: &str| output.starts_with("Failed to create unified exec");
        match (code, &item.process_id) {
            (-1, None) if output.is_some_and(was_not_created) => {
                Self::new(State::CouldNotStart, "Codex could not start it").saying(output)
            }
            (-1, None) => Self::new(State::Failed, "Codex gives no exit status"),
            (-1, Some(_)) => Self::new(State::RanAndFailed, "it ended with no exit status"),
            (0, _) if item.status.as_deref() != Some("failed") => {
                Self::new(State::Succeeded, "exit status 0")
            }
            _ => Self::new(State::RanAndFailed, format!("exit status {code}")),
        }
    }

    fn new(state: State, summary: impl Into<String>) -> Self {
        Self { state, summary: summary.into(), words: None }
    }

    fn saying(self, words: Option<&str>) -> Self {
        let words = words.filter(|words| (1..=ERROR_BYTES_MAX).contains(&words.len()));
        Self { words: words.map(str::to_owned), ..self }
    }

    /// A failed patch's item has no error. The first line of its call's output does.
    pub(super) fn explained_by(self, output: &OutputBody) -> Self {
        let OutputBody::Text(output) = output else { return self };
        let error = output.rsplit_once("\nOutput:\n").and_then(|(_, error)| error.lines().next());
        let words = error.map(|error| format!("{}; {PARTLY_APPLIED}", error.trim_end_matches(':')));
        self.saying(words.as_deref())
    }

    /// For a reader of history, which knows no secrets to mask.
    pub(super) fn without_words(self) -> Self {
        Self { words: None, ..self }
    }

    pub(super) fn ran(&self) -> bool {
        matches!(self.state, State::Succeeded | State::RanAndFailed | State::Ran)
    }

    /// As the timeline has it.
    pub(super) fn call_end(&self) -> CallEnd {
        let (outcome, result) = match self.state {
            State::Succeeded => (ActionOutcome::Ran, Some(ActionResult::Succeeded)),
            State::RanAndFailed => (ActionOutcome::Ran, Some(ActionResult::Failed)),
            State::Ran => (ActionOutcome::Ran, None),
            State::CouldNotStart => (ActionOutcome::DidNotRun, Some(ActionResult::Failed)),
            State::Failed => (ActionOutcome::Unknown, Some(ActionResult::Failed)),
            State::Declined => (ActionOutcome::DidNotRun, None),
            State::Unclear => (ActionOutcome::Unknown, None),
        };
        CallEnd::new(outcome, result, self.detail())
    }

    pub(super) fn detail(&self) -> &str {
        self.words.as_deref().unwrap_or(&self.summary)
    }
}
