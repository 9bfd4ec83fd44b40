//! Pretend time. Like a real machine, the simulation has a wall clock and a steady one.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use delegator_core::Timestamp;

/// Clones show the same time, so the ledger can hold one.
#[derive(Clone, Default)]
pub(super) struct Clock {
    wall_millis: Arc<AtomicU64>,
    steady_millis: Arc<AtomicU64>,
}

impl Clock {
    /// The time that the ledger stamps on entries. It may jump.
    pub(super) fn wall(&self) -> Timestamp {
        Timestamp::from_millis(self.wall_millis.load(Ordering::Relaxed))
    }

    /// The time by which timeouts and absences are measured. It never jumps.
    pub(super) fn steady(&self) -> Timestamp {
        Timestamp::from_millis(self.steady_millis.load(Ordering::Relaxed))
    }

    pub(super) fn advance(&self, by: Duration) {
        self.steady_millis.store(self.steady().after(by).millis(), Ordering::Relaxed);
        self.jump(by);
    }

    /// Moves the wall clock alone, as a laptop's sleep does.
    pub(super) fn jump(&self, by: Duration) {
        self.wall_millis.store(self.wall().after(by).millis(), Ordering::Relaxed);
    }
}
