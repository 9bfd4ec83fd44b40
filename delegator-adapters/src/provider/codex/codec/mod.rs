//! Routes the app-server's frames.

mod terminal;

use std::collections::BTreeMap;

use delegator_core::{Ask, NativeRequest, Question, RecordId, Reply, TurnOutcome};
use serde_json::{Value, json};

use self::terminal::{Credit, Terminal, Uncarried};
use super::{
    actions::CodexActions,
    calls::Calls,
    frames::{
        items::ItemFrame,
        notifications::{
            ActionItem, AgentMessage, CallOutput, CompletedItem, ErrorCause, Notification, RawItem,
            StartedItem, ThreadStatus, Turn, TurnError,
        },
        requests::Origin,
    },
    handshake::{Handshake, Opener, Root},
    key::{Channel, Key},
    lookups::Lookups,
    messages::Messages,
    requests::{Native, Requests},
    running::{RunningItem, RunningItems},
    terminal::{async_replies, news},
    threads::{Threads, TurnEnd},
    translate::{self, Context, Translated, questions, translation::Translation},
};
use crate::provider::{
    agent::RunSettings,
    codec::{Codec, Failure, Output, Undeliverable},
    shared::{
        activity::Activity,
        frame::parse_frame,
        limits::{OPEN_MAX, REJECTIONS_MAX},
        outputs::Outputs,
        parse::{Deferred, parse, parse_named, parse_request},
        reasons::{TOO_MANY, not_now, wrong_kind},
        recent::Recent,
        rpc::{Frame, Outcome},
    },
};

pub(super) struct CodexCodec {
    handshake: Handshake,
    root: Option<Root>,
    threads: Threads,
    requests: Requests,
    messages: Messages,
    /// Async questions by key, with their thread. Nothing native ever closes one.
    async_questions: BTreeMap<String, (String, Question)>,
    /// Those that were answered of late. The terminal's answer may prove to have come first.
    async_answered: Recent<(String, Question)>,
    terminal: Terminal,
    running: RunningItems,
    calls: Calls,
    lookups: Lookups,
    actions: CodexActions,
    /// Only a new thread sends the model's raw calls, without which some actions go unseen.
    sees_raw_calls: bool,
    /// Whether Codex has said that it is trying its model again, and has shown nothing since.
    is_retrying: bool,
    /// How often in a row the model's server has rejected the key.
    rejections: u64,
    activity: Activity,
}

impl CodexCodec {
    pub(super) fn new(settings: RunSettings, opener: Opener) -> Self {
        Self {
            sees_raw_calls: settings.resume.is_none(),
            async_answered: Recent::default(),
            terminal: Terminal::default(),
            is_retrying: false,
            actions: CodexActions::default(),
            handshake: Handshake::new(settings, opener),
            root: None,
            threads: Threads::default(),
            requests: Requests::default(),
            messages: Messages::default(),
            async_questions: BTreeMap::new(),
            running: RunningItems::default(),
            calls: Calls::default(),
            lookups: Lookups::default(),
            rejections: 0,
            activity: Activity::default(),
        }
    }

    fn finish(&mut self, out: Outputs) -> Vec<Output> {
        let working = !self.threads.only_sides_work() || self.messages.open.any_open();
        if !working && !self.threads.any_working() {
            self.threads.carry_on();
            self.running.idle();
        }
        self.activity.report(working, out)
    }

    /// The sub-agent's name; none for the main thread.
    fn label(&self, thread: &str) -> Option<String> {
        let is_root = self.root.as_ref().is_some_and(|root| root.thread == thread);
        (!is_root).then(|| self.threads.name(thread))
    }

    fn request(
        &mut self,
        id: &Value,
        method: &str,
        params: &Value,
        frame: &str,
        out: &mut Outputs,
    ) {
        // Codex repeats a pending request to a client that rejoins its thread.
        if self.requests.holds(id) || self.lookups.holds(id) || self.terminal.holds(id) {
            return;
        }
        let context = Context {
            running: &self.running,
            calls: &self.calls,
            environments: self.root.as_ref().map_or(&[], |root| &root.environments),
        };
        let translated = self
            .requests
            .check_room()
            .and_then(|()| parse_request(method, params))
            .and_then(|request| translate::request(id, request, frame, &context));
        match translated {
            Ok(Translated::Ready(translation)) => self.ask(id.clone(), translation, out),
            Ok(Translated::Patch(patch)) => {
                if let Some(patch) = self.lookups.start(patch, out) {
                    self.ask(id.clone(), patch.translate(), out);
                }
            }
            Err(reason) => {
                let origin: Origin = parse(params).unwrap_or_default();
                let thread = origin.thread_id.and_then(|thread| self.label(&thread));
                let (id, method) = (id.clone(), method.into());
                self.turn_down(Uncarried { id, key: None, thread, method, reason }, out);
            }
        }
    }

    fn ask(&mut self, id: Value, translation: Translation, out: &mut Outputs) {
        let Translation { key, ask, circumstances, replies, input } = translation;
        let label = self.label(&key.thread).filter(|_| !key.thread.is_empty());
        let name = key.to_string();
        self.actions.requested(&key, label.clone(), &ask, out);
        self.requests.add(Native { key, id, replies, input }, out);
        out.circumstances(&name, circumstances);
        out.asked(&name, label, ask);
    }

    fn response(&mut self, id: &str, outcome: Outcome, out: &mut Outputs) {
        if let Some(step) = self.handshake.awaited.take(id) {
            self.root = self.handshake.step(step, outcome, out);
            return;
        }
        if let Some(patch) = self.lookups.response(id, &outcome) {
            return self.ask(patch.id.clone(), patch.translate(), out);
        }
        self.messages.response(id, &outcome, &self.threads, out);
        if outcome.is_err() {
            self.threads.request_failed(id);
        }
    }

    fn notification(&mut self, method: &str, params: &Value, out: &mut Outputs) {
        if matches!(method, "item/started" | "item/completed")
            && let Ok(ItemFrame { thread_id, item }) = parse(params)
        {
            if std::mem::take(&mut self.is_retrying) {
                out.push(Output::Retrying(None));
            }
            let has_ended = method == "item/completed";
            self.actions.item(&thread_id, self.label(&thread_id), item, has_ended, out);
        }
        match parse_named(method, params) {
            Ok(Some(notification)) => self.follow(notification, out),
            Ok(None) => {}
            Err(malformed) => {
                malformed.log(method);
                // Some conclusions rest on not having seen a frame, and this may have been it.
                match method {
                    "item/started" => self.running.missed_a_frame(),
                    "item/completed" => self.messages.open.missed_a_frame(),
                    _ => {}
                }
            }
        }
    }

    fn follow(&mut self, notification: Notification, out: &mut Outputs) {
        match notification {
            Notification::TurnStarted { thread_id, turn } => {
                self.threads.turn_started(&thread_id, &turn.id, out);
            }
            Notification::TurnCompleted { thread_id, turn } => {
                self.turn_completed(thread_id, turn, out)
            }
            Notification::ItemStarted { thread_id, item } => self.item_started(&thread_id, item),
            Notification::ItemCompleted { thread_id, turn_id, item } => {
                self.item_completed(thread_id, turn_id, item, out);
            }
            Notification::CommandOutput { thread_id, item_id } => {
                self.requests.output(&thread_id, &item_id, out);
            }
            Notification::CommandInput { thread_id, item_id, stdin } => {
                self.actions.typed(&thread_id, self.label(&thread_id), &item_id, &stdin, out);
                self.requests.typed(&thread_id, &item_id, &stdin, out);
            }
            Notification::RawItemCompleted { thread_id, item } => {
                self.calls.see(&thread_id, &item);
                self.actions.raw(&thread_id, self.label(&thread_id), &item, out);
                if let RawItem::FunctionCallOutput(output) | RawItem::CustomToolCallOutput(output) =
                    item
                    && let CallOutput { call_id: Some(call), output } = output
                {
                    self.requests.echoed(&thread_id, &call, &output, out);
                }
            }
            Notification::Resolved { request_id } => {
                self.lookups.forget(|patch| patch.id == request_id);
                self.requests.resolved(&request_id, &self.threads, out);
            }
            Notification::SettingsUpdated { thread_id, thread_settings } => {
                self.mode_changed(
                    &thread_id,
                    thread_settings.collaboration_mode.unwrap_or_default(),
                    out,
                );
            }
            Notification::StatusChanged { status: ThreadStatus::Other, .. } => {}
            Notification::StatusChanged { thread_id, .. }
            | Notification::ThreadClosed { thread_id } => {
                self.threads.stopped(&thread_id);
            }
            Notification::Error { error, will_retry: true } => self.retrying(failure(error), out),
            Notification::Error { will_retry: false, .. } => {}
        }
    }

    fn retrying(&mut self, why: Failure, out: &mut Outputs) {
        self.is_retrying = true;
        out.push(Output::Retrying(Some(why.to_string())));
        if matches!(why, Failure::NotSignedIn(_)) && !self.terminal.is_attached {
            self.rejections += 1;
            if self.rejections == REJECTIONS_MAX {
                out.push(Output::Failed(why));
            }
        }
    }

    fn item_started(&mut self, thread: &str, item: StartedItem) {
        let (id, item) = match item {
            StartedItem::CommandExecution { id, command } => (id, RunningItem::Command(command)),
            StartedItem::FileChange { id, changes } => (id, RunningItem::FileChange(changes)),
            StartedItem::McpToolCall(call) => (call.id.clone(), RunningItem::McpCall(call)),
            StartedItem::SubAgentActivity(activity) => return self.threads.spawned(activity),
            StartedItem::Other => return,
        };
        self.running.started(thread, &id, item);
    }

    fn item_completed(
        &mut self,
        thread: String,
        turn: String,
        item: CompletedItem,
        out: &mut Outputs,
    ) {
        self.rejections = 0;
        match item {
            CompletedItem::UserMessage { client_id, content } => {
                client_id.iter().for_each(|id| self.messages.started(id, &turn, out));
                if self.label(&thread).is_none() {
                    self.user_wrote(client_id.as_deref(), &content.unwrap_or_default(), out);
                }
            }
            CompletedItem::AgentMessage(message) => self.agent_message(thread, turn, message, out),
            CompletedItem::Plan { text: Some(plan) } => {
                let label = self.label(&thread);
                out.said(label.clone(), &plan);
                if label.is_none() {
                    out.push(Output::ProposedPlan(plan));
                }
            }
            CompletedItem::CommandExecution(item) => {
                self.action_ended(&thread, "commandExecution", &item, out);
            }
            CompletedItem::FileChange(item) => self.action_ended(&thread, "fileChange", &item, out),
            CompletedItem::McpToolCall(item) => {
                self.action_ended(&thread, "mcpToolCall", &item, out)
            }
            CompletedItem::Plan { text: None } | CompletedItem::Other => {}
        }
    }

    fn action_ended(&mut self, thread: &str, kind: &str, item: &ActionItem, out: &mut Outputs) {
        self.running.ended(thread, &item.id);
        let output_follows = self.calls.get(thread, &item.id).is_some();
        self.requests.item_ended(thread, kind, item, output_follows, &self.threads, out);
    }

    /// Either words, or an async question. Codex waits for neither, so a question that cannot be
    /// carried is recorded as refused with nothing written.
    fn agent_message(
        &mut self,
        thread: String,
        turn: String,
        message: AgentMessage,
        out: &mut Outputs,
    ) {
        let label = self.label(&thread);
        let questions = message.questions.map_or(Ok(Vec::new()), |Deferred(questions)| questions);
        let is_set_aside = label.as_deref() == Some(NativeRequest::OTHER_CONVERSATION);
        let question =
            match questions.map(|asked| questions::asynchronous(asked).filter(|_| !is_set_aside)) {
                Ok(None) => return out.said(label, message.text.as_deref().unwrap_or_default()),
                Ok(Some(question)) if self.async_questions.len() < OPEN_MAX => Ok(question),
                Ok(Some(_)) => Err(TOO_MANY.into()),
                Err(malformed) => Err(malformed.refusal()),
            };
        let key =
            Key { channel: Channel::Async, thread, turn, request: String::new(), item: message.id };
        let name = key.to_string();
        let ask = match question {
            Ok(question) => {
                self.async_questions.insert(name.clone(), (key.thread, question.clone()));
                Ask::Question(question)
            }
            Err(reason) => Ask::Unsupported { method: "request_user_input_async".into(), reason },
        };
        out.asked(&name, label, ask);
    }

    fn turn_completed(&mut self, thread: String, turn: Turn, out: &mut Outputs) {
        let end = TurnEnd { thread, turn: turn.id, status: turn.status };
        self.threads.turn_ended(&end);
        self.running.turn_ended(&end.thread);
        self.lookups.forget(|patch| patch.asked.turn_id == end.turn);
        self.requests.turn_ended(&end, &self.running, out);
        self.messages.turn_ended(&end, out);
        if self.label(&end.thread).is_none() {
            self.credit_async(Credit::AsTheyStand, out);
            out.push(match end.outcome() {
                TurnOutcome::Failed => Output::TurnFailed(failure(turn.error.unwrap_or_default())),
                outcome => Output::TurnEnded(outcome),
            });
        }
    }

    fn send(
        &mut self,
        key: String,
        record: RecordId,
        thread: Option<&str>,
        text: &str,
    ) -> Result<Vec<Output>, Undeliverable> {
        let root =
            self.root.as_ref().filter(|_| self.messages.open.has_room()).ok_or_else(not_now)?;
        let thread = thread.unwrap_or(&root.thread);
        let mut params = json!({"threadId": thread, "input": [{"type": "text", "text": text}]});
        if thread == root.thread
            && let Some(mode) = &root.mode
        {
            params["collaborationMode"] = mode.clone();
        }
        let mut out = Outputs::default();
        self.threads.carry_on();
        self.messages.send(key, record, params, &mut out);
        Ok(self.finish(out))
    }
}

impl Codec for CodexCodec {
    fn open(&mut self) -> Vec<Output> {
        let mut out = Outputs::default();
        self.handshake.open(&mut out);
        self.finish(out)
    }

    fn read(&mut self, frame: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        match Frame::of(parse_frame(frame)) {
            Some(Frame::Request { id, method, params }) => {
                self.request(&id, &method, &params, frame, &mut out);
            }
            Some(Frame::Notification { method, params }) if method == news::METHOD => {
                parse(&params).into_iter().for_each(|news| self.follow_terminal(news, &mut out));
            }
            Some(Frame::Notification { method, params }) => {
                self.notification(&method, &params, &mut out);
            }
            Some(Frame::Response { id, outcome }) => self.response(&id, outcome, &mut out),
            None => {}
        }
        self.finish(out)
    }

    fn reply(
        &mut self,
        key: &str,
        record: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        if let Some((thread, question)) = self.async_questions.get(key) {
            let answer = match reply {
                Reply::Answer(answer) => Some(answer),
                Reply::Decline => None,
                _ => return Err(wrong_kind()),
            };
            // In the terminal's own form, it shows there as the answer, and the proxy knows it for one.
            let text = match Key::parse(key).filter(|_| self.terminal.is_attached) {
                Some(key) => async_replies::write(&key.item, question, answer),
                None => question.restate(answer),
            };
            let mut outputs = self.send(key.to_owned(), record, Some(&thread.clone()), &text)?;
            if let Some(answered) = self.async_questions.remove(key) {
                self.async_answered.insert(key, answered);
            }
            let mut out = Outputs::default();
            self.credit_async(Credit::OnceWhole, &mut out);
            outputs.extend(self.finish(out));
            return Ok(outputs);
        }
        let mut out = Outputs::default();
        self.requests.reply(key, reply, &self.threads, &mut out)?;
        Ok(self.finish(out))
    }

    fn refuse(&mut self, key: &str, reason: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        self.async_questions.remove(key);
        if let Some(id) = self.requests.waiting_id(key).cloned() {
            let (key, method, reason) = (Some(key.into()), "a request".into(), reason.into());
            self.turn_down(Uncarried { id, key, thread: None, method, reason }, &mut out);
        }
        self.finish(out)
    }

    fn accepts_messages(&self) -> bool {
        // A message that joined a turn under interrupt would be dropped with it.
        self.root.is_some() && self.messages.open.has_room() && !self.threads.is_interrupting()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        self.send(record.to_string(), record, None, text)
    }

    fn message_ending_plan_mode(
        &mut self,
        record: RecordId,
        text: &str,
    ) -> Result<Vec<Output>, Undeliverable> {
        let root =
            self.root.as_mut().filter(|_| self.messages.open.has_room()).ok_or_else(not_now)?;
        if let Some(mode) = &mut root.mode {
            mode["mode"] = "default".into();
        }
        let mut outputs = self.message(record, text)?;
        outputs.push(Output::LeftPlanMode);
        Ok(outputs)
    }

    fn reports_every_action(&self) -> bool {
        self.sees_raw_calls
    }

    fn interrupt(&mut self) -> Vec<Output> {
        let mut out = Outputs::default();
        self.threads.interrupt(&mut out);
        self.finish(out)
    }
}

fn failure(error: TurnError) -> Failure {
    let message = error.additional_details.or(error.message);
    let message = message.unwrap_or_else(|| "the turn failed".into());
    let is_unauthorized = match error.codex_error_info {
        Some(ErrorCause::Named(name)) => name == "unauthorized",
        Some(ErrorCause::Detailed(causes)) => {
            causes.values().any(|cause| cause.http_status_code == Some(401))
        }
        None => false,
    };
    if is_unauthorized || message.starts_with("Missing environment variable") {
        Failure::NotSignedIn(message)
    } else {
        Failure::Other(message)
    }
}
