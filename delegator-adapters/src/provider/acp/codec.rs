//! Routes an ACP agent's frames.

use delegator_core::{Fact, RecordId, Reply, limits::TEXT_BYTES_MAX};
use serde_json::json;

use super::{
    calls::Calls,
    frames::{
        notifications::{Notification, Update},
        requests::Block,
    },
    handshake::{Handshake, Session, failure},
    prompt::Prompt,
    requests::{Arrival, Requests},
};
use crate::provider::{
    agent::RunSettings,
    codec::{Codec, Output, Undeliverable},
    shared::{
        activity::Activity,
        frame::parse_frame,
        outputs::Outputs,
        parse::parse_named,
        reasons::not_now,
        rpc::{self, Frame, Outcome},
    },
};

pub(super) struct AcpCodec {
    handshake: Handshake,
    /// None during the handshake, when updates only replay history.
    session: Option<Session>,
    prompt: Option<Prompt>,
    calls: Calls,
    requests: Requests,
    /// The chunks of what the agent is saying.
    speech: String,
    activity: Activity,
}

impl AcpCodec {
    pub(super) fn new(settings: RunSettings) -> Self {
        Self {
            handshake: Handshake::new(settings),
            session: None,
            prompt: None,
            calls: Calls::default(),
            requests: Requests::default(),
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

    fn follow(&mut self, notification: Notification, out: &mut Outputs) {
        match notification {
            Notification::Update { session_id, update } => {
                if let Some(own) = &self.session {
                    self.update(&update, own.id == session_id, out);
                }
            }
            Notification::CancelRequest { request_id } => {
                self.requests.taken_back(&request_id, out)
            }
        }
    }

    /// An update that is not of our own session is a sub-agent's, and only its calls are followed.
    fn update(&mut self, update: &Update, is_own: bool, out: &mut Outputs) {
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
            Update::CallStarted(call) => {
                self.end_speech(out);
                self.calls.started(call);
                self.requests.call_updated(call, out);
            }
            Update::CallChanged(call) => {
                self.calls.changed(call);
                self.requests.call_updated(call, out);
            }
            _ => {}
        }
    }

    fn response(&mut self, id: &str, outcome: Outcome, out: &mut Outputs) {
        if let Some(step) = self.handshake.awaited.take(id) {
            self.session = self.handshake.step(step, outcome, out);
        } else if let Some(prompt) = self.prompt.take_if(|prompt| id == prompt.key) {
            let end = prompt.ending(&outcome);
            if prompt.cancelled || end.fact == Fact::Aborted {
                self.calls.abort_all();
            }
            self.end_speech(out);
            self.requests.turn_ended(&end, out);
            out.evidence(&prompt.key, [end]);
            if let (Err(error), false) = (outcome, prompt.cancelled) {
                out.push(Output::TurnFailed(failure(&error)));
            }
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
                self.end_speech(&mut out);
                let arrival = Arrival {
                    id: &id,
                    method: &method,
                    params: &params,
                    frame,
                    session: self.session.as_ref(),
                    prompt: self.prompt.as_ref(),
                };
                self.requests.open(arrival, &self.calls, &mut out);
            }
            Some(Frame::Notification { method, params }) => match parse_named(&method, &params) {
                Ok(Some(notification)) => self.follow(notification, &mut out),
                Ok(None) => {}
                Err(malformed) => {
                    malformed.log(&method);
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
        self.session.is_some() && self.prompt.is_none()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        let session =
            self.session.as_ref().filter(|_| self.prompt.is_none()).ok_or_else(not_now)?;
        let mut out = Outputs::default();
        self.prompt = Some(Prompt::send(session, record, text, &mut out));
        self.end_speech(&mut out);
        Ok(self.finish(out))
    }

    fn interrupt(&mut self) -> Vec<Output> {
        let mut out = Outputs::default();
        if let (Some(session), Some(prompt)) = (&self.session, &mut self.prompt) {
            prompt.cancelled = true;
            out.write(&rpc::notification("session/cancel", &json!({"sessionId": session.id})));
            self.requests.cancel_all(&mut out);
        }
        self.finish(out)
    }
}
