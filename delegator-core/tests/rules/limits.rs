//! Open work is bounded, whatever a client sends, and closing some makes room again.

use delegator_core::{
    Ask, Bounded, Command, Evidence, Fact, LaunchId, NativeRequest, Outcome, Question, RecordId,
    Refusal, Scope, Stage, Status,
    limits::*,
    testing::{self, Scenario},
};

use crate::scene::*;

/// Tries until a limit refuses, and gives how many went through, and the project that is full.
#[track_caller]
fn fill(
    what: Bounded,
    mut attempt: impl FnMut(usize) -> Result<Outcome, Refusal>,
) -> (usize, Option<String>) {
    for count in 0..100_000 {
        match attempt(count) {
            Ok(_) => {}
            Err(Refusal::LimitReached(reached)) if reached.what == what => {
                return (count, reached.project.map(|project| project.to_string()));
            }
            Err(other) => panic!("after {count}: {other}"),
        }
    }
    panic!("nothing limits {what}");
}

fn in_shop(count: usize) -> (usize, Option<String>) {
    (count, Some("shop".into()))
}

fn present(scene: &mut Scenario, project: &str) -> Result<Outcome, Refusal> {
    let (launch, mut identity) = (LaunchId(scene.mint()), Box::new(testing::identity("ada")));
    identity.profile.project = project.parse().unwrap();
    scene.when(&owner(), Command::Present { launch, identity, approve: None })
}

/// A program that was written before there were stops dismisses none, and must go on working.
#[test]
fn the_oldest_stop_makes_way_and_no_start_is_refused() {
    let mut scene = Scenario::default();
    let mut ended = Vec::new();
    for _ in 0..STOPS_KEPT_MAX + 2 {
        let agent = scene.start("ada");
        scene.given(&agent.bridge, exit());
        ended.push(agent.transport.session);
    }
    let kept: Vec<_> = stops(scene.log(), scene.now()).iter().map(|stop| stop.session.id).collect();
    assert_eq!(kept.len(), STOPS_KEPT_MAX);
    assert!(!kept.contains(&ended[0]) && !kept.contains(&ended[1]));
    scene.verify().unwrap();
}

#[test]
fn waiting_bridges_in_one_project_and_in_all() {
    let mut scene = Scenario::default();
    let what = Bounded::WaitingBridges;
    assert_eq!(fill(what, |_| present(&mut scene, "shop")), in_shop(LAUNCHES_OPEN_MAX));
    let elsewhere = fill(what, |count| present(&mut scene, &format!("project {count}")));
    assert_eq!(elsewhere, (LAUNCHES_OPEN_MAX * (ALL_PROJECTS_FACTOR - 1), None));

    let launch = LaunchId(scene.log()[0].event.subject().unwrap());
    scene.given(&owner(), Command::RevokeGrant { launch });
    present(&mut scene, "shop").unwrap();
}

#[test]
fn observed_sessions_which_leave_room_for_agents() {
    let mut scene = Scenario::default();
    let filled = fill(Bounded::ObservedSessions, |count| {
        scene.when(&owner(), report("shop", &count.to_string(), Status::Idle))
    });
    assert_eq!(filled, in_shop(SESSIONS_OPEN_MAX));
    scene.given(&owner(), report("shop", "0", Status::Working));
    scene.start("ada");
    scene.given(&owner(), report("shop", "0", Status::Exited));
    scene.given(&owner(), report("shop", "new", Status::Idle));
}

#[test]
fn running_sessions() {
    let mut scene = Scenario::default();
    (0..SESSIONS_OPEN_MAX).for_each(|count| drop(scene.start(&count.to_string())));
    let refusal = scene.begin(testing::identity("one more")).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the limit of 4096 running sessions is reached in project shop"
    );
}

#[test]
fn open_records_from_any_number_of_senders() {
    let mut scene = Scenario::default();
    let agents: Vec<_> = (0..400).map(|count| scene.start(&count.to_string()).agent).collect();
    let filled = fill(Bounded::OpenRecords, |count| {
        scene.when(&agents[count % agents.len()], send(&count.to_string(), "owner", false))
    });
    assert_eq!(filled, in_shop(RECORDS_OPEN_MAX));
}

#[test]
fn the_text_of_open_records() {
    let mut scene = Scenario::default();
    let agents = ["ada", "bob", "cy"].map(|name| scene.start(name));
    let ask = Ask::Question(Question::text("?".repeat(REQUEST_BYTES_MAX - 100)));
    // A bare state, since a scenario would keep two more copies of each.
    let (mut state, now) = (scene.state().clone(), scene.now());
    let filled = fill(Bounded::BytesOfOpenRecords, |count| {
        let native = Box::new(NativeRequest::new(count.to_string(), ask.clone()));
        let command = Command::Ask { record: RecordId(scene.mint()), native, context: None };
        state.execute(&agents[count % 3].bridge, command, now).map(|(_, outcome)| outcome)
    });
    assert_eq!(filled, in_shop(OPEN_BYTES_MAX / REQUEST_BYTES_MAX));
}

#[test]
fn evidence_from_a_bridge_whose_token_is_revoked() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    scene.given(&ada.bridge, exit());
    let filled = fill(Bounded::PiecesOfEvidenceForOneRecord, |_| {
        scene.when(&ada.bridge, observe(record, Fact::Inconclusive))
    });
    assert_eq!(filled, (BRIDGE_EVIDENCE_MAX, None));
}

#[test]
fn a_full_trail_still_closes() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    fill(Bounded::LinesOnOneTrail, |_| {
        scene.given(&owner(), answer(record));
        scene.when(&owner(), Command::Cancel { record })
    });
    scene.given(&ada.bridge, claim(record));
    scene.given(&ada.bridge, exit());
    let reconciled = |_| scene.when(&owner(), reconcile(record, Fact::Inconclusive));
    assert_eq!(fill(Bounded::LinesOnOneTrail, reconciled), (0, None));
    scene.given(&owner(), abandon(record));
    assert!(scene.record(record).receipts.len() < TRAIL_LINES_MAX + 5);
}

#[test]
fn a_line_of_issuers() {
    let mut scene = Scenario::default();
    let mut issuer = scene.holder([Scope::Owner]);
    for _ in 1..ISSUERS_MAX {
        issuer = issue(&mut scene, &issuer, "next", None).1;
    }
    let (credential, terms) = (scene.token().0, terms("last", None));
    let refusal = scene.when(&issuer, Command::IssueCredential { credential, terms });
    assert!(matches!(refusal, Err(Refusal::InvalidTerms { .. })), "{refusal:?}");
}

#[test]
fn too_many_words_with_a_fact_are_cut_and_the_fact_is_recorded() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    let long = "é".repeat(NOTE_BYTES_MAX);
    let evidence = Evidence { detail: long.clone(), ..Evidence::direct(Fact::RequestGone, "") };
    for command in [Command::Observe { record, evidence }, Command::Exit { detail: long }] {
        let request = delegator_core::Request { id: tag(&command).parse().ok(), command };
        assert!(!scene.given(&ada.bridge, request.clone()).repeated);
        assert!(scene.given(&ada.bridge, request).repeated);
    }
    assert_eq!(scene.record(record).stage, Stage::Withdrawn);
    let session = scene.state().session(ada.transport.session).unwrap();
    assert_eq!(session.generations[0].ending.as_ref().unwrap().detail.len(), NOTE_BYTES_MAX);
}
