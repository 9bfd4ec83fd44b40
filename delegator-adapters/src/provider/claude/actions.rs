//! Every tool call that Claude makes, for the timeline.

use delegator_core::{Action, ActionOutcome, Ask, Call, Fact, TerminalReply};

use super::{
    findings::CallResult,
    frames::stream::{TaskEnd, ToolUse},
    ids::Key,
    outcome::{self, Subject},
    permission, question,
};
use crate::provider::shared::{
    actions::{Actions, Request, end_of},
    outputs::Outputs,
    recent::Recent,
};

#[derive(Default)]
pub(super) struct ClaudeActions {
    actions: Actions,
    /// The calls that have started a background task.
    backgrounded: Recent<()>,
    /// The calls that have returned with no result. The end of their task may give one.
    unfinished: Recent<()>,
}

impl ClaudeActions {
    pub(super) fn called(&mut self, used: &ToolUse, thread: Option<String>, out: &mut Outputs) {
        let (id, tool) =
            (used.id.as_deref().unwrap_or_default(), used.name.as_deref().unwrap_or("(unnamed)"));
        // A question is a record of its own.
        if tool != question::TOOL {
            let mut call = Call::new(
                id,
                permission::describe(tool, &used.input.clone().unwrap_or_default()).action,
            );
            call.thread = thread;
            self.actions.described(id, call, out);
        }
    }

    pub(super) fn requested(
        &mut self,
        key: &Key,
        thread: Option<String>,
        ask: &Ask,
        out: &mut Outputs,
    ) {
        // The sandbox asks for a host on behalf of a command that is running already, and names none.
        let is_for_host =
            matches!(ask, Ask::Permission(asked) if matches!(asked.action, Action::Access(_)));
        if !is_for_host && !key.call.is_empty() {
            let request = Request { key: &key.to_string(), thread, ask };
            self.actions.requested(&key.call, &key.call, request, out);
        } else {
            self.actions.requested_one_of_them(ask);
        }
    }

    /// The terminal shows a dialog that the inbox does not get, about one of the calls that have begun.
    pub(super) fn asked_in_terminal(&mut self) {
        self.actions.asked_elsewhere();
    }

    pub(super) fn decided_in_terminal(&mut self, call: &str, reply: &TerminalReply) {
        self.actions.decided_in_terminal(call, reply);
    }

    pub(super) fn backgrounded(&mut self, call: &str) {
        self.backgrounded.insert(call, ());
    }

    pub(super) fn returned(&mut self, id: &str, mut result: CallResult, out: &mut Outputs) {
        let Some(call) = self.actions.get(id) else { return };
        result.report.in_background = self.backgrounded.remove(id).is_some();
        let end = result.call_end(&Subject::of(&call.action));
        if end.outcome == ActionOutcome::Ran && end.result.is_none() {
            self.unfinished.insert(id, ());
            self.actions.returned(id, end, out);
        } else {
            self.actions.ended(id, end, out);
        }
    }

    pub(super) fn task_ended(&mut self, end: &TaskEnd, out: &mut Outputs) {
        if let Some(id) = &end.tool_use_id
            && self.unfinished.remove(id).is_some()
            && let Some(result) = outcome::of_task(end)
        {
            self.actions.ended(id, end_of(Some(Fact::Ran), Some(result)), out);
        }
    }
}
