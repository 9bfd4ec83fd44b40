//! The one task that owns the state.
//!
//! Each round decides the commands that are waiting, commits them together, and only then answers
//! them and any queries. Between rounds the state holds nothing that is not durable.

use std::{mem, sync::Arc};

use delegator_core::{
    Caller, Command, Decision, Entry, Event, Halt, Key, Lookup, Outcome, Request, Timestamp,
};
use postcard::ser_flavors::Size;
use tokio::sync::{mpsc, watch};

use super::{
    Reply, Result,
    builder::Clock,
    erasing,
    memory::Memory,
    secrets::Secrets,
    watch::{Watch, Watches},
};
use crate::{error::StoreError, head::Head, journal::Commit, store::EventStore};

const ROUND_JOBS_MAX: usize = 512;
/// A batch is committed once it is this large.
const BATCH_BYTES: usize = 4 << 20;

pub(super) enum Job {
    Execute(Order),
    Watch(Watch),
    Close(Reply<()>),
}

pub(super) struct Order {
    pub(super) caller: Caller,
    pub(super) request: Request,
    pub(super) reply: Reply<Outcome>,
}

/// Commands that are applied but not yet durable.
#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    bytes: usize,
    /// Even a refusal waits here, since it may rest on an earlier command of the batch.
    results: Vec<(Reply<Outcome>, Result<Outcome>)>,
    /// Whether its one command is an erasure, which succeeds only once every saved erasure is carried out.
    erases: bool,
}

pub(super) struct Writer {
    store: Arc<dyn EventStore>,
    clock: Clock,
    /// None when it has to be read from the store: at first, and after a failed commit.
    memory: Option<Memory>,
    batch: Batch,
    secrets: Secrets,
    watches: Watches,
    /// Whether the store has shown, since this round's jobs arrived, that this is still its only writer.
    is_confirmed: bool,
    /// Last, because `Ledger::close` takes its end to mean that the rest has been let go.
    head: watch::Sender<Head>,
}

impl Writer {
    pub(super) fn new(store: Arc<dyn EventStore>, clock: Clock, head: watch::Sender<Head>) -> Self {
        let secrets = Secrets::new(Arc::clone(&store));
        let (batch, watches) = Default::default();
        Self { store, clock, memory: None, batch, secrets, watches, is_confirmed: false, head }
    }

    pub(super) async fn run(mut self, started: Reply<()>, mut queue: mpsc::UnboundedReceiver<Job>) {
        if let Err(error) = self.memory().await {
            let _ = self.store.close().await;
            return drop(started.send(Err(error.into())));
        }
        let _ = started.send(Ok(()));
        let (mut jobs, mut closer) = (Vec::new(), None);
        while queue.recv_many(&mut jobs, ROUND_JOBS_MAX).await > 0 {
            self.is_confirmed = false;
            let mut queries = Vec::new();
            for job in jobs.drain(..) {
                match job {
                    Job::Execute(order) => self.execute(order).await,
                    Job::Watch(watch) => queries.push(watch),
                    Job::Close(reply) => {
                        queue.close();
                        closer.get_or_insert(reply);
                    }
                }
            }
            self.commit().await;
            for watch in queries {
                self.query(watch).await;
            }
            if let Some(memory) = self.memory.as_mut().filter(|memory| memory.is_checkpoint_due()) {
                memory.checkpoint().await;
            }
        }
        if let Some(memory) = &mut self.memory {
            memory.checkpoint().await;
        }
        let closed = self.store.close().await.map_err(Into::into);
        let _ = closer.map(|reply| reply.send(closed));
    }

    async fn memory(&mut self) -> Result<&mut Memory, StoreError> {
        let memory = match self.memory.take() {
            Some(memory) => memory,
            None => {
                let (mut memory, head) = Memory::load(Arc::clone(&self.store)).await?;
                self.secrets.discover().await?;
                self.secrets.sweep(memory.set.state()).await;
                // A commit whose outcome was unknown may turn out to be there.
                self.head.send_replace(head);
                self.watches.wake(None, &mut memory, (self.clock)()).await;
                memory
            }
        };
        Ok(self.memory.insert(memory))
    }

    /// A ledger that another has replaced must answer nothing, since its memory may be out of date.
    async fn confirm(&mut self) -> Result<(), StoreError> {
        if !self.is_confirmed {
            let confirmed = self.store.confirm_sole_writer().await;
            confirmed.inspect_err(|error| self.watches.fail_all(&error.clone().into()))?;
            self.is_confirmed = true;
        }
        Ok(())
    }

    async fn query(&mut self, watch: Watch) {
        if let Err(error) = self.confirm().await {
            return watch.fail(error.into());
        }
        match (self.memory().await.err(), &mut self.memory) {
            (None, Some(memory)) => {
                self.watches.serve(watch, memory, (self.clock)()).await;
                memory.set.trim();
            }
            (error, _) => watch.fail(error.map_or(super::LedgerError::Closed, Into::into)),
        }
    }

    async fn execute(&mut self, order: Order) {
        let now = (self.clock)();
        let (mut decision, mut alone) = self.decide(&order, now).await;
        if alone && !self.batch.entries.is_empty() {
            self.commit().await;
            (decision, alone) = self.decide(&order, now).await;
        }
        let result = match decision {
            Ok(decision) => self.stage(&decision, now).await,
            Err(error) => Err(error),
        };
        self.batch.erases = result.is_ok() && matches!(order.request.command, Command::Erase(_));
        self.batch.results.push((order.reply, result));
        if alone || self.batch.entries.is_empty() || self.batch.bytes >= BATCH_BYTES {
            self.commit().await;
        }
    }

    /// Also says whether the command needs a commit to itself. A listing from the store would lack
    /// the batch's entries, a new secret must not replace one that the log still counts on, and no
    /// command may be decided on a text that is about to be erased.
    async fn decide(&mut self, order: &Order, now: Timestamp) -> (Result<Decision>, bool) {
        let memory = match self.memory().await {
            Ok(memory) => memory,
            Err(error) => return (Err(error.into()), false),
        };
        let mut lists = false;
        let decision = memory.resolve(|set| {
            set.decide(&order.caller, &order.request, now).inspect_err(|halt| {
                lists |= matches!(
                    halt,
                    Halt::Needs(Lookup::Prefix { .. } | Lookup::Filed { key: Key::Topic(_), .. })
                );
            })
        });
        let decision = decision.await;
        let has_secret = decision.as_ref().is_ok_and(|decision| decision.secret().is_some());
        (decision, lists || has_secret || matches!(order.request.command, Command::Erase(_)))
    }

    async fn stage(&mut self, decision: &Decision, now: Timestamp) -> Result<Outcome> {
        if let Some((record, answer)) = decision.secret() {
            self.secrets.keep(*record, answer).await?;
        }
        for entry in decision.entries() {
            if let Event::Erased(erasure) = &entry.event {
                erasing::check(&*self.store, erasure).await?;
            }
            self.batch.bytes +=
                postcard::serialize_with_flavor(entry, Size::default()).unwrap_or(0);
            self.batch.entries.push(entry.clone());
        }
        let memory = self.memory().await?;
        decision.entries().iter().for_each(|entry| memory.set.apply(entry));
        let outcome = memory.resolve(|set| set.outcome(decision, now)).await;
        // Its entries are committed with the rest, so this failure does not mean "not saved".
        let mut outcome =
            outcome.map_err(|error| StoreError::other(error).with_unknown_outcome())?;
        self.secrets.reveal(&mut outcome).await;
        Ok(outcome)
    }

    async fn commit(&mut self) {
        let Batch { entries, results, erases, .. } = mem::take(&mut self.batch);
        // A refusal, and a repeated claim's leave to write, rest on memory alone.
        if entries.is_empty()
            && !results.is_empty()
            && let Err(error) = self.confirm().await
        {
            return results
                .into_iter()
                .for_each(|(reply, _)| _ = reply.send(Err(error.clone().into())));
        }
        let commit = match self.append(entries).await {
            Ok(commit) => commit,
            Err(error) => return self.recover(results, error).await,
        };
        let entries = commit.entries();
        let mut erased = Ok(());
        if let Some(memory) = &mut self.memory {
            self.secrets.sweep(memory.set.state()).await;
            if erases {
                entries.iter().for_each(|entry| memory.note_erasure(entry));
                erased = memory.finish_erasures().await.map_err(erasing::unfinished);
            }
        }
        for (reply, result) in results {
            let _ = reply.send(erased.clone().and(result));
        }
        if erased.is_err() {
            // It may lack a session that it was reading again.
            self.memory = None;
        }
        let Some(memory) = &mut self.memory else { return };
        if !entries.is_empty() && !self.watches.is_empty() {
            let touched = memory.set.touches(entries);
            self.watches.wake(Some(&touched), memory, (self.clock)()).await;
        }
        memory.set.trim();
    }

    async fn append(&mut self, entries: Vec<Entry>) -> Result<Commit, StoreError> {
        let follows = *self.head.borrow();
        let commit = Commit::seal(follows, entries)?;
        if !commit.entries().is_empty() {
            self.head.send_replace(self.store.append_commit(&commit).await?);
            self.is_confirmed = true;
        }
        Ok(commit)
    }

    /// Forgets a batch that was not saved, by going back to what the store holds.
    async fn recover(
        &mut self,
        results: Vec<(Reply<Outcome>, Result<Outcome>)>,
        error: StoreError,
    ) {
        tracing::warn!(%error, "a commit failed");
        self.memory = None;
        if let Err(error) = self.memory().await {
            tracing::warn!(%error, "the store cannot be read; the next call tries again");
        }
        for (reply, _) in results {
            let _ = reply.send(Err(error.clone().into()));
        }
    }
}
