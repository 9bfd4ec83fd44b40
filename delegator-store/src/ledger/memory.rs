//! The working set, kept supplied from the store.

use std::sync::Arc;

use delegator_core::{Entry, Halt, Lookup, WorkingSet};

use super::{Result, checkpoint};
use crate::{error::StoreError, head::Head, store::EventStore};

const CATCH_UP_ENTRIES: usize = 4096;
/// Bounds the catching up after a crash to a few tens of milliseconds.
const CHECKPOINT_ENTRIES: u64 = 20_000;
/// Much open work makes checkpoints large, and so rarer: at most this many bytes for each entry.
const CHECKPOINT_BYTES_PER_ENTRY: u64 = 64;

pub(super) struct Memory {
    pub(super) set: WorkingSet,
    store: Arc<dyn EventStore>,
    /// The position of the last checkpoint, and of the next.
    checkpointed: u64,
    checkpoint_due: u64,
}

impl Memory {
    /// Reads what is true in the store.
    pub(super) async fn load(store: Arc<dyn EventStore>) -> Result<(Self, Head), StoreError> {
        let head = store.head().await?;
        let set = checkpoint::load(&*store).await.unwrap_or_default();
        let checkpointed = set.state().head();
        let mut memory =
            Self { set, store, checkpointed, checkpoint_due: checkpointed + CHECKPOINT_ENTRIES };
        while let after = memory.set.state().head()
            && after < head.seq
        {
            let entries = page(&*memory.store, after, CATCH_UP_ENTRIES).await?;
            entries.iter().for_each(|entry| memory.set.catch_up(entry));
        }
        while let Some(lookup) = memory.set.unsettled() {
            memory.supply(lookup).await?;
            memory.set.trim();
        }
        memory.set.trim();
        Ok((memory, head))
    }

    /// Calls the working set, supplying what it needs until it has a result.
    pub(super) async fn resolve<T>(
        &mut self,
        mut call: impl FnMut(&WorkingSet) -> Result<T, Halt>,
    ) -> Result<T> {
        loop {
            match call(&self.set) {
                Ok(value) => return Ok(value),
                Err(Halt::Refused(refusal)) => return Err(refusal.into()),
                Err(Halt::Needs(lookup)) => self.supply(lookup).await?,
            }
        }
    }

    async fn supply(&mut self, lookup: Lookup) -> Result<(), StoreError> {
        match lookup {
            Lookup::Filed { key, span } => {
                self.set.supply(key, span, self.store.find(key, span).await?);
            }
            Lookup::Prefix { prefix, limit } => {
                self.set.supply_ids(&prefix, self.store.subjects(&prefix, limit).await?);
            }
        }
        Ok(())
    }

    pub(super) fn is_checkpoint_due(&self) -> bool {
        self.set.state().head() >= self.checkpoint_due
    }

    /// Call it only when everything applied is durable. A failure loses nothing but time.
    pub(super) async fn checkpoint(&mut self) {
        let head = self.set.state().head();
        if head == self.checkpointed {
            return;
        }
        self.set.trim();
        let mut interval = CHECKPOINT_ENTRIES;
        match checkpoint::keep(&*self.store, &self.set).await {
            Ok(bytes) => {
                self.checkpointed = head;
                interval = interval.max(bytes as u64 / CHECKPOINT_BYTES_PER_ENTRY);
            }
            Err(error) => tracing::warn!(%error, "no checkpoint was kept"),
        }
        self.checkpoint_due = head + interval;
    }
}

/// At least one of the entries that must follow `after`, with their numbering checked.
pub(super) async fn page(
    store: &dyn EventStore,
    after: u64,
    limit: usize,
) -> Result<Vec<Entry>, StoreError> {
    let entries = store.read(after, limit).await?;
    let sound =
        entries.iter().zip(after + 1..).take_while(|(entry, seq)| entry.seq == *seq).count();
    if sound == 0 || sound < entries.len() {
        return Err(StoreError::damaged(after + sound as u64 + 1, "the store does not have it"));
    }
    Ok(entries)
}
