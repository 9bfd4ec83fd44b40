//! The hub's disk: a real `MemoryStore` whose next append can be made to fail, or never to return.

use std::{
    future::pending,
    mem,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use delegator_core::{Entry, Erasure, Id, IdPrefix, Key, RecordId, Span};
use delegator_store::{Commit, EventStore, Frame, Head, MemoryStore, StoreError};

/// What goes wrong with one append.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AppendFault {
    /// The hub dies inside the append, which therefore never returns.
    HubKilled { is_saved: bool },
    /// It fails, and says that nothing was saved.
    Failed,
    /// It fails, and cannot say whether anything was saved.
    OutcomeUnknown { is_saved: bool },
}

impl AppendFault {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::HubKilled { is_saved: false } => "hub killed before saving",
            Self::HubKilled { is_saved: true } => "hub killed after saving",
            Self::Failed => "append failed",
            Self::OutcomeUnknown { is_saved: false } => "append in doubt, and not saved",
            Self::OutcomeUnknown { is_saved: true } => "append in doubt, and saved",
        }
    }
}

#[derive(Default)]
pub(super) struct Disk {
    store: MemoryStore,
    appends: Arc<Mutex<Appends>>,
}

#[derive(Default)]
struct Appends {
    next_fault: Option<AppendFault>,
    /// The entries of each append that was saved, until the checks take them.
    saved: Vec<Vec<Entry>>,
}

impl Disk {
    /// A handle for a new hub. Closing it leaves this one open.
    pub(super) fn reopen(&self) -> Self {
        Self { store: self.store.reopen(), appends: Arc::clone(&self.appends) }
    }

    /// Sets the next append's fault, and gives back the earlier one if no append met it.
    pub(super) fn replace_fault(&self, fault: Option<AppendFault>) -> Option<AppendFault> {
        mem::replace(&mut self.appends.lock().unwrap().next_fault, fault)
    }

    pub(super) fn take_saved_appends(&self) -> Vec<Vec<Entry>> {
        mem::take(&mut self.appends.lock().unwrap().saved)
    }
}

#[async_trait]
impl EventStore for Disk {
    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head, StoreError> {
        self.append_commit(&Commit::of_format_1(self.head().await?, expected, entries)?).await
    }

    async fn append_commit(&self, commit: &Commit) -> Result<Head, StoreError> {
        let save = async || {
            let head = self.store.append_commit(commit).await?;
            self.appends.lock().unwrap().saved.push(commit.entries().to_vec());
            Ok(head)
        };
        let Some(fault) = self.replace_fault(None) else { return save().await };
        if let AppendFault::HubKilled { is_saved: true }
        | AppendFault::OutcomeUnknown { is_saved: true } = fault
        {
            save().await?;
        }
        let error = StoreError::other(fault.name());
        match fault {
            AppendFault::HubKilled { .. } => pending().await,
            AppendFault::Failed => Err(error),
            AppendFault::OutcomeUnknown { .. } => Err(error.with_unknown_outcome()),
        }
    }

    async fn head(&self) -> Result<Head, StoreError> {
        self.store.head().await
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>, StoreError> {
        self.store.read(after, limit).await
    }

    async fn read_frames(&self, after: u64, limit: usize) -> Result<Vec<Frame>, StoreError> {
        self.store.read_frames(after, limit).await
    }

    async fn erase_texts(&self, erasure: &Erasure) -> Result<(), StoreError> {
        self.store.erase_texts(erasure).await
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>, StoreError> {
        self.store.find(key, span).await
    }

    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>, StoreError> {
        self.store.subjects(prefix, limit).await
    }

    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<(), StoreError> {
        self.store.keep_secret(record, secret).await
    }

    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>, StoreError> {
        self.store.secret(record).await
    }

    async fn erase_secret(&self, record: RecordId) -> Result<(), StoreError> {
        self.store.erase_secret(record).await
    }

    async fn secret_holders(&self) -> Result<Vec<RecordId>, StoreError> {
        self.store.secret_holders().await
    }

    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<(), StoreError> {
        self.store.keep_checkpoint(checkpoint).await
    }

    async fn checkpoint(&self) -> Result<Option<Vec<u8>>, StoreError> {
        self.store.checkpoint().await
    }

    async fn close(&self) -> Result<(), StoreError> {
        self.store.close().await
    }
}
