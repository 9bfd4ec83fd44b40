use delegator_adapters::provider::scripted::Step;
use delegator_core::{Ask, FieldKind};

use crate::{
    scripts::{agent, ask, form, permission, question, received, script},
    support::{World, failed, id, signal, stages, succeeded},
};

#[test]
fn an_answer_from_another_terminal_reaches_completed() {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("Which database?"))], &["--once"]);
    let asked = world.next_pending();
    assert!(world.text(&["inbox"]).contains("Which database?"));
    assert_eq!(world.json(&["questions", "answer", &asked[..6], "Postgres"])["stage"], "answered");
    run.succeeds();

    let record = world.json(&["show", &asked]);
    assert_eq!(
        stages(&record),
        ["pending", "answered", "submitted", "native_acknowledged", "completed"]
    );
    assert_eq!(record["receipts"][1]["by"]["label"], "owner");
    assert_eq!(received(&run), ["Postgres"]);
    assert_eq!(world.json(&["inbox"]), serde_json::json!([]));
    assert_eq!(world.refused(&["questions", "answer", &asked, "SQLite"])["code"], "wrong_stage");
}

#[test]
#[cfg_attr(windows, ignore = "a command line on Windows holds only 32,767 characters")]
fn blank_partial_and_long_answers_leave_it_pending() {
    let world = World::new();
    let mut run = agent(
        &world,
        &[ask(form(&[FieldKind::Text, FieldKind::Text, FieldKind::Integer]))],
        &["--once"],
    );
    let asked = world.next_pending();
    let long = "x".repeat(70_000);
    for (values, code) in [
        (&["", "b", "3"][..], "invalid_answer"),
        (&[" \t", "b", "3"], "invalid_answer"),
        (&["a", "b"], "invalid_answer"),
        (&["a", "b", "three"], "invalid_answer"),
        (&["a", "b", "3", "4"], "invalid_answer"),
        (&[&long, "b", "3"], "answer_too_long"),
    ] {
        assert_eq!(
            world.refused(&[&["questions", "answer", &asked], values].concat())["code"],
            code
        );
    }
    failed(world.json_command(&["questions", "answer", &asked]).output().unwrap(), 2);
    assert_eq!(stages(&world.json(&["show", &asked])), ["pending"]);

    world.json(&[
        "questions",
        "answer",
        &asked,
        "--field",
        "3=-7",
        "--field",
        "1=a=b",
        "--field",
        "2=c",
    ]);
    run.succeeds();
    assert_eq!(received(&run), ["a=b; c; -7"]);
}

#[test]
fn a_secret_reaches_the_agent_and_is_kept_nowhere() {
    let world = World::new();
    let mut run = agent(&world, &[ask(form(&[FieldKind::Secret]))], &["--once"]);
    let asked = world.next_pending();
    let saved =
        succeeded(world.with_input(&["questions", "answer", &asked, "--stdin"], "hunter2-xyzzy\n"));
    assert_eq!(saved["question"]["answer"][0]["values"][0], "[secret]");
    run.succeeds();

    // Completed rests on an echo that equals the secret, and the agent then said it aloud.
    assert_eq!(world.json(&["show", &asked])["stage"], "completed");
    assert_eq!(received(&run), ["[secret]"]);
    world.json(&["serve", "--stop"]);
    assert!(world.stores("I received your reply") && !world.stores("hunter2-xyzzy"));
}

#[test]
fn cancel_promises_differently_before_and_after_the_claim() {
    let world = World::new();
    let run = agent(&world, &[Step::GoSilent, ask(question("Which?"))], &[]);
    let asked = world.next_pending();

    signal("STOP", run.pid());
    world.json(&["questions", "answer", &asked, "first"]);
    assert!(world.text(&["cancel", &asked]).contains("will never be written"));
    signal("CONT", run.pid());

    world.json(&["questions", "answer", &asked, "second"]);
    world.reach(&asked, "submitted");
    assert!(world.text(&["cancel", &asked]).contains("undoes nothing"));
    let record = world.json(&["show", &asked]);
    assert_eq!(stages(&record), ["pending", "answered", "pending", "answered", "submitted"]);
    assert_eq!(record["cancel_requested"], true);
}

#[test]
fn declining_or_cancelling_a_pending_question_lets_the_agent_go_on() {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("One?")), ask(question("Two?"))], &["--once"]);
    world.json(&["questions", "decline", &world.next_pending()]);
    world.json(&["cancel", &world.next_pending()]);
    run.succeeds();
    assert_eq!(received(&run), ["no", "no"]);
}

#[test]
fn wait_tells_timing_out_from_never() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("Which?"))], &[]);
    let asked = world.next_pending();
    failed(
        world
            .json_command(&["wait", &asked, "--stage", "completed", "--timeout", "0.1"])
            .output()
            .unwrap(),
        4,
    );

    world.json(&["sessions", "interrupt", "scripted"]);
    assert_eq!(
        world.refused(&["wait", &asked, "--stage", "completed"])["code"],
        "stage_unreachable"
    );
    let late = world.refused(&["questions", "answer", &asked, "late"]);
    assert!(
        late["message"].as_str().unwrap().contains("withdrawn: its turn was interrupted"),
        "{late}"
    );
    assert_eq!(world.session("scripted")["state"], "live");
}

#[test]
fn an_unsupported_request_is_refused_visibly_and_the_agent_goes_on() {
    let world = World::new();
    let unknown =
        Ask::Unsupported { method: "future/method".into(), reason: "unknown method".into() };
    agent(&world, &[ask(unknown)], &["--once"]).succeeds();
    let record = &world.json(&["inbox", "--all"])[0];
    assert_eq!(
        (&record["stage"], &record["unsupported"]["method"]),
        (&"refused".into(), &"future/method".into())
    );
}

#[test]
fn a_huge_line_is_a_recorded_gap_and_the_next_question_arrives() {
    let world = World::new();
    let run = agent(&world, &[Step::Flood(100_000_000), ask(question("Still there?"))], &[]);
    world.next_pending();
    assert_eq!(world.session("scripted")["gaps"], 1);
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{}/status", run.pid())).unwrap();
        let peak: u64 = status
            .split("VmHWM:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert!(peak < 70_000, "the bridge peaked at {peak} kB");
    }
}

#[test]
fn an_agents_text_cannot_restyle_or_reorder_the_terminal() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("\u{1b}[2Jsafe\u{202e}?\r\nCompleted\u{9b}"))], &[]);
    let asked = world.next_pending();
    for args in [&["inbox"][..], &["show", &asked], &["show", &asked, "--json"]] {
        let shown = world.text(args);
        assert!(
            shown.contains("safe")
                && !shown.contains(['\u{1b}', '\u{202e}', '\r', '\u{9b}'])
                && !shown.contains("\nCompleted"),
            "{shown}"
        );
    }
}

#[test]
fn unknown_and_ambiguous_ids_are_named() {
    let world = World::new();
    let _run = agent(
        &world,
        &[Step::Ask((0..17).map(|number| question(&format!("{number}?"))).collect())],
        &[],
    );
    let mut digits: Vec<_> =
        world.pending(17).iter().map(|record| id(record)[..1].to_owned()).collect();
    digits.sort();
    let shared = &digits.windows(2).find(|pair| pair[0] == pair[1]).unwrap()[0];
    assert_eq!(world.refused(&["questions", "answer", shared, "x"])["code"], "ambiguous_id");
    for unknown in ["0123456789abcdef", "not an id", ""] {
        assert_eq!(world.refused(&["show", unknown])["code"], "unknown_id");
    }
}

#[test]
fn ten_bridges_and_twenty_commands_share_a_fresh_folder() {
    let world = World::new();
    let two = |agent: usize| {
        script(&[Step::Ask(vec![question(&format!("{agent}a")), question(&format!("{agent}b"))])])
    };
    let mut runs: Vec<_> =
        (0..10).map(|agent| world.start(&["run", "scripted", &two(agent), "--once"])).collect();
    let answer = |record: &serde_json::Value| {
        world.start(&[
            "questions",
            "answer",
            &id(record),
            record["question"]["fields"][0]["prompt"].as_str().unwrap(),
        ])
    };
    let mut answers: Vec<_> = world.pending(20).iter().map(answer).collect();
    answers.iter_mut().chain(&mut runs).for_each(|command| command.succeeds());

    for (agent, run) in runs.iter().enumerate() {
        let mut heard = received(run);
        heard.sort();
        assert_eq!(heard, [format!("{agent}a"), format!("{agent}b")]);
    }
    assert!(
        world
            .json(&["inbox", "--all"])
            .as_array()
            .unwrap()
            .iter()
            .all(|record| record["stage"] == "completed")
    );
}

#[test]
#[cfg_attr(windows, ignore = "a command line on Windows holds only 32,767 characters")]
fn a_talkative_agent_loses_no_history_and_no_refusal() {
    let world = World::new();
    let unknown =
        Ask::Unsupported { method: "future/method".into(), reason: "unknown method".into() };
    let steps: Vec<_> =
        (0..1500).map(|line| Step::Say(line.to_string())).chain([ask(unknown)]).collect();
    let mut run = agent(&world, &steps, &["--once"]);
    let mut follower = world.start(&["sessions", "log", "scripted", "--follow"]);
    run.succeeds();
    follower.succeeds();
    assert_eq!(follower.lines().len(), 1501);
    assert_eq!(run.output().matches("\"said\"").count(), 1501);
    assert_eq!(world.json(&["inbox", "--all"])[0]["stage"], "refused");
}

#[test]
fn standard_input_is_the_last_fields_and_a_cut_turn_is_no_success() {
    let world = World::new();
    let mut run = agent(
        &world,
        &[ask(form(&[FieldKind::Text, FieldKind::Secret])), Step::Stall],
        &["--once"],
    );
    let saved = succeeded(world.with_input(
        &["questions", "answer", &world.next_pending(), "--field", "1=bob", "--stdin"],
        "hunter2",
    ));
    assert!(!saved.to_string().contains("hunter2"));
    world.json(&["sessions", "end", "scripted"]);
    assert_eq!(run.fails()["code"], "cut_short");
}

#[test]
fn an_option_that_holds_an_earlier_secret_is_hidden_and_still_delivered() {
    let world = World::new();
    let mut field = delegator_core::Field::new(FieldKind::One, "Which image?");
    field.options.push(delegator_core::FieldOption {
        label: "postgres-15".into(),
        description: String::new(),
    });
    let images = Ask::Question(delegator_core::Question::new(vec![field]));
    let mut run = agent(&world, &[ask(form(&[FieldKind::Secret])), ask(images)], &["--once"]);
    world.json(&["questions", "answer", &world.next_pending(), "postgres"]);
    let second = world.next_pending();
    world.json(&["questions", "answer", &second, "[secret]-15"]);
    run.succeeds();
    assert_eq!(world.json(&["show", &second])["stage"], "completed");
    // The agent's script is its prompt, which was saved before the word was a secret.
    let export = world.text(&["log", "export"]);
    assert!(!export.split_once("replied").unwrap().1.contains("postgres"));
}

#[test]
fn standard_input_reads_the_same_whichever_editor_saved_it() {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("Token?"))], &["--once"]);
    let answer = ["questions", "answer", &world.next_pending(), "--stdin"];
    let endless = "x".repeat(128 * 1024 + 1);
    assert_eq!(failed(world.with_input(&answer, &endless), 1)["code"], "too_large");
    let saved = succeeded(world.with_input(&answer, "\u{feff}abc\r\n"));
    assert_eq!(saved["question"]["answer"][0]["values"][0], "abc");
    run.succeeds();
}

#[test]
fn a_usage_error_repeats_no_escape_sequence() {
    let output = World::new().command(&["inbox", "x\u{202e}\u{9b}"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.contains(r"x\u{202e}\u{9b}"), "{said}");
}

#[test]
fn only_requests_that_still_wait_count_against_their_limit() {
    let world = World::new();
    let crowd = Step::Ask(vec![permission("make"); 129]);
    let mut run = agent(&world, &[crowd, ask(question("One more?"))], &["--once"]);
    let waiting: Vec<_> = world.pending(128).iter().map(id).collect();
    let deny = ["permissions", "deny"].into_iter().chain(waiting.iter().map(String::as_str));
    world.json(&deny.collect::<Vec<_>>());

    world.json(&["questions", "answer", &world.next_pending(), "Yes"]);
    run.succeeds();
    let stages = world.json(&["log", "replay"])["stages"].take();
    assert_eq!(stages, serde_json::json!({ "completed": 129, "refused": 1 }));
}
