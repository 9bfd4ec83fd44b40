//! Any store can be audited, and a log moves between stores with its head.

use std::sync::Arc;

use delegator_core::Selector;
use delegator_store::{
    EventStore, Ledger, MemoryStore, SledStore,
    audit::{Log, Replay},
};

use crate::Story;

#[tokio::test]
async fn a_log_moves_through_every_kind_of_store_with_the_same_head_and_export() {
    let story = Story::new().await;
    story.erase(Selector::text("rm -rf").unwrap()).await;
    let (export, head) = (story.export(), story.ledger.head());

    let memory = Arc::new(MemoryStore::new());
    assert_eq!(Log::from_export(export.as_bytes()).import_into(&memory).unwrap(), head);
    assert_eq!(Log::from_store(memory.clone()).verify(Some(head.hash)).unwrap().erased, 1);
    let [here, there] = [story.log(), Log::from_store(memory.clone())]
        .map(|log| log.replay(&Replay::default()).unwrap());
    assert_eq!(here, there);
    assert!(story.log().import_into(&memory).unwrap_err().is_unimportable());

    let folder = tempfile::tempdir().unwrap();
    assert_eq!(SledStore::import(&folder, Log::from_store(memory)).unwrap(), head);
    assert!(SledStore::import(&folder, story.log()).unwrap_err().is_unimportable());
    let ledger = Ledger::open(SledStore::open(&folder).unwrap()).await.unwrap();
    let mut again = Vec::new();
    ledger.log().export(&mut again).unwrap();
    assert_eq!(String::from_utf8(again).unwrap(), export);
    story.bridge.complete(&ledger, 9).await.unwrap();
    ledger.close().await.unwrap();
}

#[tokio::test]
async fn an_import_that_fails_leaves_the_store_empty() {
    let story = Story::new().await;
    let export = story.export();
    let (cut_in_a_commit, folder) =
        (export.lines().next().unwrap().to_owned(), tempfile::tempdir().unwrap());
    for bad in [export.replace("rm -rf", "ls -la"), cut_in_a_commit] {
        assert!(
            SledStore::import(&folder, Log::from_export(bad.as_bytes())).unwrap_err().is_corrupt()
        );
        assert_eq!(SledStore::open(&folder).unwrap().head().await.unwrap().seq, 0);
    }
    assert_eq!(SledStore::import(&folder, story.log()).unwrap(), story.ledger.head());
}
