//! Both stores keep every promise of the trait, and a store with a race in it is found out.

use std::time::Duration;

use async_trait::async_trait;
use delegator_core::{
    Command, Entry, Erasure, ErasureTarget, Id, IdPrefix, Key, RecordId, Span, Stage, TextPlace,
};
use delegator_store::{
    EventStore, Head, Ledger, MemoryStore, SledStore, StoreError,
    audit::{Log, Replay},
    testing::{ScriptedBridge, conformance},
};

type Result<T> = std::result::Result<T, StoreError>;

#[tokio::test]
async fn the_memory_store_conforms() {
    let storage = MemoryStore::new();
    conformance(async || storage.reopen()).await;
}

#[tokio::test]
async fn the_sled_store_conforms() {
    let folder = tempfile::tempdir().unwrap();
    conformance(async || SledStore::open(&folder).unwrap()).await;
}

#[tokio::test]
#[should_panic(expected = "one of several rival appends wins")]
async fn a_store_that_checks_and_writes_in_two_steps_does_not() {
    let storage = MemoryStore::new();
    conformance(async || Unlocked(storage.reopen())).await;
}

/// It has only the methods that the first release asked for.
#[tokio::test]
async fn a_store_without_frames_is_replayed_and_exported_but_vouches_for_nothing() {
    let storage = MemoryStore::new();
    let ledger = Ledger::open(Unlocked(storage.reopen())).await.unwrap();
    let bridge = ScriptedBridge::begin(&ledger, "api").await.unwrap();
    bridge.complete(&ledger, 1).await.unwrap();

    let replayed = ledger.log().replay(&Replay::default()).unwrap();
    assert_eq!((replayed.stages, replayed.violations), ([(Stage::Completed, 1)].into(), vec![]));
    let mut export = Vec::new();
    ledger.log().export(&mut export).unwrap();
    assert_eq!(Log::from_export(export.as_slice()).head().unwrap().seq, ledger.head().seq);
    assert!(ledger.log().verify(None).unwrap_err().lacks_frames());
    let erasure =
        Erasure::new(ErasureTarget::Text, "A leak", vec![TextPlace::new(ledger.head().seq, 0)]);
    let refused = ledger.execute(&bridge.owner, Command::Erase(erasure)).await.unwrap_err();
    assert!(refused.to_string().contains("without their frames"), "{refused}");
}

/// Holds no lock between checking the position and writing. It is right for one caller at a time,
/// and it never yields, so only threads can show its fault.
struct Unlocked(MemoryStore);

#[async_trait]
impl EventStore for Unlocked {
    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head> {
        let head = self.0.head().await?.advance(expected, entries)?;
        std::thread::sleep(Duration::from_millis(1));
        // A rival that wrote meanwhile goes unnoticed, and these entries are lost.
        let _ = self.0.append(expected, entries).await;
        Ok(head)
    }

    async fn head(&self) -> Result<Head> {
        self.0.head().await
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        self.0.read(after, limit).await
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        self.0.find(key, span).await
    }

    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>> {
        self.0.subjects(prefix, limit).await
    }

    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<()> {
        self.0.keep_secret(record, secret).await
    }

    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>> {
        self.0.secret(record).await
    }

    async fn erase_secret(&self, record: RecordId) -> Result<()> {
        self.0.erase_secret(record).await
    }

    async fn secret_holders(&self) -> Result<Vec<RecordId>> {
        self.0.secret_holders().await
    }

    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<()> {
        self.0.keep_checkpoint(checkpoint).await
    }

    async fn checkpoint(&self) -> Result<Option<Vec<u8>>> {
        self.0.checkpoint().await
    }

    async fn close(&self) -> Result<()> {
        self.0.close().await
    }
}
