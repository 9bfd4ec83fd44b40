//! Giving a database a whole log in one transaction: an imported one, or its own in format 2.

use std::{mem, sync::Arc};

use delegator_core::{Actor, Timestamp};

use super::{
    Database, appending::Columns, schema::FORGET_INDEX, session::Session, store::PostgresStore,
};
use crate::{
    audit::{Log, pages::wait_for, rechain::Rechained},
    error::{Cause, DatabaseFault, Result, StoreError},
    hash::ChainHash,
    head::Head,
    journal::FrameRef,
    progress::Progress,
    segment::PAGE_BYTES_MAX,
    store::EventStore,
};

const PUT: &str =
    "INSERT INTO delegator.frames SELECT * FROM unnest($1::int8[], $2::bytea[], $3::bytea[])
    ON CONFLICT (seq) DO UPDATE SET previous = excluded.previous, frame = excluded.frame";

impl Database {
    /// Fills an empty database from a log, and gives its head: the same as that log's. It is all or
    /// nothing. It blocks, as reading a [`Log`] does.
    ///
    /// # Errors
    ///
    /// If a hub is active, or as for [`Log::import_into`].
    pub fn import(&self, log: Log<'_>) -> Result<Head, StoreError> {
        // Also before the lock, since that a log has records says more than that a hub holds it.
        wait_for(self.open()).map_or(Ok(()), |beside| require_empty(&beside))?;
        let mut draft = Draft::begin(self)?;
        require_empty(&draft.store)?;
        let head =
            log.for_each_commit(|commit| commit.frame_refs().try_for_each(|it| draft.write(it)))?;
        draft.install().map(|()| head)
    }

    /// As [`SledStore::rechain`](crate::SledStore::rechain). It blocks.
    ///
    /// # Errors
    ///
    /// If a hub is active, or the log is damaged. Nothing has then been changed.
    pub fn rechain(
        &self,
        by: Actor,
        now: Timestamp,
        progress: impl FnMut(Progress),
    ) -> Result<Rechained, StoreError> {
        // Another session sees nothing of the draft until it is installed.
        let old = Log::from_store(wait_for(self.open())?).on_progress(progress);
        let mut draft = Draft::begin(self)?;
        let rechained = old.rechain(by, now, |frame| draft.write(frame))?;
        if rechained.converted > 0 {
            draft.install()?;
        }
        Ok(rechained)
    }
}

fn require_empty(store: &PostgresStore) -> Result<()> {
    match wait_for(store.head())?.seq {
        0 => Ok(()),
        records => Err(Cause::NotEmpty { records }.into()),
    }
}

/// An open transaction, under the lock. It is rolled back unless it is installed.
struct Draft {
    store: PostgresStore,
    session: Arc<Session>,
    previous: ChainHash,
    waiting: Columns<Vec<u8>>,
    waiting_bytes: u64,
}

impl Draft {
    fn begin(database: &Database) -> Result<Self> {
        let store = wait_for(database.standby().try_lead())?
            .ok_or_else(|| database.server.fault(DatabaseFault::NotActive, "has an active hub"))?;
        let session = store.leading()?;
        wait_for(session.run("BEGIN"))?;
        let (previous, waiting, waiting_bytes) = Default::default();
        Ok(Self { store, session, previous, waiting, waiting_bytes })
    }

    fn write(&mut self, frame: FrameRef<'_>) -> Result<()> {
        self.waiting.push(&mut self.previous, frame);
        self.waiting_bytes += frame.bytes.len() as u64;
        if self.waiting_bytes < PAGE_BYTES_MAX { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let Columns { seqs, previous, frames } = mem::take(&mut self.waiting);
        self.waiting_bytes = 0;
        wait_for(self.session.rows(PUT, &[&seqs, &previous, &frames])).map(drop)
    }

    /// The index describes the old frames. It is made again now, so that the first hub starts at once.
    fn install(mut self) -> Result<()> {
        self.flush()?;
        wait_for(self.session.run(FORGET_INDEX))?;
        wait_for(self.session.run("COMMIT")).map_err(StoreError::with_unknown_outcome)?;
        if let Err(error) = wait_for(self.store.load_index()) {
            tracing::warn!(%error, "the index was not made, so the next hub makes it");
        }
        Ok(())
    }
}

impl Drop for Draft {
    /// So that the lock is free by the time that the caller goes on.
    fn drop(&mut self) {
        let _ = wait_for(self.session.run("ROLLBACK"));
        let _ = wait_for(self.store.close());
    }
}
