//! Situations that tools of this kind get wrong.

use std::time::Duration;

use delegator_core::{
    Answer, Ask, Command, Fact, Field, FieldKind, NativeRequest, Payload, Query, Question,
    RecordId, Refusal, Reply, Request, SessionView, Stage, State, WorkingSet,
    testing::{self, Running, Scenario, commands, seeded},
};
use proptest::prelude::*;

use crate::{
    partial_state::{caught_up, resolve},
    scene::*,
};

fn ask_under(scene: &mut Scenario, agent: &Running, key: &str, ask: Ask) -> RecordId {
    let native = Box::new(NativeRequest { key: key.into(), thread: None, ask });
    let record = RecordId(scene.mint());
    scene.given(&agent.bridge, Command::Ask { record, native, context: None });
    record
}

fn session(scene: &Scenario) -> SessionView {
    let query = Query::Session { name: "ada".into(), project: None };
    let mut set = caught_up(WorkingSet::default(), scene.log());
    let view = resolve(&mut set, scene.log(), |set| set.query(&owner(), &query, scene.now()));
    view.unwrap().try_into().unwrap()
}

#[test]
fn a_native_id_reused_by_the_next_generation_never_gets_the_old_answer() {
    let (mut scene, first) = started();
    let old = ask_under(&mut scene, &first, "0", testing::question());
    scene.given(&first.bridge, exit());
    let second = scene.begin(resuming(&first)).unwrap();
    let new = ask_under(&mut scene, &second, "0", testing::question());

    let late = scene.when(&owner(), answer(old));
    assert!(matches!(late, Err(Refusal::WrongStage { stage: Stage::Stale, .. })));
    assert_eq!(scene.when(&second.bridge, claim(old)), Err(Refusal::NotOwningChannel));
    assert_eq!(scene.state().work(second.transport).unwrap().ready, []);
    assert_eq!(scene.stages(new), [Stage::Pending]);
}

#[test]
fn a_changed_question_takes_no_answer_to_the_old_one() {
    let (mut scene, ada) = started();
    let old = ask_under(&mut scene, &ada, "0", testing::question());
    scene.given(&owner(), answer(old));
    let record = ask_under(&mut scene, &ada, "0", testing::secret_question());

    assert_eq!(scene.record(old).stage, Stage::Withdrawn);
    let late = Command::Answer { record, revision: Some(1), answer: Answer::of(["Postgres"]) };
    assert_eq!(scene.when(&owner(), late), Err(Refusal::WrongRevision { given: 1, current: 2 }));
}

proptest! {
    #![proptest_config(seeded(12))]

    /// A store saves a command's entries all or none, so a crash falls between commands.
    #[test]
    fn after_a_crash_at_any_point_every_open_record_can_close(story in commands(80)) {
        walk(&story, |moment| {
            let mut state: State = moment.after.clone();
            close_everything(&mut state, moment.attempt.at);
            assert_eq!(state.open_records().next(), None);
        });
    }
}

#[test]
fn answering_a_request_that_the_bridge_no_longer_holds_says_why() {
    let (mut scene, ada) = started();
    let [gone, going] = [(); 2].map(|()| scene.ask(&ada, testing::question()));
    scene.given(&ada.bridge, observe(gone, Fact::RequestGone));
    let refusal = scene.when(&owner(), answer(gone)).unwrap_err();
    assert_eq!(refusal.to_string(), "this question is withdrawn: a frame");

    scene.given(&owner(), answer(going));
    scene.given(&ada.bridge, claim(going));
    scene.given(&ada.bridge, observe(going, Fact::NotWritten));
    assert_eq!(scene.record(going).stage, Stage::NotDelivered);
    assert!(session(&scene).open);
}

#[test]
fn blank_partial_and_overlong_answers_leave_it_pending() {
    let (mut scene, ada) = started();
    let fields = vec![Field::new(FieldKind::Text, "Name?"); 3];
    let form = Question { answer_bytes_max: 100, ..Question::new(fields) };
    let record = scene.ask(&ada, Ask::Question(form));
    let long = "x".repeat(100);
    for (values, code) in [
        (&["a", "b", ""][..], "invalid_answer"),
        (&["a", " \t\n\u{200b}", "c"], "invalid_answer"),
        (&["a", "b"], "incomplete_answer"),
        (&[], "incomplete_answer"),
        (&["a", "b", &long], "answer_too_long"),
    ] {
        let answer = Answer::of(values.iter().copied());
        let refusal = scene.when(&owner(), Command::Answer { record, revision: None, answer });
        assert_eq!(tag(&refusal.unwrap_err()), code);
    }
    assert_eq!(scene.stages(record), [Stage::Pending]);
}

#[test]
fn a_question_outwaits_an_absent_owner_and_a_sleeping_laptop() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    scene.given(&owner(), Command::Presence { transport: ada.transport, reachable: false });
    scene.wait(Duration::from_secs(8 * 3600));
    assert_eq!(session(&scene).pending, 1);

    scene.given(&owner(), answer(record));
    scene.given(&ada.bridge, claim(record));
    assert_eq!(scene.stages(record), [Stage::Pending, Stage::Answered, Stage::Submitted]);
}

#[test]
fn a_silent_turn_is_called_quiet_and_asks_nothing() {
    let (mut scene, ada) = started();
    scene.given(&ada.bridge, Command::Activity { working: true });
    let last_seen = scene.now();
    assert!(!session(&scene).quiet);
    scene.wait(Duration::from_secs(600));

    let view = session(&scene);
    assert_eq!((view.quiet, view.active_at), (true, last_seen));
    assert_eq!(scene.state().records().count(), 0);
    scene.given(&owner(), Command::Interrupt { session: view.id });
    assert_eq!(scene.state().work(ada.transport).unwrap().interrupts, 1);
}

#[test]
fn a_secret_reaches_its_claim_and_no_entry_view_or_debug_text() {
    const SECRET: &str = "hunter2";
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::secret_question());
    let command = Command::Answer { record, revision: None, answer: Answer::of([SECRET]) };
    let request = Request { id: Some("1".parse().unwrap()), command };
    let decision = scene.state().decide(&owner(), &request, scene.now()).unwrap();
    let saved = scene.given(&owner(), request.clone());
    let mut claimed = scene.given(&ada.bridge, claim(record));
    scene.given(&ada.bridge, observe(record, Fact::NotWritten));
    let forward = scene.when(&owner(), Command::Forward { record }).unwrap_err();

    assert_eq!(tag(&forward), "not_forwardable");
    let json = serde_json::to_string(&(scene.log(), scene.state(), &saved, &claimed)).unwrap();
    assert!(json.contains(Answer::SECRET) && !json.contains(SECRET));
    assert_eq!(claimed.concealed(), Some(record));
    claimed.reveal(decision.secret().unwrap().1.clone());
    assert_eq!(claimed.payload, Some(Payload::Reply(Reply::Answer(Answer::of([SECRET])))));
    let token = delegator_core::Token::new(SECRET);
    assert!(!format!("{scene:?} {request:?} {decision:?} {claimed:?} {token:?}").contains(SECRET));
}

#[test]
fn an_abandoned_answer_is_forwarded_once_as_a_possible_duplicate() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, testing::question());
    scene.given(&owner(), answer(record));
    scene.given(&ada.bridge, claim(record));
    scene.given(&ada.bridge, exit());
    scene.given(&owner(), abandon(record));
    scene.begin(resuming(&ada)).unwrap();

    let [first, second] = [(); 2].map(|()| scene.given(&owner(), Command::Forward { record }));
    assert!(second.repeated && first.view == second.view);
    let text = &scene.record(record_of(first)).message().unwrap().text;
    assert!(text.starts_with("Possible duplicate") && text.ends_with("Answer: Postgres"));
    scene.verify().unwrap();
}
