//! Replay gives what the ledger showed, and finds what an auditor asks for.

use delegator_core::{
    ActionOutcome, Caller, Command, Entry, Event, Query, RecordChange, RecordView, Refusal,
    Request, Rule, Scope, Stage, State, Timestamp, Token, View,
};
use delegator_store::{
    EventStore, Ledger, LedgerError, MemoryStore, SledStore,
    audit::{Log, Replay, Replayed},
};

use crate::{PERMISSION, QUESTION, Story};

fn replay(log: Log<'_>, until: Option<u64>, grep: Option<&str>) -> Replayed {
    let mut replay = Replay::default();
    (replay.until, replay.grep) = (until, grep.map(Into::into));
    log.replay(&replay).unwrap()
}

#[tokio::test]
async fn at_every_position_it_gives_what_a_ledger_would_show() {
    let story = Story::new().await;
    let entries = story.log().tail(usize::MAX).unwrap();
    for until in 0..=entries.len() {
        let store = MemoryStore::new();
        store.append(0, &entries[..until]).await.unwrap();
        let ledger = Ledger::open(store).await.unwrap();
        let recent = Query::Recent { messages: false, before: None };
        let Ok(View::Page(page)) = ledger.query(&story.bridge.owner, recent).await else {
            panic!()
        };
        let open: Vec<_> = page.records.iter().filter(|record| record.open).cloned().collect();

        let plain = replay(story.log(), Some(until as u64), None);
        assert_eq!(
            (plain.head.seq, &plain.open, &plain.violations),
            (until as u64, &open, &vec![])
        );
        let everything = replay(story.log(), Some(until as u64), Some(""));
        assert_eq!((everything.matches, everything.stages), (page.records, plain.stages));
    }
    let whole = replay(story.log(), None, None);
    assert_eq!(whole.stages, [(Stage::Pending, 1), (Stage::Completed, 2)].into());
    assert_eq!(whole.sessions[0].name.as_str(), "api");
    assert_eq!(replay(Log::from_export(story.export().as_bytes()), None, None), whole);
}

#[tokio::test]
async fn grep_says_who_allowed_a_command_and_whether_it_ran() {
    let story = Story::new().await;
    let [record] = &replay(story.log(), None, Some("rm -rf")).matches[..] else { panic!() };
    let allowed = record.receipts.iter().find(|receipt| receipt.stage == Stage::Answered).unwrap();
    assert_eq!(allowed.by.credential, Some(Token::new("phone").credential()));
    assert_eq!(record.permission.as_ref().unwrap().outcome, ActionOutcome::Ran);
    let live = Query::Record { id: story.bridge.record(PERMISSION) };
    let live = story.ledger.query(&story.bridge.owner, live).await.unwrap();
    assert_eq!(*record, RecordView::try_from(live).unwrap());
}

#[tokio::test]
async fn grep_finds_answers_ids_authors_and_notes() {
    let story = Story::new().await;
    let (question, permission) = (story.bridge.record(QUESTION), story.bridge.record(PERMISSION));
    let ids = |text: &str| -> Vec<_> {
        replay(story.log(), None, Some(text)).matches.iter().map(|record| record.id).collect()
    };
    assert_eq!(ids("Postgres"), [question]);
    assert_eq!(ids(&question.0.short()), [question]);
    assert_eq!(ids(&Token::new("phone").credential().to_string()), [permission]);
    assert_eq!(ids("rm -fr"), []);
    let notes = replay(story.log(), None, Some("\"naïve\"")).matching_entries;
    assert!(matches!(notes[..], [Entry { event: Event::Posted(_), .. }]));
}

#[tokio::test]
async fn a_sound_chain_that_claims_twice_breaks_a_rule() {
    let mut entries = Story::new().await.log().tail(usize::MAX).unwrap();
    let is_claim = |entry: &Entry| {
        matches!(entry.event, Event::Record { change: RecordChange::Claimed(_), .. })
    };
    let at = entries.iter().position(is_claim).unwrap();
    entries[at + 1] = Entry { seq: entries[at].seq + 1, request: None, ..entries[at].clone() };
    let folder = tempfile::tempdir().unwrap();
    SledStore::open(&folder).unwrap().append(0, &entries).await.unwrap();
    let violation = &replay(Log::open(&folder).unwrap(), None, None).violations[0];
    assert_eq!((violation.rule, violation.seq), (Rule::R3, entries[at + 1].seq));
}

#[tokio::test]
async fn a_long_log_is_judged_to_its_last_entry() {
    let post = Command::Post { project: "shop".parse().unwrap(), task: None, text: "Hi".into() };
    let request = Request { id: Some("once".parse().unwrap()), command: post };
    let decided = State::default().decide(&Caller::host("me"), &request, Timestamp::from_millis(0));
    let first = decided.unwrap().entries()[0].clone();
    let repeats = [1024, 1025, 2500];
    let entry = |seq| {
        let request = first.request.filter(|_| seq == 1 || repeats.contains(&seq));
        Entry { seq, request, ..first.clone() }
    };
    let folder = tempfile::tempdir().unwrap();
    let entries: Vec<_> = (1..=2500).map(entry).collect();
    SledStore::open(&folder).unwrap().append(0, &entries).await.unwrap();
    let replayed = replay(Log::open(&folder).unwrap(), None, Some("Hi"));
    assert!(replayed.violations.iter().map(|violation| violation.seq).eq(repeats));
    assert_eq!(replayed.matching_entries, entries);
}

#[tokio::test]
async fn an_owner_is_not_an_auditor() {
    let (story, now) = (Story::new().await, Timestamp::from_millis(0));
    let refusal = |token| match story.log().admit(&Caller::bearer(&Token::new(token)), now) {
        Err(LedgerError::Refused(refusal)) => refusal,
        other => panic!("{other:?}"),
    };
    assert_eq!(refusal("phone"), Refusal::MissingScope { scope: Scope::Audit });
    assert_eq!(refusal("a guess"), Refusal::UnknownCredential);
    story.log().admit(&story.bridge.owner, now).unwrap();
}
