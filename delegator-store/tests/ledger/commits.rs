//! Deciding, group commit and failed commits.

use std::{pin::pin, sync::atomic::Ordering::Relaxed};

use delegator_core::{FieldKind::Text, Query, Refusal, Stage, Timestamp};
use delegator_store::{Ledger, LedgerError, MemoryStore, SledStore, testing::ScriptedBridge};
use futures::{StreamExt, executor::block_on, future::join_all, poll};

use crate::{
    begin,
    faulty::{Fault, Faulty},
    settle, stage,
};

#[test]
fn many_threads_share_a_ledger_with_no_runtime() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = block_on(Ledger::open(SledStore::open(&folder).unwrap())).unwrap();
    let work = async |name: String| {
        let bridge = ScriptedBridge::begin(&ledger, &name).await.unwrap();
        for number in 0..10 {
            bridge.complete(&ledger, number).await.unwrap();
            assert_eq!(stage(&ledger, &bridge, number).await, Stage::Completed);
        }
    };
    std::thread::scope(|scope| {
        (0..8).for_each(|name| drop(scope.spawn(move || block_on(work(format!("s{name}"))))));
    });
    block_on(ledger.close()).unwrap();
}

#[tokio::test]
async fn entries_take_their_time_from_the_given_clock() {
    let noon = Timestamp::from_millis(43_200_000);
    let ledger = Ledger::builder().clock(move || noon).open(MemoryStore::new()).await.unwrap();
    ScriptedBridge::begin(&ledger, "api").await.unwrap();
    assert_eq!(ledger.subscribe(0).next().await.unwrap().unwrap().at, noon);
}

#[tokio::test]
async fn commands_that_arrive_together_share_a_commit_and_see_each_other() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = begin(store.clone()).await;
    let before = store.appends.load(Relaxed);
    let twice =
        (0..10).chain(0..10).flat_map(|number| bridge.lifecycle(number).into_iter().take(2));
    let outcomes = join_all(twice.map(|(caller, request)| ledger.execute(caller, request))).await;
    let repeated: Vec<_> = outcomes.into_iter().map(|outcome| outcome.unwrap().repeated).collect();
    assert_eq!(repeated, [[false; 20], [true; 20]].concat());
    assert_eq!(store.appends.load(Relaxed), before + 1);
}

#[tokio::test]
async fn nothing_shows_before_it_is_durable() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = begin(store.clone()).await;
    ledger.execute(&bridge.caller, bridge.question(1, Text)).await.unwrap();
    let head = ledger.head();
    let mut feed = ledger.subscribe(head.seq);
    let mut waiter = pin!(ledger.wait(&bridge.owner, bridge.record(1), Stage::Answered));
    assert!(poll!(&mut waiter).is_pending());

    let gate = store.gate.lock().await;
    let mut first = pin!(ledger.execute(&bridge.owner, bridge.answer(1, "Postgres")));
    let mut rival = pin!(ledger.execute(&bridge.owner, bridge.answer(1, "SQLite")));
    let mut seen = pin!(stage(&ledger, &bridge, 1));
    for _ in 0..2 {
        assert!(poll!(&mut first).is_pending() && poll!(&mut rival).is_pending());
        assert!(poll!(&mut seen).is_pending());
        settle().await;
    }
    store.set(Fault::Full);
    drop(gate);

    // The rival is not told "already answered" on the strength of an answer that was never saved.
    for result in [first.await, rival.await] {
        assert!(matches!(result, Err(LedgerError::Store(error)) if error.is_full()));
    }
    assert_eq!(seen.await, Stage::Pending);
    assert!(poll!(&mut waiter).is_pending() && poll!(feed.next()).is_pending());
    assert_eq!(ledger.head(), head);

    store.set(Fault::None);
    ledger.execute(&bridge.owner, bridge.answer(1, "SQLite")).await.unwrap();
    assert_eq!(waiter.await.unwrap().stage, Stage::Answered);
    assert_eq!(feed.next().await.unwrap().unwrap().seq, head.seq + 1);
}

#[tokio::test]
async fn a_commit_that_was_saved_after_all_is_announced_and_not_repeated() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = begin(store.clone()).await;
    let [(asker, ask), (owner, answer), ..] = bridge.lifecycle(1);
    ledger.execute(asker, ask).await.unwrap();
    let mut waiter = pin!(ledger.wait(owner, bridge.record(1), Stage::Answered));
    assert!(poll!(&mut waiter).is_pending());
    settle().await;

    store.set(Fault::SavedButFails);
    let result = ledger.execute(owner, answer.clone()).await;
    assert!(matches!(result, Err(LedgerError::Store(error)) if error.is_outcome_unknown()));
    assert_eq!(waiter.await.unwrap().stage, Stage::Answered);
    assert!(ledger.execute(owner, answer).await.unwrap().repeated);
}

#[tokio::test]
async fn it_comes_back_once_the_store_does() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = begin(store.clone()).await;
    store.set(Fault::Unreadable);
    assert!(bridge.complete(&ledger, 1).await.is_err());
    assert!(matches!(ledger.query(&bridge.owner, Query::Inbox).await, Err(LedgerError::Store(_))));
    store.set(Fault::None);
    let lost = ledger.query(&bridge.owner, Query::Record { id: bridge.record(1) }).await;
    assert!(matches!(lost, Err(LedgerError::Refused(Refusal::UnknownId { .. }))));
    bridge.complete(&ledger, 1).await.unwrap();
}

#[tokio::test]
async fn a_cancelled_command_is_carried_out_whole() {
    let (ledger, bridge) = begin(MemoryStore::new()).await;
    assert!(poll!(Box::pin(ledger.execute(&bridge.caller, bridge.question(1, Text)))).is_pending());
    assert_eq!(stage(&ledger, &bridge, 1).await, Stage::Pending);
}
