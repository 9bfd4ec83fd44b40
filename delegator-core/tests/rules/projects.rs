//! Projects stay apart, and the checker sees it when they do not.

use delegator_core::{
    Checker, Command, Entry, Event, LaunchChange, Refusal, Rule, SessionChange, SessionView,
    Status,
    testing::{self, Scenario},
};

use crate::scene::*;

const UUID: &str = "0b5e2c9a-7f43-4d0e-9a55-3c1d2e4f6a7b";

fn reported(scene: &mut Scenario, project: &str, native: &str, status: Status) -> SessionView {
    scene.given(&owner(), report(project, native, status)).view.try_into().unwrap()
}

/// Begins a generation in this project, whose agent calls its session `native`.
fn bind(scene: &mut Scenario, project: &str, name: &str, native: &str) -> Result<(), Refusal> {
    let (launch, mut identity) =
        (delegator_core::LaunchId(scene.mint()), Box::new(testing::identity(name)));
    identity.profile.project = project.parse().unwrap();
    let approve = Some(identity.scopes.clone());
    scene.given(&owner(), Command::Present { launch, identity: identity.clone(), approve });
    let [(bridge, as_bridge), (agent, _)] = [scene.token(), scene.token()];
    scene.given(&owner(), Command::Begin { launch, identity, bridge, agent, process: None });
    scene
        .when(&as_bridge, Command::Bind { native: native.parse().unwrap(), history: None })
        .map(drop)
}

#[test]
fn agents_of_two_projects_may_both_call_their_session_1() {
    let mut scene = Scenario::default();
    assert_eq!(bind(&mut scene, "shop", "ada", "1"), Ok(()));
    assert_eq!(bind(&mut scene, "blog", "bob", "1"), Ok(()));
    assert!(matches!(bind(&mut scene, "blog", "cy", "1"), Err(Refusal::SessionRunning { .. })));
    let [docs, wiki] =
        ["docs", "wiki"].map(|project| reported(&mut scene, project, "1", Status::Idle));
    assert_ne!(docs.id, wiki.id);
    assert_eq!(reported(&mut scene, "wiki", "1", Status::Working).id, wiki.id);
    scene.verify().unwrap();
}

#[test]
fn one_conversation_has_one_holder_whatever_its_project() {
    let mut scene = Scenario::default();
    assert_eq!(bind(&mut scene, "shop", "ada", UUID), Ok(()));
    let refusal = Refusal::SessionRunning { name: "bob".parse().unwrap() };
    assert_eq!(bind(&mut scene, "blog", "bob", UUID), Err(refusal));
}

#[test]
fn an_observed_session_stays_in_the_project_where_it_began() {
    let mut scene = Scenario::default();
    let mut by_process = |pid, project| {
        let mut command = report(project, UUID, Status::Idle);
        if let Command::Report { process, .. } = &mut command {
            *process = Some(delegator_core::Process { pid, started: 1, realm: "boot".into() });
        }
        SessionView::try_from(scene.given(&owner(), command).view).unwrap()
    };
    let [first, moved, reopened] =
        [(7, "shop"), (7, "blog"), (8, "blog")].map(|(pid, project)| by_process(pid, project));
    assert_eq!((moved.id, moved.profile.project.as_str()), (first.id, "shop"));
    assert_ne!(reopened.id, first.id);
    assert_eq!(scene.state().session(first.id).unwrap().profile.project.as_str(), "shop");
    scene.verify().unwrap();
}

#[test]
fn the_checker_finds_an_outsider_behind_any_credential_grant_capture_or_fence() {
    let mut scene = Scenario::default();
    let outsider = issue(&mut scene, &owner(), "blog", Some("blog")).0;
    let before = scene.log().len();
    let (credential, _) = issue(&mut scene, &owner(), "shop", Some("shop"));
    issue(&mut scene, &owner(), "everywhere", None);
    let ada = scene.start("ada");
    let session = reported(&mut scene, "shop", "1", Status::Idle).id;
    for command in [
        Command::Capture { session, thread: None, text: "Done".into() },
        Command::Interrupt { session: ada.transport.session },
        Command::RevokeGrant { launch: ada.launch },
        Command::RevokeCredential { credential },
        Command::End { session, force: true },
    ] {
        scene.given(&owner(), command);
    }
    let log = scene.log();
    let is_kind = |kind: fn(&Event) -> bool| log.iter().any(|entry| kind(&entry.event));
    assert!(is_kind(|event| matches!(
        event,
        Event::Session { change: SessionChange::Became(_), .. }
    )));
    assert!(is_kind(|event| matches!(
        event,
        Event::Launch { change: LaunchChange::Granted(_), .. }
    )));

    let mut checker = Checker::default();
    for (index, entry) in log.iter().enumerate() {
        if index >= before {
            let mut forged: Entry = entry.clone();
            forged.by.credential = Some(outsider);
            let found = checker.clone().check(&forged).map_err(|violation| violation.rule);
            assert_eq!(found, Err(Rule::R8), "{entry:?}");
        }
        checker.check(entry).unwrap();
    }
}
