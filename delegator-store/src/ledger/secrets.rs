//! Keeps a secret answer beside the log for exactly as long as its record holds one.

use std::{collections::BTreeSet, sync::Arc};

use delegator_core::{Answer, Outcome, Record, RecordId, State};

use crate::{
    error::{Result, StoreError},
    store::EventStore,
};

pub(super) struct Secrets {
    store: Arc<dyn EventStore>,
    /// Every record that may have one in the store.
    holders: BTreeSet<RecordId>,
}

impl Secrets {
    pub(super) fn new(store: Arc<dyn EventStore>) -> Self {
        Self { store, holders: BTreeSet::new() }
    }

    pub(super) async fn discover(&mut self) -> Result<()> {
        self.holders.extend(self.store.secret_holders().await?);
        Ok(())
    }

    pub(super) async fn keep(&mut self, record: RecordId, answer: &Answer) -> Result<()> {
        self.holders.insert(record);
        let secret = postcard::to_allocvec(answer).map_err(StoreError::other)?;
        self.store.keep_secret(record, &secret).await
    }

    /// Fills in a claim's secret. One that is lost stays concealed, and its bridge writes nothing.
    pub(super) async fn reveal(&self, outcome: &mut Outcome) {
        let Some(record) = outcome.concealed() else { return };
        let secret = self.store.secret(record).await.ok().flatten();
        match secret.as_deref().map(postcard::take_from_bytes) {
            Some(Ok((answer, []))) => outcome.reveal(answer),
            _ => tracing::warn!(%record, "a secret answer could not be read"),
        }
    }

    /// Erases those that the durable state has no more use for. One that resists is tried next time.
    pub(super) async fn sweep(&mut self, state: &State) {
        let is_spent = |record: &RecordId| !state.record(*record).is_some_and(Record::holds_secret);
        for record in self.holders.iter().copied().filter(is_spent).collect::<Vec<_>>() {
            match self.store.erase_secret(record).await {
                Ok(()) => drop(self.holders.remove(&record)),
                Err(error) => tracing::warn!(%record, %error, "a secret answer was not erased"),
            }
        }
    }
}
