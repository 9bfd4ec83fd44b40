//! What ran, and who allowed it: one row for each action.

use std::time::Duration;

use delegator_core::{
    Acting, Action, ActionOutcome, ActionResult, AllowedBy, Ask, Asked, AuditFilter, AuditRow,
    Call, CallEnd, Command, Erasure, ErasureTarget, Fact, Resolution, RowCollector, RowKind, Stage,
    TerminalReply, TextPlace,
    testing::{self, Running, Scenario},
};

use crate::scene::*;

fn act(scene: &mut Scenario, agent: &Running, id: &str, action: &Action, asked: Option<Asked>) {
    let mut acting = Acting::new(agent.transport.session, Call::new(id, action.clone()));
    if let Some(asked) = asked {
        (acting.asked, acting.end) =
            (asked, Some(CallEnd::new(ActionOutcome::Ran, Some(ActionResult::Failed), "exit 3")));
    }
    scene.given(&agent.bridge, Command::CaptureAction(acting.into()));
}

fn rows(scene: &Scenario, set: impl FnOnce(&mut AuditFilter)) -> Vec<AuditRow> {
    let mut filter = AuditFilter::default();
    set(&mut filter);
    let mut collector = RowCollector::new(filter);
    scene.log().iter().for_each(|entry| collector.take(entry, true));
    collector.finish().rows
}

/// Ada runs one command unasked. An hour later she has one allowed, and Bob has one that still waits.
fn day() -> Scenario {
    let (mut scene, ada) = started();
    let bob = scene.start("bob");
    let Ask::Permission(permission) = testing::permission() else { panic!() };
    let unasked = Action::Command { command: "ls".into(), folder: None };
    act(&mut scene, &ada, "1", &unasked, None);
    act(&mut scene, &ada, "1", &unasked, Some(Asked::No));
    act(&mut scene, &ada, "2", &permission.action, None);
    let record = scene.ask(&ada, testing::permission());
    scene.wait(Duration::from_secs(3600));
    scene.given(&owner(), Command::Allow { record, choice: None });
    for command in [
        claim(record),
        observe(record, Fact::Accepted),
        observe(record, Fact::Finished),
        observe(record, Fact::Failed),
    ] {
        scene.given(&ada.bridge, command);
    }
    act(&mut scene, &ada, "2", &permission.action, Some(Asked::By(record)));
    scene.ask(&bob, testing::permission());
    act(&mut scene, &bob, "1", &permission.action, None);
    scene
}

#[test]
fn each_action_has_one_row_with_who_decided_and_how_it_ended() {
    let all = rows(&day(), |_| {});
    let told: Vec<_> = all
        .iter()
        .map(|row| (row.kind, row.decision, row.decider, row.stage, row.result))
        .collect();
    let (allowed, failed) = (Some(Resolution::Allowed), Some(ActionResult::Failed));
    assert_eq!(
        told,
        [
            (RowKind::Action, allowed, Some(AllowedBy::Provider), None, failed),
            (RowKind::Permission, allowed, Some(AllowedBy::Person), Some(Stage::Completed), failed),
            (RowKind::Permission, None, None, Some(Stage::Pending), None),
        ]
    );
}

#[test]
fn a_row_has_to_pass_every_filter() {
    let scene = day();
    let (all, now) = (rows(&scene, |_| {}), scene.now());
    assert_eq!(rows(&scene, |filter| filter.since = Some(now)), all[1..]);
    assert_eq!(rows(&scene, |filter| filter.before = Some(now)), all[..1]);
    assert_eq!(rows(&scene, |filter| filter.session = "bob".parse().ok()), all[2..]);
    assert_eq!(
        rows(&scene, |filter| filter.session = all[2].session.unwrap().0.short().parse().ok()),
        all[2..]
    );
    assert_eq!(
        rows(&scene, |filter| filter.person =
            all[1].by.clone().map(|by| by.name().parse().unwrap())),
        all[1..2]
    );
    assert_eq!(rows(&scene, |filter| filter.project = all[0].project.clone()), all);
    assert_eq!(rows(&scene, |filter| filter.project = "blog".parse().ok()), []);
    assert_eq!(
        rows(&scene, |filter| (filter.before, filter.session) = (Some(now), "bob".parse().ok())),
        []
    );
}

#[test]
fn a_reply_in_the_terminal_dates_its_row() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::permission());
    scene.wait(Duration::from_secs(60));
    scene.given(&ada.bridge, credit(record, TerminalReply::Allow { reach: None }));
    let [row] = &rows(&scene, |filter| filter.since = Some(scene.now()))[..] else { panic!() };
    assert_eq!((row.decision, row.decider), (Some(Resolution::Allowed), Some(AllowedBy::Terminal)));
}

#[test]
fn an_erasure_is_listed_beside_the_rows_that_it_took_from() {
    let mut scene = day();
    let first = rows(&scene, |_| {})[0].seq;
    let erasure = Erasure::new(ErasureTarget::Text, "A leak", vec![TextPlace::new(first, 0)]);
    scene.given(&owner(), Command::Erase(erasure));
    for (session, is_listed) in [("ada", true), ("bob", false)] {
        let listed = rows(&scene, |filter| filter.session = session.parse().ok());
        assert_eq!(listed.iter().any(|row| row.kind == RowKind::Erasure), is_listed);
    }
}
