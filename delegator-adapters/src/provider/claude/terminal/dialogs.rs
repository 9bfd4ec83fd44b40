//! The dialogs that both the inbox and the terminal can answer. That a hook has printed a reply proves
//! nothing: only the call's row says who won (R15).

use std::time::Duration;

use delegator_core::{Action, Ask, Circumstance, Evidence, Fact, Reply, Timestamp};
use serde_json::json;

use super::{
    frames::{Hook, Order},
    uncarried::Prompt,
};
use crate::provider::{
    claude::{
        findings::CallResult,
        frames::hooks::Dialog,
        handshake::ASKING_MODE,
        ids::Key,
        outcome::Subject,
        permission::PLAN_TOOL,
        replies::{Replies, Translation},
        translate,
    },
    codec::Undeliverable,
    shared::{
        outputs::Outputs,
        parse::parse_request,
        reasons::gone,
        requests::{OpenRequest, OpenRequests, Then},
    },
};

/// Esc ends the hook just before the row that says so. With no such row, the hook was lost some other way.
const ROW_WAIT: Duration = Duration::from_secs(1);
/// What every hook is told, and says nothing about the action.
const SILENT_FIELDS: [&str; 7] = [
    "scratchpad_dir",
    "prompt_id",
    "effort",
    "model",
    "context_window",
    "agent_type",
    "session_title",
];

#[derive(Default)]
pub(super) struct Dialogs(OpenRequests<Shown, ()>);

struct Shown {
    call: String,
    replies: Replies,
    dialog: Dialog,
    hook: HookState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HookState {
    Waiting(Hook),
    LeftAt(Timestamp),
    Over,
}

impl HookState {
    fn release(&mut self, out: &mut Outputs) {
        if let Self::Waiting(hook) = std::mem::replace(self, Self::Over) {
            Order::Release(hook).give(out);
        }
    }
}

/// A dialog as the owner is to see it. Its hook is told less than a headless client is.
pub(super) fn translate(dialog: &Dialog) -> Result<Translation, String> {
    let mut request = dialog.rest.clone();
    request.retain(|name, _| !SILENT_FIELDS.contains(&name.as_str()));
    let folder = request.remove("cwd").and_then(|folder| Some(folder.as_str()?.to_owned()));
    request.insert("tool_name".into(), dialog.tool_name.clone().into());
    request.insert("input".into(), dialog.tool_input.clone().into());
    let mut translation = translate::request(parse_request("can_use_tool", &request.into())?)?;
    if let Ask::Permission(permission) = &translation.ask {
        let is_command = matches!(permission.action, Action::Command { .. });
        translation.circumstances.extend(folder.filter(|_| is_command).map(Circumstance::Folder));
        let unsaid = "why Claude asks, and any warning that only its own dialog shows";
        translation.circumstances.push(Circumstance::detail("not passed on", unsaid));
        let mode = Circumstance::detail("mode, if allowed from here", ASKING_MODE);
        translation.circumstances.extend((dialog.tool_name == PLAN_TOOL).then_some(mode));
    }
    Ok(translation)
}

impl Dialogs {
    pub(super) fn check_room(&self) -> Result<(), String> {
        self.0.check_room()
    }

    pub(super) fn add(&mut self, key: &Key, hook: Hook, dialog: Dialog, replies: Replies) {
        let (call, hook) = (key.call.clone(), HookState::Waiting(hook));
        self.0.add(key.to_string(), Shown { call, replies, dialog, hook });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0
            .iter()
            .all(|request| request.written.as_ref().is_some_and(|written| written.accepted))
    }

    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        out: &mut Outputs,
    ) -> Result<(), Undeliverable> {
        self.0.reply(key, reply, out, |shown| {
            let HookState::Waiting(hook) = shown.hook else { return Err(gone()) };
            let mut decision = shown.replies.encode(reply)?;
            // Claude takes no bare allow for a call that needs a person, as a plan does.
            if shown.dialog.tool_name == PLAN_TOOL && matches!(reply, Reply::Allow { .. }) {
                decision["updatedInput"] = shown.dialog.tool_input.clone().into();
                // It would go back to whichever mode Shift+Tab last passed through, and might then ask nothing.
                decision["updatedPermissions"] =
                    json!([{"type": "setMode", "mode": ASKING_MODE, "destination": "session"}]);
            }
            let output = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}});
            Ok((json!(Order::Print { hook, output }), ()))
        })
    }

    /// Leaves a dialog to the terminal. It is still followed, for who answers it.
    pub(super) fn give_up(&mut self, key: &str, out: &mut Outputs) -> Option<Prompt> {
        let request =
            self.0.iter_mut().find(|request| request.key == key && request.written.is_none())?;
        let shown = &mut request.native;
        let was_waiting = matches!(shown.hook, HookState::Waiting(_));
        shown.hook.release(out);
        was_waiting.then(|| Prompt::of_dialog(&shown.dialog))
    }

    pub(super) fn hook_left(&mut self, hook: Hook, now: Timestamp) {
        for request in
            self.0.iter_mut().filter(|request| request.native.hook == HookState::Waiting(hook))
        {
            request.native.hook = HookState::LeftAt(now);
        }
    }

    /// Withdraws those that have lost their hook and are still on the screen, and gives them.
    pub(super) fn stranded(&mut self, now: Timestamp, out: &mut Outputs) -> Vec<Prompt> {
        let mut stranded = Vec::new();
        for OpenRequest { key, native, written } in self.0.iter_mut() {
            if matches!(native.hook, HookState::LeftAt(at) if now.since(at) >= ROW_WAIT) {
                native.hook = HookState::Over;
                let fact = if written.is_some() { Fact::Aborted } else { Fact::RequestGone };
                out.direct(key, fact, "its hook was ended, so only the terminal can answer it");
                stranded.push(Prompt::of_dialog(&native.dialog));
            }
        }
        stranded
    }

    /// A `call-started` row. Who allowed the call is said only as it ends, which may take hours.
    pub(super) fn call_started(&mut self, call: &str, out: &mut Outputs) {
        for OpenRequest { key, native, written } in
            self.0.iter_mut().filter(|request| request.native.call == call)
        {
            native.hook.release(out);
            let cited = format!("call-started row for {call}");
            match written {
                None => {
                    out.direct(key, Fact::RequestGone, format!("{cited} came before any reply"))
                }
                Some(written)
                    if !written.allowed() && matches!(native.replies, Replies::Decision(..)) =>
                {
                    out.direct(key, Fact::Discarded, format!("{cited} rests on another decision"));
                }
                Some(_) => {}
            }
            // A file tool may yet refuse its file.
            if matches!(native.replies, Replies::Decision(_, Subject::Command)) {
                out.inferred(key, Fact::Ran, cited);
            }
        }
    }

    pub(super) fn call_ended(&mut self, call: &str, mut result: CallResult, out: &mut Outputs) {
        self.0.follow(
            |shown| shown.call == call,
            |OpenRequest { key, native, written }| {
                native.hook.release(out);
                written.iter().for_each(|written| result.replied_by_hook(&written.reply));
                let (question, action) = match &native.replies {
                    Replies::Answers { asked, .. } => (Some(asked), Vec::new()),
                    Replies::Decision(_, subject) => (None, result.about_action(subject)),
                    Replies::Form(_) | Replies::Confirmation(_) => (None, Vec::new()),
                };
                match (written, &native.replies) {
                    (Some(written), _) if written.accepted => return Then::Keep,
                    _ if result.allowed_in_terminal().is_some() => {
                        let detail = format!("{} names the terminal's user", result.cited);
                        out.answered_in_terminal(key, result.reply_in_terminal(question), detail);
                        out.evidence(key, action);
                    }
                    (Some(written), Replies::Answers { asked, .. }) => {
                        let found = result.about_answer(asked, &written.reply);
                        written.accepted = found.fact == Fact::Accepted;
                        out.evidence(key, [found]);
                        if written.accepted {
                            return Then::Keep;
                        }
                    }
                    (Some(written), _) if result.cut_short => {
                        out.evidence(key, result.acceptance(written.allowed()));
                        out.evidence(key, [result.cite(Fact::Aborted, "was cut short")]);
                    }
                    (Some(written), Replies::Decision(_, subject)) => {
                        out.evidence(key, result.about_decision(subject, written.allowed(), false));
                    }
                    _ => {
                        out.evidence(
                            key,
                            [result.cite(Fact::RequestGone, "came before any reply")],
                        );
                        out.evidence(key, action);
                    }
                }
                Then::Forget
            },
        );
    }

    /// An answer completes with its turn. No dialog of the main thread outlasts it.
    pub(super) fn turn_ended(&mut self, end: &Evidence, out: &mut Outputs) {
        self.0.follow(
            |_| true,
            |OpenRequest { key, native, written }| {
                native.hook.release(out);
                let fact = if written.is_some() { end.fact } else { Fact::RequestGone };
                out.direct(key, fact, &*end.detail);
                Then::Forget
            },
        );
    }
}
