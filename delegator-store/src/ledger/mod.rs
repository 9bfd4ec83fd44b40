//! The one way to change and read the state: decide, append, then show and announce.

mod attendance;
mod builder;
mod checkpoint;
mod erasing;
mod memory;
mod pace;
mod secrets;
mod thread;
mod watch;
mod writer;

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

pub use attendance::Attendance;
pub use builder::LedgerBuilder;
use delegator_core::{
    Caller, Entry, Outcome, Query, RecordId, RecordView, Refusal, Request, Stage, View,
};
use futures::{Stream, TryStreamExt, stream};
use tokio::sync::{self, mpsc, oneshot};

use self::{
    attendance::WorkQueries,
    pace::{Pace, rows_if_long},
    watch::{Found, Until, Watch},
    writer::{Job, Order},
};
use crate::{error::StoreError, head::Head, store::EventStore};

/// The most entries that one subscription holds in memory.
const SUBSCRIPTION_ENTRIES_MAX: usize = 256;

type Result<T, E = LedgerError> = std::result::Result<T, E>;
type Reply<T> = oneshot::Sender<Result<T>>;

/// Why a [`Ledger`] gave no result.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LedgerError {
    /// The rules do not allow it. Nothing was saved.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The store failed. Nothing was saved, unless [`StoreError::is_outcome_unknown`].
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The ledger has been closed. Nothing was saved.
    #[error("the ledger is closed")]
    Closed,
}

/// A handle on the log and on the state that it gives. Clones share one writer.
///
/// Commands that arrive together share one sync. Nothing is returned, shown or announced before it is
/// durable (R2). It works under any executor, and every method is safe to cancel, though a command
/// that has been polled once may still be carried out.
#[derive(Clone)]
pub struct Ledger {
    jobs: mpsc::UnboundedSender<Job>,
    head: sync::watch::Receiver<Head>,
    store: Arc<dyn EventStore>,
    work_queries: Arc<WorkQueries>,
    pace: Arc<Pace>,
    /// Tells a writer that was closed from one that died.
    was_told_to_close: Arc<AtomicBool>,
}

impl Ledger {
    /// Opens a ledger on the system's clock, with a thread of its own for writing.
    ///
    /// It starts from the store's checkpoint, so the time taken follows the open work.
    ///
    /// # Errors
    ///
    /// If the store cannot be read.
    pub async fn open(store: impl EventStore) -> Result<Self, LedgerError> {
        Self::builder().open(store).await
    }

    /// Options for opening one, such as a pretend clock.
    pub fn builder() -> LedgerBuilder {
        LedgerBuilder::default()
    }

    /// Carries out a command, and returns once its events are durable.
    ///
    /// # Errors
    ///
    /// The refusal, or the store's failure. The ledger goes on after either. If the outcome is
    /// unknown, a request that has an id is safe to send again (R10).
    pub async fn execute(
        &self,
        caller: &Caller,
        request: impl Into<Request>,
    ) -> Result<Outcome, LedgerError> {
        let (caller, request) = (caller.clone(), request.into());
        let (reply, result) = oneshot::channel();
        self.jobs
            .send(Job::Execute(Order { caller, request, reply }))
            .map_err(|_| LedgerError::Closed)?;
        // A close replies to all that is queued, so silence means that the writer died, perhaps after appending.
        let died = || {
            StoreError::other("the ledger's writer stopped before it replied")
                .with_unknown_outcome()
        };
        result.await.unwrap_or_else(|_| Err(LedgerError::Store(died())))
    }

    /// Reads what is durable, as far as the caller may see it.
    ///
    /// # Errors
    ///
    /// The refusal, or the store's failure.
    pub async fn query(&self, caller: &Caller, query: Query) -> Result<View, LedgerError> {
        self.watch(caller, query, Until::Now).await
    }

    /// Waits until a query's view has a [`View::fingerprint`] other than `known`, and returns it.
    ///
    /// The query is read at once, and again after each commit that could change it. Time passing
    /// wakes nothing. After a listing of 100 rows or more, the next reading of a listing waits 50 µs
    /// for each row, so that watching a long one does not hold up commits.
    ///
    /// # Errors
    ///
    /// As soon as the query is refused, as it is after a revocation, or the ledger closes.
    pub async fn changed(
        &self,
        caller: &Caller,
        query: Query,
        known: &str,
    ) -> Result<View, LedgerError> {
        self.watch(caller, query, Until::Unlike(known.to_owned())).await
    }

    /// Waits until a record has reached a stage, or no longer can. Its receipts say which.
    ///
    /// # Errors
    ///
    /// As for [`changed`](Self::changed).
    pub async fn wait(
        &self,
        caller: &Caller,
        record: RecordId,
        stage: Stage,
    ) -> Result<RecordView, LedgerError> {
        let view = self.watch(caller, Query::Record { id: record }, Until::Settled(stage)).await?;
        view.try_into().map_err(|_| Refusal::UnknownId { id: record.to_string() }.into())
    }

    /// Every entry past position `after`, stored or yet to come, in order and with no gap.
    ///
    /// It reads from the store at its own pace, so a slow reader costs neither memory nor delay. It
    /// checks no scope. It ends when the ledger closes, with an error if entries were left unread.
    pub fn subscribe(
        &self,
        after: u64,
    ) -> impl Stream<Item = Result<Entry, LedgerError>> + Send + 'static + use<> {
        let start = (Arc::clone(&self.store), self.head.clone(), after);
        let pages = stream::try_unfold(start, |(store, mut head, after)| async move {
            let Ok(last) = head.wait_for(|head| head.seq > after).await.map(|head| head.seq) else {
                return Ok(None);
            };
            let limit = (last - after).min(SUBSCRIPTION_ENTRIES_MAX as u64) as usize;
            let page = memory::page(&*store, after, limit).await.map_err(|error| {
                if error.is_closed() { LedgerError::Closed } else { LedgerError::Store(error) }
            })?;
            let next = (store, head, after + page.len() as u64);
            Ok::<_, LedgerError>(Some((stream::iter(page.into_iter().map(Ok)), next)))
        });
        Box::pin(pages.try_flatten())
    }

    /// Each [`Query::Work`] that is open now, and then each that opens or closes, in order.
    ///
    /// Changes queue until they are read, so read on or drop it.
    pub fn attendance(&self) -> impl Stream<Item = Attendance> + Send + Unpin + 'static + use<> {
        self.work_queries.listen()
    }

    /// The end of the durable log.
    pub fn head(&self) -> Head {
        *self.head.borrow()
    }

    /// Finishes the commands already sent, keeps a checkpoint and closes the store, for every clone.
    ///
    /// Dropping the last clone does the same in the background. Closing twice is no error.
    ///
    /// # Errors
    ///
    /// If the store could not close cleanly, or the writer had died, as it does when a store panics.
    /// No saved event is lost by either.
    pub async fn close(&self) -> Result<(), LedgerError> {
        // Whoever closes it sets the mark first, so a queue that is shut without it means a death.
        let is_shut = self.jobs.is_closed();
        let has_died = !self.was_told_to_close.swap(true, Ordering::SeqCst) && is_shut;
        let result = self.submit(Job::Close).await;
        // The writer holds the other end until it has finished.
        let _ = self.head.clone().wait_for(|_| false).await;
        match result {
            _ if has_died => Err(StoreError::other("the ledger's writer died").into()),
            Err(LedgerError::Closed) => Ok(()),
            other => other,
        }
    }

    pub(crate) fn store(&self) -> &Arc<dyn EventStore> {
        &self.store
    }

    async fn watch(&self, caller: &Caller, query: Query, until: Until) -> Result<View> {
        if query != Query::Work {
            return self.ask_writer(caller, query, until).await;
        }
        // Only the view says which generation is asking, so it is read once before any waiting.
        let view = self.ask_writer(caller, Query::Work, Until::Now).await?;
        let View::Work(work) = &view else { return Ok(view) };
        let _open = self.work_queries.open(work.transport, work.state);
        if until.is_met_by(&view) { Ok(view) } else { self.ask_writer(caller, query, until).await }
    }

    async fn ask_writer(&self, caller: &Caller, query: Query, until: Until) -> Result<View> {
        let waits = matches!(until, Until::Unlike(_));
        loop {
            if waits {
                self.pace.wait_for_turn(&query).await;
            }
            let watch = |reply| Watch::new(caller.clone(), query.clone(), until.clone(), reply);
            match self.submit(|reply| Job::Watch(watch(reply))).await? {
                Found::AskAgain { rows } => self.pace.pause(rows),
                Found::View(view) => {
                    if let Some(rows) = rows_if_long(&view).filter(|_| waits) {
                        self.pace.pause(rows);
                    }
                    return Ok(view);
                }
            }
        }
    }

    async fn submit<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T> {
        let (reply, result) = oneshot::channel();
        self.jobs.send(job(reply)).map_err(|_| LedgerError::Closed)?;
        result.await.unwrap_or(Err(LedgerError::Closed))
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger").field("head", &self.head()).finish_non_exhaustive()
    }
}
