//! Closing, checkpoints and catching up.

use std::sync::atomic::Ordering::Relaxed;

use delegator_core::{FieldKind::Text, Query, Stage};
use delegator_store::{
    EventStore, Ledger, LedgerError, MemoryStore, SledStore, testing::ScriptedBridge,
};

use crate::{begin, faulty::Faulty, open, stage};

/// Twenty completed questions, and number 20 pending.
async fn history(store: impl EventStore) -> (Ledger, ScriptedBridge) {
    let (ledger, bridge) = begin(store).await;
    for number in 0..20 {
        bridge.complete(&ledger, number).await.unwrap();
    }
    ledger.execute(&bridge.caller, bridge.question(20, Text)).await.unwrap();
    (ledger, bridge)
}

async fn assert_history(ledger: &Ledger, bridge: &ScriptedBridge) {
    assert_eq!(stage(ledger, bridge, 3).await, Stage::Completed);
    assert_eq!(stage(ledger, bridge, 20).await, Stage::Pending);
    let [_, (owner, answer), ..] = bridge.lifecycle(3);
    assert!(ledger.execute(owner, answer).await.unwrap().repeated, "a retry keeps its identity");
}

#[tokio::test]
async fn closing_frees_the_folder_and_stops_every_clone() {
    let folder = tempfile::tempdir().unwrap();
    let (ledger, bridge) = history(SledStore::open(&folder).unwrap()).await;
    assert!(SledStore::open(&folder).unwrap_err().is_locked());
    let clone = ledger.clone();
    let (first, second) = tokio::join!(ledger.close(), clone.close());
    first.and(second).unwrap();
    assert!(matches!(clone.query(&bridge.owner, Query::Inbox).await, Err(LedgerError::Closed)));

    let store = SledStore::open(&folder).unwrap();
    assert_eq!(store.repairs(), []);
    let reopened = Ledger::open(store).await.unwrap();
    assert_eq!(reopened.head(), ledger.head());
    assert_history(&reopened, &bridge).await;
    reopened.close().await.unwrap();
}

#[tokio::test]
async fn a_start_reads_only_what_follows_the_checkpoint() {
    let storage = MemoryStore::new();
    let (ledger, bridge) = history(storage.reopen()).await;
    ledger.close().await.unwrap();
    let crashed = open(storage.reopen()).await;
    bridge.complete(&crashed, 21).await.unwrap();

    let store = Faulty::over(storage.reopen());
    let ledger = open(store.clone()).await;
    assert_eq!(store.entries_read.load(Relaxed), 1 + 5);
    assert_history(&ledger, &bridge).await;
    assert_eq!(stage(&ledger, &bridge, 21).await, Stage::Completed);
}

#[tokio::test]
async fn a_damaged_or_foreign_checkpoint_is_ignored() {
    let other = MemoryStore::new();
    begin(other.reopen()).await.0.close().await.unwrap();
    let foreign = other.checkpoint().await.unwrap().unwrap();

    let storage = MemoryStore::new();
    ScriptedBridge::begin(&open(storage.reopen()).await, "first").await.unwrap();
    let (ledger, bridge) = history(storage.reopen()).await;
    ledger.close().await.unwrap();
    let mut flipped = storage.checkpoint().await.unwrap().unwrap();
    let middle = flipped.len() / 2;
    flipped[middle] ^= 1;

    for checkpoint in [foreign, flipped, Vec::new()] {
        storage.keep_checkpoint(&checkpoint).await.unwrap();
        let store = Faulty::over(storage.reopen());
        let ledger = open(store.clone()).await;
        assert!(store.entries_read.load(Relaxed) as u64 >= ledger.head().seq);
        assert_history(&ledger, &bridge).await;
        ledger.close().await.unwrap();
    }
}
