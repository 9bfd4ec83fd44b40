//! What has reached the disk, as the checks see it: the whole log and the whole state. It shares
//! nothing with the ledger, which keeps only the open work in memory.

use delegator_core::{
    Checker, Entry, Erasure, Event,
    Rule::{R12, R16},
    State,
};
use delegator_store::EventStore;
use futures::FutureExt;

use super::{disk::Disk, truth::demand};

#[derive(Default)]
pub(super) struct Saved {
    pub(super) log: Vec<Entry>,
    pub(super) state: State,
    checker: Checker,
}

impl Saved {
    pub(super) fn extend(&mut self, entries: &[Entry]) {
        for entry in entries {
            self.checker.check(entry).unwrap_or_else(|violation| panic!("{violation}"));
            self.state.apply(entry);
            self.log.push(entry.clone());
            if let Event::Erased(erasure) = &entry.event {
                self.log.iter_mut().for_each(|earlier| erasure.apply_to(earlier));
                self.state = self.replayed();
            }
        }
    }

    fn replayed(&self) -> State {
        let mut replayed = State::default();
        self.log.iter().for_each(|entry| replayed.apply(entry));
        replayed
    }

    pub(super) fn check_replay(&self) {
        demand(self.replayed() == self.state, R12, "the log replays to another state");
    }

    /// Once every record is closed, the disk holds this very log, and no secret beside it.
    pub(super) fn check_disk_at_end(&self, disk: &Disk) {
        let stored = disk.read(0, self.log.len() + 1).now_or_never().unwrap().unwrap();
        let erased = |log: &[Entry]| format!("{log:?}").matches(Erasure::MARKER).count();
        demand(
            erased(&stored) == erased(&self.log),
            R16,
            "an erasure was saved and not carried out",
        );
        demand(stored == self.log, R12, "the store reads back other entries than were saved");
        let holders = disk.secret_holders().now_or_never().unwrap().unwrap();
        assert!(holders.is_empty(), "a secret outlived its record");
    }
}
