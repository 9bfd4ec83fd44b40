//! When a session has a stop, what it says, and what clears it (R14).

use delegator_core::{
    AboutStop, Command, Doing, EndCause, Exiting, Identity, InboxItem, LaunchId, Manner, Missing,
    News, Query, Refusal, Reporting, Request, Scope, SessionView, Stage, Status, StopOffer,
    StopReason, StopView, TurnEnd, TurnOutcome,
    testing::{self, Running, Scenario},
};

use crate::scene::*;

fn ended(outcome: TurnOutcome, text: &str) -> TurnEnd {
    TurnEnd::new(outcome, Some(text.into()))
}

fn stop(scene: &Scenario) -> Option<StopView> {
    let mut all = stops(scene.log(), scene.now());
    assert!(all.len() <= 1, "{all:?}");
    all.pop()
}

fn session(scene: &Scenario) -> SessionView {
    let mut all: Vec<SessionView> = read(scene, &owner(), Query::Sessions { ended: true }).unwrap();
    all.remove(0)
}

fn kill(scene: &mut Scenario, agent: &Running) {
    let device = "desk".parse().unwrap();
    scene.given(&owner(), Command::ProcessGone { transport: agent.transport, device });
}

fn report_with(scene: &mut Scenario, status: Status, news: Option<News>) {
    let profile = testing::identity("ada").profile;
    let mut reporting = Reporting::new(profile, "seen".parse().unwrap(), status);
    reporting.news.extend(news);
    scene.given(&owner(), Command::ReportWithNews(Box::new(reporting)));
}

#[test]
fn each_way_for_a_turn_to_end_leaves_one_stop_that_says_so() {
    let (mut scene, ada) = started();
    assert_eq!(stop(&scene), None);
    let mut ids = Vec::new();
    for (outcome, reason, headline) in [
        (TurnOutcome::Finished, StopReason::Finished, "finished its turn"),
        (TurnOutcome::Failed, StopReason::Failed, "failed"),
        (TurnOutcome::Interrupted, StopReason::Failed, "was interrupted"),
        (TurnOutcome::Unknown, StopReason::Finished, "ended its turn, with no word on how it went"),
    ] {
        turn(&mut scene, &ada, ended(outcome, "Shall I go on?"));
        let stop = stop(&scene).unwrap();
        assert_eq!((stop.reason, &*stop.headline), (reason, headline));
        assert_eq!(stop.text.as_deref(), Some("Shall I go on?"));
        assert_eq!(stop.offers, [StopOffer::Reply, StopOffer::Dismiss]);
        assert_eq!(session(&scene).has_finished(), Some(outcome == TurnOutcome::Finished));
        assert!(!ids.contains(&stop.id));
        ids.push(stop.id);
    }
    // Words that end in a question are no question (R7), and a released program is shown no new kind.
    assert_eq!(scene.state().records().count(), 0);
    assert_eq!(read::<Vec<InboxItem>>(&scene, &owner(), Query::Inbox), Ok(Vec::new()));
    scene.verify().unwrap();
}

#[test]
fn without_history_a_stop_has_the_error_and_none_of_the_agents_words() {
    let mut scene = Scenario::default();
    let identity = Identity { scopes: [Scope::Bridge].into(), ..testing::identity("ada") };
    let ada = scene.begin(identity).unwrap();
    turn(&mut scene, &ada, ended(TurnOutcome::Finished, "private words"));
    assert_eq!(stop(&scene).unwrap().text, None);
    turn(&mut scene, &ada, ended(TurnOutcome::Failed, "429"));
    assert_eq!(stop(&scene).unwrap().text.as_deref(), Some("429"));
    assert!(!format!("{:?}", scene.log()).contains("private words"));
}

#[test]
fn a_stop_clears_with_work_an_end_or_a_dismissal() {
    let (mut scene, ada) = started();
    turn(&mut scene, &ada, ended(TurnOutcome::Finished, "Done"));
    let session_id = ada.transport.session;
    for (caller, request) in [
        (ada.bridge.clone(), Command::Activity { working: true }.into()),
        (owner(), send("go", "ada", true)),
        (owner(), Command::End { session: session_id, force: false }.into()),
        (owner(), Command::Dismiss(AboutStop::new(session_id, None)).into()),
    ] {
        let mut scene = scene.clone();
        scene.given(&caller, request.clone());
        assert_eq!(stop(&scene), None, "{request:?}");
    }
    scene.given(&owner(), send("note", "ada", false));
    assert!(stop(&scene).is_some(), "plain mail wakes nobody");
}

#[test]
fn a_stop_comes_back_if_the_message_that_cleared_it_is_cancelled() {
    let (mut scene, ada) = started();
    turn(&mut scene, &ada, ended(TurnOutcome::Finished, "Done"));
    let before = stop(&scene);
    let record = record_of(scene.given(&owner(), send("go", "ada", true)));
    scene.given(&owner(), Command::Cancel { record });
    assert_eq!(stop(&scene), before);
}

#[test]
fn a_reply_that_is_never_heard_of_again_hides_no_stop() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(record));
    scene.given(&ada.bridge, claim(record));
    turn(&mut scene, &ada, ended(TurnOutcome::Finished, "Done"));
    assert_eq!(scene.record(record).stage, Stage::Submitted);
    assert!(stop(&scene).is_some());
}

#[test]
fn what_was_meant_for_one_stop_never_touches_the_next() {
    let (mut scene, ada) = started();
    turn(&mut scene, &ada, proposing("The first plan"));
    let seen = AboutStop::new(ada.transport.session, Some(stop(&scene).unwrap().id));
    turn(&mut scene, &ada, proposing("Another plan"));

    scene.given(&owner(), Command::Dismiss(seen.clone()));
    let keyed = |about| Request { id: "go".parse().ok(), command: Command::ImplementPlan(about) };
    assert!(matches!(scene.when(&owner(), keyed(seen)), Err(Refusal::NoPlan(_))));

    let now = stop(&scene).unwrap();
    assert!(now.offers.contains(&StopOffer::ImplementPlan));
    let about = AboutStop::new(ada.transport.session, Some(now.id));
    let message = record_of(scene.given(&owner(), keyed(about.clone())));
    assert_eq!(record_of(scene.given(&owner(), keyed(about))), message);
    assert_eq!(stop(&scene), None);
}

#[test]
fn a_plan_can_still_be_carried_out_after_a_crash_and_only_once() {
    let (mut scene, ada) = started();
    turn(&mut scene, &ada, proposing("The plan"));
    kill(&mut scene, &ada);
    scene.begin(resuming(&ada)).unwrap();
    let command = Command::ImplementPlan(AboutStop::new(ada.transport.session, None));
    let keyed = |id: &str| Request { id: id.parse().ok(), command: command.clone() };
    scene.given(&owner(), keyed("first"));
    assert!(matches!(scene.when(&owner(), keyed("second")), Err(Refusal::NoPlan(_))));
}

#[test]
fn a_run_of_one_turn_leaves_a_stop_only_if_it_fails() {
    for (cause, expected) in [(EndCause::Asked, None), (EndCause::Failed, Some(StopReason::Failed))]
    {
        let (mut scene, ada) = started();
        let mut manner = Manner::default();
        manner.once = true;
        scene.given(&ada.bridge, Command::from(News::Announced(manner)));
        turn(&mut scene, &ada, ended(TurnOutcome::Finished, "Done"));
        assert_eq!(stop(&scene), None);
        scene.given(&ada.bridge, Command::ExitWithCause(Exiting::new(cause, "exit status 0")));
        assert_eq!(stop(&scene).map(|stop| stop.reason), expected);
    }
}

#[test]
fn a_lost_session_names_what_was_open_and_stays_lost_until_it_is_ready_again() {
    let (mut scene, ada) = started();
    scene.given(&ada.bridge, Command::Activity { working: true });
    let question = scene.ask(&ada, testing::question());
    kill(&mut scene, &ada);
    let lost = stop(&scene).unwrap();
    assert_eq!((lost.reason, lost.was_working), (StopReason::Lost, true));
    assert_eq!(lost.unfinished, [question]);
    assert_eq!(lost.offers, [StopOffer::Resume, StopOffer::Dismiss]);
    assert_eq!(session(&scene).doing, Some(Doing::Lost));

    let (launch, identity) = (LaunchId(scene.mint()), Box::new(resuming(&ada)));
    let approve = Some(identity.scopes.clone());
    scene.given(&owner(), Command::Present { launch, identity: identity.clone(), approve });
    let [(bridge, never_ready), (agent, _)] = [scene.token(), scene.token()];
    scene.given(&owner(), Command::Begin { launch, identity, bridge, agent, process: None });
    scene.given(&never_ready, Command::ExitWithCause(Exiting::new(EndCause::Failed, "no key")));
    let lost = stop(&scene).unwrap();
    assert_eq!(lost.text.as_deref(), Some("it could not be resumed: no key"));
    assert_eq!((lost.reason, lost.unfinished), (StopReason::Lost, vec![question]));

    scene.begin(resuming(&ada)).unwrap();
    assert_eq!(stop(&scene), None);
    scene.verify().unwrap();
}

#[test]
fn an_exit_that_names_no_cause_is_a_loss_only_if_it_leaves_work_undone() {
    for (working, expected) in [(false, None), (true, Some(StopReason::Lost))] {
        let (mut scene, ada) = started();
        scene.given(&ada.bridge, Command::Activity { working });
        scene.given(&ada.bridge, Command::Exit { detail: "status 0".into() });
        assert_eq!(stop(&scene).map(|stop| stop.reason), expected);
    }
}

#[test]
fn a_session_that_its_owner_ended_is_not_lost_however_it_goes() {
    let (mut scene, ada) = started();
    scene.given(&owner(), Command::End { session: ada.transport.session, force: false });
    kill(&mut scene, &ada);
    assert_eq!((stop(&scene), session(&scene).doing), (None, Some(Doing::Ended)));
}

#[test]
fn mail_waits_for_a_lost_session_and_closes_with_one_that_is_over() {
    let (mut scene, ada) = started();
    let mail = record_of(scene.given(&owner(), send("note", "ada", false)));
    let mut ended = scene.clone();
    ended.given(&owner(), Command::End { session: ada.transport.session, force: true });
    assert_eq!(ended.record(mail).stage, Stage::Stale);

    kill(&mut scene, &ada);
    assert!(scene.record(mail).open);
    scene.given(&owner(), Command::Dismiss(AboutStop::new(ada.transport.session, None)));
    assert_eq!(scene.record(mail).stage, Stage::Stale);
    [scene, ended].iter().for_each(|scene| scene.verify().unwrap());
}

#[test]
fn a_session_whose_question_outlives_its_turn_has_not_finished() {
    let (mut scene, ada) = started();
    scene.ask(&ada, testing::question());
    turn(&mut scene, &ada, ended(TurnOutcome::Finished, "I have asked"));
    assert_eq!(session(&scene).has_finished(), None);
}

#[test]
fn retrying_is_a_status_and_no_stop() {
    let (mut scene, ada) = started();
    scene.given(&ada.bridge, Command::Activity { working: true });
    scene.given(&ada.bridge, Command::from(News::Retrying(Some("refused".into()))));
    assert_eq!((stop(&scene), session(&scene).doing), (None, Some(Doing::Retrying)));
    scene.given(&ada.bridge, Command::from(News::Retrying(None)));
    assert_eq!(session(&scene).doing, Some(Doing::Working));
}

#[test]
fn an_observed_session_stops_in_the_same_ways_and_takes_no_reply() {
    let mut scene = Scenario::default();
    report_with(&mut scene, Status::Working, None);
    report_with(&mut scene, Status::Waiting, Some(News::AskedInTerminal("Run rm?".into())));
    let asked = stop(&scene).unwrap();
    assert_eq!((asked.reason, asked.text.as_deref()), (StopReason::InTerminal, Some("Run rm?")));
    assert_eq!(asked.offers, [StopOffer::Dismiss]);

    report_with(&mut scene, Status::Idle, Some(News::TurnEnded(ended(TurnOutcome::Failed, "429"))));
    let failed = stop(&scene).unwrap();
    assert_eq!(failed.reason, StopReason::Failed);
    // The same stop outlasts an exit, and so is not news a second time.
    let mut exited = scene.clone();
    report_with(&mut exited, Status::Exited, None);
    assert_eq!(stop(&exited).map(|stop| (stop.id, stop.text)), Some((failed.id, failed.text)));

    report_with(&mut scene, Status::Working, None);
    report_with(
        &mut scene,
        Status::Idle,
        Some(News::TurnEnded(ended(TurnOutcome::Finished, "Done"))),
    );
    let gone = Command::ObservedGone(Missing::new(asked.session.id));
    let mut quit = scene.clone();
    quit.given(&owner(), gone.clone());
    assert_eq!(stop(&quit), None);
    report_with(&mut scene, Status::Working, None);
    scene.given(&owner(), gone);
    assert_eq!(stop(&scene).unwrap().reason, StopReason::Lost);
    assert_eq!(scene.state().records().count(), 0);
}
