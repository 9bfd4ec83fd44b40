//! Every scope against every command (R8).

use std::collections::BTreeSet;

use delegator_core::{
    AboutStop, Acting, Action, Asking, Call, Caller, Circumstance, Command, CredentialId, EndCause,
    Erasure, ErasureTarget, Exiting, Fact, HandingOver, Id, Identity, Issuing, Kind, Label,
    LaunchId, Missing, NativeRequest, News, Presenting, Process, Prompting, ReadingPart, RecordId,
    Refusal, Reporting, Request, Revoking, RevokingPerson, Scope, Setting, Skipping, Stage, Status,
    Switching, TakingBack, TerminalReply, Terms, TextPlace, Tidying, Witness,
    testing::{self, Running, Scenario},
};

use crate::scene::*;

/// The scopes of which a command needs at least one.
pub(crate) fn needed(command: &Command) -> &'static [Scope] {
    match &*tag(command) {
        "answer" | "decline" | "cancel" | "take_back" => &[Scope::Owner, Scope::Answer],
        "allow" | "deny" => &[Scope::Owner, Scope::Decide],
        "abandon"
        | "forward"
        | "interrupt"
        | "end"
        | "issue_credential"
        | "revoke_credential"
        | "grant"
        | "start"
        | "issue_to"
        | "revoke_person"
        | "issue_login"
        | "dismiss"
        | "implement_plan"
        | "observed_gone"
        | "tidy"
        | "erase"
        | "hand_over"
        | "revoke_with_dependents" => &[Scope::Owner],
        "reconcile" | "revoke_grant" | "process_gone" => &[Scope::Owner, Scope::Bridge],
        "present"
        | "begin"
        | "spawned"
        | "bind"
        | "ask"
        | "claim"
        | "observe"
        | "activity"
        | "gap"
        | "exit"
        | "ask_permission"
        | "present_with_settings"
        | "skip_history"
        | "tell"
        | "exit_with_cause"
        | "credit_terminal"
        | "switch"
        | "attest" => &[Scope::Bridge],
        "send" | "read" | "read_part" | "acknowledge" | "post" => &[Scope::Message],
        "report" | "report_with_news" => &[Scope::Report],
        "capture" | "capture_prompt" | "capture_action" => &[Scope::History],
        "presence" => &[],
        other => panic!("{other} has no scope in this table"),
    }
}

/// A scene in which each command would succeed, with the caller for whom it would.
pub(crate) fn every_command() -> (Scenario, Vec<(Caller, Request)>) {
    let (mut scene, ada) = started();
    let (transport, session) = (ada.transport, ada.transport.session);
    let answered = |scene: &mut Scenario, agent: &Running| {
        let record = scene.ask(agent, testing::question());
        scene.given(&owner(), answer(record));
        record
    };
    let [ready, lost] = [answered(&mut scene, &ada), answered(&mut scene, &ada)];
    scene.given(&ada.bridge, claim(lost));
    scene.given(&ada.bridge, observe(lost, Fact::NotWritten));
    let bob = scene.start("bob");
    let uncertain = answered(&mut scene, &bob);
    scene.given(&bob.bridge, claim(uncertain));
    scene.given(&bob.bridge, exit());
    let question = scene.ask(&ada, testing::question());
    let permission = scene.ask(&ada, testing::permission());
    let mail = record_of(scene.given(&owner(), send("mail", "ada", false)));
    let (launch, identity) = (LaunchId(scene.mint()), Box::new(testing::identity("cy")));
    let scopes = identity.scopes.clone();
    let present =
        |launch, approve| Command::Present { launch, identity: identity.clone(), approve };
    scene.given(&owner(), present(launch, Some(scopes.clone())));

    let planner = scene.start("eve");
    turn(&mut scene, &planner, proposing("Rewrite it"));
    let stop = AboutStop::new(planner.transport.session, None);

    let [new, bridge, agent] = [(); 3].map(|()| scene.mint());
    let [bridge, agent] = [bridge, agent].map(CredentialId);
    let terms = Terms {
        label: Label::lossy("new"),
        scopes: scopes.clone(),
        project: Some(identity.profile.project.clone()),
        session: None,
        expires: None,
    };
    let profile = Box::new(identity.profile.clone());
    let process = Process { pid: 7, started: 1, realm: "boot".into() };
    let native = NativeRequest { key: "new".into(), thread: None, ask: testing::question() };
    let mut asking = Asking::new(RecordId(new), NativeRequest::new("new", testing::permission()));
    asking.circumstances.push(Circumstance::Masked);
    let presenting = Presenting::new(LaunchId(new), *identity.clone(), vec![Setting::Plan]);
    let bridge_credential = scene.attempts()[2].credential().unwrap();
    let saved = &scene.record(ready).receipts[1];
    let mut named = Issuing::new(CredentialId(Id::from_bytes([9; 16])), terms.clone());
    named.person = Some("kim".parse().unwrap());
    let mut another = named.clone();
    another.credential = CredentialId(new);
    let saved = &saved.clone();
    scene.given(&owner(), Command::IssueTo(named));
    let owners = [
        answer(question),
        Command::Decline { record: question },
        Command::Allow { record: permission, choice: None },
        Command::Deny { record: permission, reason: None },
        Command::Cancel { record: ready },
        reconcile(uncertain, Fact::Absent),
        abandon(uncertain),
        Command::Forward { record: lost },
        Command::Interrupt { session },
        Command::End { session, force: false },
        Command::TakeBack(TakingBack::new(ready, saved)),
        Command::IssueLogin(Issuing::new(CredentialId(new), terms.clone())),
        Command::IssueCredential { credential: CredentialId(new), terms },
        Command::IssueTo(another),
        Command::RevokePerson(RevokingPerson::new("kim".parse().unwrap())),
        Command::RevokeCredential { credential: bridge_credential },
        Command::RevokeWithDependents(Revoking::new(bridge_credential)),
        Command::PresentWithSettings(Box::new(presenting)),
        present(LaunchId(new), None),
        Command::Grant { launch, scopes },
        Command::Start { launch },
        Command::RevokeGrant { launch },
        Command::Begin { launch, identity: identity.clone(), bridge, agent, process: None },
        Command::Presence { transport, reachable: false },
        Command::ProcessGone { transport, device: profile.device.clone() },
        Command::Post { project: profile.project.clone(), task: None, text: "Hello".into() },
        Command::Dismiss(stop.clone()),
        Command::ObservedGone(Missing::new(session)),
        Command::Tidy(Tidying::default()),
        Command::Erase(Erasure::new(ErasureTarget::Text, "A leak", vec![TextPlace::new(1, 0)])),
        Command::HandOver(HandingOver::new(planner.transport.session)),
        Command::ReportWithNews(Box::new(Reporting::new(
            *profile.clone(),
            "seen".parse().unwrap(),
            Status::Idle,
        ))),
        Command::Report {
            profile,
            native: "seen".parse().unwrap(),
            history: None,
            status: Status::Waiting,
            process: None,
        },
    ];
    let bridges = [
        Command::Spawned { process },
        Command::Bind { native: session.to_string().parse().unwrap(), history: None },
        Command::Ask { record: RecordId(new), native: Box::new(native), context: None },
        claim(ready),
        observe(question, Fact::RequestGone),
        Command::Activity { working: true },
        Command::Gap { bytes: 9 },
        Command::Capture { session, thread: None, text: "Done".into() },
        asking.into(),
        Command::SkipHistory(Skipping::new(1, 9)),
        Command::Attest(Witness::new(ready, saved)),
        News::LeftPlanMode.into(),
        Command::CapturePrompt(Prompting::new(session, "Begin")),
        Command::CaptureAction(Box::new(Acting::new(
            session,
            Call::new("1", Action::Plan("Go".into())),
        ))),
        credit(question, TerminalReply::Decline),
        Command::Switch(Switching::new("other".parse().unwrap(), None)),
        Command::ExitWithCause(Exiting::new(EndCause::Lost, "killed")),
        exit(),
    ];
    let agents = [
        Command::Read { record: mail },
        Command::ReadPart(ReadingPart::new(mail, 0, 0)),
        Command::Acknowledge { record: mail },
    ];
    let implement =
        Request { id: Some("go".parse().unwrap()), command: Command::ImplementPlan(stop) };
    let mut all = vec![(owner(), send("new", "ada", false)), (owner(), implement)];
    all.extend(owners.map(|command| (owner(), command.into())));
    all.extend(bridges.map(|command| (ada.bridge.clone(), command.into())));
    all.extend(agents.map(|command| (ada.agent.clone(), command.into())));
    (scene, all)
}

#[test]
fn each_scope_alone_allows_just_its_own_commands() {
    let (scene, commands) = every_command();
    let allowed = |scope: Scope| {
        let mut scene = scene.clone();
        let holder = scene.holder([scope]);
        let works = |request: &&Request| scene.clone().when(&holder, (*request).clone()).is_ok();
        let requests = commands.iter().map(|(_, request)| request).filter(works);
        requests.map(|request| tag(&request.command)).collect::<Vec<_>>().join(" ")
    };
    let table: Vec<_> = Scope::ALL.iter().map(|scope| (scope.as_str(), allowed(*scope))).collect();
    let owners = "answer decline allow deny cancel reconcile abandon forward interrupt end \
        take_back issue_login issue_credential issue_to revoke_person revoke_credential revoke_with_dependents grant start revoke_grant process_gone \
        dismiss observed_gone tidy erase hand_over";
    let expected = [
        ("report", "report_with_news report"),
        // An owned session's history, like its channel, is its own bridge's alone.
        ("history", ""),
        ("bridge", "present_with_settings present"),
        ("execute", ""),
        ("message", "send post"),
        ("wake", ""),
        ("audit", ""),
        ("owner", owners),
        ("answer", "answer decline cancel take_back"),
        ("decide", "allow deny"),
        ("metrics", ""),
    ];
    assert_eq!(table, expected.map(|(scope, commands)| (scope, commands.to_owned())));
}

#[test]
fn all_the_other_scopes_together_do_not_stand_in_for_one() {
    let (scene, commands) = every_command();
    let kinds: BTreeSet<_> = commands.iter().map(|(_, request)| tag(&request.command)).collect();
    assert_eq!(kinds, crate::json::variants::<Command>(r#"{"type":"?"}"#));
    for (rightful, request) in commands {
        scene.clone().given(&rightful, request.clone());
        let (mut scene, needed) = (scene.clone(), needed(&request.command));
        let holder = scene.holder(Scope::ALL.iter().copied().filter(|s| !needed.contains(s)));
        match scene.when(&holder, request.clone()) {
            Err(Refusal::MissingScope { scope }) if needed.contains(&scope) => {}
            Err(Refusal::HostOnly) if needed.is_empty() => {}
            other => panic!("{request:?} gave {other:?}"),
        }
    }
}

/// Many commands would be refused anyway, so each is also tried by a credential of this project.
#[test]
fn a_credential_of_another_project_does_nothing_here() {
    let (mut scene, commands) = every_command();
    let [insider, outsider] = ["shop", "blog"].map(|project| {
        let (credential, holder) = scene.token();
        let terms = Terms {
            label: Label::lossy(project),
            scopes: Scope::ALL.iter().copied().collect(),
            project: Some(project.parse().unwrap()),
            session: None,
            expires: None,
        };
        scene.given(&owner(), Command::IssueCredential { credential, terms });
        holder
    });
    let mut closed_to_both = Vec::new();
    for (_, request) in commands {
        let refusal = scene.clone().when(&outsider, request.clone()).unwrap_err();
        if scene.clone().when(&insider, request.clone()).is_ok() {
            let outside = Refusal::OutsideProject { project: "blog".parse().unwrap() };
            assert_eq!(refusal, outside, "{request:?}");
        } else {
            closed_to_both.push(tag(&request.command));
        }
    }
    // These belong to one bridge, one recipient or the host, whatever the project.
    let expected = "revoke_person begin presence tidy erase spawned bind ask claim observe activity gap capture ask_permission \
        skip_history attest tell capture_prompt capture_action credit_terminal switch exit_with_cause exit read read_part acknowledge";
    assert_eq!(closed_to_both.join(" "), expected);
}

#[test]
fn a_bridge_without_execute_relays_no_allow() {
    let mut scene = Scenario::default();
    let identity = Identity { scopes: [Scope::Bridge].into(), ..testing::identity("ada") };
    let ada = scene.begin(identity).unwrap();
    let record = scene.ask(&ada, testing::permission());

    assert_eq!(scene.record(record).stage, Stage::Refused);
    let allow = scene.when(&owner(), Command::Allow { record, choice: None });
    assert!(
        matches!(allow, Err(Refusal::WrongStage { why: Some(why), .. }) if why.contains("execute"))
    );
    let missing = Refusal::MissingScope { scope: Scope::Execute };
    assert_eq!(scene.when(&ada.bridge, claim(record)), Err(missing));
}

#[test]
fn an_answer_cannot_settle_a_permission_nor_an_allow_a_question() {
    let (mut scene, ada) = started();
    let question = scene.ask(&ada, testing::question());
    let permission = scene.ask(&ada, testing::permission());
    for (command, is, needs) in [
        (answer(permission), Kind::Permission, Kind::Question),
        (Command::Decline { record: permission }, Kind::Permission, Kind::Question),
        (Command::Allow { record: question, choice: None }, Kind::Question, Kind::Permission),
        (Command::Deny { record: question, reason: None }, Kind::Question, Kind::Permission),
    ] {
        assert_eq!(scene.when(&owner(), command), Err(Refusal::WrongKind { is, needs }));
    }
}
