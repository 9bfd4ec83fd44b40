//! Erasure hides text, never facts (R16): who may erase, and what must be left alone.

use std::collections::HashSet;

use super::{Checked, Rule::R16, authority::Author, ensure};
use crate::{
    event::{Entry, Event, LaunchChange},
    id::Id,
    model::{authority::Scope, erasure::Erasure},
};

/// The list of positions is thinned out whenever it has grown by this many, or has doubled.
const THINNING_STEP: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(super) struct Erasures {
    /// The position and the subject of each entry about a record or a launch that was lately open.
    lately_open: Vec<(u64, Id)>,
    /// Those of the subjects that have closed since.
    closed: Vec<Id>,
    thinned_to: usize,
}

impl Erasures {
    /// `is_open` says whether the entry's record or launch is open after it.
    pub(super) fn follow(&mut self, entry: &Entry, is_open: impl FnOnce(Id) -> bool) {
        let (id, closes) = match &entry.event {
            Event::Record { id, step: Some(step), .. } => (id.0, !step.open),
            Event::Record { id, .. } => (id.0, !is_open(id.0)),
            Event::Launch { id, change } => {
                (id.0, matches!(change, LaunchChange::Used(_) | LaunchChange::Revoked))
            }
            _ => return,
        };
        if closes {
            self.closed.push(id)
        } else {
            self.lately_open.push((entry.seq, id))
        }
        if self.lately_open.len() + self.closed.len() >= 2 * self.thinned_to + THINNING_STEP {
            self.thin_out();
        }
    }

    fn thin_out(&mut self) {
        let closed: HashSet<_> = self.closed.drain(..).collect();
        self.lately_open.retain(|(_, id)| !closed.contains(id));
        self.thinned_to = self.lately_open.len();
    }

    pub(super) fn check(&mut self, author: &Author, seq: u64, erasure: &Erasure) -> Checked {
        author.needs(Scope::Owner)?;
        author.covers(None)?;
        ensure(!erasure.reason.trim().is_empty(), R16, "an erasure gives no reason")?;
        let is_of_the_past = erasure.texts.iter().all(|place| place.seq < seq);
        ensure(is_of_the_past, R16, "it erases what had not been written")?;
        self.thin_out();
        let needed: HashSet<_> = self.lately_open.iter().map(|(seq, _)| *seq).collect();
        let is_needed = erasure.texts.iter().any(|place| needed.contains(&place.seq));
        ensure(!is_needed, R16, "it erases from something that is still open")
    }
}
