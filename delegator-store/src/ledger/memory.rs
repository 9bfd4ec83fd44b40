//! The working set, kept supplied from the store.

use std::{collections::BTreeSet, sync::Arc};

use delegator_core::{Entry, Erasure, Event, Halt, Lookup, WorkingSet};

use super::{Result, checkpoint};
use crate::{error::StoreError, head::Head, store::EventStore};

const CATCH_UP_ENTRIES: usize = 4096;
/// Each is read whole, so this bounds memory.
const SESSIONS_AT_ONCE_MAX: usize = 32;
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
    /// Saved erasures that may not have been carried out. No checkpoint is kept past one, so whoever
    /// loads the store after a crash comes upon it again while catching up.
    unfinished: Vec<Erasure>,
}

impl Memory {
    /// Reads what is true in the store.
    pub(super) async fn load(store: Arc<dyn EventStore>) -> Result<(Self, Head), StoreError> {
        let head = store.head().await?;
        let set = checkpoint::load(&*store).await.unwrap_or_default();
        let checkpointed = set.state().head();
        let checkpoint_due = checkpointed + CHECKPOINT_ENTRIES;
        let mut memory = Self { set, store, checkpointed, checkpoint_due, unfinished: Vec::new() };
        while let after = memory.set.state().head()
            && after < head.seq
        {
            let entries = page(&*memory.store, after, CATCH_UP_ENTRIES).await?;
            for entry in &entries {
                memory.set.catch_up(entry);
                memory.note_erasure(entry);
            }
        }
        memory.settle().await?;
        // The agents must be able to go on, and the next erasure or checkpoint tries again.
        if let Err(error) = memory.finish_erasures().await {
            tracing::warn!(%error, "an erasure is saved, but has not been carried out");
            memory.settle().await?;
        }
        Ok((memory, head))
    }

    async fn settle(&mut self) -> Result<(), StoreError> {
        while let lookups = Vec::from_iter(self.set.all_unsettled().take(SESSIONS_AT_ONCE_MAX))
            && !lookups.is_empty()
        {
            self.supply(lookups).await?;
            self.set.trim();
        }
        self.set.trim();
        Ok(())
    }

    /// Takes note of a saved entry, if it is an erasure.
    pub(super) fn note_erasure(&mut self, entry: &Entry) {
        if let Event::Erased(erasure) = &entry.event {
            self.unfinished.push((**erasure).clone());
        }
    }

    /// Takes the erased texts out of the store, out of memory, and out of the checkpoint (R16). Call it
    /// only when everything applied is durable.
    pub(super) async fn finish_erasures(&mut self) -> Result<(), StoreError> {
        if self.unfinished.is_empty() {
            return Ok(());
        }
        let mut sessions = BTreeSet::new();
        for erasure in &self.unfinished {
            self.store.erase_texts(erasure).await?;
            for seq in erasure.seqs() {
                if let Event::Session { id, .. } = page(&*self.store, seq - 1, 1).await?[0].event {
                    sessions.insert(id);
                }
            }
        }
        self.set.trim();
        sessions.into_iter().for_each(|session| self.set.reread(session));
        self.settle().await?;
        self.keep_checkpoint().await?;
        self.unfinished.clear();
        Ok(())
    }

    /// Calls the working set, supplying what it needs until it has a result.
    pub(super) async fn resolve<T>(
        &mut self,
        mut call: impl FnMut(&WorkingSet) -> Result<T, Halt>,
    ) -> Result<T> {
        self.resolve_ahead(|set, _| call(set)).await
    }

    /// The same, for a call that may list more lookups than the one that it halts for.
    pub(super) async fn resolve_ahead<T>(
        &mut self,
        mut call: impl FnMut(&WorkingSet, &mut Vec<Lookup>) -> Result<T, Halt>,
    ) -> Result<T> {
        loop {
            let mut lookups = Vec::new();
            match call(&self.set, &mut lookups) {
                Ok(value) => return Ok(value),
                Err(Halt::Refused(refusal)) => return Err(refusal.into()),
                Err(Halt::Needs(lookup)) => lookups.push(lookup),
            }
            self.supply(lookups).await?;
        }
    }

    async fn supply(&mut self, lookups: Vec<Lookup>) -> Result<(), StoreError> {
        let mut wanted = Vec::new();
        for lookup in lookups {
            match lookup {
                Lookup::Filed { key, span } => wanted.push((key, span)),
                Lookup::Prefix { prefix, limit } => {
                    self.set.supply_ids(&prefix, self.store.subjects(&prefix, limit).await?);
                }
            }
        }
        wanted.sort_unstable();
        wanted.dedup();
        let found = self.store.find_each(&wanted).await?;
        if found.len() != wanted.len() {
            return Err(StoreError::other("the store did not give one list for each key"));
        }
        for ((key, span), entries) in wanted.into_iter().zip(found) {
            self.set.supply(key, span, entries);
        }
        Ok(())
    }

    pub(super) fn is_checkpoint_due(&self) -> bool {
        self.set.state().head() >= self.checkpoint_due
    }

    /// Call it only when everything applied is durable. A failure loses nothing but time.
    pub(super) async fn checkpoint(&mut self) {
        let head = self.set.state().head();
        let kept = match head == self.checkpointed {
            true => Ok(()),
            false if self.unfinished.is_empty() => self.keep_checkpoint().await,
            false => self.finish_erasures().await,
        };
        if let Err(error) = kept {
            tracing::warn!(%error, "no checkpoint was kept");
            self.checkpoint_due = head + CHECKPOINT_ENTRIES;
        }
    }

    async fn keep_checkpoint(&mut self) -> Result<(), StoreError> {
        self.set.trim();
        let bytes = checkpoint::keep(&*self.store, &self.set).await? as u64;
        self.checkpointed = self.set.state().head();
        self.checkpoint_due =
            self.checkpointed + CHECKPOINT_ENTRIES.max(bytes / CHECKPOINT_BYTES_PER_ENTRY);
        Ok(())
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
        return Err(StoreError::missing(after + sound as u64 + 1));
    }
    Ok(entries)
}
