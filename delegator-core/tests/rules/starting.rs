//! The five start conditions, each missing alone, and one bridge per session (R9).

use std::time::Duration;

use delegator_core::{
    Caller, Command, Compatibility, ConfigReview, Fact, Identity, LaunchId, Refusal, Resume,
    Session, Status,
    limits::GRANT_LIFETIME,
    testing::{self, Scenario},
};

use crate::scene::*;

/// An operator's bridge, which the owner grants and starts in separate commands.
#[derive(Clone)]
struct Start {
    scene: Scenario,
    operator: Caller,
    launch: LaunchId,
    identity: Identity,
}

type Change = fn(&mut Start);

impl Start {
    fn after(steps: &[&str]) -> Self {
        let mut scene = Scenario::default();
        let config = ConfigReview::Private { path: "/bridge.toml".into(), digest: "aa".into() };
        let identity = Identity { config, ..testing::identity("ada") };
        let (operator, launch) = (scene.holder(identity.scopes.clone()), LaunchId(scene.mint()));
        for step in steps {
            let (scopes, identity) = (identity.scopes.clone(), Box::new(identity.clone()));
            match *step {
                "present" => {
                    scene.given(&operator, Command::Present { launch, identity, approve: None })
                }
                "grant" => scene.given(&owner(), Command::Grant { launch, scopes }),
                "start" => scene.given(&owner(), Command::Start { launch }),
                _ => scene.given(&owner(), Command::RevokeGrant { launch }),
            };
        }
        Self { scene, operator, launch, identity }
    }

    fn ready_but(change: impl FnOnce(&mut Self)) -> Self {
        let mut start = Self::after(&["present", "grant", "start"]);
        change(&mut start);
        start
    }

    fn begin(&mut self) -> Result<(), Refusal> {
        let (bridge, agent) = (self.scene.token().0, self.scene.token().0);
        let (launch, identity) = (self.launch, Box::new(self.identity.clone()));
        let begin = Command::Begin { launch, identity, bridge, agent, process: None };
        self.scene.when(&self.operator, begin).map(drop)
    }
}

#[test]
fn each_condition_missing_alone_is_refused_by_name() {
    let but = Start::ready_but;
    Start::ready_but(|_| {}).begin().unwrap();
    let changes: [(Change, &str); 8] = [
        (|s| s.identity.executable.compatibility = Compatibility::Unknown, "compatible executable"),
        (
            |s| s.identity.config = ConfigReview::Failed("others can read it".into()),
            "private config",
        ),
        (|s| s.identity.config = ConfigReview::Embedded, "identity receipt: the config changed"),
        (|s| s.identity.executable.digest.push('1'), "identity receipt: the executable changed"),
        (|s| s.identity.profile.folder.push('1'), "identity receipt: the folder changed"),
        (|s| s.operator = owner(), "identity receipt: this bridge has presented none"),
        (|s| s.scene.wait(GRANT_LIFETIME), "fresh grant: it expired"),
        (|s| s.begin().unwrap(), "fresh grant: it has already been used"),
    ];
    let omissions: [(&[&str], &str); 5] = [
        (&[], "identity receipt: this bridge has presented none"),
        (&["present"], "fresh grant: the owner has issued none"),
        (&["present", "grant", "start", "revoke"], "fresh grant: it has been revoked"),
        (&["present", "grant"], "start signal"),
        (&["present", "grant", "start", "grant"], "start signal"),
    ];
    let changed = changes.map(|(change, name)| (but(change), name));
    let omitted = omissions.map(|(steps, name)| (Start::after(steps), name));
    for (mut start, name) in changed.into_iter().chain(omitted) {
        let refusal = start.begin().unwrap_err().to_string();
        assert!(refusal.starts_with(name), "{refusal}");
    }
}

#[test]
fn a_bridge_cannot_grant_or_start_itself() {
    let Start { mut scene, operator, launch, identity } = Start::after(&["present", "grant"]);
    let (scopes, other) = (identity.scopes.clone(), LaunchId(scene.mint()));
    let approve = Some(scopes.clone());
    let present = Command::Present { launch: other, identity: Box::new(identity), approve };
    for command in [Command::Grant { launch, scopes }, Command::Start { launch }, present] {
        assert_eq!(tag(&scene.when(&operator, command).unwrap_err()), "missing_scope");
    }
}

#[test]
fn a_session_resumes_only_once_it_has_ended_and_nothing_is_uncertain() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(record));
    scene.given(&ada.bridge, claim(record));
    scene.given(&owner(), Command::End { session: ada.transport.session, force: false });
    assert_eq!(tag(&scene.begin(resuming(&ada)).unwrap_err()), "session_running");

    scene.given(&ada.bridge, exit());
    assert_eq!(scene.begin(resuming(&ada)).unwrap_err(), Refusal::UncertainDelivery { record });

    scene.given(&owner(), reconcile(record, Fact::Absent));
    let again = scene.begin(resuming(&ada)).unwrap();
    assert_eq!(again.transport.generation, 2);
    let other = Command::Bind { native: "another".parse().unwrap(), history: None };
    assert_eq!(tag(&scene.when(&again.bridge, other).unwrap_err()), "wrong_native_session");
    scene.verify().unwrap();
}

#[test]
fn an_observed_session_is_adopted_only_on_request_and_once_it_has_exited() {
    let mut scene = Scenario::default();
    let (profile, native) = (testing::identity("ada").profile, "seen".parse().unwrap());
    let session = Session::observed_id(&profile.device, &profile.provider, &native);
    let report = |status| {
        let (profile, native) = (Box::new(profile.clone()), native.clone());
        Command::Report { profile, native, history: None, status, process: None }
    };
    let refusal = |scene: &mut Scenario, adopt| {
        let resume = Some(Resume { session, adopt });
        tag(&scene.begin(Identity { resume, ..testing::identity("ada") }).unwrap_err())
    };
    scene.given(&owner(), report(Status::Waiting));
    scene.wait(Duration::from_secs(3600));
    assert_eq!(scene.state().records().count(), 0);
    assert_eq!(refusal(&mut scene, true), "session_running");
    scene.given(&owner(), report(Status::Exited));
    assert_eq!(refusal(&mut scene, false), "adoption_needed");

    // It begins; the fixture's agent then announces an id of its own.
    assert_eq!(refusal(&mut scene, true), "wrong_native_session");
    assert!(scene.state().session(session).unwrap().running().is_some());
    scene.verify().unwrap();
}
