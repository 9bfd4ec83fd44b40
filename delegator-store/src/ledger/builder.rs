//! Opening a ledger.

use std::{fmt, sync::Arc, time::SystemTime};

use delegator_core::Timestamp;
use futures::future::BoxFuture;
use tokio::sync::{mpsc, oneshot, watch};

use super::{Ledger, LedgerError, thread, writer::Writer};
use crate::{head::Head, store::EventStore};

pub(super) type Clock = Box<dyn Fn() -> Timestamp + Send + Sync>;
type Spawner = Box<dyn FnOnce(BoxFuture<'static, ()>) + Send>;

/// Options for a [`Ledger`], from [`Ledger::builder`].
#[derive(Default)]
#[must_use]
pub struct LedgerBuilder {
    clock: Option<Clock>,
    spawner: Option<Spawner>,
}

impl LedgerBuilder {
    /// Takes the time from here, rather than from the system.
    pub fn clock(self, now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Some(Box::new(now)), ..self }
    }

    /// Runs the writer as a task of yours, rather than on a thread of its own.
    ///
    /// A test on one thread, or on paused time, is then deterministic. It also saves a hand-over between
    /// threads for each commit, but a [`SledStore`](crate::SledStore) then blocks that task's thread
    /// during each sync.
    pub fn spawn_with(self, spawn: impl FnOnce(BoxFuture<'static, ()>) + Send + 'static) -> Self {
        Self { spawner: Some(Box::new(spawn)), ..self }
    }

    /// Opens the ledger.
    ///
    /// # Errors
    ///
    /// If the store cannot be read.
    pub async fn open(self, store: impl EventStore) -> Result<Ledger, LedgerError> {
        let store: Arc<dyn EventStore> = Arc::new(store);
        let clock = self.clock.unwrap_or_else(|| Box::new(|| SystemTime::now().into()));
        let (jobs, queue) = mpsc::unbounded_channel();
        let (announce, head) = watch::channel(Head::default());
        let (started, start) = oneshot::channel();
        let writer = Box::pin(Writer::new(Arc::clone(&store), clock, announce).run(started, queue));
        match self.spawner {
            Some(spawn) => spawn(writer),
            None => thread::spawn(writer)?,
        }
        start.await.unwrap_or(Err(LedgerError::Closed))?;
        Ok(Ledger {
            jobs,
            head,
            store,
            work_queries: Arc::default(),
            pace: Arc::default(),
            was_told_to_close: Arc::default(),
        })
    }
}

impl fmt::Debug for LedgerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LedgerBuilder").finish_non_exhaustive()
    }
}
