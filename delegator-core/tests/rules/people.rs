//! Named people, the narrow scopes, and credentials that are bound to a device.

use delegator_core::{
    Answer, Ask, AuditFilter, Caller, Checker, Command, Counts, Credential, CredentialChange,
    CredentialId, Entry, Event, Field, FieldKind, InboxItem, Issuing, LaunchId, Liveness, Offer,
    Query, Question, RecordChange, RecordView, Refusal, Revocation, RevokingPerson, RowCollector,
    Rule, Scope, Stage, Status, View, WireVersion,
    testing::{self, Scenario},
};

use crate::scene::*;

fn issuing(scene: &mut Scenario, person: Option<&str>, scopes: &[Scope]) -> (Issuing, Caller) {
    let (credential, holder) = scene.token();
    let mut issuing = Issuing::new(credential, terms("phone", None));
    issuing.terms.scopes = scopes.iter().copied().collect();
    issuing.person = person.map(|name| name.parse().unwrap());
    (issuing, holder)
}

fn person(scene: &mut Scenario, name: &str, scopes: &[Scope]) -> Caller {
    let (issuing, holder) = issuing(scene, Some(name), scopes);
    scene.given(&owner(), Command::from(issuing));
    holder
}

fn first_violation(log: &[Entry]) -> Option<Rule> {
    let mut checker = Checker::default();
    log.iter().find_map(|entry| checker.check(entry).err()).map(|violation| violation.rule)
}

#[test]
fn a_receipt_names_the_person_from_its_own_entries_and_in_the_audit() {
    let (mut scene, ada) = started();
    let kim = person(&mut scene, "kim", &[Scope::Decide]);
    let record = scene.ask(&ada, testing::permission());
    scene.given(&kim, Command::Allow { record, choice: None });
    scene.given(&owner(), Command::RevokePerson(RevokingPerson::new("kim".parse().unwrap())));

    let own = scene.log().iter().filter(|entry| entry.event.subject() == Some(record.0));
    let view = serde_json::json!(RecordView::of_entries(&Vec::from_iter(own.cloned())).unwrap());
    assert_eq!(view["receipts"][0]["by"]["person"], serde_json::Value::Null);
    assert_eq!([&view["receipts"][1]["by"]["person"], &view["resolved_by"]["person"]], ["kim"; 2]);
    for (name, rows) in [("kim", 1), ("phone", 0), ("lee", 0)] {
        let mut filter = AuditFilter::default();
        filter.person = Some(name.parse().unwrap());
        let mut collector = RowCollector::new(filter);
        scene.log().iter().for_each(|entry| collector.take(entry, true));
        assert_eq!(collector.finish().rows.len(), rows, "{name}");
    }
}

#[test]
fn whoever_replies_second_is_told_who_was_first_and_what_they_said_but_no_secret() {
    let (mut scene, ada) = started();
    let [kim, lee] =
        ["kim", "lee"].map(|name| person(&mut scene, name, &[Scope::Answer, Scope::Decide]));
    let secret = Ask::Question(Question::new(vec![Field::new(FieldKind::Secret, "Password?")]));
    let [question, secret, permission] =
        [testing::question(), secret, testing::permission()].map(|ask| scene.ask(&ada, ask));
    let hunter =
        Command::Answer { record: secret, revision: None, answer: Answer::of(["hunter2"]) };
    let deny = Command::Deny { record: permission, reason: Some("Not on Friday".into()) };
    for (first, second, said) in [
        (answer(question), Command::Decline { record: question }, "answered \"Postgres\""),
        (hunter, answer(secret), "answered \"[secret]\""),
        (
            deny,
            Command::Allow { record: permission, choice: None },
            "denied it, saying \"Not on Friday\"",
        ),
    ] {
        scene.given(&kim, first);
        let Err(Refusal::WrongStage { why, .. }) = scene.when(&lee, second) else {
            panic!("{said}")
        };
        assert_eq!(why.unwrap(), format!("kim (phone, library) was first, and {said}"));
    }
}

#[test]
fn a_narrow_scope_reads_the_inbox_and_is_offered_only_its_own_replies() {
    let (mut scene, ada) = started();
    let kim = person(&mut scene, "kim", &[Scope::Answer]);
    let [_, permission] =
        [testing::question(), testing::permission()].map(|ask| scene.ask(&ada, ask));
    let offers = |item| if let InboxItem::Record(record) = item { record.offers } else { None };
    let inbox: Vec<InboxItem> = read(&scene, &kim, Query::Inbox).unwrap();
    assert_eq!(
        Vec::from_iter(inbox.into_iter().filter_map(offers)),
        [vec![Offer::Answer, Offer::Decline], vec![]]
    );
    let lacks = Err(Refusal::MissingScope { scope: Scope::Decide });
    assert_eq!(scene.when(&kim, Command::Allow { record: permission, choice: None }), lacks);
    assert_eq!(scene.when(&kim, Command::Cancel { record: permission }), lacks);
    assert!(read::<Vec<Credential>>(&scene, &kim, Query::Credentials).is_err());

    let mut own = View::Credential(Box::new(read(&scene, &kim, Query::Caller).unwrap()));
    WireVersion::FIRST.restrict(&mut own);
    assert!(
        Credential::try_from(own).unwrap().terms.scopes.is_empty(),
        "the first release cannot read it"
    );
}

#[test]
fn no_agent_holds_a_scope_to_reply_and_metrics_reads_only_numbers() {
    let (mut scene, ada) = started();
    for scope in [Scope::Answer, Scope::Decide] {
        let (mut agents, _) = issuing(&mut scene, None, &[scope]);
        (agents.terms.session, agents.terms.project) =
            (Some(ada.transport.session), Some("shop".parse().unwrap()));
        assert!(matches!(
            scene.when(&owner(), Command::from(agents)),
            Err(Refusal::InvalidTerms { .. })
        ));
    }
    let watcher = scene.holder([Scope::Metrics]);
    scene.ask(&ada, testing::question());
    let counts: Counts = read(&scene, &watcher, Query::Counts).unwrap();
    assert_eq!(
        (counts.records, counts.entries),
        ([(Stage::Pending, 1)].into(), scene.state().head())
    );
    assert!(read::<Vec<InboxItem>>(&scene, &watcher, Query::Inbox).is_err());
}

#[test]
fn what_a_person_issues_is_theirs_and_goes_with_them() {
    let mut scene = Scenario::default();
    let [kim, lee] = ["kim", "lee"].map(|name| person(&mut scene, name, Scope::ALL));
    let (forged, _) = issuing(&mut scene, Some("lee"), &[Scope::Decide]);
    assert!(matches!(scene.when(&kim, Command::from(forged)), Err(Refusal::InvalidTerms { .. })));
    let (unnamed, script) = issuing(&mut scene, None, Scope::ALL);
    let issued = Credential::try_from(scene.given(&kim, Command::from(unnamed)).view).unwrap();
    assert_eq!(issued.person.unwrap().as_str(), "kim");

    let (launch, identity) = (LaunchId(scene.mint()), Box::new(testing::identity("ada")));
    let [bridge, agent] = [(); 2].map(|()| CredentialId(scene.mint()));
    scene.given(
        &script,
        Command::Present {
            launch,
            approve: Some(identity.scopes.clone()),
            identity: identity.clone(),
        },
    );
    scene.given(&script, Command::Begin { launch, identity, bridge, agent, process: None });
    assert_eq!(
        scene.state().credential(bridge).unwrap().person,
        None,
        "a bridge speaks for its agent"
    );

    let revoking = RevokingPerson::new("kim".parse().unwrap());
    let Revocation { ends, .. } =
        read(&scene, &lee, Query::RevocationOfPerson(revoking.clone())).unwrap();
    assert_eq!((ends.credentials.len(), ends.sessions.len()), (2, 1));
    scene.given(&lee, Command::RevokePerson(revoking.clone()));
    for gone in [&kim, &script] {
        assert_eq!(
            read::<Credential>(&scene, gone, Query::Caller),
            Err(Refusal::CredentialRevoked)
        );
    }
    assert_eq!(scene.state().sessions().next().unwrap().generations[0].liveness, Liveness::Fenced);
    assert!(matches!(
        scene.when(&lee, Command::RevokePerson(revoking)),
        Err(Refusal::UnknownPerson(_))
    ));
    assert_eq!(first_violation(scene.log()), None);
}

#[test]
fn a_login_signs_itself_out_and_nobody_else() {
    let mut scene = Scenario::default();
    let [(own, kim), (other, _)] =
        [(); 2].map(|()| issuing(&mut scene, Some("kim"), &[Scope::Answer]));
    let [own_id, other_id] = [own.credential, other.credential];
    for login in [own, other] {
        scene.given(&owner(), Command::IssueLogin(login));
    }
    assert!(scene.when(&kim, Command::RevokeCredential { credential: other_id }).is_err());
    scene.given(&kim, Command::RevokeCredential { credential: own_id });
    assert_eq!(first_violation(scene.log()), None);
}

#[test]
fn a_credential_for_one_device_starts_and_reports_nothing_elsewhere_nor_does_what_it_issues() {
    let mut scene = Scenario::default();
    let (mut bound, holder) = issuing(&mut scene, None, Scope::ALL);
    bound.device = Some("build-box".parse().unwrap());
    scene.given(&owner(), Command::from(bound));
    let (unbound, heir) = issuing(&mut scene, None, Scope::ALL);
    scene.given(&holder, Command::from(unbound));
    for caller in [holder, heir] {
        let mut present = |device: &str| {
            let (launch, mut identity) =
                (LaunchId(scene.mint()), Box::new(testing::identity("ada")));
            identity.profile.device = device.parse().unwrap();
            scene.when(&caller, Command::Present { launch, identity, approve: None })
        };
        assert!(present("build-box").is_ok());
        assert!(matches!(present("desk"), Err(Refusal::OutsideDevice(_))));
        assert!(matches!(
            scene.when(&caller, report("shop", "n", Status::Idle)),
            Err(Refusal::OutsideDevice(_))
        ));
    }
    assert_eq!(first_violation(scene.log()), None);
}

#[test]
fn the_checker_finds_a_wrong_name_a_missing_name_and_a_shed_name() {
    let (mut scene, ada) = started();
    let kim = person(&mut scene, "kim", Scope::ALL);
    let (unnamed, _) = issuing(&mut scene, None, &[Scope::Answer]);
    scene.given(&kim, Command::from(unnamed));
    let record = scene.ask(&ada, testing::question());
    scene.given(&kim, answer(record));
    scene.given(&ada.bridge, claim(record));
    assert_eq!(first_violation(scene.log()), None);

    let is_naming = |entry: &Entry| {
        matches!(entry.event, Event::Record { change: RecordChange::ByPerson(_), .. })
    };
    let is_giving = |entry: &Entry| {
        matches!(entry.event, Event::Credential { change: CredentialChange::HeldBy(_), .. })
    };
    let [named, given] =
        [is_naming, is_giving].map(|is_it| scene.log().iter().rposition(is_it).unwrap());
    let mut renamed = scene.log().to_vec();
    renamed[named].event = Event::Record {
        id: record,
        change: RecordChange::ByPerson("lee".parse().unwrap()),
        step: None,
    };
    assert_eq!(first_violation(&renamed), Some(Rule::R15));
    for dropped in [named, given] {
        let mut log = scene.log().to_vec();
        log.remove(dropped);
        log.iter_mut().zip(1..).for_each(|(entry, seq)| entry.seq = seq);
        assert_eq!(first_violation(&log), Some(Rule::R15));
    }
}
