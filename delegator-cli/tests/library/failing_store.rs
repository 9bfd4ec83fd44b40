//! A hub over a store whose reads fail, on a paused clock.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use async_trait::async_trait;
use delegator_adapters::{
    Direct,
    hub::{Hub, HubOptions},
};
use delegator_core::{
    Caller, Entry, Id, IdPrefix, Key, Liveness, Query, RecordId, SessionView, Span,
};
use delegator_store::{EventStore, Head, Ledger, MemoryStore, StoreError, testing::ScriptedBridge};
use tokio::{task::JoinHandle, time::sleep};

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Default)]
struct Failing {
    inner: MemoryStore,
    reads_fail: AtomicBool,
    has_failed: AtomicBool,
    panics: AtomicBool,
}

#[async_trait]
impl EventStore for Failing {
    async fn head(&self) -> Result<Head> {
        self.inner.head().await
    }

    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head> {
        assert!(!self.panics.load(SeqCst), "the store has a bug");
        self.inner.append(expected, entries).await
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        if self.reads_fail.load(SeqCst) {
            self.has_failed.store(true, SeqCst);
            return Err(StoreError::other("the server is away"));
        }
        self.inner.read(after, limit).await
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        self.inner.find(key, span).await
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

async fn serve() -> (Arc<Failing>, Ledger, JoinHandle<()>) {
    let store = Arc::<Failing>::default();
    let builder = Ledger::builder().spawn_with(|writer| drop(tokio::spawn(writer)));
    let ledger = builder.open(store.clone()).await.unwrap();
    let hub = Hub::bind(ledger.clone(), HubOptions::default()).await.unwrap();
    let serving = tokio::spawn(hub.serve(std::future::pending()));
    sleep(Duration::from_millis(1)).await;
    (store, ledger, serving)
}

#[tokio::test(start_paused = true)]
async fn a_hub_outlasts_a_failed_read_and_still_misses_a_bridge() {
    let (store, ledger, serving) = serve().await;
    // For a moment, so that it meets each of the hub's readers, whichever comes first.
    store.reads_fail.store(true, SeqCst);
    ScriptedBridge::begin(&ledger, "api").await.unwrap();
    sleep(Duration::from_millis(10)).await;
    store.reads_fail.store(false, SeqCst);
    sleep(Duration::from_secs(120)).await;
    assert!(store.has_failed.load(SeqCst), "nothing was read");
    assert!(!serving.is_finished());

    let link = Direct::link(&ledger, Caller::host("test"));
    let sessions: Vec<SessionView> = link.read(Query::Sessions { ended: false }).await.unwrap();
    assert_eq!(sessions[0].state, Some(Liveness::Unreachable));
    ledger.close().await.unwrap();
    serving.await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_ledger_that_died_under_its_hub_does_not_close_as_if_all_were_well() {
    let (store, ledger, serving) = serve().await;
    store.panics.store(true, SeqCst);
    assert!(ScriptedBridge::begin(&ledger, "api").await.is_err());
    serving.await.unwrap();
    assert!(ledger.close().await.unwrap_err().to_string().contains("writer died"));
}
