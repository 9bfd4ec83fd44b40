//! The ledger, through its public API.

#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

mod commits;
mod erasing;
mod faulty;
mod restarts;
mod secrets;
mod waiting;

use delegator_core::{Query, RecordView, Stage};
use delegator_store::{EventStore, Ledger, testing::ScriptedBridge};

/// A ledger whose writer shares the test's one thread, so that batches are predictable.
async fn open(store: impl EventStore) -> Ledger {
    Ledger::builder().spawn_with(|writer| drop(tokio::spawn(writer))).open(store).await.unwrap()
}

async fn begin(store: impl EventStore) -> (Ledger, ScriptedBridge) {
    let ledger = open(store).await;
    let bridge = ScriptedBridge::begin(&ledger, "api").await.unwrap();
    (ledger, bridge)
}

async fn stage(ledger: &Ledger, bridge: &ScriptedBridge, number: u64) -> Stage {
    let view = ledger.query(&bridge.owner, Query::Record { id: bridge.record(number) }).await;
    RecordView::try_from(view.unwrap()).unwrap().stage
}

/// Lets every other task on this thread run until it waits.
async fn settle() {
    for _ in 0..20 {
        tokio::task::yield_now().await;
    }
}
