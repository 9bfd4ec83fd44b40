//! A store that keeps nothing on disk.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicBool, atomic::Ordering},
};

use async_trait::async_trait;
use delegator_core::{Entry, Erasure, Id, IdPrefix, Key, RecordId, Span};

use crate::{
    error::{Cause, Result, StoreError},
    head::Head,
    journal::{Commit, Frame, FrameRef, Position},
    segment::{self, Segment},
    store::EventStore,
};

/// An [`EventStore`] in memory, for tests and for embedders that need no history.
///
/// It encodes and chains entries as [`SledStore`](crate::SledStore) does, so the same appends give both the same head.
#[derive(Default)]
pub struct MemoryStore {
    contents: Arc<Mutex<Contents>>,
    closed: AtomicBool,
}

struct Contents {
    /// Every frame, one after another.
    journal: Vec<u8>,
    log: Segment,
    secrets: BTreeMap<RecordId, Vec<u8>>,
    checkpoint: Option<Vec<u8>>,
}

impl Default for Contents {
    fn default() -> Self {
        let log = Segment::after(Position { head: Head::default(), offset: 0 });
        Self { journal: Vec::new(), log, secrets: BTreeMap::new(), checkpoint: None }
    }
}

impl Contents {
    fn save(&mut self, commit: &Commit) -> Result<Head> {
        commit.check_follows(self.log.end().head)?;
        self.journal.extend(commit.bytes());
        self.log.add(commit);
        Ok(commit.head())
    }

    fn frame(&self, seq: u64) -> Result<FrameRef<'_>> {
        FrameRef::saved(&self.journal[self.log.range_of(seq).unwrap_or_default()], seq)
    }

    fn page(&self, after: u64, limit: usize) -> Result<impl Iterator<Item = Result<FrameRef<'_>>>> {
        let end_of = |seq| {
            self.log.end_of(seq).map(|end| end.offset).ok_or_else(|| StoreError::missing(seq))
        };
        let last = segment::last_of_page(after, limit, self.log.end().head.seq, end_of)?;
        Ok((after..last).map(|before| self.frame(before + 1)))
    }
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
        Ok(self.contents()?.log.end().head)
    }

    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head> {
        let mut contents = self.contents()?;
        let commit = Commit::of_format_1(contents.log.end().head, expected, entries)?;
        contents.save(&commit)
    }

    async fn append_commit(&self, commit: &Commit) -> Result<Head> {
        self.contents()?.save(commit)
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        self.contents()?.page(after, limit)?.map(|frame| frame?.entry()).collect()
    }

    async fn read_frames(&self, after: u64, limit: usize) -> Result<Vec<Frame>> {
        self.contents()?.page(after, limit)?.map(|frame| Ok(frame?.into())).collect()
    }

    async fn erase_texts(&self, erasure: &Erasure) -> Result<()> {
        let mut contents = self.contents()?;
        for seq in erasure.seqs() {
            let blanks: Vec<_> = contents.frame(seq)?.blanks(erasure).collect();
            let range = contents.log.range_of(seq).unwrap_or_default();
            blanks.iter().for_each(|blank| blank.apply(&mut contents.journal[range.clone()]));
        }
        Ok(())
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        let contents = self.contents()?;
        contents.log.seqs(key, span).iter().map(|&seq| contents.frame(seq)?.entry()).collect()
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
