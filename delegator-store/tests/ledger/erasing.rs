//! An erasure leaves no copy in the ledger, and is never reported done before it is.

use delegator_core::{
    Command, Erasure, ErasureTarget, Listed, Listing, News, Query, Refusal, Request, Selector,
    TextPlace, TurnEnd, TurnOutcome,
};
use delegator_store::{
    EventStore, Ledger, LedgerError, MemoryStore,
    audit::Log,
    testing::{ScriptedBridge, samples},
};

use crate::{
    begin,
    faulty::{Fault, Faulty},
    open, settle,
};

const SECRET: &str = "hunter2";

/// The secret is then a session's stop, which stays in memory and in the checkpoint.
async fn leak(ledger: &Ledger, bridge: &ScriptedBridge) -> Request {
    let end = News::TurnEnded(TurnEnd::new(TurnOutcome::Failed, Some(format!("bad key {SECRET}"))));
    ledger.execute(&bridge.caller, Command::from(end)).await.unwrap();
    let found = ledger.log().select(Selector::text(SECRET).unwrap()).unwrap();
    let erasure = found.selection.erasures("A leak").next().unwrap();
    Request { id: Some("erase".parse().unwrap()), command: Command::Erase(erasure) }
}

fn sessions() -> Query {
    Query::List(Listing::of(Listed::Sessions))
}

async fn is_anywhere(ledger: &Ledger, bridge: &ScriptedBridge, store: &MemoryStore) -> bool {
    let shown = format!("{:?}", ledger.query(&bridge.owner, sessions()).await.unwrap());
    let frames = store.read_frames(0, 100).await.unwrap();
    let mut kept: Vec<_> = frames.iter().flat_map(|frame| frame.as_bytes().to_vec()).collect();
    kept.extend(store.checkpoint().await.unwrap().unwrap_or_default());
    shown.contains(SECRET) || String::from_utf8_lossy(&kept).contains(SECRET)
}

#[tokio::test]
async fn it_leaves_memory_and_the_checkpoint_and_wakes_whoever_shows_it() {
    let store = MemoryStore::new();
    let (ledger, bridge) = begin(store.reopen()).await;
    let erase = leak(&ledger, &bridge).await;
    ledger.close().await.unwrap();
    let ledger = open(store.reopen()).await;
    let shown = ledger.query(&bridge.owner, sessions()).await.unwrap();
    assert!(format!("{shown:?}").contains(SECRET));
    let (watcher, owner) = (ledger.clone(), bridge.owner.clone());
    let watching =
        tokio::spawn(
            async move { watcher.changed(&owner, sessions(), &shown.fingerprint()).await },
        );
    settle().await;

    ledger.execute(&bridge.owner, erase).await.unwrap();
    assert!(!is_anywhere(&ledger, &bridge, &store).await);
    assert!(format!("{:?}", watching.await.unwrap().unwrap()).contains(Erasure::MARKER));
    bridge.complete(&ledger, 1).await.unwrap();
}

#[tokio::test]
async fn one_that_the_store_failed_is_finished_by_a_retry_or_by_the_next_ledger() {
    for restarts in [false, true] {
        let store = MemoryStore::new();
        let faulty = Faulty::over(store.reopen());
        let (mut ledger, bridge) = begin(faulty.clone()).await;
        let erase = leak(&ledger, &bridge).await;
        faulty.set(Fault::CannotErase);
        for _ in 0..2 {
            let error = ledger.execute(&bridge.owner, erase.clone()).await.unwrap_err();
            assert!(matches!(&error, LedgerError::Store(error) if error.is_outcome_unknown()));
            assert!(error.to_string().contains("has not been carried out"), "{error}");
        }
        bridge.complete(&ledger, 1).await.unwrap();
        assert!(Log::from_store(store.reopen()).verify(None).unwrap().erasure_unfinished);

        if restarts {
            ledger.close().await.unwrap();
            ledger = open(store.reopen()).await;
        } else {
            faulty.set(Fault::None);
            assert!(ledger.execute(&bridge.owner, erase).await.unwrap().repeated);
        }
        assert!(!is_anywhere(&ledger, &bridge, &store).await);
        assert!(!ledger.log().verify(None).unwrap().erasure_unfinished);
    }
}

#[tokio::test]
async fn one_that_cannot_be_carried_out_is_not_saved() {
    let store = MemoryStore::new();
    store.append(0, &samples(0, 3)).await.unwrap();
    let (ledger, bridge) = begin(store).await;
    let head = ledger.head();
    for (seq, why) in [(3, "format 1"), (head.seq, "has no text")] {
        let erasure = Erasure::new(ErasureTarget::Text, "A leak", vec![TextPlace::new(seq, 0)]);
        let refused = ledger.execute(&bridge.owner, Command::Erase(erasure)).await;
        assert!(
            matches!(&refused, Err(LedgerError::Refused(Refusal::NotErasable(refusal))) if refusal.reason.contains(why)),
            "{refused:?}"
        );
    }
    assert_eq!(ledger.head(), head);
}
