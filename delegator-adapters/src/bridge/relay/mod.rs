//! A bridge's logic, with no I/O, so that the simulation runs the very code that ships.
//!
//! Feed it what happens, then carry out its [`effects`](Relay::take_effects). Run its first
//! [`job`](Relay::job), one at a time, again and again until there is a definite result.

mod from_agent;
mod from_ledger;
mod history;
mod progress;
mod terminal;
mod tracked;

use delegator_core::{
    Command, EndCause, Exiting, LaunchId, Process, RecordId, Scope, Scopes, SecretMask, SessionId,
    Timestamp, Witness, Work, limits::shortened,
};

use self::{progress::Turn, terminal::Terminal, tracked::Tracker};
pub(crate) use super::outbox::Job;
use super::{BridgeError, Notice, outbox::Outbox};
use crate::provider::{Codec, Failure};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Write this frame to the agent.
    Write(String),
    /// Close the agent's input, end its process, and then call [`Relay::exited`].
    Stop,
    Notice(Notice),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// Nothing but the handshake is written until the ledger accepts the agent's session id.
    Binding,
    Running,
    Stopping,
    Exited,
}

pub(crate) struct Relay {
    pub(crate) prompt: Option<String>,
    pub(crate) once: bool,
    /// The latest thing that the ledger has said is saved.
    pub(crate) witness: Option<Witness>,
    codec: Box<dyn Codec>,
    session: SessionId,
    captures_history: bool,
    phase: Phase,
    outbox: Outbox,
    tracker: Tracker,
    secrets: SecretMask,
    effects: Vec<Effect>,
    work: Option<Work>,
    interrupts: u32,
    /// Whether the agent is in a turn; none before its first.
    working: Option<bool>,
    now: Timestamp,
    activity_sent_at: Timestamp,
    /// What goes with the next request, as its context.
    last_words: Option<String>,
    turn: Turn,
    terminal: Terminal,
    /// What the ledger was last told of whether the codec sees every action.
    sees_every_action: bool,
    /// Whether a turn's end has been recorded since the agent began to work.
    has_turn_end: bool,
    /// The branch that the ledger was last told of; none before the first.
    branch: Option<Option<String>>,
    /// Why the bridge is stopping, if nobody asked for the session to end.
    lost_to: Option<String>,
    turn_failure: Option<BridgeError>,
    failure: Option<BridgeError>,
}

impl Relay {
    pub(crate) fn new(
        codec: Box<dyn Codec>,
        launch: LaunchId,
        session: SessionId,
        scopes: &Scopes,
    ) -> Self {
        Self {
            prompt: None,
            once: false,
            witness: None,
            codec,
            session,
            captures_history: scopes.contains(&Scope::History),
            phase: Phase::Binding,
            outbox: Outbox::new(launch),
            tracker: Tracker::default(),
            secrets: SecretMask::default(),
            effects: Vec::new(),
            work: None,
            interrupts: 0,
            working: None,
            now: Timestamp::from_millis(0),
            activity_sent_at: Timestamp::from_millis(0),
            last_words: None,
            turn: Turn::default(),
            terminal: Terminal::default(),
            sees_every_action: false,
            has_turn_end: false,
            branch: None,
            lost_to: None,
            turn_failure: None,
            failure: None,
        }
    }

    pub(crate) fn spawned(&mut self, process: Process) {
        self.outbox.send(Command::Spawned { process });
    }

    pub(crate) fn open(&mut self) {
        let outputs = self.codec.open();
        self.announce();
        self.carry_out(outputs);
    }

    pub(crate) fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub(crate) fn job(&self) -> Option<&Job> {
        self.outbox.first()
    }

    /// Whether the agent owes a handshake that no person has a part in.
    pub(crate) fn awaits_handshake(&self) -> bool {
        self.phase == Phase::Binding && !self.terminal.comes_first
    }

    /// Whether so much history waits to be recorded that the agent's output should wait too.
    pub(crate) fn is_behind(&self) -> bool {
        self.outbox.is_behind()
    }

    pub(crate) fn is_working(&self) -> bool {
        self.working == Some(true)
    }

    pub(crate) fn interrupt(&mut self) {
        if self.phase == Phase::Running {
            if self.is_working() {
                self.turn_failure = Some(BridgeError::CutShort);
            }
            let outputs = self.codec.interrupt();
            self.carry_out(outputs);
            self.drop_waiting_messages();
        }
    }

    /// Stops although nobody asked for the session to end, as when its machine shuts down.
    pub(crate) fn leave(&mut self, why: String) {
        if self.phase < Phase::Stopping {
            self.lost_to = Some(why);
            self.end();
        }
    }

    /// Stops on the owner's word, which for a single turn means that its work was not done.
    pub(crate) fn end(&mut self) {
        self.stop(self.once.then_some(BridgeError::CutShort));
    }

    pub(crate) fn stop(&mut self, failure: Option<BridgeError>) {
        if self.phase >= Phase::Stopping {
            return;
        }
        let was_working = self.is_working();
        self.phase = Phase::Stopping;
        self.failure = failure;
        // Closing its input alone would let an agent work on to the end of its turn.
        if was_working {
            let outputs = self.codec.interrupt();
            self.carry_out(outputs);
        }
        self.effects.push(Effect::Stop);
    }

    /// The agent's output ended, or its process did, without being told to.
    pub(crate) fn agent_left(&mut self) {
        self.stop(Some(BridgeError::Exited {
            how: String::new(),
            ready: self.phase != Phase::Binding,
            stderr: String::new(),
        }));
    }

    /// The process is gone, and all of its output has been fed in.
    pub(crate) fn exited(&mut self, mut detail: String) {
        self.secrets.hide(&mut detail);
        self.agent_left();
        self.phase = Phase::Exited;
        if let Some(BridgeError::Exited { how, stderr, .. }) = &mut self.failure {
            if !self.secrets.is_empty() {
                *stderr = "(withheld, because it was given a secret)".into();
            }
            how.clone_from(&detail);
        }
        let was_stopped = !matches!(self.failure, Some(BridgeError::Exited { .. }));
        let detail =
            if was_stopped { format!("its bridge stopped it, and {detail}") } else { detail };
        let (cause, failure) = match &self.failure {
            _ if self.lost_to.is_some() => (EndCause::Lost, self.lost_to.clone()),
            None | Some(BridgeError::CutShort) => (EndCause::Asked, None),
            Some(left @ BridgeError::Exited { ready: true, .. }) => {
                (EndCause::Lost, Some(left.to_string()))
            }
            Some(failure) => (EndCause::Failed, Some(failure.to_string())),
        };
        let mut exiting = Exiting::new(cause, shortened(&detail));
        exiting.failure = failure.map(|failure| shortened(&failure).into());
        self.outbox.send_last(Command::ExitWithCause(exiting));
    }

    /// How it ended, once the agent is gone and everything is recorded.
    pub(crate) fn result(&self) -> Option<Result<(), BridgeError>> {
        (self.phase == Phase::Exited && self.job().is_none())
            .then(|| self.failure.clone().map_or(Ok(()), Err))
    }

    fn notice(&mut self, notice: Notice) {
        self.effects.push(Effect::Notice(notice));
    }

    /// Does whatever has become possible. Every input ends with it.
    fn advance(&mut self) {
        self.outbox.refill();
        if self.phase != Phase::Running {
            return;
        }
        if self.codec.accepts_messages()
            && let Some(prompt) = self.prompt.take()
        {
            match self.codec.message(RecordId(self.outbox.mint()), &prompt) {
                Ok(outputs) => {
                    self.prompted(prompt);
                    self.carry_out(outputs);
                }
                Err(why) => self.stop(Some(
                    Failure::Other(format!("the agent would not take the prompt: {why}")).into(),
                )),
            }
        }
        self.claim_ready();
        if self.once
            && self.working == Some(false)
            && self.job().is_none()
            && !self.tracker.awaits_anything()
        {
            let failure = self.turn_failure.take();
            self.stop(failure);
        }
    }
}
