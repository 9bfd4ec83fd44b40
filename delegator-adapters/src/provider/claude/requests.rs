//! What each of Claude's frames shows about its open requests and their replies.

use delegator_core::{Evidence, Fact, Reply};
use serde_json::Value;

use super::{
    control,
    findings::CallResult,
    frames::stream::ControlResponse,
    ids::Key,
    translate::{Replies, denial},
};
use crate::provider::{
    codec::{Output, Undeliverable},
    shared::{
        outputs::Outputs,
        reasons::gone,
        requests::{OpenRequest, OpenRequests, Then, Written},
    },
};

#[derive(Default)]
pub(super) struct Requests(OpenRequests<Native, Progress>);

struct Native {
    key: Key,
    replies: Replies,
    /// Whether an interrupt is on its way to cancel it.
    interrupted: bool,
}

struct Progress {
    /// What was written, which an echo must equal.
    body: Value,
    /// Whether a frame that might have been its echo could not be read.
    echo_may_be_missed: bool,
}

/// Whether Claude certainly did not echo a reply. Only then may it be called not delivered.
fn never_echoed(written: &Written<Progress>) -> bool {
    !written.accepted && !written.progress.echo_may_be_missed
}

impl Requests {
    pub(super) fn check_room(&self) -> Result<(), String> {
        self.0.check_room()
    }

    pub(super) fn holds(&self, id: &str) -> bool {
        self.0.iter().any(|request| request.native.key.request == id)
    }

    pub(super) fn add(&mut self, key: Key, replies: Replies) {
        self.0.add(key.to_string(), Native { key, replies, interrupted: false });
    }

    /// The optional `toolUseID` is never sent: with it Claude can fake a result that no model gets.
    pub(super) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        out: &mut Outputs,
    ) -> Result<(), Undeliverable> {
        self.0.reply(key, reply, out, |native| {
            if native.interrupted {
                return Err(gone());
            }
            let body = native.replies.encode(reply)?;
            let frame = control::success(&native.key.request, &body);
            Ok((frame, Progress { body, echo_may_be_missed: false }))
        })
    }

    pub(super) fn refuse(&mut self, key: &str, reason: &str, out: &mut Outputs) {
        if let Some(Native { key, replies, .. }) = self.0.take_waiting(key) {
            out.write(&match replies {
                Replies::Form(_) => control::refusal(&key.request.into(), reason),
                _ => control::success(&key.request, &denial(reason)),
            });
        }
    }

    /// A background sub-agent's request, or a form, may well outlive the interrupt.
    pub(super) fn interrupting(&mut self) {
        for OpenRequest { native, .. } in self.0.iter_mut() {
            native.interrupted |= native.key.agent.is_empty() && !native.key.call.is_empty();
        }
    }

    /// An echo settles a decision or a form. An answer can still be lost after it.
    pub(super) fn echoed(&mut self, echo: &ControlResponse, out: &mut Outputs) {
        let id = &echo.request_id;
        if let Some(OpenRequest { key, native, written: Some(written) }) =
            self.0.iter_mut().find(|request| request.native.key.request == *id)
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
        for written in self.0.iter_mut().filter_map(|request| request.written.as_mut()) {
            written.progress.echo_may_be_missed = true;
        }
    }

    /// Where the cancel crosses a reply, the call's result will say which of them won.
    pub(super) fn cancelled(&mut self, id: &str, out: &mut Outputs) {
        self.0.follow(
            |native| native.key.request == id,
            |OpenRequest { key, native, written }| {
                let fact = match (&native.replies, written) {
                    (_, None) => Fact::RequestGone,
                    (Replies::Form(_), Some(written)) if never_echoed(written) => Fact::Discarded,
                    _ => return Then::Keep,
                };
                out.direct(key, fact, format!("control_cancel_request for request {id}"));
                Then::Forget
            },
        );
    }

    pub(super) fn call_ended(&mut self, call: &str, result: &CallResult, out: &mut Outputs) {
        self.0.follow(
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
                    (_, Some(written)) => {
                        out.evidence(
                            key,
                            result.about_decision(written.allowed(), written.accepted),
                        );
                    }
                }
                Then::Forget
            },
        );
    }

    /// Answers complete with their turn. Anything unanswered stays: only Claude takes it back.
    pub(super) fn turn_ended(&mut self, end: &Evidence, out: &mut Outputs) {
        self.0.follow(
            |native| !matches!(native.replies, Replies::Decision(_)),
            |request| match request.written {
                Some(Written { accepted: true, .. }) => {
                    out.evidence(&request.key, [end.clone()]);
                    Then::Forget
                }
                _ => Then::Keep,
            },
        );
        self.0.iter_mut().for_each(|request| request.native.interrupted = false);
    }

    /// With nothing running, no more evidence will come for what was written.
    pub(super) fn idle(&mut self, out: &mut Outputs) {
        self.0.follow(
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
