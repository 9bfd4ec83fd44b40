//! Routes the app-server's frames.

use std::collections::BTreeMap;

use delegator_core::{Ask, Question, RecordId, Reply};
use serde_json::{Value, json};

use super::{
    handshake::{Handshake, Root},
    key::{Channel, Key},
    messages::Messages,
    requests::Requests,
    threads::{Threads, TurnEnd},
    translate::{self, Translation},
};
use crate::provider::{
    Codec, Failure, Output, RunSettings, Undeliverable,
    shared::{
        Activity, Json, OPEN_MAX, Outbox, REJECTIONS_MAX, Recent, TOO_MANY, not_now, parse_frame,
        rpc::{self, Frame},
        wrong_kind,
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
    /// Unfinished items with their thread. A request may only refer to its action.
    running: Recent<(String, Value)>,
    /// How often in a row the model's server has rejected the key.
    rejections: u64,
    activity: Activity,
}

impl CodexCodec {
    pub(super) fn new(settings: RunSettings) -> Self {
        Self {
            handshake: Handshake::new(settings),
            root: None,
            threads: Threads::default(),
            requests: Requests::default(),
            messages: Messages::default(),
            async_questions: BTreeMap::new(),
            running: Recent::default(),
            rejections: 0,
            activity: Activity::default(),
        }
    }

    fn finish(&mut self, out: Outbox) -> Vec<Output> {
        let working = self.threads.any_working() || self.messages.any_open();
        if !working {
            self.threads.carry_on();
        }
        self.activity.report(working, out)
    }

    /// The sub-agent's name; none for the main thread.
    fn label(&self, thread: &str) -> Option<String> {
        let is_root =
            thread.is_empty() || self.root.as_ref().is_some_and(|root| root.thread == thread);
        (!is_root).then(|| self.threads.name(thread))
    }

    fn request(&mut self, id: &Value, method: &str, params: &Value, frame: &str, out: &mut Outbox) {
        // Codex repeats a pending request to a client that rejoins its thread.
        if self.requests.holds(id) {
            return;
        }
        let thread = params["threadId"].text();
        let running = self.running.values().filter(|(owner, _)| owner == thread);
        let running: Vec<_> = running.map(|(_, item)| item).collect();
        let translation = if self.requests.has_room() {
            translate::request(method, params, frame, &running)
        } else {
            Err(TOO_MANY.into())
        };
        match translation {
            Ok(Translation { channel, item, ask, replies }) => {
                let key = key(channel, params, id.to_string(), item);
                let name = key.to_string();
                self.requests.add(key, id.clone(), replies, out);
                out.asked(&name, self.label(thread), ask);
            }
            Err(reason) => {
                out.write(&rpc::refusal(id, &reason));
                let ask = Ask::Unsupported { method: method.to_owned(), reason };
                out.asked(&format!("unsupported/{id}"), self.label(thread), ask);
            }
        }
    }

    fn response(&mut self, id: &Value, outcome: Result<&Value, &Value>, out: &mut Outbox) {
        if self.handshake.awaits(id) {
            self.root = self.handshake.step(outcome, out);
        } else if let Err(why) = self.messages.response(id, outcome, &self.threads, out) {
            out.push(Output::TurnFailed(Failure::Other(why)));
        } else if outcome.is_err() {
            self.threads.request_failed(id.text());
        }
    }

    fn notification(&mut self, method: &str, params: &Value, out: &mut Outbox) {
        let (thread, item) = (params["threadId"].text(), &params["item"]);
        match method {
            "turn/started" => self.threads.turn_started(thread, params["turn"]["id"].text(), out),
            "turn/completed" => self.turn_completed(params, out),
            "item/started" => self.item_started(thread, item),
            "item/completed" => self.item_completed(params, out),
            "item/commandExecution/outputDelta" => {
                self.requests.output(thread, params["itemId"].text(), out)
            }
            "rawResponseItem/completed" if item["type"] == "function_call_output" => {
                self.requests.echoed(thread, item, out);
            }
            "serverRequest/resolved" => {
                self.requests.resolved(&params["requestId"], &self.threads, out)
            }
            "thread/closed" => self.threads.stopped(thread),
            "thread/status/changed"
                if matches!(params["status"]["type"].text(), "systemError" | "notLoaded") =>
            {
                self.threads.stopped(thread);
            }
            "error" if params["willRetry"] == true => {
                if let failure @ Failure::NotSignedIn(_) = failure(&params["error"]) {
                    self.rejections += 1;
                    if self.rejections == REJECTIONS_MAX {
                        out.push(Output::Failed(failure));
                    }
                }
            }
            _ => {}
        }
    }

    fn item_started(&mut self, thread: &str, item: &Value) {
        match item["type"].text() {
            "commandExecution" | "fileChange" | "mcpToolCall" => {
                let id = item_id(thread, item["id"].text());
                self.running.insert(&id, (thread.to_owned(), item.clone()));
            }
            "subAgentActivity" => self.threads.spawned(item),
            _ => {}
        }
    }

    fn item_completed(&mut self, params: &Value, out: &mut Outbox) {
        let (thread, item) = (params["threadId"].text(), &params["item"]);
        self.rejections = 0;
        self.running.remove(&item_id(thread, item["id"].text()));
        match item["type"].text() {
            "userMessage" => self.messages.taken(item, params["turnId"].text(), out),
            "agentMessage" | "plan" => match translate::async_question(item) {
                Some(question) => self.ask_async(params, question, out),
                None => out.said(self.label(thread), item["text"].text()),
            },
            "commandExecution" | "fileChange" | "mcpToolCall" => {
                self.requests.item_ended(thread, item, &self.threads, out);
            }
            _ => {}
        }
    }

    fn ask_async(&mut self, params: &Value, question: Question, out: &mut Outbox) {
        let (thread, item) = (params["threadId"].text(), params["item"]["id"].text());
        let key = key(Channel::Async, params, String::new(), item.to_owned()).to_string();
        let ask = if self.async_questions.len() < OPEN_MAX {
            self.async_questions.insert(key.clone(), (thread.to_owned(), question.clone()));
            Ask::Question(question)
        } else {
            Ask::Unsupported { method: "request_user_input_async".into(), reason: TOO_MANY.into() }
        };
        out.asked(&key, self.label(thread), ask);
    }

    fn turn_completed(&mut self, params: &Value, out: &mut Outbox) {
        let end = TurnEnd::of(params);
        self.threads.turn_ended(&end);
        let is_running = |item: &str| {
            let running = self.running.get(&item_id(&end.thread, item));
            running.is_some_and(|(_, item)| item["type"] == "commandExecution")
        };
        self.requests.turn_ended(&end, is_running, out);
        self.messages.turn_ended(&end, out);
        // Only a command outlives its turn. Any other item left here would be mistaken for a later one.
        for (thread, item) in self.running.values_mut() {
            if *thread == end.thread && item["type"] != "commandExecution" {
                *item = Value::Null;
            }
        }
        if end.status == "failed" && self.label(&end.thread).is_none() {
            out.push(Output::TurnFailed(failure(&params["turn"]["error"])));
        }
    }

    fn send(
        &mut self,
        key: String,
        record: RecordId,
        thread: Option<&str>,
        text: &str,
    ) -> Result<Vec<Output>, Undeliverable> {
        let root = self.root.as_ref().filter(|_| self.messages.has_room()).ok_or_else(not_now)?;
        let thread = thread.unwrap_or(&root.thread);
        let mut params = json!({"threadId": thread, "input": [{"type": "text", "text": text}]});
        if thread == root.thread && !root.mode.is_null() {
            params["collaborationMode"] = root.mode.clone();
        }
        let mut out = Outbox::default();
        self.threads.carry_on();
        self.messages.send(key, record, params, &mut out);
        Ok(self.finish(out))
    }
}

impl Codec for CodexCodec {
    fn open(&mut self) -> Vec<Output> {
        let mut out = Outbox::default();
        self.handshake.open(&mut out);
        self.finish(out)
    }

    fn read(&mut self, frame: &str) -> Vec<Output> {
        let mut out = Outbox::default();
        match Frame::of(&parse_frame(frame)) {
            Some(Frame::Request { id, method, params }) => {
                self.request(id, method, params, frame, &mut out)
            }
            Some(Frame::Notification { method, params }) => {
                self.notification(method, params, &mut out)
            }
            Some(Frame::Response { id, outcome }) => self.response(id, outcome, &mut out),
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
            let text = match reply {
                Reply::Answer(answer) => question.restate(Some(answer)),
                Reply::Decline => question.restate(None),
                _ => return Err(wrong_kind()),
            };
            let outputs = self.send(key.to_owned(), record, Some(&thread.clone()), &text)?;
            self.async_questions.remove(key);
            return Ok(outputs);
        }
        let mut out = Outbox::default();
        self.requests.reply(key, reply, &self.threads, &mut out)?;
        Ok(self.finish(out))
    }

    fn refuse(&mut self, key: &str, reason: &str) -> Vec<Output> {
        let mut out = Outbox::default();
        self.async_questions.remove(key);
        self.requests.refuse(key, reason, &mut out);
        self.finish(out)
    }

    fn accepts_messages(&self) -> bool {
        // A message that joined a turn under interrupt would be dropped with it.
        self.root.is_some() && self.messages.has_room() && !self.threads.is_interrupting()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        self.send(record.to_string(), record, None, text)
    }

    fn interrupt(&mut self) -> Vec<Output> {
        let mut out = Outbox::default();
        self.threads.interrupt(&mut out);
        self.finish(out)
    }
}

fn key(channel: Channel, params: &Value, request: String, item: String) -> Key {
    let [thread, turn] = ["threadId", "turnId"].map(|name| params[name].text().to_owned());
    Key { channel, thread, turn, request, item }
}

fn item_id(thread: &str, item: &str) -> String {
    format!("{thread}/{item}")
}

fn failure(error: &Value) -> Failure {
    let message = error["additionalDetails"].words().or_else(|| error["message"].words());
    let message = message.unwrap_or_else(|| "the turn failed".into());
    let info = &error["codexErrorInfo"];
    let mut causes = info.as_object().into_iter().flat_map(|causes| causes.values());
    if info == "unauthorized"
        || causes.any(|cause| cause["httpStatusCode"] == 401)
        || message.starts_with("Missing environment variable")
    {
        Failure::NotSignedIn(message)
    } else {
        Failure::Other(message)
    }
}
