//! Finding past records, and finding out whether a command was saved.

use std::time::Duration;

use delegator_core::{
    Command, Page, Query, RecordId, Refusal, Resolution, Saving, Scope, Search, TerminalReply,
    View,
    testing::{self, Scenario},
};

use crate::scene::*;

/// Newest first, from every page.
fn found(scene: &Scenario, narrow: impl FnOnce(&mut Search)) -> Vec<RecordId> {
    let (mut search, mut ids) = (Search::default(), Vec::new());
    narrow(&mut search);
    loop {
        let page: Page = read(scene, &owner(), Query::Search(search.clone())).unwrap();
        ids.extend(page.records.iter().rev().map(|record| record.id));
        search.before = page.earlier;
        if search.before.is_none() {
            return ids;
        }
    }
}

#[test]
fn a_request_is_found_by_its_words_project_session_time_and_decision() {
    let (mut scene, ada) = started();
    let answered = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(answered));
    let ignored = scene.ask(&ada, testing::permission());
    scene.wait(Duration::from_secs(60));
    let (noon, bob) = (scene.now(), scene.start("Bob"));
    let denied = scene.ask(&bob, testing::permission());
    scene.given(&owner(), Command::Deny { record: denied, reason: Some("Über risky".into()) });
    assert_eq!(found(&scene, |_| {}), [], "all are open as yet");
    [ada, bob].iter().for_each(|agent| drop(scene.given(&agent.bridge, exit())));

    assert_eq!(found(&scene, |_| {}), [denied, ignored, answered]);
    assert_eq!(found(&scene, |it| it.text = "RISKY über".into()), [denied]);
    assert_eq!(found(&scene, |it| it.text = "bob denied".into()), [denied]);
    assert_eq!(found(&scene, |it| it.text = "risky postgres".into()), []);
    assert_eq!(found(&scene, |it| it.text = "postgres".into()), [answered]);
    assert_eq!(found(&scene, |it| it.session = "bob".parse().ok()), [denied]);
    assert_eq!(found(&scene, |it| it.project = "other".parse().ok()), []);
    assert_eq!(found(&scene, |it| it.since = Some(noon)), [denied]);
    assert_eq!(found(&scene, |it| it.until = Some(noon)), [ignored, answered]);
    assert_eq!(found(&scene, |it| it.resolution = Some(Resolution::Denied)), [denied]);
    assert_eq!(found(&scene, |it| it.resolution = Some(Resolution::NoReply)), [ignored]);
}

#[test]
fn an_allow_that_lost_to_the_terminals_denial_is_a_denial_by_nobody_here() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::permission());
    scene.given(&owner(), Command::Allow { record, choice: Some(0) });
    scene.given(&ada.bridge, credit(record, TerminalReply::Deny { reason: None }));
    let page: Page = read(&scene, &owner(), Query::Search(Search::default())).unwrap();
    let shown = &page.records[0];
    assert_eq!((shown.resolution, &shown.resolved_by), (Some(Resolution::Denied), &None));
}

#[test]
fn a_search_goes_on_through_pages_with_no_match() {
    let (mut scene, ada) = started();
    let oldest = scene.ask(&ada, testing::question());
    scene.given(&ada.bridge, exit());
    for round in 0..4 {
        let agent = scene.start(&format!("agent-{round}"));
        (0..110).for_each(|_| _ = scene.ask(&agent, testing::permission()));
        scene.given(&agent.bridge, exit());
    }
    assert_eq!(found(&scene, |it| it.session = "ada".parse().ok()), [oldest]);
    assert_eq!(found(&scene, |_| {}).len(), 441);
}

#[test]
fn an_agent_cannot_search_the_mail_that_it_has_not_read() {
    let (mut scene, ada) = started();
    scene.given(&owner(), send("mail", "ada", false));
    assert_eq!(found(&scene, |it| (it.messages, it.text) = (true, "tests".into())).len(), 1);
    let mut search = Search::default();
    search.messages = true;
    let refusal = read::<Page>(&scene, &ada.agent, Query::Search(search)).unwrap_err();
    assert_eq!(refusal, Refusal::MissingScope { scope: Scope::Owner });
}

#[test]
fn only_its_giver_learns_that_a_command_was_saved() {
    let (mut scene, ada) = started();
    let ask = |scene: &Scenario, caller| {
        read::<View>(scene, caller, Query::Saved(Saving::new("mail".parse().unwrap())))
    };
    let (owner, unknown) = (owner(), Err(Refusal::UnknownId { id: "mail".into() }));
    assert_eq!(ask(&scene, &owner), unknown);
    scene.given(&owner, send("mail", "ada", false));
    assert_eq!((ask(&scene, &owner), ask(&scene, &ada.agent)), (Ok(View::Done), unknown));
}
