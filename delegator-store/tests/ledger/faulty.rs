//! A store that a test can count, stall and break.

use std::{
    io,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use async_trait::async_trait;
use delegator_core::{Entry, Erasure, Id, IdPrefix, Key, RecordId, Span};
use delegator_store::{Commit, EventStore, Frame, Head, MemoryStore, StoreError};

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Fault {
    #[default]
    None,
    Full,
    SavedButFails,
    Unreadable,
    CannotErase,
}

#[derive(Default)]
pub(crate) struct Faulty {
    pub(crate) inner: MemoryStore,
    /// Appends wait while a test holds this.
    pub(crate) gate: tokio::sync::Mutex<()>,
    pub(crate) appends: AtomicUsize,
    pub(crate) entries_read: AtomicUsize,
    fault: Mutex<Fault>,
}

impl Faulty {
    pub(crate) fn over(inner: MemoryStore) -> Arc<Self> {
        Arc::new(Self { inner, ..Self::default() })
    }

    pub(crate) fn set(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }

    fn fault(&self) -> Fault {
        *self.fault.lock().unwrap()
    }
}

#[async_trait]
impl EventStore for Faulty {
    async fn head(&self) -> Result<Head> {
        if self.fault() == Fault::Unreadable {
            return Err(StoreError::other("the server is away"));
        }
        self.inner.head().await
    }

    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head> {
        self.append_commit(&Commit::of_format_1(self.head().await?, expected, entries)?).await
    }

    async fn append_commit(&self, commit: &Commit) -> Result<Head> {
        let _gate = self.gate.lock().await;
        self.appends.fetch_add(1, Relaxed);
        match self.fault() {
            Fault::None | Fault::CannotErase => self.inner.append_commit(commit).await,
            Fault::Full => Err(StoreError::other(io::Error::from(io::ErrorKind::StorageFull))),
            Fault::Unreadable => Err(StoreError::other("the server is away")),
            Fault::SavedButFails => {
                self.inner.append_commit(commit).await?;
                Err(StoreError::other("the reply was lost").with_unknown_outcome())
            }
        }
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        let entries = self.inner.read(after, limit).await?;
        self.entries_read.fetch_add(entries.len(), Relaxed);
        Ok(entries)
    }

    async fn read_frames(&self, after: u64, limit: usize) -> Result<Vec<Frame>> {
        self.inner.read_frames(after, limit).await
    }

    async fn erase_texts(&self, erasure: &Erasure) -> Result<()> {
        match self.fault() {
            Fault::CannotErase => Err(StoreError::other("the disk is busy")),
            _ => self.inner.erase_texts(erasure).await,
        }
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        let entries = self.inner.find(key, span).await?;
        self.entries_read.fetch_add(entries.len(), Relaxed);
        Ok(entries)
    }

    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>> {
        self.inner.subjects(prefix, limit).await
    }

    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<()> {
        self.inner.keep_secret(record, secret).await
    }

    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>> {
        self.inner.secret(record).await
    }

    async fn erase_secret(&self, record: RecordId) -> Result<()> {
        self.inner.erase_secret(record).await
    }

    async fn secret_holders(&self) -> Result<Vec<RecordId>> {
        self.inner.secret_holders().await
    }

    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<()> {
        self.inner.keep_checkpoint(checkpoint).await
    }

    async fn checkpoint(&self) -> Result<Option<Vec<u8>>> {
        self.inner.checkpoint().await
    }

    async fn close(&self) -> Result<()> {
        self.inner.close().await
    }
}
