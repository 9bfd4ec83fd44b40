//! The store as a library.

use delegator_core::{
    Answer, Caller, Command, FieldKind, Page, Payload, Query, RecordView, Reply, Stage, Timeline,
};
use delegator_store::{
    DatabaseFault, EventStore, Ledger, LedgerError,
    audit::{Log, Replay},
    postgres::{Database, PostgresStore, SealingKey},
    testing::{ScriptedBridge, conformance, conformance_of_two_handles, samples},
};

use crate::{
    cluster::Cluster,
    line::{Connection, Line, Moment},
};

fn database(url: &str) -> Database {
    let key: SealingKey = format!("DELEGATOR-STORE-KEY-{}", "7".repeat(64)).parse().unwrap();
    Database::new(&url.parse().unwrap()).unwrap().with_key(key)
}

async fn lead(url: &str) -> PostgresStore {
    database(url).standby().lead().await.unwrap()
}

fn post(text: &str) -> Command {
    Command::Post { project: "shop".parse().unwrap(), task: None, text: text.into() }
}

fn me() -> Caller {
    Caller::host("test")
}

#[tokio::test]
async fn it_conforms() {
    let cluster = Cluster::start();
    conformance(async || lead(&cluster.url()).await).await;
    assert_ne!(cluster.sql("SELECT count(*) FROM delegator.tiles"), "0");
}

#[test]
fn two_handles_race_on_two_connections_under_any_executor() {
    let cluster = Cluster::start();
    futures::executor::block_on(async {
        lead(&cluster.url()).await.close().await.unwrap();
        let database = database(&cluster.url());
        conformance_of_two_handles([
            database.open().await.unwrap(),
            database.open().await.unwrap(),
        ])
        .await;
    });
}

#[tokio::test]
async fn while_one_handle_is_active_no_other_is_or_writes() {
    let cluster = Cluster::start();
    let (active, database) = (lead(&cluster.url()).await, database(&cluster.url()));
    let (mut standby, beside) = (database.standby(), database.open().await.unwrap());
    assert!(standby.try_lead().await.unwrap().is_none());
    for count in [1, 3] {
        assert!(beside.append(0, &samples(0, count)).await.unwrap_err().is_locked());
    }
    assert!(beside.keep_checkpoint(b"stale").await.unwrap_err().is_locked());
    let head = active.append(0, &samples(0, 2)).await.unwrap();
    active.close().await.unwrap();
    assert_eq!(standby.try_lead().await.unwrap().unwrap().head().await.unwrap(), head);
}

#[tokio::test]
async fn a_commit_whose_reply_is_lost_is_looked_up() {
    let cluster = Cluster::start();
    let line = Line::to(cluster.port);
    let strikes = [Connection::cut, Connection::cut_client];
    // After `cut_client` the commit still reaches the database, whose session then has to be ended first.
    for (moment, strike) in
        [Moment::Sent, Moment::Saved].into_iter().flat_map(|at| strikes.map(|it| (at, it)))
    {
        let store = lead(&cluster.url_of("hub", line.port)).await;
        let before = store.head().await.unwrap().seq;
        let struck = line.arm(0, moment, strike);
        let result = store.append(before, &samples(before, 2)).await;
        struck();
        store.deposed().await;
        let is_saved = lead(&cluster.url()).await.head().await.unwrap().seq > before;
        assert_eq!(result.is_ok(), is_saved, "{moment:?}: {result:?}");
        assert!(is_saved || moment == Moment::Sent);
        assert!(!result.is_err_and(|error| error.is_outcome_unknown()));
    }
}

#[tokio::test]
async fn a_commit_that_cannot_be_looked_up_has_an_unknown_outcome() {
    let cluster = Cluster::start();
    let line = Line::to(cluster.port);
    let store = lead(&cluster.url_of("hub", line.port)).await;
    line.set_closed(true);
    let _struck = line.arm(0, Moment::Saved, Connection::cut);
    assert!(store.append(0, &samples(0, 1)).await.unwrap_err().is_outcome_unknown());
    assert_eq!(cluster.sql("SELECT count(*) FROM delegator.frames"), "1");
}

/// Its connection falls silent, so only its own questions to the database can tell it.
#[tokio::test]
async fn a_ledger_that_has_been_replaced_unawares_shows_and_saves_nothing() {
    let cluster = Cluster::start();
    let line = Line::to(cluster.port);
    let old = Ledger::open(lead(&cluster.url_of("hub", line.port)).await).await.unwrap();
    let bridge = ScriptedBridge::begin(&old, "api").await.unwrap();
    for (caller, request) in bridge.lifecycle(1).into_iter().take(3) {
        old.execute(caller, request).await.unwrap();
    }
    line.each_connection(Connection::cut_server);
    let new = lead(&cluster.url()).await.open_ledger().await.unwrap();
    new.execute(&me(), Command::RevokeCredential { credential: bridge.token.credential() })
        .await
        .unwrap();

    let owner = me();
    let (read, claimed_again) = tokio::join!(
        old.query(&bridge.caller, Query::Caller),
        old.execute(&bridge.caller, bridge.claim(1))
    );
    for error in [
        read.unwrap_err(),
        claimed_again.unwrap_err(),
        old.execute(&owner, post("late")).await.unwrap_err(),
    ] {
        assert!(
            matches!(&error, LedgerError::Store(error) if error.database_fault() == Some(DatabaseFault::Unreachable)),
            "{error}"
        );
    }
    assert_eq!(new.log().head().unwrap(), new.head());
}

#[tokio::test]
async fn a_program_that_hangs_loses_its_place_if_the_lock_is_held_on_its_own_runtime() {
    let cluster = Cluster::start();
    let hung = database(&cluster.url()).standby().on_current_runtime().lead().await.unwrap();
    // This blocks the test's runtime until the other leads.
    let _next = futures::executor::block_on(tokio::task::unconstrained(lead(&cluster.url())));
    assert!(hung.append(0, &samples(0, 1)).await.is_err());
    assert_eq!(hung.deposed().await.database_fault(), Some(DatabaseFault::Unreachable));
    assert_eq!(cluster.sql("SELECT count(*) FROM delegator.frames"), "0");
}

/// The fewest of several tries, since a heartbeat may fall among them.
async fn round_trips(line: &Line, work: impl AsyncFn(u64)) -> usize {
    let mut fewest = usize::MAX;
    for number in 0..5 {
        let before = line.requests();
        work(number).await;
        fewest = fewest.min(line.requests() - before);
    }
    fewest
}

#[tokio::test]
async fn a_commit_is_one_round_trip_and_a_page_of_records_a_few() {
    let cluster = Cluster::start();
    let ledger = lead(&cluster.url()).await.open_ledger().await.unwrap();
    for number in 0..200 {
        let bridge = ScriptedBridge::begin(&ledger, &format!("s{number}")).await.unwrap();
        bridge.complete(&ledger, 1).await.unwrap();
        ledger
            .execute(&bridge.caller, Command::Exit { detail: "its bridge stopped it".into() })
            .await
            .unwrap();
    }
    ledger.close().await.unwrap();

    let line = Line::to(cluster.port);
    let ledger = lead(&cluster.url_of("hub", line.port)).await.open_ledger().await.unwrap();
    let bridge = ScriptedBridge::begin(&ledger, "api").await.unwrap();
    let recent = Query::Recent { messages: false, before: None };
    let page = Page::try_from(ledger.query(&me(), recent.clone()).await.unwrap()).unwrap();
    assert_eq!(page.records.iter().filter(|record| record.stage == Stage::Completed).count(), 200);
    let session = page.records[0].session.as_ref().unwrap().id;
    for query in
        [recent, Query::Sessions { ended: true }, Query::Timeline(Timeline::new(session, None))]
    {
        let reading = async |_| drop(ledger.query(&me(), query.clone()).await.unwrap());
        let trips = round_trips(&line, reading).await;
        assert!(trips <= 5, "{trips} for {query:?}");
    }
    let completing = async |number| drop(bridge.complete(&ledger, number).await.unwrap());
    assert_eq!(round_trips(&line, completing).await, 5);
    assert_eq!(ledger.log().replay(&Replay::default()).unwrap().violations, []);
}

#[tokio::test]
async fn a_secret_reaches_the_next_hubs_claim_and_none_of_the_databases_files() {
    let cluster = Cluster::start();
    let ledger = lead(&cluster.url()).await.open_ledger().await.unwrap();
    let bridge = ScriptedBridge::begin(&ledger, "api").await.unwrap();
    ledger.execute(&bridge.caller, bridge.question(1, FieldKind::Secret)).await.unwrap();
    ledger.execute(&me(), bridge.answer(1, "hunter2-9d41")).await.unwrap();
    ledger.execute(&me(), post("in-clear-9d41")).await.unwrap();
    ledger.close().await.unwrap();
    assert!(cluster.stores("in-clear-9d41") && !cluster.stores("hunter2-9d41"));

    let strangers =
        database(&cluster.url()).with_key(SealingKey::generate().unwrap()).open().await.unwrap();
    assert_eq!(
        strangers.secret(bridge.record(1)).await.unwrap_err().database_fault(),
        Some(DatabaseFault::OtherKey)
    );
    let ledger = lead(&cluster.url()).await.open_ledger().await.unwrap();
    let claimed = ledger.execute(&bridge.caller, bridge.claim(1)).await.unwrap();
    assert_eq!(claimed.payload, Some(Payload::Reply(Reply::Answer(Answer::of(["hunter2-9d41"])))));
    assert_eq!(RecordView::try_from(claimed.view).unwrap().stage, Stage::Submitted);
}

#[tokio::test]
async fn a_changed_or_missing_row_is_named_and_an_older_index_is_made_again() {
    let cluster = Cluster::start();
    let store = lead(&cluster.url()).await;
    let log = samples(0, 600);
    store.append(0, &log).await.unwrap();
    store.close().await.unwrap();
    cluster.sql("UPDATE delegator.version SET filed_by = '1'; DELETE FROM delegator.postings");
    let store = lead(&cluster.url()).await;
    delegator_store::testing::assert_holds(&store, &log).await;

    let beside = async || Log::from_store(database(&cluster.url()).open().await.unwrap());
    cluster.sql("UPDATE delegator.frames SET frame = set_byte(frame, 12, get_byte(frame, 12) # 1) WHERE seq = 40");
    assert_eq!(beside().await.verify(None).unwrap_err().seq(), Some(40));
    cluster.sql("DELETE FROM delegator.frames WHERE seq = 20");
    assert_eq!(beside().await.verify(None).unwrap_err().seq(), Some(20));
    let key = log[19].keys().next().unwrap();
    assert!(store.find(key, delegator_core::Span::ALL).await.unwrap_err().is_corrupt());
}
