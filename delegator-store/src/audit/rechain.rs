//! Making a log's frames anew in format 2, for a store to put in place of the old ones.

use delegator_core::{Actor, Entry, Event, Rechaining, Timestamp};
use serde::Serialize;

use super::Log;
use crate::{
    error::Result,
    head::Head,
    journal::{Commit, FrameRef, Salts, Sealing, seal_frame},
};

/// What [`SledStore::rechain`](crate::SledStore::rechain) did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rechained {
    /// How many records were in format 1. With none, nothing was changed.
    pub converted: u64,
    /// The head that the log had.
    pub old: Head,
    /// The head that it has now.
    pub new: Head,
}

impl Log<'_> {
    /// Gives each new frame to `save`, and last one that records the change. If none was `converted`,
    /// they are the old ones, and need not be kept.
    pub(crate) fn rechain(
        mut self,
        by: Actor,
        now: Timestamp,
        mut save: impl FnMut(FrameRef<'_>) -> Result<()>,
    ) -> Result<Rechained> {
        let mut salts = Salts::default();
        let (mut new, mut converted, mut bytes) = (Head::default(), 0, Vec::new());
        let old = self.scan_all(|frame, mut entry| {
            converted += u64::from(!frame.is_split());
            // A text that has a salt keeps it, and one that is erased keeps its commitment.
            let mut texts = frame.texts();
            let mut seal = || texts.next().map_or_else(|| salts.draw(), |text| Ok(text.seal()));
            bytes.clear();
            let sealing = &mut Sealing::Split(&mut seal);
            new = seal_frame(&mut bytes, new, frame.flags(), &mut entry, sealing)?;
            save(FrameRef::saved(&bytes, new.seq)?)
        })?;
        if converted == 0 {
            return Ok(Rechained { converted, old, new: old });
        }
        let event = Event::Rechained(Rechaining::new(old.hash.to_string()));
        let last = Entry { seq: old.seq + 1, at: now, by, request: None, event };
        let last = Commit::seal(new, vec![last])?;
        last.frame_refs().try_for_each(save)?;
        Ok(Rechained { converted, old, new: last.head() })
    }
}
