//! Holds the texts that a log lacks against the erasures that it records (R16).
//!
//! No hash notices that a text has been blanked. Only this shows that its owner did it, and said why.

use delegator_core::{Entry, Event, TextPlace};

use crate::{
    error::{Result, StoreError},
    journal::{FrameRef, TextState},
};

#[derive(Default)]
pub(super) struct Absences {
    /// Each erased text in the log's order, and whether an erasure has listed it yet.
    erased: Vec<(TextPlace, bool)>,
    pub(super) left_out: u64,
    /// Whether a text that an erasure lists is still there, whole or in part.
    pub(super) has_unfinished: bool,
    /// The position of the last entry that says that the log was chained anew.
    pub(super) rechained_at: Option<u64>,
}

impl Absences {
    pub(super) fn take(&mut self, frame: FrameRef<'_>, entry: &Entry) {
        for text in frame.texts() {
            self.left_out += u64::from(text.state == TextState::LeftOut);
            if text.state == TextState::Erased {
                self.erased.push((TextPlace::new(frame.seq, text.index), false));
                self.has_unfinished |= !text.is_blank();
            }
        }
        match &entry.event {
            Event::Erased(erasure) => {
                for place in &erasure.texts {
                    match self.erased.binary_search_by_key(place, |(place, _)| *place) {
                        Ok(index) => self.erased[index].1 = true,
                        Err(_) => self.has_unfinished = true,
                    }
                }
            }
            Event::Rechained(_) => self.rechained_at = Some(entry.seq),
            _ => {}
        }
    }

    pub(super) fn erased(&self) -> u64 {
        self.erased.len() as u64
    }

    /// At the log's end. An erasure is saved before any text is touched, so it is never still to come.
    pub(super) fn check(&self) -> Result<()> {
        let reason = "one of its texts is gone, and no erasure in the log lists it";
        let unlisted = self.erased.iter().find(|(_, is_listed)| !is_listed);
        unlisted.map_or(Ok(()), |(place, _)| Err(StoreError::damaged(place.seq, reason)))
    }
}
