//! What the relay does with an agent's output.

use delegator_core::{
    Ask, Asking, Circumstance, Command, Evidence, Fact, NativeRequest, News, RecordId, Timestamp,
    limits::shortened,
};

use super::{Effect, Phase, Relay};
use crate::{bridge::Notice, provider::Output};

impl Relay {
    pub(crate) fn frame(&mut self, frame: &str, now: Timestamp) {
        self.now = now;
        let outputs = self.codec.read(frame);
        if self.sees_every_action && !self.codec.reports_every_action() {
            self.announce();
        }
        self.carry_out(outputs);
        self.show_life();
        self.advance();
    }

    pub(crate) fn gap(&mut self, bytes: u64) {
        self.outbox.capture(Command::Gap { bytes }, 0);
        self.notice(Notice::Gap(bytes));
    }

    pub(super) fn carry_out(&mut self, outputs: Vec<Output>) {
        let mut described = None;
        for output in outputs {
            if matches!(output, Output::Asked(_) | Output::Said { .. } | Output::Acted(_)) {
                self.retrying(None);
            }
            match output {
                Output::Circumstances { key, circumstances } => {
                    described = Some((key, circumstances))
                }
                Output::Write(frame) => self.effects.push(Effect::Write(frame)),
                Output::Bound { native, history } => {
                    self.outbox.send_if_room(Command::Bind { native, history })
                }
                Output::Asked(request) => {
                    let own = described.take().filter(|(key, _)| *key == request.key);
                    self.asked(request, own.map(|(_, said)| said).unwrap_or_default());
                }
                Output::Evidence { key, evidence } => {
                    if let Some((record, evidence)) = self.admit(&key, evidence) {
                        self.outbox.send(Command::Observe { record, evidence });
                    }
                }
                Output::ConsultHistory { key, then } => {
                    if let Some((record, then)) = self.admit(&key, then) {
                        self.outbox.read_history(record, then);
                    }
                }
                Output::Said { thread, text } => self.said(thread, text),
                Output::Working => self.set_working(true),
                Output::Idle => self.set_working(false),
                Output::TurnEnded(outcome) => self.turn_ended(outcome),
                Output::TurnFailed(failure) => self.turn_failed(failure),
                Output::Failed(failure) => self.stop(Some(self.masked(failure).into())),
                Output::ProposedPlan(plan) => self.proposed(plan),
                Output::LeftPlanMode => self.tell(News::LeftPlanMode, 0),
                Output::Retrying(why) => self.retrying(why),
                Output::Acted(act) => self.acted(*act),
                Output::Terminal(route) => self.terminal_changed(route),
                Output::AnsweredInTerminal { key, evidence, reply } => {
                    self.answered_in_terminal(&key, evidence, reply)
                }
                Output::AskedInTerminal(about) => self.asked_in_terminal(about),
                Output::Prompted(prompt) => self.prompted_in_terminal(prompt),
                Output::Switched { native, history } => self.switched(native, history),
            }
        }
    }

    /// The record that some evidence is about, if it should be recorded.
    pub(super) fn admit(
        &mut self,
        key: &str,
        mut evidence: Evidence,
    ) -> Option<(RecordId, Evidence)> {
        let tracked = self.tracker.by_key(key)?;
        self.secrets.hide_in_excerpt(&mut evidence.detail);
        tracked.is_gone |= matches!(evidence.fact, Fact::RequestGone | Fact::AnsweredInTerminal);
        Some((tracked.record, tracked.guard.admit(evidence, self.phase >= Phase::Stopping)?))
    }

    fn asked(&mut self, request: NativeRequest, circumstances: Vec<Circumstance>) {
        if matches!(request.ask, Ask::Unsupported { .. }) {
            return self.record_refusal(request);
        }
        self.terminal.may_answer(&request);
        let is_repeat = self.tracker.by_key(&request.key).is_some_and(|tracked| {
            tracked.request.as_ref() == Some(&request) && tracked.circumstances == circumstances
        });
        if is_repeat {
            return;
        }
        // A reply to the earlier revision must never reach the new one (R4).
        if let Some(earlier) = self.tracker.by_key(&request.key) {
            earlier.guard.request_ended();
            earlier.finish();
        }
        if self.phase >= Phase::Stopping {
            self.refuse_natively(&request.key, "the session is ending");
            return self.tracker.free_key(&request.key);
        }
        if let Err(refusal) = self.tracker.check_room() {
            self.tracker.free_key(&request.key);
            return self.refuse(&request, &refusal.to_string());
        }
        let mut asking = Asking::new(RecordId(self.outbox.mint()), request.clone());
        asking.context = self.last_words.clone().filter(|_| request.thread.is_none());
        asking.circumstances.clone_from(&circumstances);
        self.secrets.hide_in(&mut asking);
        self.tracker.track(asking.record, request.key.clone(), Some(request)).circumstances =
            circumstances;
        self.outbox.send(asking.into());
    }

    pub(super) fn refuse_natively(&mut self, key: &str, reason: &str) {
        if let Some(tracked) = self.tracker.by_key(key) {
            tracked.is_gone = true;
        }
        let outputs = self.codec.refuse(key, reason);
        self.carry_out(outputs);
    }

    /// Turns down a request that cannot be recorded as it is, and records that instead.
    pub(super) fn refuse(&mut self, request: &NativeRequest, reason: &str) {
        self.refuse_natively(&request.key, reason);
        let method =
            if matches!(request.ask, Ask::Permission(_)) { "a permission" } else { "a question" };
        let ask = Ask::Unsupported { method: method.into(), reason: reason.into() };
        self.record_refusal(NativeRequest {
            key: request.key.clone(),
            thread: request.thread.clone(),
            ask,
        });
    }

    fn record_refusal(&mut self, request: NativeRequest) {
        let mut asking = Asking::new(RecordId(self.outbox.mint()), request);
        self.secrets.hide_in(&mut asking);
        let NativeRequest { key, thread, ask } = &mut asking.native;
        for text in ask.texts_mut().into_iter().chain([key]).chain(thread) {
            *text = shortened(text).into();
        }
        self.outbox.send_if_room(asking.into());
    }
}
