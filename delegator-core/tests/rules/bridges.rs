//! What a bridge may ask, write and record.

use delegator_core::{
    Answer, Ask, ClaimId, Command, Evidence, Fact, Id, NativeRequest, Question, Ready, RecordId,
    Refusal, Request, Stage, TooManyRequests, WriteGuard,
    limits::{EVIDENCE_MAX, REQUESTS_OPEN_MAX, REQUESTS_WAITING_MAX},
    testing::{self, Running, Scenario},
};

use crate::scene::*;

fn try_to_ask(scene: &mut Scenario, agent: &Running, ask: Ask) -> Result<(), Refusal> {
    let record = RecordId(scene.mint());
    let native = Box::new(NativeRequest::new(record.to_string(), ask));
    scene.when(&agent.bridge, Command::Ask { record, native, context: None }).map(drop)
}

#[test]
fn the_ledger_bounds_a_generations_requests_whatever_its_bridge_sends() {
    let too_many =
        |limit, waiting| Err(Refusal::TooManyRequests(TooManyRequests::new(limit, waiting)));
    let (mut scene, ada) = started();
    let mut waiting: Vec<_> =
        (0..REQUESTS_WAITING_MAX).map(|_| scene.ask(&ada, testing::question())).collect();
    let refused = try_to_ask(&mut scene, &ada, testing::permission());
    assert_eq!(refused, too_many(REQUESTS_WAITING_MAX, true));

    // That it was turned down can still be recorded, and another agent has room of its own.
    let unsupported = Ask::Unsupported { method: "a permission".into(), reason: "too many".into() };
    try_to_ask(&mut scene, &ada, unsupported).unwrap();
    let bob = scene.start("bob");
    try_to_ask(&mut scene, &bob, testing::question()).unwrap();

    for number in 0..REQUESTS_OPEN_MAX {
        let record = waiting.pop().unwrap_or_else(|| scene.ask(&ada, testing::question()));
        scene.given(&owner(), answer(record));
        scene.given(&ada.bridge, claim(record));
        assert_eq!(scene.record(record).stage, Stage::Submitted, "request {number}");
    }
    let refused = try_to_ask(&mut scene, &ada, testing::question());
    assert_eq!(refused, too_many(REQUESTS_OPEN_MAX, false));
}

#[test]
fn a_mismatch_in_history_proves_nothing_about_a_request_that_was_masked() {
    for (prompt, stage) in [
        ("Keep it?".to_owned(), Stage::NotDelivered),
        (format!("Keep {}?", Answer::SECRET), Stage::Uncertain),
    ] {
        let (mut scene, ada) = started();
        let record = scene.ask(&ada, Ask::Question(Question::text(prompt)));
        scene.given(&owner(), answer(record));
        scene.given(&ada.bridge, claim(record));
        scene.given(&ada.bridge, exit());
        let command = reconcile(record, Fact::Discarded);
        let request = Request { id: Some("once".parse().unwrap()), command };
        scene.given(&owner(), request.clone());
        assert_eq!(scene.record(record).stage, stage);
        assert!(scene.given(&owner(), request).repeated);
        scene.verify().unwrap();
    }
}

/// A reply's first round, and its second after a cancel.
fn rounds() -> [Ready; 2] {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    [(); 2].map(|()| {
        scene.given(&owner(), answer(record));
        let ready = scene.state().work(ada.transport).unwrap().ready[0];
        scene.given(&owner(), Command::Cancel { record });
        ready
    })
}

fn claim_id(byte: u8) -> impl FnOnce() -> ClaimId {
    move || ClaimId(Id::from_bytes([byte; 16]))
}

#[test]
fn each_round_is_claimed_once_under_one_id_and_written_once() {
    let ([first, second], mut guard) = (rounds(), WriteGuard::default());
    let claim = guard.claim(&first, claim_id(1)).unwrap();
    assert_eq!(guard.claim(&second, claim_id(2)), None);
    guard.claim_refused();
    assert_eq!(guard.claim(&first, claim_id(2)), None);
    assert_eq!(guard.claim(&second, claim_id(2)), Some(claim));
    assert!(guard.take_write());

    guard.claim_refused();
    assert_eq!(guard.claim(&first, claim_id(3)), None);
    assert!(!guard.take_write());
}

#[test]
fn news_of_the_request_voids_a_claim_that_is_on_its_way() {
    let mut guard = WriteGuard::default();
    guard.claim(&rounds()[0], claim_id(1)).unwrap();
    guard.admit(Evidence::direct(Fact::RequestGone, "a frame"), false).unwrap();
    assert!(!guard.take_write());
}

#[test]
fn evidence_is_admitted_only_if_it_can_be_about_the_write_and_only_so_often() {
    let seen = |fact| Evidence::direct(fact, "a frame");
    let mut guard = WriteGuard::default();
    guard.claim(&rounds()[0], claim_id(1)).unwrap();
    assert_eq!(guard.admit(seen(Fact::Accepted), false), None);
    assert_eq!(guard.admit(seen(Fact::Aborted), true), None);
    assert!(guard.take_write());

    let admitted = (0..2 * EVIDENCE_MAX).filter_map(|_| guard.admit(seen(Fact::Accepted), true));
    assert_eq!(admitted.count(), EVIDENCE_MAX);
}
