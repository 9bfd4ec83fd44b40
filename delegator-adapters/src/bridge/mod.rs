//! The bridge: it owns one agent's pipes for one generation, and is the only writer to them.

mod driver;
mod error;
mod handle;
mod lease;
pub(crate) mod lines;
mod notice;
mod outbox;
pub(crate) mod recovery;
mod relay;
#[cfg(test)]
mod simulation;
pub(crate) mod wiring;
mod work;

use std::sync::Arc;

use delegator_core::{Evidence, NativeSession, Record};
pub use error::BridgeError;
pub use handle::Handle;
pub use lease::Lease;
pub use lines::LINE_BYTES_MAX;
pub use notice::Notice;
pub use recovery::{last_config, reap, reconcile};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::mpsc,
};

use self::{handle::Control, relay::Relay, wiring::Wiring};
use crate::provider::codec::Codec;

/// Reads a provider's history for a record, given what the codec bound. It may block.
type HistoryReader =
    Arc<dyn Fn(&Record, NativeSession, Option<String>) -> Vec<Evidence> + Send + Sync>;

/// Carries requests from one agent to the ledger, and replies back, each at most once.
///
/// It outlives a lost ledger: it keeps the agent, and later sends its events under their first ids.
///
/// [`Machine`](crate::start::Machine) starts an agent under one. This puts one on pipes of your own:
///
/// ```no_run
#[doc = include_str!("../../examples/custom_codec.rs")]
/// ```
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
        self.run(Wiring::of_pipes(output, input), end_agent).await
    }

    /// As [`attach`](Self::attach), on any wiring.
    pub(crate) async fn run(
        self,
        wiring: Wiring<'_>,
        end_agent: impl Future<Output = String> + Send,
    ) -> Result<(), BridgeError> {
        driver::run(self, wiring, end_agent).await
    }

    /// Says that the agent starts in its terminal UI, and whether that is given the prompt itself.
    #[cfg(all(feature = "terminal", unix))]
    pub(crate) fn starts_in_terminal(&mut self, is_given_prompt: bool) {
        self.relay.starts_in_terminal(is_given_prompt);
    }

    pub(crate) fn spawned(&mut self, process: delegator_core::Process) {
        self.relay.spawned(process);
    }
}
