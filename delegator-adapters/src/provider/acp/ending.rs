//! What the last update of an allowed call shows about its action.

use delegator_core::{Evidence, Fact};

use super::{dialect::Dialect, frames::notifications::CallUpdate};
use crate::provider::shared::excerpt::excerpt;

pub(super) struct Ending {
    /// [`Fact::Ran`] or [`Fact::DidNotRun`], if either is shown.
    pub(super) outcome: Option<Fact>,
    /// [`Fact::Succeeded`] or [`Fact::Failed`], if either is shown.
    pub(super) result: Option<Evidence>,
}

impl Ending {
    pub(super) fn of(update: &CallUpdate, is_command: bool, dialect: Dialect) -> Self {
        let (ran, never_started) = (Some(Fact::Ran), Some(Fact::DidNotRun));
        let succeeded = |words: &str| Some(Evidence::direct(Fact::Succeeded, words));
        let failed =
            |words: &str| Some(Evidence::direct(Fact::Failed, excerpt(words).unwrap_or_default()));
        let text = update.text().unwrap_or_default();
        let (outcome, result) = match (update.is_completed(), is_command, update.exit_status()) {
            (true, true, Some(0)) => (ran, succeeded("exit status 0")),
            (_, true, Some(status)) if status != 0 => {
                (ran, failed(&format!("exit status {status}")))
            }
            (true, true, _) => match dialect {
                // Its folder was missing, unless the command itself printed these words.
                Dialect::Gemini if text.starts_with("chdir(2) failed") => (None, None),
                Dialect::Opencode
                    if text.contains("terminated command after exceeding timeout") =>
                {
                    (ran, failed("it was stopped at its time limit"))
                }
                // Gemini and opencode both complete a command that fails, so the status says nothing.
                _ => (ran, None),
            },
            (true, false, _) => (ran, succeeded("")),
            (false, true, _) => match dialect {
                // The text may be the command's output, which is never recorded.
                Dialect::Standard => (None, failed("")),
                Dialect::Opencode if text.starts_with("NotFound: FileSystem.access") => {
                    (never_started, failed(text))
                }
                _ => (None, failed(text)),
            },
            // It may be the tool's own error, an abort or a refused reply.
            (false, false, _) => (None, failed(text)),
        };
        Self { outcome, result }
    }
}
