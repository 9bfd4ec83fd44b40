//! Routes an ACP agent's frames.

use delegator_core::{Fact, RecordId, Reply, limits::TEXT_BYTES_MAX};
use serde_json::{Value, json};

use super::{
    calls::Calls,
    handshake::{Handshake, Session, failure},
    prompt::Prompt,
    requests::{Arrival, Requests},
};
use crate::provider::{
    Codec, Output, RunSettings, Undeliverable,
    shared::{
        Activity, Json, Outbox, not_now, parse_frame,
        rpc::{self, Frame},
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

    fn finish(&mut self, out: Outbox) -> Vec<Output> {
        self.activity.report(self.prompt.is_some(), out)
    }

    /// The session that a frame names, if it is a sub-agent's.
    fn other_session(&self, params: &Value) -> Option<String> {
        params["sessionId"]
            .words()
            .filter(|id| self.session.as_ref().is_some_and(|own| own.id != *id))
    }

    fn end_speech(&mut self, out: &mut Outbox) {
        out.said(None, &std::mem::take(&mut self.speech));
    }

    fn update(&mut self, params: &Value, out: &mut Outbox) {
        let update = &params["update"];
        let (kind, is_own) = (update["sessionUpdate"].text(), self.other_session(params).is_none());
        if let Some(prompt) = self.prompt.as_mut().filter(|_| is_own)
            && matches!(kind, "agent_message_chunk" | "agent_thought_chunk" | "tool_call")
        {
            prompt.output_seen(kind, out);
        }
        match kind {
            "agent_message_chunk" if is_own => {
                let chunk = update["content"]["text"].text();
                if self.speech.len() + chunk.len() > TEXT_BYTES_MAX {
                    self.end_speech(out);
                }
                self.speech.push_str(chunk);
            }
            "tool_call" | "tool_call_update" => {
                if kind == "tool_call" {
                    self.end_speech(out);
                }
                self.calls.update(update);
                self.requests.call_updated(update, out);
            }
            _ => {}
        }
    }

    fn response(&mut self, id: &Value, outcome: Result<&Value, &Value>, out: &mut Outbox) {
        if self.handshake.awaits(id) {
            self.session = self.handshake.step(outcome, out);
        } else if let Some(prompt) = self.prompt.take_if(|prompt| *id == prompt.key) {
            let end = prompt.ending(outcome);
            if prompt.cancelled || end.fact == Fact::Aborted {
                self.calls.abort_all();
            }
            self.end_speech(out);
            self.requests.turn_ended(&end, out);
            out.evidence(&prompt.key, [end]);
            if let (Err(error), false) = (outcome, prompt.cancelled) {
                out.push(Output::TurnFailed(failure(error)));
            }
        }
    }
}

impl Codec for AcpCodec {
    fn open(&mut self) -> Vec<Output> {
        let mut out = Outbox::default();
        self.handshake.open(&mut out);
        self.finish(out)
    }

    fn read(&mut self, frame: &str) -> Vec<Output> {
        let mut out = Outbox::default();
        match Frame::of(&parse_frame(frame)) {
            Some(Frame::Request { id, method, params }) => {
                self.end_speech(&mut out);
                let thread = self.other_session(params);
                let in_turn = self.prompt.is_some();
                let cancelled = self.prompt.as_ref().is_some_and(|prompt| prompt.cancelled);
                let arrival = Arrival { id, method, params, frame, thread, in_turn, cancelled };
                self.requests.open(arrival, &self.calls, &mut out);
            }
            Some(Frame::Notification { method: "session/update", params })
                if self.session.is_some() =>
            {
                self.update(params, &mut out);
            }
            Some(Frame::Notification { method: "$/cancel_request", params }) => {
                self.requests.taken_back(&params["requestId"], &mut out);
            }
            Some(Frame::Response { id, outcome }) => self.response(id, outcome, &mut out),
            Some(Frame::Notification { .. }) | None => {}
        }
        self.finish(out)
    }

    fn reply(
        &mut self,
        key: &str,
        _: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let mut out = Outbox::default();
        self.requests.reply(key, reply, &mut out)?;
        Ok(self.finish(out))
    }

    fn refuse(&mut self, key: &str, _: &str) -> Vec<Output> {
        let mut out = Outbox::default();
        self.requests.refuse(key, &mut out);
        self.finish(out)
    }

    fn accepts_messages(&self) -> bool {
        self.session.is_some() && self.prompt.is_none()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        let session =
            self.session.as_ref().filter(|_| self.prompt.is_none()).ok_or_else(not_now)?;
        let mut out = Outbox::default();
        self.prompt = Some(Prompt::send(session, record, text, &mut out));
        self.end_speech(&mut out);
        Ok(self.finish(out))
    }

    fn interrupt(&mut self) -> Vec<Output> {
        let mut out = Outbox::default();
        if let (Some(session), Some(prompt)) = (&self.session, &mut self.prompt) {
            prompt.cancelled = true;
            out.write(&rpc::notification("session/cancel", &json!({"sessionId": session.id})));
            self.requests.cancel_all(&mut out);
        }
        self.finish(out)
    }
}
