//! A secret answer stays out of the log, and leaves the disk when its record closes.

use std::{fs, path::Path};

use delegator_core::{Answer, Command, Fact, FieldKind::Secret, Payload, Reply};
use delegator_store::{EventStore, Ledger, MemoryStore, SledStore, testing::ScriptedBridge};

use crate::{
    begin,
    faulty::{Fault, Faulty},
    open,
};

const PASSWORD: &str = "correct horse battery staple";

fn files_with_password(path: &Path) -> usize {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|f| files_with_password(&f.unwrap().path())).sum();
    }
    String::from_utf8_lossy(&fs::read(path).unwrap()).contains(PASSWORD).into()
}

async fn answered(store: impl EventStore) -> (Ledger, ScriptedBridge) {
    let (ledger, bridge) = begin(store).await;
    ledger.execute(&bridge.caller, bridge.question(1, Secret)).await.unwrap();
    ledger.execute(&bridge.owner, bridge.answer(1, PASSWORD)).await.unwrap();
    (ledger, bridge)
}

async fn assert_claim_reveals(ledger: &Ledger, bridge: &ScriptedBridge) {
    let claim = ledger.execute(&bridge.caller, bridge.claim(1)).await.unwrap();
    assert_eq!(claim.payload, Some(Payload::Reply(Reply::Answer(Answer::of([PASSWORD])))));
}

#[tokio::test]
async fn it_outlives_a_restart_and_not_its_record() {
    let folder = tempfile::tempdir().unwrap();
    let (ledger, bridge) = answered(SledStore::open(&folder).unwrap()).await;
    ledger.close().await.unwrap();
    assert_eq!(files_with_password(folder.path()), 1);

    let ledger = open(SledStore::open(&folder).unwrap()).await;
    assert_claim_reveals(&ledger, &bridge).await;
    for fact in [Fact::Accepted, Fact::Finished] {
        ledger.execute(&bridge.caller, bridge.observe(1, fact)).await.unwrap();
    }
    assert_eq!(files_with_password(&folder.path().join("secrets")), 0);
    ledger.close().await.unwrap();
    assert_eq!(files_with_password(folder.path()), 0);
}

#[tokio::test]
async fn an_unsaved_answer_never_replaces_the_saved_one() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = answered(store.clone()).await;
    store.set(Fault::Full);
    let (cancel, again) = tokio::join!(
        ledger.execute(&bridge.owner, Command::Cancel { record: bridge.record(1) }),
        ledger.execute(&bridge.owner, bridge.answer(1, "another")),
    );
    assert!(cancel.is_err() && again.is_err());
    store.set(Fault::None);
    assert_claim_reveals(&ledger, &bridge).await;
}

#[tokio::test]
async fn those_that_the_log_does_not_count_on_are_erased() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = answered(store.clone()).await;
    ledger.execute(&bridge.caller, bridge.question(2, Secret)).await.unwrap();
    store.set(Fault::Full);
    ledger.execute(&bridge.owner, bridge.answer(2, "never saved")).await.unwrap_err();
    assert_eq!(store.secret_holders().await.unwrap(), [bridge.record(1)]);

    store.keep_secret(bridge.record(2), b"left by a crash").await.unwrap();
    let restarted = open(store.inner.reopen()).await;
    assert_eq!(store.secret_holders().await.unwrap(), [bridge.record(1)]);
    restarted.execute(&bridge.owner, Command::Cancel { record: bridge.record(1) }).await.unwrap();
    assert_eq!(store.secret_holders().await.unwrap(), []);
}

#[tokio::test]
async fn a_lost_one_is_never_delivered_as_its_placeholder() {
    let storage = MemoryStore::new();
    let (ledger, bridge) = answered(storage.reopen()).await;
    storage.erase_secret(bridge.record(1)).await.unwrap();
    let claim = ledger.execute(&bridge.caller, bridge.claim(1)).await.unwrap();
    assert_eq!(claim.concealed(), Some(bridge.record(1)));
}
