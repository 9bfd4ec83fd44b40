//! What a session's agent has said, and where some of it is missing.

use serde::{Deserialize, Serialize};

use super::{Reading, latest};
use crate::{
    event::{Entry, Event, SessionChange},
    id::SessionId,
    key::Key,
    limits::PAGE_ITEMS_MAX,
    state::lookup::{Halt, Span},
    time::Timestamp,
};

/// Which part of a session's timeline to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Timeline {
    /// The session.
    pub session: SessionId,
    /// Gives the entries after this position. With none, the latest.
    pub after: Option<u64>,
}

impl Timeline {
    /// The entries of this session after this position; with none, the latest.
    pub fn new(session: SessionId, after: Option<u64>) -> Self {
        Self { session, after }
    }
}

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
    /// In a timeline: what is missing at this place. The text is then empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
}

/// Something that an agent wrote, and the log does not have.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gap {
    /// Why it is missing.
    pub cause: GapCause,
    /// How many lines or texts.
    pub count: u64,
    /// Their length.
    pub bytes: u64,
}

crate::model::words! {
    /// Why something is missing from a timeline.
    GapCause, "a cause of a gap" {
        /// A line of the agent's output was too long to read.
        LineTooLong = "line_too_long",
        /// Its bridge could not have it recorded.
        NotCaptured = "not_captured",
    }
}

impl HistoryEntry {
    fn new(Entry { seq, at, event, .. }: &Entry) -> Option<Self> {
        let blank = Self { seq: *seq, at: *at, thread: None, text: String::new(), gap: None };
        let gap = match *event {
            Event::Captured { ref thread, ref text, .. } => {
                return Some(Self { thread: thread.clone(), text: text.clone(), ..blank });
            }
            Event::Session { change: SessionChange::Gap { bytes }, .. } => {
                Gap { cause: GapCause::LineTooLong, count: 1, bytes }
            }
            Event::Session { change: SessionChange::Skipped { texts, bytes }, .. } => {
                Gap { cause: GapCause::NotCaptured, count: texts, bytes }
            }
            _ => return None,
        };
        Some(Self { gap: Some(gap), ..blank })
    }
}

impl Reading<'_> {
    pub(super) fn history(
        &self,
        id: SessionId,
        after: Option<u64>,
    ) -> Result<Vec<HistoryEntry>, Halt> {
        self.require_any(&[])?;
        self.access.within(Some(&self.reader.session(id)?.profile.project))?;
        self.page_of(Key::history(id), after)
    }

    pub(super) fn timeline(&self, timeline: &Timeline) -> Result<Vec<HistoryEntry>, Halt> {
        let Timeline { session, after } = *timeline;
        let mut entries = self.history(session, after)?;
        entries.extend(self.page_of(Key::gaps(session), after)?);
        entries.sort_by_key(|entry| entry.seq);
        // Beyond one page, either kind may have entries that were not read.
        match after {
            Some(_) => entries.truncate(PAGE_ITEMS_MAX),
            None => drop(entries.drain(..entries.len().saturating_sub(PAGE_ITEMS_MAX))),
        }
        Ok(entries)
    }

    fn page_of(&self, key: Key, after: Option<u64>) -> Result<Vec<HistoryEntry>, Halt> {
        let span =
            after.map_or(latest(None), |after| Span { after, newest: false, ..latest(None) });
        Ok(self.reader.listing(key, span)?.iter().filter_map(HistoryEntry::new).collect())
    }
}
