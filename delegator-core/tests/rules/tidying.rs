//! What closes because time has passed, and what a wrong clock must not do.

use std::time::Duration;

use delegator_core::{
    Command, Credential, LaunchId, LaunchStage, Query, Refusal, State, Tidying,
    limits::{GRANT_LIFETIME, WAKES_PER_MINUTE_MAX},
    testing::{self, Scenario},
};

use crate::scene::*;

fn tidy(scene: &mut Scenario) {
    scene.given(&owner(), Command::Tidy(Tidying::default()));
    scene.verify().unwrap();
}

#[test]
fn an_expired_credential_closes_with_the_receipt_that_it_presented() {
    let mut scene = Scenario::default();
    let (credential, holder) = scene.token();
    let mut terms = terms("brief", None);
    terms.expires = Some(scene.now().after(Duration::from_secs(60)));
    scene.given(&owner(), Command::IssueCredential { credential, terms });
    let (launch, identity) = (LaunchId(scene.mint()), Box::new(testing::identity("ada")));
    scene.given(&holder, Command::Present { launch, identity, approve: None });
    let listed = |scene: &Scenario| read::<Vec<Credential>>(scene, &owner(), Query::Credentials);

    tidy(&mut scene);
    assert_eq!(listed(&scene).unwrap().len(), 1);
    scene.wait(Duration::from_secs(60));
    tidy(&mut scene);
    assert_eq!(listed(&scene), Ok(Vec::new()));
    assert_eq!(scene.state().launch(launch).unwrap().stage, LaunchStage::Revoked);
    let refusal = scene.when(&holder, send("late", "owner", false));
    assert!(matches!(refusal, Err(Refusal::CredentialExpired { .. })), "{refusal:?}");
}

#[test]
fn a_start_signal_that_nobody_used_closes_with_its_grant() {
    let mut scene = Scenario::default();
    let (launch, identity) = (LaunchId(scene.mint()), Box::new(testing::identity("ada")));
    let approve = Some(identity.scopes.clone());
    scene.given(&owner(), Command::Present { launch, identity, approve });
    scene.wait(GRANT_LIFETIME);
    tidy(&mut scene);
    assert_eq!(scene.state().launch(launch).unwrap().stage, LaunchStage::Revoked);
}

#[test]
fn wakes_from_a_clock_that_was_a_year_ahead_do_not_count() {
    let (mut scene, _) = started();
    let (bob, today) = (scene.start("bob"), scene.now());
    scene.wait(Duration::from_secs(365 * 24 * 3600));
    for wake in 0..WAKES_PER_MINUTE_MAX {
        scene.given(&bob.agent, send(&wake.to_string(), "ada", true));
    }
    let mut state: State = scene.state().clone();
    let more = send("more", "ada", true);
    assert!(matches!(scene.when(&bob.agent, more.clone()), Err(Refusal::WakeLimit { .. })));
    state.execute(&bob.agent, more, today).unwrap();
}
