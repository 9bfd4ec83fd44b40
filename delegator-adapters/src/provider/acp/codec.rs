//! Routes an ACP agent's frames.

use delegator_core::{Fact, RecordId, Reply, TurnOutcome, limits::TEXT_BYTES_MAX};
use serde_json::{Value, json};

use super::{
    actions::{self, Sighting},
    calls::Calls,
    frames::{
        notifications::{Notification, Update},
        requests::{Block, Origin},
    },
    handshake::Handshake,
    prompt::Prompt,
    requests::{Arrival, Requests},
};
use crate::provider::{
    agent::RunSettings,
    codec::{Codec, Output, Undeliverable},
    shared::{
        actions::Actions,
        activity::Activity,
        frame::parse_frame,
        outputs::Outputs,
        parse::{parse, parse_named},
        reasons::not_now,
        rpc::{self, Frame, Outcome},
    },
};

pub(super) struct AcpCodec {
    handshake: Handshake,
    /// False during the handshake, when updates only replay history.
    is_bound: bool,
    prompt: Option<Prompt>,
    calls: Calls,
    requests: Requests,
    actions: Actions,
    /// Whether it is still in the plan mode that it was started in.
    is_planning: bool,
    early: Option<EarlyRequest>,
    /// The chunks of what the agent is saying.
    speech: String,
    activity: Activity,
}

/// A request that overtook the update with its call's input. It is held until that arrives, a moment
/// later, so that the owner is asked once and with everything. Any other kind of frame ends the wait.
struct EarlyRequest {
    id: Value,
    method: String,
    params: Value,
    frame: String,
    call: String,
}

impl AcpCodec {
    pub(super) fn new(settings: RunSettings) -> Self {
        Self {
            is_planning: settings.mode.as_deref() == Some("plan"),
            actions: Actions::default(),
            handshake: Handshake::new(settings),
            is_bound: false,
            prompt: None,
            calls: Calls::default(),
            requests: Requests::default(),
            early: None,
            speech: String::new(),
            activity: Activity::default(),
        }
    }

    fn finish(&mut self, out: Outputs) -> Vec<Output> {
        self.activity.report(self.prompt.is_some(), out)
    }

    fn end_speech(&mut self, out: &mut Outputs) {
        out.said(None, &std::mem::take(&mut self.speech));
    }

    fn request(
        &mut self,
        id: Value,
        method: String,
        params: Value,
        frame: &str,
        out: &mut Outputs,
    ) {
        let origin = parse::<Origin>(&params).unwrap_or_default();
        let may_wait = self.handshake.session.input_follows
            && self.prompt.as_ref().is_some_and(|prompt| !prompt.cancelled);
        match origin.call().filter(|call| may_wait && self.calls.is_pending(call)) {
            Some(call) => {
                let (frame, call) = (frame.into(), call.into());
                self.early = Some(EarlyRequest { id, method, params, frame, call });
            }
            None => self.open_request(&id, &method, &params, frame, out),
        }
    }

    fn release_early_request(&mut self, out: &mut Outputs) {
        if let Some(EarlyRequest { id, method, params, frame, .. }) = self.early.take() {
            self.open_request(&id, &method, &params, &frame, out);
        }
    }

    fn open_request(
        &mut self,
        id: &Value,
        method: &str,
        params: &Value,
        frame: &str,
        out: &mut Outputs,
    ) {
        self.end_speech(out);
        let (session, prompt) = (&self.handshake.session, self.prompt.as_ref());
        self.requests.open(
            Arrival { id, method, params, frame, session, prompt },
            &self.calls,
            &mut self.actions,
            out,
        );
    }

    fn follow(&mut self, notification: Notification, out: &mut Outputs) {
        match notification {
            Notification::Update { session_id, update } => {
                if self.is_bound {
                    self.update(&update, session_id, out);
                }
                if self.early.as_ref().is_some_and(|early| !self.calls.is_pending(&early.call)) {
                    self.release_early_request(out);
                }
            }
            Notification::CancelRequest { request_id } => {
                self.release_early_request(out);
                self.requests.taken_back(&request_id, out);
            }
        }
    }

    /// An update that is not of our own session is a sub-agent's, and only its calls are followed.
    fn update(&mut self, update: &Update, session: String, out: &mut Outputs) {
        let is_own = self.handshake.session.id == session;
        let model_output = match update {
            Update::AgentMessageChunk { .. } => Some("agent_message_chunk"),
            Update::AgentThoughtChunk => Some("agent_thought_chunk"),
            Update::CallStarted(_) => Some("tool_call"),
            _ => None,
        };
        if is_own && let (Some(prompt), Some(kind)) = (&mut self.prompt, model_output) {
            prompt.output_seen(kind, out);
        }
        match update {
            Update::AgentMessageChunk { content: Block::Text { text } } if is_own => {
                if self.speech.len() + text.len() > TEXT_BYTES_MAX {
                    self.end_speech(out);
                }
                self.speech.push_str(text);
            }
            Update::CallStarted(call) | Update::CallChanged(call) => {
                let is_first = matches!(update, Update::CallStarted(_));
                if is_first {
                    self.end_speech(out);
                }
                let is_denied = self.requests.is_denied(&call.tool_call_id);
                let seen = Sighting {
                    update: call,
                    is_first,
                    thread: (!is_own).then_some(session),
                    is_denied,
                };
                actions::see(&mut self.actions, seen, &self.calls, &self.handshake.session, out);
                if is_first {
                    self.calls.started(call)
                } else {
                    self.calls.changed(call)
                }
                self.requests.call_updated(
                    call,
                    &self.calls,
                    &self.handshake.session,
                    &mut self.actions,
                    out,
                );
            }
            Update::ModeChanged { current_mode_id: Some(mode) }
                if is_own && self.is_planning && mode != "plan" =>
            {
                self.is_planning = false;
                out.push(Output::LeftPlanMode);
            }
            _ => {}
        }
    }

    fn response(&mut self, id: &str, outcome: Outcome, out: &mut Outputs) {
        self.release_early_request(out);
        if let Some(step) = self.handshake.awaited.take(id) {
            self.is_bound = self.handshake.step(step, outcome, out);
        } else if let Some(prompt) = self.prompt.take_if(|prompt| id == prompt.key) {
            let end = prompt.ending(&outcome);
            if prompt.cancelled || end.fact == Fact::Aborted {
                self.calls.abort_all();
            }
            self.end_speech(out);
            self.requests.turn_ended(&end, out);
            let is_finished = end.fact == Fact::Finished;
            out.evidence(&prompt.key, [end]);
            out.push(match prompt.failure(&outcome) {
                Some(failure) => Output::TurnFailed(failure),
                // Some agents end a cancelled turn as they would any other.
                None if is_finished && !prompt.cancelled => {
                    Output::TurnEnded(TurnOutcome::Finished)
                }
                None => Output::TurnEnded(TurnOutcome::Interrupted),
            });
        }
    }
}

impl Codec for AcpCodec {
    fn open(&mut self) -> Vec<Output> {
        let mut out = Outputs::default();
        self.handshake.open(&mut out);
        self.finish(out)
    }

    fn read(&mut self, frame: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        match Frame::of(parse_frame(frame)) {
            Some(Frame::Request { id, method, params }) => {
                self.release_early_request(&mut out);
                self.request(id, method, params, frame, &mut out);
            }
            Some(Frame::Notification { method, params }) => match parse_named(&method, &params) {
                Ok(Some(notification)) => self.follow(notification, &mut out),
                Ok(None) => {}
                Err(malformed) => {
                    malformed.log(&method);
                    self.release_early_request(&mut out);
                    self.requests.missed_a_frame();
                }
            },
            Some(Frame::Response { id, outcome }) => self.response(&id, outcome, &mut out),
            None => {}
        }
        self.finish(out)
    }

    fn reply(
        &mut self,
        key: &str,
        _: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let mut out = Outputs::default();
        self.requests.reply(key, reply, &mut out)?;
        Ok(self.finish(out))
    }

    fn refuse(&mut self, key: &str, _: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        self.requests.refuse(key, &mut out);
        self.finish(out)
    }

    fn accepts_messages(&self) -> bool {
        self.is_bound && self.prompt.is_none()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        if !self.accepts_messages() {
            return Err(not_now());
        }
        let mut out = Outputs::default();
        self.prompt = Some(Prompt::send(&self.handshake.session, record, text, &mut out));
        self.end_speech(&mut out);
        Ok(self.finish(out))
    }

    fn interrupt(&mut self) -> Vec<Output> {
        let mut out = Outputs::default();
        self.release_early_request(&mut out);
        if let Some(prompt) = &mut self.prompt {
            let session = &self.handshake.session;
            prompt.cancelled = true;
            out.write(&rpc::notification("session/cancel", &json!({"sessionId": session.id})));
            self.requests.cancel_all(&mut out);
        }
        self.finish(out)
    }
}
