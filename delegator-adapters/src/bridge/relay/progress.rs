//! What the relay tells the ledger of how the work is going, so that no turn ends in silence (R14).

use std::time::Duration;

use delegator_core::{Command, Manner, News, TurnEnd, TurnOutcome, limits::shortened};

use super::{Phase, Relay};
use crate::{
    bridge::{BridgeError, Notice},
    provider::Failure,
};

/// How often a busy agent is recorded as still active. Frames drive it; there is no timer.
const ACTIVITY_EVERY: Duration = Duration::from_secs(60);

/// What the turn that is under way has come to so far.
#[derive(Default)]
pub(super) struct Turn {
    /// The end of what its main thread last said.
    pub(super) words: Option<String>,
    plan: Option<String>,
    is_retrying: bool,
}

impl Relay {
    pub(super) fn announce(&mut self) {
        let mut manner = Manner::default();
        self.sees_every_action = self.codec.reports_every_action();
        manner.sees_every_action = self.sees_every_action;
        manner.once = self.once;
        self.tell(News::Announced(manner), 0);
    }

    pub(super) fn tell(&mut self, news: News, text_bytes: usize) {
        self.outbox.status(news.into(), text_bytes);
    }

    /// The git branch that the session's folder is on now.
    pub(crate) fn on_branch(&mut self, branch: Option<String>) {
        if self.phase == Phase::Running && self.branch.as_ref() != Some(&branch) {
            self.branch = Some(branch.clone());
            self.tell(News::OnBranch(branch), 0);
        }
    }

    pub(super) fn set_working(&mut self, working: bool) {
        // An agent may say that it is idle before it has had any work.
        if self.is_working() == working {
            return;
        }
        if working {
            self.turn_failure = None;
            self.has_turn_end = false;
            self.terminal.typed_at = None;
        } else if !self.has_turn_end && self.phase < Phase::Stopping {
            self.turn_ended(TurnOutcome::Unknown);
        }
        self.working = Some(working);
        self.terminal.asks.take_if(|_| !working);
        // Otherwise a stop would show for a moment, just before the one that says why it is gone.
        if working || self.phase < Phase::Stopping {
            self.send_activity(working);
        }
        self.notice(Notice::Working(working));
    }

    pub(super) fn show_life(&mut self) {
        if self.is_working() && self.now.since(self.activity_sent_at) >= ACTIVITY_EVERY {
            self.send_activity(true);
        }
    }

    /// A prompt in the terminal is the status until it is gone.
    pub(super) fn send_activity(&mut self, working: bool) {
        if self.terminal.asks.is_some() {
            return;
        }
        self.activity_sent_at = self.now;
        self.outbox.status(Command::Activity { working }, 0);
    }

    /// Only the first reason is recorded, because an agent may go on trying for days.
    pub(super) fn retrying(&mut self, why: Option<String>) {
        if std::mem::replace(&mut self.turn.is_retrying, why.is_some()) == why.is_some() {
            return;
        }
        let why = why.map(|mut why| {
            self.secrets.hide(&mut why);
            shortened(&why).to_owned()
        });
        self.tell(News::Retrying(why.clone()), why.as_ref().map_or(0, String::len));
        self.notice(Notice::Retrying(why));
    }

    pub(super) fn proposed(&mut self, mut plan: String) {
        self.secrets.hide(&mut plan);
        self.turn.plan = Some(plan);
    }

    pub(super) fn turn_ended(&mut self, outcome: TurnOutcome) {
        if outcome == TurnOutcome::Interrupted {
            // The bridge itself cut it short, and the generation's end will say why.
            if self.phase >= Phase::Stopping {
                return;
            }
            self.turn_failure = Some(BridgeError::CutShort);
        }
        let plan = self.turn.plan.take().filter(|_| outcome == TurnOutcome::Finished);
        let mut end = TurnEnd::new(
            outcome,
            self.turn.words.take().filter(|_| outcome != TurnOutcome::Failed),
        );
        end.proposes_plan = plan.is_some();
        end.text = plan.or(end.text);
        self.record_turn_end(end);
    }

    pub(super) fn turn_failed(&mut self, failure: Failure) {
        let failure = self.masked(failure);
        self.record_turn_end(TurnEnd::new(TurnOutcome::Failed, Some(failure.to_string())));
        // In its terminal, its user can sign in and go on.
        if matches!(failure, Failure::NotSignedIn(_)) && !self.has_terminal() {
            return self.stop(Some(failure.into()));
        }
        self.turn_failure = Some(failure.clone().into());
        self.notice(Notice::TurnFailed(failure));
    }

    pub(super) fn masked(&self, mut failure: Failure) -> Failure {
        let (Failure::NotSignedIn(why) | Failure::Other(why)) = &mut failure;
        self.secrets.hide(why);
        failure
    }

    fn record_turn_end(&mut self, end: TurnEnd) {
        let kept = end.as_kept(self.captures_history);
        let bytes = kept.text.as_ref().map_or(0, String::len);
        self.turn = Turn::default();
        self.has_turn_end = true;
        self.tell(News::TurnEnded(kept), bytes);
        if self.is_attended() {
            self.tell(News::Attended, 0);
        }
        self.notice(Notice::TurnEnded(end));
    }
}
