//! What the ledger needs from storage.

use std::sync::Arc;

use async_trait::async_trait;
use delegator_core::{Entry, Erasure, Id, IdPrefix, Key, RecordId, Span};

use crate::{
    error::{Cause, StoreError},
    head::Head,
    journal::{Commit, Frame},
    tree::TileRoot,
};

/// An append-only log of entries, with its indexes and two kinds of private value beside it.
///
/// A store that keeps frames also implements [`append_commit`](Self::append_commit),
/// [`read_frames`](Self::read_frames) and [`erase_texts`](Self::erase_texts): all three or none. One
/// that keeps only entries can be replayed, but neither verified nor erased from.
///
/// With the `testing` feature, `testing::conformance` checks an implementation.
#[async_trait]
pub trait EventStore: Send + Sync + 'static {
    /// The end of the log.
    ///
    /// # Errors
    ///
    /// Every method fails if the storage does, and after [`close`](Self::close).
    async fn head(&self) -> Result<Head, StoreError>;

    /// Saves all the entries or none, and returns only once they would survive a power cut.
    ///
    /// [`Head::advance`] checks the positions and gives the head to return. A store that keeps frames
    /// saves [`Commit::of_format_1`].
    ///
    /// # Errors
    ///
    /// If the log does not end at `expected`, or the entries do not count on from there. An error
    /// means that nothing was saved, unless it [`is_outcome_unknown`](StoreError::is_outcome_unknown).
    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head, StoreError>;

    /// Up to `limit` entries that follow position `after`, in order. A store may return fewer to
    /// bound memory, but none only at the end of the log.
    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>, StoreError>;

    /// The entries within `span` whose [`Entry::keys`] include `key`, in order.
    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>, StoreError>;

    /// The lowest `limit` ids with this prefix that are a [`Key::Subject`], in order.
    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>, StoreError>;

    /// Durably keeps a record's secret outside the log, in place of any earlier one.
    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<(), StoreError>;

    /// The secret kept for a record.
    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>, StoreError>;

    /// Erases a record's secret, if it has one.
    async fn erase_secret(&self, record: RecordId) -> Result<(), StoreError>;

    /// The records that have a secret, in any order.
    async fn secret_holders(&self) -> Result<Vec<RecordId>, StoreError>;

    /// Replaces the checkpoint. It only saves time, and the ledger checks its version and content.
    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<(), StoreError>;

    /// The last checkpoint, unless it has been lost.
    async fn checkpoint(&self) -> Result<Option<Vec<u8>>, StoreError>;

    /// Lets the storage go. Closing twice is no error.
    async fn close(&self) -> Result<(), StoreError>;

    /// Like [`append`](Self::append), and saves the commit's own frames. It is how a ledger writes.
    ///
    /// # Errors
    ///
    /// As [`Commit::check_follows`], or as for `append`.
    async fn append_commit(&self, commit: &Commit) -> Result<Head, StoreError> {
        self.append(commit.follows().seq, commit.entries()).await
    }

    /// Like [`read`](Self::read), with each entry as its frame.
    ///
    /// # Errors
    ///
    /// One that [`lacks_frames`](StoreError::lacks_frames), unless the store implements this.
    async fn read_frames(&self, after: u64, limit: usize) -> Result<Vec<Frame>, StoreError> {
        let _ = (after, limit);
        Err(Cause::NoFrames.into())
    }

    /// Carries out an erasure that is in the log: puts each frame that it names through [`Frame::erase`],
    /// durably, and destroys every copy that the store has made of those texts. A crash must leave
    /// each text whole or erased. The ledger calls it again until it has succeeded.
    ///
    /// # Errors
    ///
    /// As for [`read_frames`](Self::read_frames).
    async fn erase_texts(&self, erasure: &Erasure) -> Result<(), StoreError> {
        let _ = erasure;
        Err(Cause::NoFrames.into())
    }

    /// The roots of the log's first tiles, as many as the store has at hand. They only save time: a
    /// proof reads every frame that they do not cover.
    async fn tile_roots(&self) -> Result<Vec<TileRoot>, StoreError> {
        Ok(Vec::new())
    }

    /// What [`find`](Self::find) gives for each of these, in their order. A store that is a round trip
    /// away makes them all in one.
    async fn find_each(&self, wanted: &[(Key, Span)]) -> Result<Vec<Vec<Entry>>, StoreError> {
        let mut found = Vec::with_capacity(wanted.len());
        for &(key, span) in wanted {
            found.push(self.find(key, span).await?);
        }
        Ok(found)
    }

    /// Checks that nobody else can have written to the log since this handle last did. A ledger calls
    /// it before it answers from memory, so that one which has been replaced shows nothing stale and
    /// honours no revoked token. A store that keeps others out for as long as it is open needs no check.
    async fn confirm_sole_writer(&self) -> Result<(), StoreError> {
        Ok(())
    }
}

#[async_trait]
impl<S: EventStore + ?Sized> EventStore for Arc<S> {
    async fn head(&self) -> Result<Head, StoreError> {
        (**self).head().await
    }

    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head, StoreError> {
        (**self).append(expected, entries).await
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>, StoreError> {
        (**self).read(after, limit).await
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>, StoreError> {
        (**self).find(key, span).await
    }

    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>, StoreError> {
        (**self).subjects(prefix, limit).await
    }

    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<(), StoreError> {
        (**self).keep_secret(record, secret).await
    }

    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>, StoreError> {
        (**self).secret(record).await
    }

    async fn erase_secret(&self, record: RecordId) -> Result<(), StoreError> {
        (**self).erase_secret(record).await
    }

    async fn secret_holders(&self) -> Result<Vec<RecordId>, StoreError> {
        (**self).secret_holders().await
    }

    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<(), StoreError> {
        (**self).keep_checkpoint(checkpoint).await
    }

    async fn checkpoint(&self) -> Result<Option<Vec<u8>>, StoreError> {
        (**self).checkpoint().await
    }

    async fn close(&self) -> Result<(), StoreError> {
        (**self).close().await
    }

    async fn append_commit(&self, commit: &Commit) -> Result<Head, StoreError> {
        (**self).append_commit(commit).await
    }

    async fn read_frames(&self, after: u64, limit: usize) -> Result<Vec<Frame>, StoreError> {
        (**self).read_frames(after, limit).await
    }

    async fn erase_texts(&self, erasure: &Erasure) -> Result<(), StoreError> {
        (**self).erase_texts(erasure).await
    }

    async fn tile_roots(&self) -> Result<Vec<TileRoot>, StoreError> {
        (**self).tile_roots().await
    }

    async fn find_each(&self, wanted: &[(Key, Span)]) -> Result<Vec<Vec<Entry>>, StoreError> {
        (**self).find_each(wanted).await
    }

    async fn confirm_sole_writer(&self) -> Result<(), StoreError> {
        (**self).confirm_sole_writer().await
    }
}
