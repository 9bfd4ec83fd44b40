//! How far long work has come.

/// How much of a log has been worked through: in bytes, or for an open store in records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// How much is done.
    pub done: u64,
    /// How much there is in all, as far as is known. It is never less than `done`.
    pub total: u64,
}

/// Passes progress on about once a megabyte, so that short work shows none.
pub(crate) struct Meter<'a> {
    report: &'a mut dyn FnMut(Progress),
    total: u64,
    step: u64,
    due: u64,
}

impl<'a> Meter<'a> {
    pub(crate) const STEP_BYTES: u64 = 1 << 20;

    pub(crate) fn new(report: &'a mut dyn FnMut(Progress), start: u64, total: u64) -> Self {
        Self::in_steps_of(Self::STEP_BYTES, report, start, total)
    }

    pub(crate) fn in_steps_of(
        step: u64,
        report: &'a mut dyn FnMut(Progress),
        start: u64,
        total: u64,
    ) -> Self {
        Self { report, total, step, due: start + step }
    }

    pub(crate) fn reach(&mut self, done: u64) {
        if done >= self.due {
            self.due = done + self.step;
            (self.report)(Progress { done, total: self.total.max(done) });
        }
    }
}
