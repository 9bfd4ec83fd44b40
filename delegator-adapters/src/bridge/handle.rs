//! Controlling a bridge while it runs.

use tokio::sync::mpsc;

/// Controls a running [`Bridge`](super::Bridge), whether or not the ledger is in reach.
#[derive(Clone, Debug)]
pub struct Handle(pub(super) mpsc::UnboundedSender<Control>);

#[derive(Debug)]
pub(super) enum Control {
    Interrupt,
    Stop,
    Leave(String),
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

    /// Stops the agent although nobody asked for its session to end, as when the machine shuts down.
    /// The session is recorded as lost, for this reason.
    pub fn leave(&self, why: impl Into<String>) {
        self.send(Control::Leave(why.into()));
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
