//! The codec's side of a terminal that shares its server: what the proxy tells it, and the requests that
//! only that terminal can answer.

use delegator_core::{Fact, Id, Question, TerminalReply, TerminalRoute};
use serde_json::{Value, json};

use super::CodexCodec;
use crate::provider::{
    codec::Output,
    codex::{
        frames::{notifications::UserInput, responses::ThreadOpened},
        handshake::{Opener, Root},
        key::Key,
        terminal::{
            async_replies::{self, AsyncReply},
            news::{ANSWERED_METHOD, TerminalNews},
        },
    },
    shared::{limits::OPEN_MAX, outputs::Outputs, parse::parse, rpc},
};

const FIRST_SCREEN: &str = "Codex has opened no conversation yet. It may be asking you to sign in, to \
    trust its folder or to pick one";

#[derive(Default)]
pub(super) struct Terminal {
    pub(super) is_attached: bool,
    /// The requests that are left to it, in the order of their arrival.
    left: Vec<Uncarried>,
    /// The last request that it was not shown.
    not_shown: Option<Value>,
    /// Its answers to async questions that have other fields still open.
    partial: Vec<AsyncReply>,
}

/// When the terminal is credited with an async question, whose fields it answers one at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Credit {
    OnceWhole,
    /// It can answer no more of them.
    AsTheyStand,
}

/// A request that the owner's inbox will not answer.
pub(super) struct Uncarried {
    pub(super) id: Value,
    /// The key under which it was asked, if it was.
    pub(super) key: Option<String>,
    pub(super) thread: Option<String>,
    pub(super) method: String,
    pub(super) reason: String,
}

impl Terminal {
    pub(super) fn holds(&self, id: &Value) -> bool {
        self.left.iter().any(|request| request.id == *id)
    }
}

impl Uncarried {
    /// The rest, such as a call of one of the terminal's own tools, it answers by itself.
    fn needs_a_person(&self) -> bool {
        self.method.to_lowercase().contains("request")
    }
}

impl CodexCodec {
    pub(super) fn follow_terminal(&mut self, news: TerminalNews, out: &mut Outputs) {
        match news {
            TerminalNews::Attached => {
                self.terminal.is_attached = true;
                out.push(Output::Terminal(Some(TerminalRoute::Proxy)));
                let keys = self.async_answered.iter().filter_map(|(key, _)| Key::parse(key));
                let calls: Vec<_> = keys.map(|key| key.item).collect();
                if !calls.is_empty() {
                    out.write(&json!({"method": ANSWERED_METHOD, "params": calls}));
                }
            }
            TerminalNews::Detached => {
                self.terminal.is_attached = false;
                self.credit_async(Credit::AsTheyStand, out);
                for request in std::mem::take(&mut self.terminal.left) {
                    self.turn_down(request, out);
                }
                out.push(Output::AskedInTerminal(None));
                out.push(Output::Terminal(None));
            }
            TerminalNews::Entered { result, is_new } => match parse(&result) {
                Ok(opened) => self.enter(opened, is_new, out),
                Err(malformed) => {
                    out.fail(format!("the terminal's thread cannot be read: {malformed}"))
                }
            },
            TerminalNews::OpenedSide { thread } => {
                self.sees_raw_calls = false;
                self.threads.opened_side(&thread);
            }
            TerminalNews::Replied { id, result } => {
                if self.lookups.holds(&id) {
                    self.actions.asked_elsewhere();
                }
                self.requests.replied_in_terminal(&id, &result, out);
                self.is_over(&id, out);
            }
            TerminalNews::HasHadTime => {
                if self.root.is_none() && self.handshake.opener == Opener::Terminal {
                    out.push(Output::AskedInTerminal(Some(FIRST_SCREEN.into())));
                }
            }
            TerminalNews::NotShown { id } => self.terminal.not_shown = Some(id),
            TerminalNews::Unanswered { id } => {
                self.requests.unanswered(&id, out);
                self.is_over(&id, out);
            }
            TerminalNews::RepliedAsync { replies } => self.replied_async(replies, out),
            TerminalNews::Interrupted { turn } => self.threads.was_interrupted(&turn),
        }
    }

    /// Leaves a request to the terminal, where someone may still want to answer it. One that no terminal
    /// shows is refused, so that the agent does not hang.
    pub(super) fn turn_down(&mut self, request: Uncarried, out: &mut Outputs) {
        let is_shown =
            self.terminal.is_attached && self.terminal.not_shown.as_ref() != Some(&request.id);
        if is_shown && self.terminal.left.len() < OPEN_MAX {
            if request.needs_a_person() {
                self.actions.asked_elsewhere();
            }
            self.terminal.left.push(request);
            return self.say_what_terminal_asks(out);
        }
        let Uncarried { id, key, thread, method, reason } = request;
        match key {
            Some(key) => self.requests.refuse(&key, &reason, out),
            None => {
                let key = format!("unsupported/{id}");
                out.unsupported(&rpc::refusal(&id, &reason), &key, thread, &method, reason);
            }
        }
    }

    fn is_over(&mut self, id: &Value, out: &mut Outputs) {
        self.lookups.forget(|patch| patch.id == *id);
        if self.terminal.holds(id) {
            self.terminal.left.retain(|request| request.id != *id);
            self.say_what_terminal_asks(out);
        }
    }

    fn say_what_terminal_asks(&self, out: &mut Outputs) {
        let first = self.terminal.left.iter().find(|request| request.needs_a_person());
        let about = first.map(|Uncarried { method, reason, .. }| format!("{method}: {reason}"));
        out.push(Output::AskedInTerminal(about));
    }

    fn enter(&mut self, opened: ThreadOpened, is_new: bool, out: &mut Outputs) {
        let Some(left) = self.root.as_ref().map(|root| root.thread.clone()) else {
            self.sees_raw_calls &= is_new;
            // Any first screen is gone now.
            self.say_what_terminal_asks(out);
            return self.root = self.handshake.bind_terminals(opened, out);
        };
        if left == opened.thread.id || !out.switch(&opened.thread.id, opened.thread.path.clone()) {
            return;
        }
        self.sees_raw_calls &= is_new;
        self.credit_async(Credit::AsTheyStand, out);
        self.threads.set_aside(&left);
        self.root = Some(Root::of(opened, None));
        // An answer would start a turn in a conversation that nobody is looking at.
        for (key, _) in self.async_questions.extract_if(.., |_, (thread, _)| *thread == left) {
            out.direct(&key, Fact::RequestGone, "the terminal moved on to another conversation");
        }
    }

    fn replied_async(&mut self, replies: Vec<AsyncReply>, out: &mut Outputs) {
        for reply in replies {
            let is_known = self.known_async().any(|(_, call, _)| reply.is_for(&call));
            if is_known && self.terminal.partial.len() < OPEN_MAX {
                self.terminal.partial.push(reply);
            } else {
                // Its record has closed, and the model gets it all the same.
                out.push(Output::Prompted(reply.to_string()));
            }
        }
        self.credit_async(Credit::OnceWhole, out);
    }

    /// Each async question that the terminal may answer, with its key and its call.
    fn known_async(&self) -> impl Iterator<Item = (&String, String, &Question)> {
        let known = self.async_questions.iter().chain(self.async_answered.iter());
        known.filter_map(|(key, (_, question))| Some((key, Key::parse(key)?.item, question)))
    }

    /// One that the inbox has tried to answer too is credited as it stands, since that answer has lost.
    pub(super) fn credit_async(&mut self, credit: Credit, out: &mut Outputs) {
        let answered: Vec<_> = self
            .known_async()
            .filter_map(|(key, call, question)| {
                let answer = async_replies::answer_to(&call, question, &self.terminal.partial)?;
                let is_due = credit == Credit::AsTheyStand
                    || self.async_answered.get(key).is_some()
                    || answer.0.iter().all(|field| !field.values.is_empty());
                is_due.then(|| (key.clone(), call, answer))
            })
            .collect();
        for (key, call, answer) in answered {
            self.terminal.partial.retain(|reply| !reply.is_for(&call));
            self.async_questions.remove(&key);
            self.async_answered.remove(&key);
            self.messages.lost(&key);
            let detail = "the terminal's message that answers it was the first";
            out.answered_in_terminal(&key, Some(TerminalReply::Answer(answer)), detail);
        }
    }

    /// A `userMessage` item of the session's own thread. The bridge's own have a record's id.
    pub(super) fn user_wrote(
        &self,
        client_id: Option<&str>,
        content: &[UserInput],
        out: &mut Outputs,
    ) {
        let is_ours = client_id.is_none_or(|id| id.len() == 32 && id.parse::<Id>().is_ok());
        let texts: Vec<_> = content.iter().filter_map(|part| part.text.as_deref()).collect();
        let text = texts.join("\n");
        if !is_ours && !text.trim().is_empty() && async_replies::read(&text).is_empty() {
            out.push(Output::Prompted(text));
        }
    }

    /// The terminal's user can change the mode and the model, which the bridge's next turn must not undo.
    pub(super) fn mode_changed(&mut self, thread: &str, mut mode: Value, out: &mut Outputs) {
        let Some(root) = self.root.as_mut().filter(|root| root.thread == thread) else { return };
        if !self.terminal.is_attached {
            return;
        }
        let was_planning = root.is_planning();
        // They belong to the mode, and Codex fills them in again for whichever is named.
        if let Some(settings) = mode.get_mut("settings").and_then(Value::as_object_mut) {
            settings.remove("developer_instructions");
        }
        root.mode = Some(mode).filter(Value::is_object);
        if was_planning && !root.is_planning() {
            out.push(Output::LeftPlanMode);
        }
    }
}
