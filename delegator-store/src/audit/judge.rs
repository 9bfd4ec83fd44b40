//! Checks entries against the rules on a thread of its own, while the next are being read.
//!
//! Each batch comes back afterwards, because freeing it on the other thread would cost what is gained.

use std::{
    mem,
    sync::mpsc::{self, Receiver, Sender},
    thread,
};

use delegator_core::{Checker, Entry, Violation};

use super::Replay;
use crate::error::{Result, StoreError};

const BATCH_ENTRIES: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;

/// Entries, each with whether it matches the search.
pub(super) type Batch = Vec<(Entry, bool)>;

pub(super) struct Judge {
    unjudged: Sender<Batch>,
    judged: Receiver<(Batch, Vec<Violation>)>,
    waiting: Batch,
    waiting_bytes: usize,
    pub(super) violations: Vec<Violation>,
}

impl Judge {
    pub(super) fn start() -> Result<Self> {
        let ((unjudged, batches), (give_back, judged)) =
            (mpsc::channel::<Batch>(), mpsc::channel());
        let judge = move || {
            let mut checker = Checker::default();
            for batch in batches {
                let broken =
                    batch.iter().filter_map(|(entry, _)| checker.check(entry).err()).collect();
                let _ = give_back.send((batch, broken));
            }
        };
        thread::Builder::new()
            .name("delegator-audit".into())
            .spawn(judge)
            .map_err(StoreError::other)?;
        // From here on, one batch is always out.
        let _ = unjudged.send(Batch::new());
        Ok(Self {
            unjudged,
            judged,
            waiting: Batch::new(),
            waiting_bytes: 0,
            violations: Vec::new(),
        })
    }

    /// Adds an entry, and says whether it is time to [`exchange`](Self::exchange).
    pub(super) fn add(&mut self, entry: Entry, is_match: bool, bytes: usize) -> bool {
        self.waiting.push((entry, is_match));
        self.waiting_bytes += bytes;
        self.waiting.len() == BATCH_ENTRIES || self.waiting_bytes >= BATCH_BYTES
    }

    /// Sends what has been added, and gives the batch that was sent before.
    pub(super) fn exchange(&mut self) -> Result<Batch> {
        self.waiting_bytes = 0;
        let _ = self
            .unjudged
            .send(mem::replace(&mut self.waiting, Batch::with_capacity(BATCH_ENTRIES)));
        let (batch, broken) =
            self.judged.recv().map_err(|_| StoreError::other("the rule checker stopped"))?;
        self.violations.extend(broken);
        self.violations.truncate(Replay::VIOLATIONS_MAX);
        Ok(batch)
    }
}
