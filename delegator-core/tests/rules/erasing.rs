//! What an erasure finds, what it must leave, and what may no longer be done with it (R16).

use delegator_core::{
    Acting, Action, ActionOutcome, Answer, Ask, Asked, Call, CallEnd, Checker, Command, Entry,
    Erasure, ErasureTarget, Evidence, Fact, HolderKind, NativeRequest, News, RecordId, Refusal,
    Request, Scope, Selection, Selector, Source, Stage, State, TextPlace, TurnEnd, TurnOutcome,
    limits::{OUTPUT_BYTES_MAX, TITLE_BYTES_MAX, tail_of},
    testing::{self, Running, Scenario},
};

use crate::scene::*;

const SECRET: &str = "hunter2-\"Xk93\"-q7";

fn select(scene: &Scenario, mut selector: Selector) -> Selection {
    scene.log().iter().for_each(|entry| selector.take(entry.clone(), true));
    selector.finish()
}

/// Commands the erasure, and gives the log as a store would have it afterwards.
fn erase(scene: &mut Scenario, selector: Selector) -> Vec<Entry> {
    let erasures: Vec<_> = select(scene, selector).erasures("A leak").collect();
    erasures
        .iter()
        .for_each(|erasure| drop(scene.given(&owner(), Command::Erase(erasure.clone()))));
    let (mut log, mut checker) = (scene.log().to_vec(), Checker::default());
    for entry in &mut log {
        erasures.iter().for_each(|erasure| erasure.apply_to(entry));
        checker.check(entry).unwrap();
    }
    log
}

fn holds(log: &[Entry], text: &str) -> bool {
    log.to_vec()
        .iter_mut()
        .flat_map(|entry| entry.event.texts_mut())
        .any(|held| held.contains(text))
}

fn state_of(log: &[Entry]) -> State {
    let mut state = State::default();
    log.iter().for_each(|entry| state.apply(entry));
    state
}

fn say(agent: &Running, text: &str) -> Command {
    Command::Capture { session: agent.transport.session, thread: None, text: text.into() }
}

fn act(agent: &Running, id: &str, action: &Action, ended: Option<(Asked, &str)>) -> Command {
    let mut acting = Acting::new(agent.transport.session, Call::new(id, action.clone()));
    if let Some((asked, output)) = ended {
        let mut end = CallEnd::new(ActionOutcome::Ran, None, "");
        end.output = output.into();
        (acting.asked, acting.end) = (asked, Some(end));
    }
    Command::CaptureAction(acting.into())
}

fn reply(record: RecordId, text: &str) -> Command {
    Command::Answer { record, revision: None, answer: Answer::of([text]) }
}

fn deliver(scene: &mut Scenario, agent: &Running, record: RecordId) {
    for command in [claim(record), observe(record, Fact::Accepted), observe(record, Fact::Finished)]
    {
        scene.given(&agent.bridge, command);
    }
}

fn free_question() -> Ask {
    Ask::Question(delegator_core::Question::text("Which password?"))
}

#[test]
fn a_text_is_found_escaped_and_where_a_cut_left_part_of_it() {
    let (mut scene, ada) = started();
    let input = serde_json::json!({ "password": SECRET }).to_string();
    let tool = Action::Tool { name: "login".into(), input };
    let output =
        tail_of(&format!("{SECRET}{}", "x".repeat(OUTPUT_BYTES_MAX - 12)), OUTPUT_BYTES_MAX);
    let prompt = format!("{}{SECRET}", "x".repeat(TITLE_BYTES_MAX - 12));
    scene.given(
        &ada.bridge,
        Command::CapturePrompt(delegator_core::Prompting::new(ada.transport.session, prompt)),
    );
    scene.given(&ada.bridge, act(&ada, "1", &tool, Some((Asked::No, &output))));
    scene.given(&ada.bridge, say(&ada, "Only hunter, and nothing more"));
    assert!(holds(scene.log(), "…") && holds(scene.log(), "\\\"Xk93"));

    let log = erase(&mut scene, Selector::text(&format!(" {SECRET}\r\n")).unwrap());
    assert!(!holds(&log, "hunter2") && !holds(&log, "Xk93") && !holds(&log, "-q7"));
    assert!(holds(&log, "Only hunter,") && holds(&log, "login"));
    assert!(Selector::text("abc").is_err() && Selector::text(" \n").is_err());
}

#[test]
fn a_text_is_found_however_a_shell_has_quoted_it() {
    for (secret, as_run) in [
        ("Summer2026!go", r#"/bin/bash -c "true -p'Summer2026"'!go'"'""#),
        ("pa$$\"w0rd", r#"bash -c 'true -p'"'"'pa$$"w0rd'"'""#),
        ("it's-a-secret", r"echo 'it'\''s-a-secret'"),
    ] {
        let (mut scene, ada) = started();
        scene.given(&ada.bridge, say(&ada, as_run));
        scene.given(&ada.bridge, say(&ada, "It's 'another' text"));
        let log = erase(&mut scene, Selector::text(secret).unwrap());
        assert!(!holds(&log, as_run) && holds(&log, "another"), "{secret}");
    }
}

#[test]
fn a_key_of_several_lines_is_found_line_by_line() {
    let (mut scene, ada) = started();
    let key = "{\r\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\r\nBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\r\n}";
    scene.given(&ada.bridge, say(&ada, "+BKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"));
    scene.given(&ada.bridge, say(&ada, "fn main() {}"));
    let log = erase(&mut scene, Selector::text(key).unwrap());
    assert!(!holds(&log, "BKcwgg") && holds(&log, "fn main"));
}

#[test]
fn a_record_goes_with_its_forward_and_its_agents_quotes() {
    let (mut scene, ada) = started();
    let (lost, other) = (scene.ask(&ada, free_question()), scene.ask(&ada, free_question()));
    scene.given(&owner(), reply(lost, &format!("The password is {SECRET}.")));
    scene.given(&owner(), reply(other, "another answer"));
    scene.given(&ada.bridge, exit());
    let ada = scene.begin(resuming(&ada)).unwrap();
    let forward = record_of(scene.given(&owner(), Command::Forward { record: lost }));
    deliver(&mut scene, &ada, forward);
    scene.given(&ada.bridge, say(&ada, &format!("I logged in with {SECRET}")));
    scene.given(&ada.bridge, say(&ada, "All done with the password"));

    let log = erase(&mut scene, Selector::record(lost));
    assert!(!holds(&log, SECRET) && holds(&log, "another answer") && holds(&log, "All done"));
    assert_eq!(state_of(&log).record(forward).unwrap().stage, Stage::Completed);
}

#[test]
fn a_permission_goes_with_its_action_on_the_timeline_and_no_other() {
    let (mut scene, ada) = started();
    let Ask::Permission(permission) = testing::permission() else { panic!() };
    let action = permission.action.clone();
    scene.given(&ada.bridge, act(&ada, "earlier", &action, None));
    scene.given(&ada.bridge, act(&ada, "earlier", &action, Some((Asked::No, "kept"))));
    scene.given(&ada.bridge, act(&ada, "asked", &action, None));
    let record = scene.ask(&ada, testing::permission());
    scene.given(&owner(), Command::Allow { record, choice: None });
    deliver(&mut scene, &ada, record);
    scene.given(&ada.bridge, act(&ada, "asked", &action, Some((Asked::By(record), SECRET))));

    let log = erase(&mut scene, Selector::record(record));
    let erased = |call: &str| {
        let of_call = log.iter().map(|entry| format!("{:?}", entry.event));
        of_call
            .filter(|event| event.contains(&format!("id: {call:?}")) && event.contains("[erased]"))
            .count()
    };
    assert_eq!((erased("earlier"), erased("asked")), (0, 2));
    assert!(!holds(&log, SECRET) && holds(&log, "kept"));
}

#[test]
fn a_session_or_a_time_takes_its_own_texts_alone() {
    let (mut scene, ada) = started();
    let bob = scene.start("bob");
    scene.given(&ada.bridge, say(&ada, "ada's words"));
    scene.given(&bob.bridge, say(&bob, "bob's words"));
    scene.ask(&ada, free_question());
    let whole =
        Command::Erase(Erasure::new(ErasureTarget::Session(ada.transport.session), "Why", vec![]));
    assert!(matches!(scene.when(&owner(), whole), Err(Refusal::SessionRunning { .. })));
    scene.given(&ada.bridge, exit());
    let log = erase(&mut scene, Selector::session(ada.transport.session));
    let namesake = scene.start("ada").transport.session;
    assert_eq!(select(&scene, Selector::session(ada.transport.session)).namesakes, [namesake]);
    assert!(!holds(&log, "ada's") && !holds(&log, "password") && holds(&log, "bob's"));

    scene.wait(std::time::Duration::from_secs(60));
    scene.given(&bob.bridge, say(&bob, "later words"));
    let before = Selector::before(scene.now());
    let log = erase(&mut scene, before);
    assert!(!holds(&log, "bob's") && holds(&log, "later words") && holds(&log, "A leak"));
}

#[test]
fn what_is_open_or_in_format_1_is_named_and_kept() {
    let (mut scene, ada) = started();
    scene.given(&ada.bridge, say(&ada, SECRET));
    let record = scene.ask(&ada, free_question());
    scene.given(&owner(), reply(record, SECRET));
    let mut selector = Selector::text(SECRET).unwrap();
    scene.log().iter().for_each(|entry| selector.take(entry.clone(), false));
    let found = selector.finish();
    assert_eq!((found.texts.len(), found.in_format_1), (0, 1));
    assert_eq!((found.open[0].kind, found.open[0].id), (HolderKind::Question, Some(record.0)));

    let last = scene.log().len() as u64;
    let place = |seq| TextPlace::new(seq, 0);
    for (target, texts) in [
        (ErasureTarget::Record(record), vec![]),
        (ErasureTarget::Text, vec![place(last)]),
        (ErasureTarget::Text, vec![place(last + 1)]),
        (ErasureTarget::Text, vec![place(0)]),
        (ErasureTarget::Text, vec![place(2), place(1)]),
    ] {
        let refused = scene.when(&owner(), Command::Erase(Erasure::new(target, "Why", texts)));
        assert!(matches!(refused, Err(Refusal::NotErasable(_))), "{refused:?}");
    }
    let nothing = |reason| Command::Erase(Erasure::new(ErasureTarget::Text, reason, vec![]));
    assert!(matches!(scene.when(&owner(), nothing(" ")), Err(Refusal::Blank { .. })));
    let mut local = terms("local", Some("shop"));
    local.scopes = [Scope::Owner].into();
    let (credential, local_owner) = scene.token();
    scene.given(&owner(), Command::IssueCredential { credential, terms: local });
    assert!(matches!(
        scene.when(&local_owner, nothing("Why")),
        Err(Refusal::OutsideProject { .. })
    ));
}

#[test]
fn a_bridge_cannot_bring_erased_last_words_back() {
    let (mut scene, ada) = started();
    let ask = |scene: &mut Scenario, context: &str| {
        let (record, key) = (RecordId(scene.mint()), scene.mint().short());
        let native = NativeRequest::new(key, free_question()).into();
        scene.given(&ada.bridge, Command::Ask { record, native, context: Some(context.into()) });
    };
    scene.given(&ada.bridge, say(&ada, SECRET));
    erase(&mut scene, Selector::text(SECRET).unwrap());
    let since = scene.log().len();
    ask(&mut scene, SECRET);
    scene.given(
        &ada.bridge,
        Command::from(News::TurnEnded(TurnEnd::new(TurnOutcome::Finished, Some(SECRET.into())))),
    );
    assert!(scene.log().len() == since + 2 && !holds(&scene.log()[since..], SECRET));

    scene.given(&ada.bridge, say(&ada, "New words"));
    ask(&mut scene, "New words");
    assert!(holds(&scene.log()[scene.log().len() - 1..], "New words"));
}

#[test]
fn an_erased_reply_is_neither_forwarded_nor_held_against_history() {
    let (mut scene, ada) = started();
    let record = scene.ask(&ada, free_question());
    scene.given(&owner(), reply(record, SECRET));
    scene.given(&ada.bridge, exit());
    scene.begin(resuming(&ada)).unwrap();
    let mut state = state_of(&erase(&mut scene, Selector::text(SECRET).unwrap()));
    let forwarded = state.execute(&owner(), Command::Forward { record }, scene.now());
    assert!(
        matches!(forwarded, Err(Refusal::NotForwardable { reason }) if reason.contains("erased"))
    );
    let mismatch = Evidence::direct(Fact::Discarded, "another value").seen_in(Source::History);
    assert_eq!(state.record(record).unwrap().discount(mismatch).fact, Fact::Inconclusive);
}

#[test]
fn a_retry_of_what_was_erased_saves_nothing() {
    let (mut scene, ada) = started();
    let keyed = |command| Request { id: Some("once".parse().unwrap()), command };
    let post = Command::Post { project: "shop".parse().unwrap(), task: None, text: SECRET.into() };
    let (said, posted) = (keyed(say(&ada, SECRET)), keyed(post));
    scene.given(&ada.bridge, said.clone());
    scene.given(&owner(), posted.clone());
    // A request is recognised by its record's id, and this one closes as it is saved.
    let unsupported = Ask::Unsupported { method: "a form".into(), reason: SECRET.into() };
    let (record, native) = (RecordId(scene.mint()), NativeRequest::new("1", unsupported).into());
    let asked = Command::Ask { record, native, context: None };
    scene.given(&ada.bridge, asked.clone());
    let mut state = state_of(&erase(&mut scene, Selector::text(SECRET).unwrap()));
    for request in [said, asked.into()] {
        assert!(state.execute(&ada.bridge, request, scene.now()).unwrap().1.repeated);
    }
    assert_eq!(state.execute(&owner(), posted, scene.now()).unwrap_err(), Refusal::IdConflict);
}
