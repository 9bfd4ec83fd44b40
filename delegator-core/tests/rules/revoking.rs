//! What ends with a credential, and that the owner is told exactly that beforehand.

use delegator_core::{
    Affected, Caller, Command, CredentialId, Issuing, LaunchId, Query, Revocation, Revoking,
    testing::{self, Scenario},
};

use crate::scene::*;

/// `holder` issues a credential that issues another and revokes itself. It also grants two bridges
/// that someone else presented, of which one begins.
fn rely_on(scene: &mut Scenario, holder: &Caller) {
    let (middle, as_middle) = issue(scene, holder, "middle", None);
    issue(scene, &as_middle, "end", None);
    scene.given(&as_middle, Command::RevokeCredential { credential: middle });
    for name in ["running", "waiting"] {
        let (launch, identity) = (LaunchId(scene.mint()), Box::new(testing::identity(name)));
        scene.given(
            &owner(),
            Command::Present { launch, identity: identity.clone(), approve: None },
        );
        scene.given(holder, Command::Grant { launch, scopes: identity.scopes.clone() });
        if name == "running" {
            scene.given(&owner(), Command::Start { launch });
            let [bridge, agent] = [scene.token().0, scene.token().0];
            scene
                .given(&owner(), Command::Begin { launch, identity, bridge, agent, process: None });
        }
    }
    scene.start("unrelated");
}

fn names(Affected { credentials, bridges, sessions, .. }: &Affected) -> Vec<String> {
    let credentials = credentials.iter().map(|one| one.terms.label.to_string());
    let bridges = bridges.iter().map(|one| one.identity.name.clone().unwrap().to_string());
    credentials.chain(bridges).chain(sessions.iter().map(|one| one.name.to_string())).collect()
}

fn preview(scene: &Scenario, credential: CredentialId) -> [Vec<String>; 2] {
    let query = Query::Revocation(Revoking::new(credential));
    let revocation: Revocation = read(scene, &owner(), query).unwrap();
    [names(&revocation.ends), names(&revocation.leaves)]
}

const ALL: [&str; 3] = ["end", "waiting", "running"];

#[track_caller]
fn assert_all_ended(scene: &Scenario, credential: CredentialId) {
    assert!(preview(scene, credential).iter().all(Vec::is_empty));
    let states = scene
        .state()
        .sessions()
        .map(|one| (one.name.as_str(), one.generations[0].liveness.as_str()));
    let states: std::collections::BTreeSet<_> = states.collect();
    assert_eq!(Vec::from_iter(states), [("running", "fenced"), ("unrelated", "live")]);
    scene.verify().unwrap();
}

#[test]
fn a_login_takes_with_it_what_it_issued_and_granted() {
    let mut scene = Scenario::default();
    let (credential, login) = scene.token();
    scene.given(&owner(), Command::IssueLogin(Issuing::new(credential, terms("phone", None))));
    rely_on(&mut scene, &login);
    assert_eq!(preview(&scene, credential), [ALL.to_vec(), vec![]]);
    scene.given(&login, Command::RevokeCredential { credential });
    assert_all_ended(&scene, credential);
}

#[test]
fn another_credential_leaves_them_unless_asked() {
    let mut scene = Scenario::default();
    let (credential, holder) = issue(&mut scene, &owner(), "ci", None);
    rely_on(&mut scene, &holder);
    scene.given(&owner(), Command::RevokeCredential { credential });
    assert_eq!(preview(&scene, credential), [vec![], ALL.to_vec()]);
    scene.given(&owner(), Command::RevokeWithDependents(Revoking::new(credential)));
    assert_all_ended(&scene, credential);
}
