//! Tells which of the main thread's calls a dialog is about. Its hook does not say.

use std::time::Duration;

use delegator_core::Timestamp;
use serde_json::{Map, Value};

use crate::provider::{
    claude::frames::{hooks::Dialog, stream::ToolUse},
    shared::recent::Recent,
};

/// How long a call's row may come after its hook.
const ROW_WAIT: Duration = Duration::from_millis(300);
/// How long a hook may come after its dialog was answered.
const HOOK_WAIT: Duration = Duration::from_secs(1);
/// After this, a dialog is left to the terminal.
const JOIN_WAIT: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub(super) struct Calls {
    /// Those that may yet ask, by id, each with its tool and input.
    undecided: Recent<(String, Map<String, Value>)>,
    /// When a call of each tool was last decided with no hook seen for it, and its input.
    decided: Recent<(Timestamp, Map<String, Value>)>,
}

pub(super) enum Join {
    Call(String),
    NotYet,
    /// Its call was decided before its hook could be heard.
    TooLate,
    /// There is no such call, or there are several. A receipt would rest on a guess.
    Never,
}

impl Calls {
    pub(super) fn made(&mut self, used: &ToolUse) {
        if let (Some(id), Some(tool)) = (&used.id, &used.name) {
            self.undecided.insert(id, (tool.clone(), used.input.clone().unwrap_or_default()));
        }
    }

    /// It has started, or ended.
    pub(super) fn decided(&mut self, call: &str, now: Timestamp) {
        if let Some((tool, input)) = self.undecided.remove(call) {
            self.decided.insert(&tool, (now, input));
        }
    }

    pub(super) fn join(&mut self, dialog: &Dialog, shown: Timestamp, now: Timestamp) -> Join {
        // Claude adds to some inputs, such as a plan's.
        let fits = |input: &Map<String, Value>| {
            input.iter().all(|(name, value)| dialog.tool_input.get(name) == Some(value))
        };
        let of_tool: Vec<_> =
            self.undecided.iter().filter(|(_, (tool, _))| *tool == dialog.tool_name).collect();
        let equal: Vec<_> = of_tool.iter().filter(|(_, (_, input))| fits(input)).collect();
        let just_decided =
            self.decided.get(&dialog.tool_name).filter(|(at, _)| shown.since(*at) < HOOK_WAIT);
        let has_waited = now.since(shown) >= ROW_WAIT;
        let call = match (&equal[..], &of_tool[..], just_decided) {
            ([(call, _)], ..) => (*call).clone(),
            ([], _, Some((_, input))) if has_waited && fits(input) => return Join::TooLate,
            // Claude, or the user's own hook, has rewritten the input of the only call that it can be.
            ([], [(call, _)], None) if has_waited => (*call).clone(),
            ([], ..) if now.since(shown) < JOIN_WAIT => return Join::NotYet,
            _ => return Join::Never,
        };
        self.undecided.remove(&call);
        Join::Call(call)
    }

    pub(super) fn turn_ended(&mut self) {
        self.undecided = Recent::default();
    }
}
