//! What each of Claude's frames shows about its open requests and their replies.

use delegator_core::{Evidence, Fact, Reply};
use serde_json::Value;

use super::{
    control,
    findings::CallResult,
    frames::stream::{ControlResponse, TaskEnd},
    ids::Key,
    outcome,
    replies::{Replies, denial},
};
use crate::provider::{
    codec::{Output, Undeliverable},
    shared::{
        outputs::Outputs,
        reasons::gone,
        recent::Recent,
        requests::{OpenRequest, OpenRequests, Then, Written},
    },
};

#[derive(Default)]
pub(super) struct Requests {
    open: OpenRequests<Native, Progress>,
    /// The keys of the permissions whose calls have returned with no result, by call. The end of a
    /// background task may yet give one.
    unfinished: Recent<String>,
}

struct Native {
    key: Key,
    replies: Replies,
    /// Whether an interrupt is on its way to cancel it.
    interrupted: bool,
}

#[derive(Default)]
struct Progress {
    /// What was written, which an echo must equal.
    body: Value,
    /// Whether a frame that might have been its echo could not be read.
    echo_may_be_missed: bool,
    /// Whether its call has started a background task.
    in_background: bool,
    /// That task's result, if it came before the call had returned.
    task_result: Option<Evidence>,
}

/// Whether Claude certainly did not echo a reply. Only then may it be called not delivered.
fn never_echoed(written: &Written<Progress>) -> bool {
    !written.accepted && !written.progress.echo_may_be_missed
}

impl Requests {
    pub(super) fn check_room(&self) -> Result<(), String> {
        self.open.check_room()
    }

    pub(super) fn holds(&self, id: &str) -> bool {
        self.open.iter().any(|request| request.native.key.request == id)
    }

    pub(super) fn add(&mut self, key: Key, replies: Replies) {
        self.open.add(key.to_string(), Native { key, replies, interrupted: false });
    }

    /// The optional `toolUseID` is never sent: with it Claude can fake a result that no model gets.
    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        out: &mut Outputs,
    ) -> Result<(), Undeliverable> {
        self.open.reply(key, reply, out, |native| {
            if native.interrupted {
                return Err(gone());
            }
            let body = native.replies.encode(reply)?;
            let frame = control::success(&native.key.request, &body);
            Ok((frame, Progress { body, ..Progress::default() }))
        })
    }

    pub(super) fn refuse(&mut self, key: &str, reason: &str, out: &mut Outputs) {
        if let Some(Native { key, replies, .. }) = self.open.take_waiting(key) {
            out.write(&match replies {
                Replies::Form(_) | Replies::Confirmation(_) => {
                    control::refusal(&key.request.into(), reason)
                }
                _ => control::success(&key.request, &denial(reason)),
            });
        }
    }

    /// A background sub-agent's request, or a form, may well outlive the interrupt.
    pub(super) fn interrupting(&mut self) {
        for OpenRequest { native, .. } in self.open.iter_mut() {
            native.interrupted |= native.key.agent.is_empty() && !native.key.call.is_empty();
        }
    }

    /// An echo settles a decision or a form. An answer can still be lost after it.
    pub(super) fn echoed(&mut self, echo: &ControlResponse, out: &mut Outputs) {
        let id = &echo.request_id;
        if let Some(OpenRequest { key, native, written: Some(written) }) =
            self.open.iter_mut().find(|request| request.native.key.request == *id)
            && !matches!(native.replies, Replies::Answers { .. })
            && !written.accepted
            && echo.body == written.progress.body
        {
            written.accepted = true;
            let detail = format!("control_response echo for request {id} equals the reply");
            out.direct(key, Fact::Accepted, detail);
        }
    }

    /// Notes that a `control_response` could not be read. It may have echoed any written reply.
    pub(super) fn missed_a_frame(&mut self) {
        for written in self.open.iter_mut().filter_map(|request| request.written.as_mut()) {
            written.progress.echo_may_be_missed = true;
        }
    }

    /// Where the cancel crosses a reply, the call's result will say which of them won.
    pub(super) fn cancelled(&mut self, id: &str, out: &mut Outputs) {
        self.open.follow(
            |native| native.key.request == id,
            |OpenRequest { key, native, written }| {
                let fact = match (&native.replies, written) {
                    (_, None) => Fact::RequestGone,
                    (replies, Some(written))
                        if replies.belongs_to_no_call() && never_echoed(written) =>
                    {
                        Fact::Discarded
                    }
                    _ => return Then::Keep,
                };
                out.direct(key, fact, format!("control_cancel_request for request {id}"));
                Then::Forget
            },
        );
    }

    pub(super) fn call_ended(&mut self, call: &str, mut result: CallResult, out: &mut Outputs) {
        self.open.follow(
            |native| native.key.call == call && !call.is_empty(),
            |OpenRequest { key, native, written }| {
                match (&native.replies, written) {
                    (_, None) => {
                        out.evidence(
                            key,
                            [result.cite(Fact::RequestGone, "came before any reply")],
                        );
                    }
                    (Replies::Answers { asked, .. }, Some(written)) => {
                        if !written.accepted {
                            let found = result.about_answer(asked, &written.reply);
                            written.accepted = found.fact == Fact::Accepted;
                            out.evidence(key, [found]);
                        }
                        if written.accepted {
                            return Then::Keep;
                        }
                    }
                    // The echo precedes the action, so without one this reply started nothing.
                    (_, Some(written)) if result.cut_short && never_echoed(written) => {
                        let found = result.cite(Fact::Discarded, "was cut short with no echo");
                        out.evidence(key, [found]);
                    }
                    // The frame is the same whether or not the action had begun. History knows.
                    (_, Some(_)) if result.cut_short => {
                        let then = result.cite(Fact::Aborted, "was cut short");
                        out.push(Output::ConsultHistory { key: key.clone(), then });
                    }
                    (Replies::Decision(_, subject), Some(written)) => {
                        result.report.in_background = written.progress.in_background;
                        let found =
                            result.about_decision(subject, written.allowed(), written.accepted);
                        let shows = |fact| found.iter().any(|evidence| evidence.fact == fact);
                        if shows(Fact::Ran) && !shows(Fact::Succeeded) && !shows(Fact::Failed) {
                            match written.progress.task_result.take() {
                                Some(early) => out.evidence(key, [early]),
                                None => self.unfinished.insert(call, key.clone()),
                            }
                        }
                        out.evidence(key, found);
                    }
                    (Replies::Form(_) | Replies::Confirmation(_), Some(_)) => return Then::Keep,
                }
                Then::Forget
            },
        );
    }

    pub(super) fn backgrounded(&mut self, call: &str) {
        if let Some(progress) = self.progress_of(call) {
            progress.in_background = true;
        }
    }

    /// A record completes when its call returns, and gains this result afterwards.
    pub(super) fn task_ended(&mut self, end: &TaskEnd, out: &mut Outputs) {
        let Some(call) = &end.tool_use_id else { return };
        if let Some(key) = self.unfinished.remove(call) {
            out.evidence(&key, outcome::of_task(end));
        } else if let Some(progress) = self.progress_of(call) {
            progress.task_result = outcome::of_task(end);
        }
    }

    fn progress_of(&mut self, call: &str) -> Option<&mut Progress> {
        let request = self.open.iter_mut().find(|request| request.native.key.call == call)?;
        Some(&mut request.written.as_mut()?.progress)
    }

    /// Answers complete with their turn, and so do replies that belong to no call. Anything unanswered
    /// stays: only Claude takes it back.
    pub(super) fn turn_ended(&mut self, end: &Evidence, out: &mut Outputs) {
        self.open.follow(
            |native| {
                matches!(native.replies, Replies::Answers { .. })
                    || native.replies.belongs_to_no_call()
            },
            |request| match request.written {
                Some(Written { accepted: true, .. }) => {
                    out.evidence(&request.key, [end.clone()]);
                    Then::Forget
                }
                _ => Then::Keep,
            },
        );
        self.open.iter_mut().for_each(|request| request.native.interrupted = false);
    }

    /// With nothing running, no more evidence will come for what was written.
    pub(super) fn idle(&mut self, out: &mut Outputs) {
        self.open.follow(
            |_| true,
            |request| match request.written {
                Some(_) => {
                    out.direct(&request.key, Fact::Aborted, "session_state_changed to idle");
                    Then::Forget
                }
                None => Then::Keep,
            },
        );
    }
}
