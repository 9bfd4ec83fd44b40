//! A store that keeps nothing on disk.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicBool, atomic::Ordering},
};

use async_trait::async_trait;
use delegator_core::{Entry, Id, IdPrefix, Key, RecordId, Span};

use crate::{
    error::{Cause, Result},
    head::Head,
    journal::{self, Commit},
    segment::Segment,
    store::EventStore,
};

/// An [`EventStore`] in memory, for tests and for embedders that need no history.
///
/// It encodes and chains entries as [`SledStore`](crate::SledStore) does, so both give the same head.
#[derive(Default)]
pub struct MemoryStore {
    contents: Arc<Mutex<Contents>>,
    closed: AtomicBool,
}

#[derive(Default)]
struct Contents {
    head: Head,
    log: Segment,
    secrets: BTreeMap<RecordId, Vec<u8>>,
    checkpoint: Option<Vec<u8>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Another handle on the same contents, which stays open when this one closes. It lets a test
    /// restart a ledger.
    #[must_use]
    pub fn reopen(&self) -> Self {
        Self { contents: Arc::clone(&self.contents), closed: AtomicBool::new(false) }
    }

    fn contents(&self) -> Result<MutexGuard<'_, Contents>> {
        if self.closed.load(Ordering::Acquire) {
            return Err(Cause::Closed.into());
        }
        Ok(self.contents.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}

#[async_trait]
impl EventStore for MemoryStore {
    async fn head(&self) -> Result<Head> {
        Ok(self.contents()?.head)
    }

    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head> {
        let mut contents = self.contents()?;
        let commit = Commit::seal(contents.head, expected, entries)?;
        for (entry, payload) in entries.iter().zip(commit.payloads()) {
            contents.log.push(entry, payload);
        }
        contents.head = commit.head;
        Ok(commit.head)
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        self.contents()?.log.read(after, limit)
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        let log = &self.contents()?.log;
        let found = log.seqs(key, span).iter();
        found.map(|&seq| journal::decode(seq, log.payload(seq).unwrap_or_default())).collect()
    }

    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>> {
        Ok(self.contents()?.log.subjects(prefix).take(limit).collect())
    }

    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<()> {
        self.contents()?.secrets.insert(record, secret.to_vec());
        Ok(())
    }

    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>> {
        Ok(self.contents()?.secrets.get(&record).cloned())
    }

    async fn erase_secret(&self, record: RecordId) -> Result<()> {
        self.contents()?.secrets.remove(&record);
        Ok(())
    }

    async fn secret_holders(&self) -> Result<Vec<RecordId>> {
        Ok(self.contents()?.secrets.keys().copied().collect())
    }

    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<()> {
        self.contents()?.checkpoint = Some(checkpoint.to_vec());
        Ok(())
    }

    async fn checkpoint(&self) -> Result<Option<Vec<u8>>> {
        Ok(self.contents()?.checkpoint.clone())
    }

    async fn close(&self) -> Result<()> {
        self.closed.store(true, Ordering::Release);
        Ok(())
    }
}
