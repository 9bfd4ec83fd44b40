//! Routes the hooks and the transcript rows of a terminal session.

use std::path::PathBuf;

use delegator_core::{RecordId, Reply, TerminalRoute, Timestamp};

use super::{
    calls::{Calls, Join},
    dialogs::{self, Dialogs},
    frames::{Frame, Hook, Order, Sign},
    messages::Messages,
    sub_agents::SubAgents,
    turn::{End, Turn},
    uncarried::{Prompt, Uncarried},
};
use crate::provider::{
    agent::RunSettings,
    claude::{
        actions::ClaudeActions,
        codec::NOT_SIGNED_IN,
        findings::CallResult,
        frames::{
            hooks::{Dialog, Event, Payload},
            transcript::{Origin, Row, RowKind},
        },
        ids::Key,
        replies::Translation,
    },
    codec::{Codec, Failure, Output, Undeliverable},
    shared::{
        activity::Activity, frame::parse_frame, limits::OPEN_MAX, outputs::Outputs, parse::parse,
        reasons::not_now,
    },
};

/// What is said of a Claude from which no hook has called.
pub(crate) const UNCONFIRMED: &str = "Claude has not confirmed Delegator's hooks. It runs none until its \
    first screens are done and its folder is trusted, nor if its settings turn hooks off";

struct Conversation {
    session: String,
    transcript: PathBuf,
    /// Rows from before this are copies, of the conversation that it was forked from.
    since: Option<Timestamp>,
    has_inbox: bool,
}

#[derive(Default)]
pub(crate) struct TerminalCodec {
    /// None until Claude has confirmed the hooks. No channel is claimed before that.
    conversation: Option<Conversation>,
    turn: Turn,
    calls: Calls,
    /// The dialogs whose calls are not known yet, each with its hook and the time at which it came.
    unjoined: Vec<(Hook, Dialog, Timestamp)>,
    dialogs: Dialogs,
    uncarried: Uncarried,
    messages: Messages,
    sub_agents: SubAgents,
    actions: ClaudeActions,
    has_missed_rows: bool,
    is_planning: bool,
    activity: Activity,
}

impl TerminalCodec {
    pub(crate) fn new(settings: &RunSettings) -> Self {
        Self {
            is_planning: settings.plan || settings.mode.as_deref() == Some("plan"),
            ..Self::default()
        }
    }

    fn finish(&mut self, out: Outputs) -> Vec<Output> {
        self.activity.report(self.turn.is_running || self.sub_agents.any_working(), out)
    }

    /// A session's start. Only the process that the bridge started may name its conversation, or the one to
    /// which that hands it with the left arrow.
    fn enter(&mut self, next: Conversation, from: u64, now: Timestamp, out: &mut Outputs) {
        let history = Some(next.transcript.to_string_lossy().into_owned());
        match &mut self.conversation {
            Some(current) if current.session == next.session => {
                return current.has_inbox = next.has_inbox;
            }
            Some(_) => {
                self.end_turn(End::Unknown, out);
                self.sub_agents.stopped(None, now);
                out.switch(&next.session, history);
            }
            None => {
                self.uncarried.remove(None, out);
                out.push(Output::Terminal(Some(TerminalRoute::Hooks)));
                out.bind(&next.session, history);
            }
        }
        Order::Follow { agent: None, path: next.transcript.clone(), from }.give(out);
        self.conversation = Some(next);
    }

    fn hook(&mut self, hook: Hook, payload: Payload, now: Timestamp, out: &mut Outputs) {
        let Payload { session_id, permission_mode, agent_id, event, .. } = payload;
        let agent = agent_id.as_deref();
        let Some(conversation) = self.conversation.as_ref().filter(|own| own.session == session_id)
        else {
            return Order::Release(hook).give(out);
        };
        if agent.is_none()
            && permission_mode.is_some_and(|mode| mode != "plan")
            && std::mem::take(&mut self.is_planning)
        {
            out.push(Output::LeftPlanMode);
        }
        match (event, agent) {
            (Event::PermissionRequest(dialog), None) if self.unjoined.len() < OPEN_MAX => {
                self.turn.is_running = true;
                self.unjoined.push((hook, dialog, now));
            }
            (Event::PermissionRequest(dialog), _) => {
                Order::Release(hook).give(out);
                self.leave_to_terminal(agent, Prompt::of_dialog(&dialog), out);
            }
            (Event::Elicitation { message }, _) => {
                self.uncarried.add(agent, Prompt::of_form(message), out);
            }
            (Event::ElicitationResult, _) => self.uncarried.remove(agent, out),
            // It comes seconds after any prompt, and is the only sign of one that has no hook.
            (Event::Notification { notification_type, message }, _) => {
                let is_known = !(self.dialogs.is_empty()
                    && self.unjoined.is_empty()
                    && self.uncarried.is_empty());
                if notification_type.as_deref() == Some("permission_prompt")
                    && !is_known
                    && self.turn.is_running
                {
                    self.leave_to_terminal(
                        agent,
                        Prompt::of_any_call(message.unwrap_or_else(|| "a permission".into())),
                        out,
                    );
                }
            }
            (Event::Stop { background_tasks }, None) => {
                if background_tasks.is_some_and(|tasks| tasks.is_empty()) {
                    self.sub_agents.stopped(None, now);
                }
                self.turn.announce(End::Finished, now);
            }
            (Event::StopFailure { error, last_assistant_message: words }, None) => {
                let failure = if error.as_deref() == Some(NOT_SIGNED_IN) {
                    Failure::NotSignedIn
                } else {
                    Failure::Other
                };
                let why = words.or(error).unwrap_or_else(|| "the turn failed".into());
                self.turn.announce(End::Failed(failure(why)), now);
            }
            (Event::Interrupt, None) => self.turn.announce(End::Interrupted, now),
            (Event::SessionEnd, None) => self.end_turn(End::Unknown, out),
            (Event::SubagentStart { agent_type }, Some(agent)) => {
                self.sub_agents.started(agent, agent_type, &conversation.transcript, out);
            }
            (Event::SubagentStop | Event::StopFailure { .. } | Event::Interrupt, Some(_)) => {
                self.sub_agents.stopped(agent, now);
            }
            _ => {}
        }
    }

    fn leave_to_terminal(&mut self, agent: Option<&str>, prompt: Prompt, out: &mut Outputs) {
        self.actions.asked_in_terminal();
        self.uncarried.add(agent, prompt, out);
    }

    fn row(&mut self, agent: Option<&str>, row: &Row, now: Timestamp, out: &mut Outputs) {
        let uuid = row.uuid.as_deref();
        if let Some((origin, prompt)) = row.kind.prompt().filter(|_| agent.is_none()) {
            // An attachment joins the running turn.
            if matches!(row.kind, RowKind::User(_)) && self.turn.has_begun() {
                self.end_turn(End::Unknown, out);
            }
            self.turn.is_running = true;
            self.activity.note(true, out);
            match origin {
                Origin::Human if !prompt.trim().is_empty() => out.push(Output::Prompted(prompt)),
                Origin::Peer => {
                    self.messages.prompted(&prompt, uuid.unwrap_or("with no uuid"), out)
                }
                _ => {}
            }
        }
        match &row.kind {
            RowKind::Assistant { message } if !message.is_synthetic() => {
                let thread = self.sub_agents.name(agent);
                if agent.is_none() {
                    self.turn.model_replied();
                    message.tool_uses().for_each(|used| self.calls.made(used));
                }
                message.texts().for_each(|text| out.said(thread.clone(), text));
                for used in message.tool_uses() {
                    self.uncarried.call_made(used);
                    self.actions.called(used, thread.clone(), out);
                }
            }
            RowKind::CallStarted { tool_use_id: call } => {
                self.calls.decided(call, now);
                self.dialogs.call_started(call, out);
                self.uncarried.call_went_on(agent, call, out);
            }
            RowKind::User(user) => {
                for block in user.message.tool_results() {
                    let call = &block.tool_use_id;
                    let result = || CallResult::of_row(uuid, user, block).quotable();
                    self.calls.decided(call, now);
                    // First, so that the timeline can tell who decided.
                    self.dialogs.call_ended(call, result(), out);
                    if let Some(reply) = result().reply_in_terminal(None) {
                        self.actions.decided_in_terminal(call, &reply);
                    }
                    self.actions.returned(call, result(), out);
                    self.uncarried.call_went_on(agent, call, out);
                }
            }
            RowKind::System { subtype }
                if agent.is_none() && subtype.as_deref() == Some("turn_duration") =>
            {
                self.end_turn(End::Finished, out);
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, otherwise: End, out: &mut Outputs) {
        let Some(end) = self.turn.end(otherwise) else { return };
        self.unjoined.drain(..).for_each(|(hook, ..)| Order::Release(hook).give(out));
        self.calls.turn_ended();
        self.dialogs.turn_ended(&end.evidence(), out);
        self.messages.turn_ended(&end.evidence(), out);
        self.uncarried.remove(None, out);
        out.push(end.into_output());
    }

    fn pass_time(&mut self, now: Timestamp, out: &mut Outputs) {
        for (hook, dialog, shown) in std::mem::take(&mut self.unjoined) {
            let asked = match self.calls.join(&dialog, shown, now) {
                Join::NotYet => {
                    self.unjoined.push((hook, dialog, shown));
                    continue;
                }
                Join::TooLate => {
                    Order::Release(hook).give(out);
                    continue;
                }
                Join::Never => None,
                Join::Call(call) => Some(call)
                    .zip(self.dialogs.check_room().and_then(|()| dialogs::translate(&dialog)).ok()),
            };
            let Some((call, Translation { ask, circumstances, replies })) = asked else {
                Order::Release(hook).give(out);
                self.leave_to_terminal(None, Prompt::of_dialog(&dialog), out);
                continue;
            };
            let key = Key::of_hook(hook, &call);
            self.activity.note(true, out);
            self.actions.requested(&key, None, &ask, out);
            out.circumstances(&key.to_string(), circumstances);
            out.asked(&key.to_string(), None, ask);
            self.dialogs.add(&key, hook, dialog, replies);
        }
        for prompt in self.dialogs.stranded(now, out) {
            self.uncarried.add(None, prompt, out);
        }
        for agent in self.sub_agents.take_ended(now, out) {
            self.uncarried.remove(Some(&agent), out);
        }
        if self.turn.is_due(now) {
            self.end_turn(End::Unknown, out);
        }
        self.messages.pass_time(self.turn.is_running, now, out);
    }
}

impl Codec for TerminalCodec {
    fn read(&mut self, frame: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        let Ok(Frame { at: now, sign }) = serde_json::from_str(frame) else { return Vec::new() };
        match sign {
            Sign::Hook { number, payload, transcript_bytes, is_of_agent, has_inbox } => {
                match parse(&payload) {
                    Ok(Payload {
                        event: Event::SessionStart { source },
                        session_id: session,
                        transcript_path: Some(path),
                        agent_id: None,
                        ..
                    }) => {
                        let is_fork = source.as_deref() == Some("fork");
                        if is_of_agent || (is_fork && self.conversation.is_some()) {
                            let next = Conversation {
                                session,
                                transcript: path.into(),
                                since: is_fork.then_some(now),
                                has_inbox,
                            };
                            self.enter(next, transcript_bytes, now, &mut out);
                        }
                    }
                    Ok(payload) => self.hook(number, payload, now, &mut out),
                    Err(malformed) => {
                        malformed.log("hook");
                        Order::Release(number).give(&mut out);
                    }
                }
            }
            Sign::HookLeft(hook) => {
                self.unjoined.retain(|(waiting, ..)| *waiting != hook);
                self.dialogs.hook_left(hook, now);
            }
            Sign::Row { agent, line } => match parse::<Row>(&parse_frame(&line)) {
                Ok(row) => {
                    let since = self.conversation.as_ref().and_then(|current| current.since);
                    if row.timestamp.zip(since).is_none_or(|(written, since)| written >= since) {
                        self.row(agent.as_deref(), &row, now, &mut out);
                    }
                }
                Err(malformed) => {
                    malformed.log("transcript row");
                    self.has_missed_rows = true;
                }
            },
            Sign::RowMissed => self.has_missed_rows = true,
            Sign::Unsent { key, why } => self.messages.unsent(&key, why, &mut out),
            Sign::Unconfirmed if self.conversation.is_none() => {
                self.uncarried.add(None, Prompt::of_any_call(UNCONFIRMED.into()), &mut out)
            }
            Sign::Unconfirmed | Sign::Tick => {}
        }
        self.pass_time(now, &mut out);
        self.finish(out)
    }

    fn reply(
        &mut self,
        key: &str,
        _: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable> {
        let mut out = Outputs::default();
        self.dialogs.reply(key, reply, &mut out)?;
        Ok(self.finish(out))
    }

    /// Someone at the terminal may still answer it, so it is not denied.
    fn refuse(&mut self, key: &str, _: &str) -> Vec<Output> {
        let mut out = Outputs::default();
        if let Some(prompt) = self.dialogs.give_up(key, &mut out) {
            self.uncarried.add(None, prompt, &mut out);
        }
        self.finish(out)
    }

    /// In a turn a message would wait inside Claude, from where `/clear` could take it into another conversation.
    fn accepts_messages(&self) -> bool {
        self.conversation.as_ref().is_some_and(|current| current.has_inbox)
            && !self.turn.is_running
            && !self.messages.any_awaited()
    }

    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        let session = &self.conversation.as_ref().ok_or_else(not_now)?.session;
        let mut out = Outputs::default();
        self.messages.send(record, session, text, &mut out);
        Ok(self.finish(out))
    }

    fn reports_every_action(&self) -> bool {
        !self.has_missed_rows
    }
}
