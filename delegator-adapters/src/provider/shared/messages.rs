//! The messages that a codec has written, and whose end it has yet to see.

use super::limits::OPEN_MAX;

/// In the order of their writing. `P` is what the codec notes about a message's progress.
pub(crate) struct OpenMessages<P>(Vec<OpenMessage<P>>);

pub(crate) struct OpenMessage<P> {
    /// The key of its evidence.
    pub(crate) key: String,
    /// What the agent's frames call it.
    pub(crate) id: String,
    /// Whether the agent was seen to start work on it.
    pub(crate) started: bool,
    /// Whether a frame that might have shown its start could not be read.
    start_may_be_missed: bool,
    pub(crate) progress: P,
}

impl<P> Default for OpenMessages<P> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<P> OpenMessages<P> {
    pub(crate) fn any_open(&self) -> bool {
        !self.0.is_empty()
    }

    pub(crate) fn has_room(&self) -> bool {
        self.0.len() < OPEN_MAX
    }

    pub(crate) fn add(&mut self, message: OpenMessage<P>) {
        self.0.push(message);
    }

    pub(crate) fn find(&mut self, id: &str) -> Option<&mut OpenMessage<P>> {
        self.0.iter_mut().find(|message| message.id == id)
    }

    pub(crate) fn remove(&mut self, id: &str) -> Option<OpenMessage<P>> {
        let index = self.0.iter().position(|message| message.id == id)?;
        Some(self.0.remove(index))
    }

    pub(crate) fn remove_all(
        &mut self,
        ends: impl Fn(&OpenMessage<P>) -> bool,
    ) -> Vec<OpenMessage<P>> {
        self.0.extract_if(.., |message| ends(message)).collect()
    }

    /// Notes that a frame of the kind that shows a start could not be read. It may have been about
    /// any open message.
    pub(crate) fn missed_a_frame(&mut self) {
        self.0.iter_mut().for_each(|message| message.start_may_be_missed = true);
    }
}

impl<P> OpenMessage<P> {
    pub(crate) fn new(key: String, id: String, progress: P) -> Self {
        Self { key, id, started: false, start_may_be_missed: false, progress }
    }

    /// Whether the agent certainly did not start on it. Only then may it be called not delivered,
    /// which invites the owner to send it again.
    pub(crate) fn never_started(&self) -> bool {
        !self.started && !self.start_may_be_missed
    }
}
