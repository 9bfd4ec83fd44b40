//! An agent's own terminal: who gets the credit (R15), changes of conversation (R4), and handing over.

use delegator_core::{
    Answer, Command, Fact, HandingOver, News, Query, RecordView, Refusal, Stage, StopOffer,
    StopReason, Switching, TerminalReply, TerminalRoute, TurnEnd, TurnOutcome,
    testing::{self, Running, Scenario},
};

use crate::scene::*;

fn beside(route: TerminalRoute) -> (Scenario, Running) {
    let (mut scene, ada) = started();
    scene.given(&ada.bridge, Command::from(News::Terminal(Some(route))));
    (scene, ada)
}

fn typed(text: &str) -> TerminalReply {
    TerminalReply::Answer(Answer::of([text]))
}

#[test]
fn the_terminals_reply_closes_a_request_wherever_the_inboxs_has_got_to() {
    for (steps, closed_as) in
        [(0, Stage::Withdrawn), (1, Stage::Withdrawn), (2, Stage::NotDelivered)]
    {
        let (mut scene, ada) = beside(TerminalRoute::Hooks);
        let record = scene.ask(&ada, testing::question());
        for (caller, command) in
            [(owner(), answer(record)), (ada.bridge.clone(), claim(record))].into_iter().take(steps)
        {
            scene.given(&caller, command);
        }
        scene.given(&ada.bridge, credit(record, typed("Postgres")));
        // Even an equal reply has lost, and what the agent shows from here on is not about it.
        for fact in [Fact::Accepted, Fact::Finished] {
            scene.given(&ada.bridge, observe(record, fact));
        }
        scene.given(&ada.bridge, credit(record, typed("a second")));
        let view: RecordView = read(&scene, &owner(), Query::Record { id: record }).unwrap();
        assert_eq!((view.stage, view.open, view.next), (closed_as, false, None));
        assert_eq!(view.in_terminal, Some(typed("Postgres")));
        assert!(matches!(
            scene.when(&owner(), Command::Forward { record }),
            Err(Refusal::NotForwardable { .. })
        ));
        let late = Command::Answer { record, revision: None, answer: Answer::of(["Another"]) };
        let refusal = scene.when(&owner(), late).unwrap_err().to_string();
        assert!(refusal.ends_with("it was answered in its own terminal first"), "{refusal}");
        scene.verify().unwrap();
    }
}

#[test]
fn an_acknowledged_reply_keeps_its_credit_and_an_answer_allows_nothing() {
    let (mut scene, ada) = beside(TerminalRoute::Proxy);
    let record = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(record));
    scene.given(&ada.bridge, claim(record));
    scene.given(&ada.bridge, observe(record, Fact::Accepted));
    assert_eq!(scene.when(&ada.bridge, credit(record, typed("late"))), Err(Refusal::NotEvidence));
    let permission = scene.ask(&ada, testing::permission());
    assert!(matches!(
        scene.when(&ada.bridge, credit(permission, typed("yes"))),
        Err(Refusal::WrongKind { .. })
    ));
}

#[test]
fn a_secret_that_is_typed_in_the_terminal_stays_out_of_the_log() {
    let (mut scene, ada) = beside(TerminalRoute::Proxy);
    let record = scene.ask(&ada, testing::secret_question());
    scene.given(&ada.bridge, credit(record, typed("hunter2")));
    assert!(scene.record(record).in_terminal.is_some());
    assert!(!format!("{:?}", scene.log()).contains("hunter2"));
}

#[test]
fn history_acknowledges_a_reply_only_where_it_says_whose_that_was() {
    for (route, stage) in [
        (TerminalRoute::Proxy, Stage::Uncertain),
        (TerminalRoute::Hooks, Stage::NativeAcknowledged),
    ] {
        let (mut scene, ada) = beside(route);
        let record = scene.ask(&ada, testing::question());
        scene.given(&owner(), answer(record));
        scene.given(&ada.bridge, claim(record));
        scene.given(&ada.bridge, exit());
        scene.given(&owner(), reconcile(record, Fact::Accepted));
        assert_eq!(scene.record(record).stage, stage);
        scene.verify().unwrap();
    }
}

#[test]
fn nothing_that_was_meant_for_one_conversation_goes_to_the_next() {
    let (mut scene, ada) = beside(TerminalRoute::Hooks);
    let lost = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(lost));
    scene.given(&ada.bridge, claim(lost));
    scene.given(&ada.bridge, observe(lost, Fact::NotWritten));
    let waiting = record_of(scene.given(&owner(), send("go", "ada", true)));
    scene.given(&ada.bridge, Command::Switch(Switching::new("next".parse().unwrap(), None)));
    assert_eq!(scene.record(waiting).stage, Stage::Withdrawn);
    assert!(matches!(
        scene.when(&owner(), Command::Forward { record: lost }),
        Err(Refusal::NotForwardable { .. })
    ));
    assert_eq!(scene.state().session(ada.transport.session).unwrap().native, "next".parse().ok());
    scene.verify().unwrap();
}

#[test]
fn only_an_idle_session_is_handed_over_and_it_keeps_its_mail() {
    let (mut scene, ada) = started();
    let hand_over = || Command::HandOver(HandingOver::new(ada.transport.session));
    let mail = record_of(scene.given(&owner(), send("note", "ada", false)));
    let mut working = scene.clone();
    working.given(&ada.bridge, Command::Activity { working: true });
    let mut asking = scene.clone();
    asking.ask(&ada, testing::question());
    let mut woken = scene.clone();
    woken.given(&owner(), send("go", "ada", true));
    for mut busy in [working, asking, woken] {
        assert!(matches!(busy.when(&owner(), hand_over()), Err(Refusal::NotIdle(_))));
    }
    scene.given(&owner(), hand_over());
    scene.given(&ada.bridge, exit());
    assert_eq!(scene.record(mail).stage, Stage::Saved);
    assert_eq!(stops(scene.log(), scene.now()), []);
    scene.begin(resuming(&ada)).unwrap();
    scene.verify().unwrap();
}

#[test]
fn a_prompt_that_only_the_terminal_can_answer_is_a_stop_and_takes_no_reply() {
    let (mut scene, ada) = beside(TerminalRoute::Hooks);
    let interrupt = Command::Interrupt { session: ada.transport.session };
    assert!(matches!(scene.when(&owner(), interrupt), Err(Refusal::NoRemoteInterrupt(_))));
    scene.given(&ada.bridge, Command::Activity { working: true });
    scene.given(&ada.bridge, Command::from(News::WaitsInTerminal));
    let stop = stops(scene.log(), scene.now()).remove(0);
    assert_eq!((stop.reason, stop.offers), (StopReason::InTerminal, vec![StopOffer::Dismiss]));

    turn(&mut scene, &ada, TurnEnd::new(TurnOutcome::Finished, None));
    scene.given(&ada.bridge, Command::from(News::Attended));
    let stop = stops(scene.log(), scene.now()).remove(0);
    assert_eq!((stop.reason, stop.attended), (StopReason::Finished, true));

    scene.given(&ada.bridge, Command::Activity { working: true });
    scene.given(&ada.bridge, Command::from(News::AskedInTerminal("Which size?".into())));
    let stop = stops(scene.log(), scene.now()).remove(0);
    assert_eq!((stop.reason, stop.text), (StopReason::InTerminal, Some("Which size?".into())));
    scene.verify().unwrap();
}
