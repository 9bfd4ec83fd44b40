//! The bridge: it owns one agent's pipes for one generation, and is the only writer to them.

mod driver;
mod lease;
mod lines;
mod outbox;
mod recovery;
pub(crate) mod relay;
mod scrub;
#[cfg(test)]
mod simulation;

use std::sync::Arc;

use delegator_core::{Evidence, NativeSession, Record, RecordView, Refusal};
pub use lease::Lease;
pub use lines::LINE_BYTES_MAX;
pub use recovery::{last_config, reap, reconcile};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::mpsc,
};

use self::relay::Relay;
use crate::{
    LinkError,
    provider::{Codec, Failure},
};

/// Reads a provider's history for a record, given what the codec bound. It may block.
type HistoryReader =
    Arc<dyn Fn(&Record, NativeSession, Option<String>) -> Vec<Evidence> + Send + Sync>;

/// Carries requests from one agent to the ledger, and replies back, each at most once.
///
/// It outlives a lost ledger: it keeps the agent, and later sends its events under their first ids.
pub struct Bridge {
    lease: Lease,
    relay: Relay,
    history: Option<HistoryReader>,
    notify: Box<dyn FnMut(Notice) + Send>,
    controls: (mpsc::UnboundedSender<Control>, mpsc::UnboundedReceiver<Control>),
}

impl Bridge {
    /// A bridge for a generation that has just begun.
    pub fn new(lease: Lease, codec: Box<dyn Codec>) -> Self {
        let relay = Relay::new(codec, lease.launch, lease.session.id, &lease.session.scopes);
        Self {
            lease,
            relay,
            history: None,
            notify: Box::new(drop),
            controls: mpsc::unbounded_channel(),
        }
    }

    /// Gives the agent this first message. It is part of starting the agent, and has no receipt.
    #[must_use]
    pub fn prompt(mut self, text: impl Into<String>) -> Self {
        self.relay.prompt = Some(text.into());
        self
    }

    /// Stops the agent when its first turn's work is done.
    #[must_use]
    pub fn once(mut self) -> Self {
        self.relay.once = true;
        self
    }

    /// Calls this for everything that a person watching would want to see. It must not block.
    #[must_use]
    pub fn on_notice(mut self, notify: impl FnMut(Notice) + Send + 'static) -> Self {
        self.notify = Box::new(notify);
        self
    }

    /// How to read the provider's history when the codec asks for it. The reader may block.
    #[must_use]
    pub fn history(
        mut self,
        read: impl Fn(&Record, NativeSession, Option<String>) -> Vec<Evidence> + Send + Sync + 'static,
    ) -> Self {
        self.history = Some(Arc::new(read));
        self
    }

    /// A way to interrupt or stop it while it runs.
    pub fn handle(&self) -> Handle {
        Handle(self.controls.0.clone())
    }

    /// Runs on an agent's pipes until the agent is gone and that is recorded.
    ///
    /// `end_agent` is first polled once the agent's input is closed. It must end the agent, and say
    /// how only when the process is gone, because the log takes that as proof.
    ///
    /// # Errors
    ///
    /// If the agent failed or left by itself, or if the ledger stayed out of reach afterwards.
    pub async fn attach(
        self,
        output: impl AsyncRead + Unpin + Send,
        input: impl AsyncWrite + Unpin + Send,
        end_agent: impl Future<Output = String> + Send,
    ) -> Result<(), BridgeError> {
        driver::run(self, output, input, end_agent).await
    }

    pub(crate) fn spawned(&mut self, process: delegator_core::Process) {
        self.relay.spawned(process);
    }
}

/// Controls a running [`Bridge`], whether or not the ledger is in reach.
#[derive(Clone, Debug)]
pub struct Handle(mpsc::UnboundedSender<Control>);

#[derive(Debug)]
enum Control {
    Interrupt,
    Stop,
    AgentLeft,
}

impl Handle {
    /// Interrupts the agent's turn.
    pub fn interrupt(&self) {
        self.send(Control::Interrupt);
    }

    /// Stops the agent, and ends the generation.
    pub fn stop(&self) {
        self.send(Control::Stop);
    }

    /// The process exited, though something that it started may still hold its pipes.
    pub(crate) fn agent_left(&self) {
        self.send(Control::AgentLeft);
    }

    fn send(&self, control: Control) {
        // A bridge that has ended needs no telling.
        let _ = self.0.send(control);
    }
}

/// Something for a person watching to see. Secret answers are scrubbed from it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// The agent is ready, and its session is bound.
    Ready,
    /// A record was opened, or reached a new stage.
    Record(Box<RecordView>),
    /// The agent finished a piece of text.
    #[non_exhaustive]
    Said {
        /// The sub-agent that said it; none for the main thread.
        thread: Option<String>,
        /// What it said.
        text: String,
    },
    /// The agent started or stopped working.
    Working(bool),
    /// A turn failed. The session goes on.
    TurnFailed(Failure),
    /// A line of this many bytes was too long to read, and was skipped.
    Gap(u64),
    /// The ledger is out of reach, for this reason. The agent is kept.
    Disconnected(String),
    /// The ledger is in reach again.
    Reconnected,
}

/// Why a bridge ended other than by finishing or being told to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BridgeError {
    /// The agent reported a failure.
    #[error(transparent)]
    Agent(#[from] Failure),
    /// The agent's process left by itself.
    #[error("{how} {}", if *ready { "by itself" } else { "before it was ready" })]
    Exited {
        /// How it exited.
        how: String,
        /// Whether it had finished its handshake.
        ready: bool,
        /// The end of its standard error, where the bridge started it.
        stderr: String,
    },
    /// It was to run one turn, and was interrupted or ended before that was done.
    #[error("the turn was stopped before its work was done")]
    CutShort,
    /// The rules would not let the generation go on, as when a resumed agent names another session.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The agent is gone, but the ledger stayed out of reach, so the last events were not recorded.
    #[error("the agent has stopped, but its last events could not be recorded: {0}")]
    Unrecorded(LinkError),
}
