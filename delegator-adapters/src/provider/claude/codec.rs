//! Routes Claude's frames.

use delegator_core::{Evidence, Fact, RecordId, Reply, TurnOutcome};
use serde_json::{Value, json};

use super::{
    actions::ClaudeActions,
    control,
    findings::CallResult,
    frames::{
        requests::Origin,
        stream::{AssistantFrame, Frame, FrameType, Lifecycle, RequestType, System, TurnResult},
    },
    handshake::Handshake,
    ids::Key,
    messages::Messages,
    replies::Translation,
    requests::Requests,
    translate,
};
use crate::provider::{
    codec::{Codec, Failure, Output, Undeliverable},
    shared::{
        activity::Activity,
        frame::parse_frame,
        limits::REJECTIONS_MAX,
        outputs::Outputs,
        parse::{parse, parse_named, parse_request, shown},
        reasons::not_now,
        recent::Recent,
    },
};

pub(super) const NOT_SIGNED_IN: &str = "authentication_failed";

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
    actions: ClaudeActions,
    /// Whether it is still in the plan mode that it was started in.
    is_planning: bool,
    /// Sub-agents' descriptions, by id.
    agents: Recent<String>,
    activity: Activity,
}

impl ClaudeCodec {
    pub(super) fn new(session: String, handshake: Handshake) -> Self {
        Self {
            is_planning: handshake.starts_in_plan_mode(),
            actions: ClaudeActions::default(),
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
        self.running || self.messages.open.any_open()
    }

    fn finish(&mut self, out: Outputs) -> Vec<Output> {
        self.activity.report(self.is_working(), out)
    }

    /// The name of a sub-agent that has this id; none for the main thread.
    fn label(&self, agent: Option<&String>) -> Option<String> {
        agent.map(|agent| self.agents.get(agent).unwrap_or(agent).clone())
    }

    fn follow(&mut self, frame: Frame, out: &mut Outputs) {
        match frame {
            Frame::ControlRequest { request_id, request } => {
                self.request(&request_id, &request, out)
            }
            Frame::ControlResponse { response } => {
                match self.handshake.awaited.take(&response.request_id) {
                    Some(step) => {
                        self.bound = self.handshake.step(step, &response, &mut self.session, out)
                            && out.bind(&self.session, None);
                    }
                    None => self.requests.echoed(&response, out),
                }
            }
            Frame::ControlCancelRequest { request_id } => self.requests.cancelled(&request_id, out),
            Frame::CommandLifecycle { command_uuid, state } => {
                self.messages.lifecycle(&command_uuid, state, out);
                if state != Lifecycle::Queued
                    && std::mem::take(&mut self.interrupt_is_early)
                    && state == Lifecycle::Started
                {
                    self.send_interrupt(out);
                }
            }
            Frame::User(frame) => {
                for block in frame.message.tool_results() {
                    let result = || CallResult::of_frame(&frame, block);
                    self.actions.returned(&block.tool_use_id, result(), out);
                    self.requests.call_ended(&block.tool_use_id, result(), out);
                }
            }
            Frame::Assistant(frame) => self.assistant(&frame, out),
            Frame::System(frame) => self.system(frame, out),
            Frame::Result(frame) => self.result(frame, out),
        }
    }

    fn request(&mut self, id: &Value, request: &Value, out: &mut Outputs) {
        if id.as_str().is_some_and(|id| self.requests.holds(id)) {
            return;
        }
        let subtype = parse::<RequestType>(request).map(|found| found.subtype);
        let origin = parse::<Origin>(request);
        let translation = self.requests.check_room().and_then(|()| match (&subtype, &origin) {
            _ if !id.is_string() => Err("the request's id is not text".into()),
            (Err(malformed), _) | (_, Err(malformed)) => Err(malformed.refusal()),
            (Ok(subtype), Ok(_)) => translate::request(parse_request(subtype, request)?),
        });
        let origin = origin.unwrap_or_default();
        let label = self.label(origin.agent_id.as_ref().or(origin.parent_tool_use_id.as_ref()));
        let key = Key {
            request: shown(id),
            agent: origin.agent_id.unwrap_or_default(),
            call: origin.tool_use_id.unwrap_or_default(),
        };
        match translation {
            Ok(Translation { ask, circumstances, replies }) => {
                self.actions.requested(&key, label.clone(), &ask, out);
                out.circumstances(&key.to_string(), circumstances);
                out.asked(&key.to_string(), label, ask);
                self.requests.add(key, replies);
            }
            Err(reason) => {
                let method = subtype.as_deref().unwrap_or("control_request");
                let refusal = control::refusal(id, &reason);
                out.unsupported(&refusal, &key.to_string(), label, method, reason);
            }
        }
    }

    fn system(&mut self, frame: System, out: &mut Outputs) {
        match frame {
            System::Init { session_id: Some(session) } if session != self.session => {
                out.bind(&session, None);
                self.session = session;
            }
            System::SessionStateChanged { state } => {
                self.running = state != "idle";
                if !self.running {
                    self.requests.idle(out);
                    self.messages.idle(out);
                }
            }
            System::TaskStarted { task_id, description, tool_use_id, is_backgrounded } => {
                if let Some(description) = description {
                    self.agents.insert(&task_id, description);
                }
                if let Some(call) = tool_use_id.filter(|_| is_backgrounded == Some(true)) {
                    self.actions.backgrounded(&call);
                    self.requests.backgrounded(&call);
                }
            }
            System::TaskNotification(end) => {
                self.actions.task_ended(&end, out);
                self.requests.task_ended(&end, out);
            }
            System::Status { permission_mode: Some(mode) }
                if self.is_planning && mode != "plan" =>
            {
                self.is_planning = false;
                out.push(Output::LeftPlanMode);
            }
            System::ApiRetry { attempt: REJECTIONS_MAX, error, .. } if error == NOT_SIGNED_IN => {
                let why =
                    "the model's server rejects Claude's credentials; run `claude` and use /login";
                out.push(Output::Failed(Failure::NotSignedIn(why.into())));
            }
            System::ApiRetry { error, error_status, .. } => {
                let why = match error_status {
                    Some(status) => format!("{error} (HTTP status {status})"),
                    None => format!("{error} (no reply from the model's server)"),
                };
                out.push(Output::Retrying(Some(why)));
            }
            _ => {}
        }
    }

    fn assistant(&mut self, frame: &AssistantFrame, out: &mut Outputs) {
        // The turn's result repeats the words of such an error, but not its kind.
        if frame.message.is_synthetic() {
            self.rejected = frame.error.as_deref() == Some(NOT_SIGNED_IN);
            return;
        }
        let label = self.label(frame.agent_id.as_ref().or(frame.parent_tool_use_id.as_ref()));
        for text in frame.message.texts() {
            out.said(label.clone(), text);
        }
        for used in frame.message.tool_uses() {
            self.actions.called(used, label.clone(), out);
        }
    }

    fn result(&mut self, frame: TurnResult, out: &mut Outputs) {
        let reason = frame.terminal_reason.as_deref().unwrap_or("unknown");
        let completed = reason == "completed" && frame.is_error == Some(false);
        let fact = if completed { Fact::Finished } else { Fact::Aborted };
        let uuid = frame.uuid.as_deref().unwrap_or("with no uuid");
        let detail = format!("result {uuid} with terminal_reason {reason}");
        self.requests.turn_ended(&Evidence::direct(fact, detail), out);
        let rejected = std::mem::take(&mut self.rejected);
        if frame.is_error == Some(true) && !reason.starts_with("aborted") {
            let listed = frame.errors.into_iter().flatten().find(|error| !error.is_empty());
            let why = frame.result.or(listed).or(frame.subtype);
            let why = why.unwrap_or_else(|| "the turn failed".into());
            let failure = if rejected { Failure::NotSignedIn(why) } else { Failure::Other(why) };
            // A session that cannot be opened reports that as a result, and exits.
            out.push(if self.bound {
                Output::TurnFailed(failure)
            } else {
                Output::Failed(failure)
            });
        } else if self.bound {
            out.push(Output::TurnEnded(match reason {
                _ if completed => TurnOutcome::Finished,
                _ if reason.starts_with("aborted") => TurnOutcome::Interrupted,
                _ => TurnOutcome::Unknown,
            }));
        }
    }

    fn send_interrupt(&mut self, out: &mut Outputs) {
        self.interrupts += 1;
        let id = format!("interrupt-{}", self.interrupts);
        out.write(&control::request(&id, &json!({"subtype": "interrupt", "cancel_queued": true})));
        self.requests.interrupting();
    }
}

impl Codec for ClaudeCodec {
    fn open(&mut self) -> Vec<Output> {
        let mut out = Outputs::default();
        self.handshake.open(&mut out);
        self.finish(out)
    }

    fn read(&mut self, frame: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        let frame = parse_frame(frame);
        if let Ok(FrameType { name }) = parse(&frame) {
            match parse_named(&name, &frame) {
                Ok(Some(frame)) => self.follow(frame, &mut out),
                Ok(None) => {}
                Err(malformed) => {
                    malformed.log(&name);
                    // Some conclusions rest on not having seen a frame, and this may have been it.
                    match name.as_str() {
                        "control_response" => self.requests.missed_a_frame(),
                        "command_lifecycle" => self.messages.open.missed_a_frame(),
                        _ => {}
                    }
                }
            }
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

    fn refuse(&mut self, key: &str, reason: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        self.requests.refuse(key, reason, &mut out);
        self.finish(out)
    }

    fn accepts_messages(&self) -> bool {
        self.bound && self.messages.open.has_room()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        if !self.accepts_messages() {
            return Err(not_now());
        }
        let mut out = Outputs::default();
        self.messages.send(record, text, &mut out);
        Ok(self.finish(out))
    }

    fn reports_every_action(&self) -> bool {
        true
    }

    fn interrupt(&mut self) -> Vec<Output> {
        let mut out = Outputs::default();
        if self.running {
            self.send_interrupt(&mut out);
        } else {
            self.interrupt_is_early = self.messages.open.any_open();
        }
        self.finish(out)
    }
}
