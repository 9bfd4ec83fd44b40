//! How far long work has come.

/// Bytes of a log that have been worked through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes done.
    pub done: u64,
    /// Bytes in all, as far as is known. It is never less than `done`.
    pub total: u64,
}

/// Passes progress on about once a megabyte, so that short work shows none.
pub(crate) struct Meter<'a> {
    report: &'a mut dyn FnMut(Progress),
    total: u64,
    due: u64,
}

impl<'a> Meter<'a> {
    const STEP_BYTES: u64 = 1 << 20;

    pub(crate) fn new(report: &'a mut dyn FnMut(Progress), start: u64, total: u64) -> Self {
        Self { report, total, due: start + Self::STEP_BYTES }
    }

    pub(crate) fn reach(&mut self, done: u64) {
        if done >= self.due {
            self.due = done + Self::STEP_BYTES;
            (self.report)(Progress { done, total: self.total.max(done) });
        }
    }
}
