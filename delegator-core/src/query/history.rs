//! What a session's agent has said.

use serde::{Deserialize, Serialize};

use super::{Reading, latest};
use crate::{
    event::{Entry, Event},
    id::SessionId,
    key::Key,
    state::lookup::{Halt, Span},
    time::Timestamp,
};

/// A finished piece of an agent's text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HistoryEntry {
    /// Its position in the log.
    pub seq: u64,
    /// When it was captured.
    pub at: Timestamp,
    /// The sub-agent that said it; none for the main thread.
    pub thread: Option<String>,
    /// What it said.
    pub text: String,
}

impl Reading<'_> {
    pub(super) fn history(
        &self,
        id: SessionId,
        after: Option<u64>,
    ) -> Result<Vec<HistoryEntry>, Halt> {
        self.require_history_of(id)?;
        let said = |Entry { seq, at, event, .. }: &Entry| match event.clone() {
            Event::Captured { thread, text, .. } => {
                Some(HistoryEntry { seq: *seq, at: *at, thread, text })
            }
            _ => None,
        };
        let entries = self.reader.listing(Key::history(id), page(after, None))?;
        Ok(entries.iter().filter_map(said).collect())
    }

    pub(super) fn require_history_of(&self, id: SessionId) -> Result<(), Halt> {
        self.require_any(&[])?;
        Ok(self.access.within(Some(&self.reader.session(id)?.profile.project))?)
    }
}

/// The first page after a position; with none, the latest page.
pub(super) fn page(after: Option<u64>, before: Option<u64>) -> Span {
    after.map_or(latest(before), |after| Span { after, newest: false, ..latest(before) })
}
