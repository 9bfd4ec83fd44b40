//! Waiting for a change, and subscribing.

use std::{pin::pin, sync::atomic::Ordering::Relaxed, task::Poll};

use delegator_core::{Caller, Fact, Label, Liveness, RecordView, Refusal, Scope, Terms, Transport};
use delegator_core::{Command, FieldKind::Text, Query, Stage, Token, Work};
use delegator_store::{LedgerError, MemoryStore, testing::ScriptedBridge};
use futures::{StreamExt, TryStreamExt, poll};

use crate::{begin, faulty::Faulty, open, settle};

#[tokio::test]
async fn of_two_hundred_bridges_only_the_answered_one_wakes() {
    let ledger = open(MemoryStore::new()).await;
    let mut waiting = Vec::new();
    for number in 0..200 {
        let bridge = ScriptedBridge::begin(&ledger, &format!("s{number}")).await.unwrap();
        ledger.execute(&bridge.caller, bridge.question(1, Text)).await.unwrap();
        let known = ledger.query(&bridge.caller, Query::Work).await.unwrap().fingerprint();
        let (ledger, caller) = (ledger.clone(), bridge.caller.clone());
        let task = tokio::spawn(async move { ledger.changed(&caller, Query::Work, &known).await });
        waiting.push((bridge, task));
    }
    let (bridge, task) = waiting.remove(77);
    ledger.execute(&bridge.owner, bridge.answer(1, "Postgres")).await.unwrap();
    assert_eq!(Work::try_from(task.await.unwrap().unwrap()).unwrap().ready.len(), 1);
    settle().await;
    assert!(waiting.iter().all(|(_, task)| !task.is_finished()));

    ledger.close().await.unwrap();
    for (_, task) in waiting {
        assert!(matches!(task.await.unwrap(), Err(LedgerError::Closed)));
    }
}

#[tokio::test]
async fn a_waiter_reads_again_only_when_its_subject_is_touched() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = begin(store.clone()).await;
    let known = bridge.complete(&ledger, 1).await.unwrap().view.fingerprint();
    let closed = Query::Record { id: bridge.record(1) };
    let mut waiter = pin!(ledger.changed(&bridge.owner, closed, &known));
    assert!(poll!(&mut waiter).is_pending());
    settle().await;

    let read = store.entries_read.load(Relaxed);
    bridge.complete(&ledger, 2).await.unwrap();
    assert_eq!(store.entries_read.load(Relaxed), read);
    assert!(poll!(&mut waiter).is_pending());
}

#[tokio::test]
async fn a_revocation_ends_a_wait() {
    let (ledger, bridge) = begin(MemoryStore::new()).await;
    let token = Token::new("phone");
    let (credential, phone) = (token.credential(), Caller::bearer(&token));
    let (label, scopes) = (Label::lossy("phone"), [Scope::Owner].into());
    let terms = Terms { label, scopes, project: None, session: None, expires: None };
    ledger.execute(&bridge.owner, Command::IssueCredential { credential, terms }).await.unwrap();
    ledger.execute(&bridge.caller, bridge.question(1, Text)).await.unwrap();
    let mut waiter = pin!(ledger.wait(&phone, bridge.record(1), Stage::Completed));
    assert!(poll!(&mut waiter).is_pending());
    settle().await;
    ledger.execute(&bridge.owner, Command::RevokeCredential { credential }).await.unwrap();
    assert!(matches!(waiter.await, Err(LedgerError::Refused(Refusal::CredentialRevoked))));
}

#[tokio::test]
async fn a_wait_ends_once_the_stage_is_out_of_reach() {
    let (ledger, bridge) = begin(MemoryStore::new()).await;
    ledger.execute(&bridge.caller, bridge.question(1, Text)).await.unwrap();
    let (record, exit) =
        tokio::join!(ledger.wait(&bridge.owner, bridge.record(1), Stage::Completed), async {
            settle().await;
            ledger.execute(&bridge.caller, Command::Exit { detail: "status 1".into() }).await
        });
    exit.unwrap();
    assert_eq!(record.unwrap().stage, Stage::Stale);
}

#[tokio::test]
async fn a_subscription_runs_from_past_to_live_at_its_own_pace() {
    let store = Faulty::over(MemoryStore::new());
    let (ledger, bridge) = begin(store.clone()).await;
    for number in 0..120 {
        bridge.complete(&ledger, number).await.unwrap();
    }
    let mut feed = ledger.subscribe(2).map_ok(|entry| entry.seq);
    let mut idle = ledger.subscribe(0);
    assert_eq!(feed.try_next().await.unwrap(), Some(3));
    assert!(store.entries_read.load(Relaxed) <= 256, "it holds one page at a time");

    let last = ledger.head().seq + 50;
    let write = async {
        for number in 120..130 {
            bridge.complete(&ledger, number).await.unwrap();
        }
    };
    let (seqs, ()) =
        tokio::join!((&mut feed).take(last as usize - 3).try_collect::<Vec<_>>(), write);
    assert_eq!(seqs.unwrap(), Vec::from_iter(4..=last));

    ledger.close().await.unwrap();
    assert!(feed.next().await.is_none());
    assert!(matches!(idle.next().await, Some(Err(LedgerError::Closed))));
}

#[tokio::test]
async fn a_watcher_of_one_record_sees_each_change_of_its_generation() {
    let (ledger, bridge) = begin(MemoryStore::new()).await;
    let asked = ledger.execute(&bridge.caller, bridge.question(1, Text)).await.unwrap();
    let record = Query::Record { id: bridge.record(1) };
    let session = RecordView::try_from(asked.view).unwrap().session.unwrap();
    let transport = Transport { session: session.id, generation: 1 };
    ledger.execute(&bridge.owner, bridge.answer(1, "Postgres")).await.unwrap();
    ledger.execute(&bridge.caller, bridge.claim(1)).await.unwrap();
    ledger.execute(&bridge.caller, bridge.observe(1, Fact::Aborted)).await.unwrap();

    // It is Uncertain already, so none of these is an event of its own.
    let revoke = Command::RevokeCredential { credential: bridge.token.credential() };
    for (caller, command, state) in [
        (&bridge.owner, Command::Presence { transport, reachable: false }, Liveness::Unreachable),
        (&bridge.owner, revoke, Liveness::Fenced),
        (&bridge.caller, Command::Exit { detail: "it left".into() }, Liveness::Ended),
    ] {
        let known = ledger.query(&bridge.owner, record.clone()).await.unwrap().fingerprint();
        let mut watcher = pin!(ledger.changed(&bridge.owner, record.clone(), &known));
        assert!(poll!(&mut watcher).is_pending());
        settle().await;
        ledger.execute(caller, command).await.unwrap();
        settle().await;
        let Poll::Ready(view) = poll!(&mut watcher) else { panic!("it slept through {state}") };
        assert_eq!(
            RecordView::try_from(view.unwrap()).unwrap().session.unwrap().state,
            Some(state)
        );
    }
}

#[tokio::test]
async fn attendance_follows_a_query_for_work_from_before_anyone_listens() {
    let (ledger, bridge) = begin(MemoryStore::new()).await;
    let known = ledger.query(&bridge.caller, Query::Work).await.unwrap().fingerprint();
    let mut query = Box::pin(ledger.changed(&bridge.caller, Query::Work, &known));
    for _ in 0..2 {
        assert!(poll!(&mut query).is_pending());
        settle().await;
    }

    let mut arrivals = ledger.attendance().map(|change| change.arrived);
    assert_eq!(poll!(arrivals.next()), Poll::Ready(Some(true)));
    assert!(poll!(arrivals.next()).is_pending());
    drop(query);
    assert_eq!(poll!(arrivals.next()), Poll::Ready(Some(false)));
}
