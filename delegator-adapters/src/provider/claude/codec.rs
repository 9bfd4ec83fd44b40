//! Routes Claude's frames.

use delegator_core::{Evidence, Fact, RecordId, Reply};
use serde_json::{Value, json};

use super::{
    findings::{CallResult, tool_results},
    handshake::{Handshake, control_request},
    messages::Messages,
    requests::Requests,
};
use crate::provider::{
    Codec, Failure, Output, Undeliverable,
    shared::{Activity, Json, Outbox, REJECTIONS_MAX, Recent, not_now, parse_frame},
};

const NOT_SIGNED_IN: &str = "authentication_failed";

pub(super) struct ClaudeCodec {
    handshake: Handshake,
    session: String,
    bound: bool,
    /// Whether Claude's own state is other than idle, which takes in its sub-agents.
    running: bool,
    /// Whether the turn's last error was a rejected sign-in.
    rejected: bool,
    interrupts: u64,
    /// Whether an interrupt waits for the message that it was meant for to start.
    interrupt_is_early: bool,
    requests: Requests,
    messages: Messages,
    /// Sub-agents' descriptions, by id.
    agents: Recent<String>,
    activity: Activity,
}

impl ClaudeCodec {
    pub(super) fn new(session: String, handshake: Handshake) -> Self {
        Self {
            handshake,
            session,
            bound: false,
            running: false,
            rejected: false,
            interrupts: 0,
            interrupt_is_early: false,
            requests: Requests::default(),
            messages: Messages::default(),
            agents: Recent::default(),
            activity: Activity::default(),
        }
    }

    fn is_working(&self) -> bool {
        self.running || self.messages.any_open()
    }

    fn finish(&mut self, out: Outbox) -> Vec<Output> {
        self.activity.report(self.is_working(), out)
    }

    /// The sub-agent behind a frame or a request; none for the main thread.
    fn label(&self, frame: &Value) -> Option<String> {
        let agent = frame["agent_id"].words().or_else(|| frame["parent_tool_use_id"].words())?;
        Some(self.agents.get(&agent).cloned().unwrap_or(agent))
    }

    fn system(&mut self, frame: &Value, out: &mut Outbox) {
        match frame["subtype"].text() {
            "init" => {
                if let Some(session) = frame["session_id"].words().filter(|id| *id != self.session)
                {
                    out.bind(&session, None);
                    self.session = session;
                }
            }
            "session_state_changed" => {
                self.running = frame["state"] != "idle";
                if !self.running {
                    self.requests.idle(out);
                    self.messages.idle(out);
                }
            }
            "task_started" => {
                if let Some(description) = frame["description"].words() {
                    self.agents.insert(frame["task_id"].text(), description);
                }
            }
            "api_retry"
                if frame["error"] == NOT_SIGNED_IN && frame["attempt"] == REJECTIONS_MAX =>
            {
                let why =
                    "the model's server rejects Claude's credentials; run `claude` and use /login";
                out.push(Output::Failed(Failure::NotSignedIn(why.into())));
            }
            _ => {}
        }
    }

    fn assistant(&mut self, frame: &Value, out: &mut Outbox) {
        // Claude words its own errors as messages. The turn's result repeats them.
        if frame["message"]["model"] == "<synthetic>" {
            self.rejected = frame["error"] == NOT_SIGNED_IN;
            return;
        }
        for block in frame["message"]["content"].list() {
            if block["type"] == "text" {
                out.said(self.label(frame), block["text"].text());
            }
        }
    }

    /// Its `subtype` reads `success` even after an API error or an abort.
    fn result(&mut self, frame: &Value, out: &mut Outbox) {
        let reason = frame["terminal_reason"].text();
        let completed = reason == "completed" && frame["is_error"] == false;
        let fact = if completed { Fact::Finished } else { Fact::Aborted };
        let detail = format!("result {} with terminal_reason {reason}", frame["uuid"].text());
        self.requests.turn_ended(&Evidence::direct(fact, detail), out);
        let rejected = std::mem::take(&mut self.rejected);
        if frame["is_error"] == true && !reason.starts_with("aborted") {
            let why = frame["result"].words().or_else(|| frame["errors"][0].words());
            let why = why.unwrap_or_else(|| frame["subtype"].plain());
            let failure = if rejected { Failure::NotSignedIn(why) } else { Failure::Other(why) };
            // A session that cannot be opened reports that as a result, and exits.
            out.push(if self.bound {
                Output::TurnFailed(failure)
            } else {
                Output::Failed(failure)
            });
        }
    }

    fn send_interrupt(&mut self, out: &mut Outbox) {
        self.interrupts += 1;
        let id = format!("interrupt-{}", self.interrupts);
        out.write(&control_request(&id, &json!({"subtype": "interrupt"})));
        self.requests.interrupting();
    }
}

impl Codec for ClaudeCodec {
    fn open(&mut self) -> Vec<Output> {
        let mut out = Outbox::default();
        self.handshake.open(&mut out);
        self.finish(out)
    }

    fn read(&mut self, frame: &str) -> Vec<Output> {
        let mut out = Outbox::default();
        let frame: Value = parse_frame(frame);
        let (request, response) = (&frame["request"], &frame["response"]);
        match frame["type"].text() {
            "control_request" => {
                self.requests.open(
                    frame["request_id"].text(),
                    request,
                    self.label(request),
                    &mut out,
                );
            }
            "control_response" if self.handshake.awaits(response) => {
                self.bound = self.handshake.step(response, &mut self.session, &mut out)
                    && out.bind(&self.session, None);
            }
            "control_response" => self.requests.echoed(response, &mut out),
            "control_cancel_request" => {
                self.requests.cancelled(frame["request_id"].text(), &mut out)
            }
            "command_lifecycle" => {
                self.messages.lifecycle(&frame, &mut out);
                if frame["state"] != "queued"
                    && std::mem::take(&mut self.interrupt_is_early)
                    && frame["state"] == "started"
                {
                    self.send_interrupt(&mut out);
                }
            }
            "user" => {
                for (call, block) in tool_results(&frame) {
                    self.requests.call_ended(
                        call,
                        || CallResult::of_frame(&frame, call, block),
                        &mut out,
                    );
                }
            }
            "assistant" => self.assistant(&frame, &mut out),
            "system" => self.system(&frame, &mut out),
            "result" => self.result(&frame, &mut out),
            _ => {}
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

    fn refuse(&mut self, key: &str, reason: &str) -> Vec<Output> {
        let mut out = Outbox::default();
        self.requests.refuse(key, reason, &mut out);
        self.finish(out)
    }

    fn accepts_messages(&self) -> bool {
        self.bound && self.messages.has_room()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        if !self.accepts_messages() {
            return Err(not_now());
        }
        let mut out = Outbox::default();
        self.messages.send(record, text, &mut out);
        Ok(self.finish(out))
    }

    fn interrupt(&mut self) -> Vec<Output> {
        let mut out = Outbox::default();
        if self.running {
            self.send_interrupt(&mut out);
        } else {
            self.interrupt_is_early = self.messages.any_open();
        }
        self.finish(out)
    }
}
