//! Which threads are at work. Sub-agents share the pipe, each with turns of its own.

use std::collections::BTreeMap;

use delegator_core::{Evidence, Fact, NativeRequest, TurnOutcome};
use serde_json::json;

use super::frames::notifications::SubAgentActivity;
use crate::provider::shared::{limits::OPEN_MAX, outputs::Outputs, recent::Recent, rpc};

/// The end of one turn.
#[derive(Clone)]
pub(super) struct TurnEnd {
    pub(super) thread: String,
    pub(super) turn: String,
    /// None if it could not be read.
    pub(super) status: Option<String>,
}

impl TurnEnd {
    pub(super) fn completed(&self) -> bool {
        self.status.as_deref() == Some("completed")
    }

    pub(super) fn interrupted(&self) -> bool {
        self.status.as_deref() == Some("interrupted")
    }

    pub(super) fn outcome(&self) -> TurnOutcome {
        match self.status.as_deref() {
            Some("completed") => TurnOutcome::Finished,
            Some("failed") => TurnOutcome::Failed,
            Some("interrupted") => TurnOutcome::Interrupted,
            _ => TurnOutcome::Unknown,
        }
    }

    pub(super) fn cite(&self, fact: Fact) -> Evidence {
        let status = self.status.as_deref().unwrap_or("unknown");
        Evidence::direct(fact, format!("turn/completed {} with status {status}", self.turn))
    }

    /// For a delivery whose completion is the turn's.
    pub(super) fn evidence(&self) -> Evidence {
        self.cite(if self.completed() { Fact::Finished } else { Fact::Aborted })
    }
}

#[derive(Default)]
pub(super) struct Threads {
    /// Each working thread's turn; none while a new sub-agent is about to start its first.
    working: BTreeMap<String, Option<String>>,
    names: Recent<String>,
    /// The terminal's side conversations.
    sides: Recent<()>,
    /// The last turn that ended on each thread.
    ended: Recent<TurnEnd>,
    /// The turns that were sent an interrupt.
    interrupted: Recent<()>,
    /// Whether turns that start now belong to work which the owner has interrupted.
    interrupting: bool,
}

impl Threads {
    pub(super) fn any_working(&self) -> bool {
        !self.working.is_empty()
    }

    /// A side conversation is no work of the session's, whose last stop still stands.
    pub(super) fn only_sides_work(&self) -> bool {
        self.working.keys().all(|thread| self.sides.get(thread).is_some())
    }

    pub(super) fn opened_side(&mut self, thread: &str) {
        self.sides.insert(thread, ());
        self.set_aside(thread);
    }

    pub(super) fn name(&self, thread: &str) -> String {
        self.names.get(thread).map_or(thread, String::as_str).to_owned()
    }

    /// A thread is, or has become, a conversation beside the session's own.
    pub(super) fn set_aside(&mut self, thread: &str) {
        self.names.insert(thread, NativeRequest::OTHER_CONVERSATION.into());
    }

    /// Someone else has had this turn interrupted.
    pub(super) fn was_interrupted(&mut self, turn: &str) {
        self.interrupted.insert(turn, ());
    }

    pub(super) fn is_interrupted(&self, turn: &str) -> bool {
        self.interrupted.get(turn).is_some()
    }

    pub(super) fn is_interrupting(&self) -> bool {
        self.interrupting
    }

    pub(super) fn ending(&self, turn: &str) -> Option<&TurnEnd> {
        self.ended.values().find(|end| end.turn == turn)
    }

    pub(super) fn spawned(&mut self, activity: SubAgentActivity) {
        let thread = &activity.agent_thread_id;
        let is_new = self.ended.get(thread).is_none() && self.names.get(thread).is_none();
        if activity.kind == "started" && is_new && self.working.len() < OPEN_MAX {
            self.working.entry(thread.to_owned()).or_default();
        }
        if let Some(name) = activity.agent_path {
            self.names.insert(thread, name);
        }
    }

    pub(super) fn turn_started(&mut self, thread: &str, turn: &str, out: &mut Outputs) {
        if self.working.len() < OPEN_MAX {
            self.working.insert(thread.to_owned(), Some(turn.to_owned()));
        }
        if self.interrupting {
            self.interrupt(out);
        }
    }

    pub(super) fn turn_ended(&mut self, end: &TurnEnd) {
        if self.working.get(&end.thread).is_some_and(|turn| turn.iter().all(|id| *id == end.turn)) {
            self.working.remove(&end.thread);
        }
        self.ended.insert(&end.thread, end.clone());
    }

    /// A sub-agent that stops before its first turn has no turn to end.
    pub(super) fn stopped(&mut self, thread: &str) {
        if self.working.get(thread) == Some(&None) {
            self.working.remove(thread);
        }
    }

    /// Interrupts every running turn, and those about to start, until [`Self::carry_on`].
    pub(super) fn interrupt(&mut self, out: &mut Outputs) {
        self.interrupting = true;
        for (thread, turn) in &self.working {
            if let Some(turn) = turn.as_deref().filter(|turn| self.interrupted.get(turn).is_none())
            {
                self.interrupted.insert(turn, ());
                let params = json!({"threadId": thread, "turnId": turn});
                out.write(&rpc::request(&format!("interrupt/{turn}"), "turn/interrupt", &params));
            }
        }
    }

    pub(super) fn carry_on(&mut self) {
        self.interrupting = false;
    }

    /// The turn goes on if Codex refuses to interrupt it.
    pub(super) fn request_failed(&mut self, id: &str) {
        if let Some(turn) = id.strip_prefix("interrupt/") {
            self.interrupted.remove(turn);
            self.carry_on();
        }
    }
}
