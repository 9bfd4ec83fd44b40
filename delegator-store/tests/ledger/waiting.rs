//! Waiting for a change, and subscribing.

use std::{pin::pin, sync::atomic::Ordering::Relaxed};

use delegator_core::{Caller, Label, Refusal, Scope, Terms};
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
