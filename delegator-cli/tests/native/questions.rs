//! Questions, from the agent's request to the model's next one.

use std::{fs, process::Command};

use delegator_adapters::scripted_model::{FormField, Step};
use serde_json::json;

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds, evidence},
    support::{id, stages},
};

on_agents!([codex, claude]:
    an_answer_reaches_the_model_with_five_receipts,
    plan_mode_asks_too,
    a_form_needs_every_field,
    a_declined_question_lets_the_agent_go_on,
    the_longest_answer_arrives_whole,
    a_failed_turn_is_acknowledged_and_not_completed,
    an_interrupt_withdraws_the_question_and_keeps_the_session,
);

fn an_answer_reaches_the_model_with_five_receipts(rig: &Rig) {
    let mut run = rig.turn([ask("db"), Step::say("It is set up.")]);
    let question = rig.next_pending();
    assert_eq!(rig.refused(&["permissions", "allow", &question])["code"], "wrong_kind");
    let record = rig.answer(&question[..8], &[ANSWER]);
    run.succeeds();

    assert_holds(rig.model.requests()[1].result_of("db").unwrap(), ANSWER);
    assert_eq!(rig.model.count(ANSWER), 1);
    let acknowledged = evidence(&record, "native_acknowledged");
    assert_eq!([&acknowledged["basis"], &acknowledged["source"]], ["direct", "stream"]);
    let frame = if rig.agent == "codex" { "rawResponseItem/completed" } else { "tool_result" };
    assert_holds(&acknowledged["detail"], frame);
    assert!(!record["receipts"].to_string().contains("serverRequest/resolved"));
    assert_eq!(run.event("said")["text"], "It is set up.");
}

fn plan_mode_asks_too(rig: &Rig) {
    let mut run = rig.turn_with(&["--plan"], [ask("db")]);
    rig.answer(&rig.next_pending(), &[ANSWER]);
    run.succeeds();
    assert_holds(rig.result_of("db"), ANSWER);
    assert!(rig.model_got(if rig.agent == "codex" {
        "# Plan Mode"
    } else {
        "Plan mode is active"
    }));
}

fn a_form_needs_every_field(rig: &Rig) {
    let fields = ["Engine?", "Host?", "Port?"].map(|prompt| FormField::new(prompt, &["A", "B"]));
    let mut run = rig.turn([Step::ask_form("form", fields)]);
    let question = rig.next_pending();
    let partial = rig.refused(&["questions", "answer", &question, "one", "two"]);
    assert_holds(&partial["message"], "field 3");

    let values = ["first \"quoted\"", "zweiter größer", "third\nin two lines"];
    rig.answer(&question, &values);
    run.succeeds();
    let result = rig.result_of("form");
    for word in ["quoted", "zweiter größer", "in two lines"] {
        assert_holds(&result, word);
    }
}

fn a_declined_question_lets_the_agent_go_on(rig: &Rig) {
    let mut run = rig.turn([ask("db")]);
    let record = rig.complete(["questions", "decline"], &rig.next_pending(), &[]);
    run.succeeds();
    assert_eq!(record["question"]["declined"], true);
    assert!(!rig.result_of("db").contains("Postgres"));
}

fn the_longest_answer_arrives_whole(rig: &Rig) {
    let mut run = rig.turn([ask("db")]);
    let question = rig.pending(1).remove(0);
    // The limit counts two quotes and a comma.
    let bytes = question["question"]["answer_bytes_max"].as_u64().unwrap() as usize - 3;
    let mut longest: String = (0..bytes).map(|number| format!("{number},")).collect();
    longest.truncate(bytes);

    let longer = rig.refused(&["questions", "answer", &id(&question), &format!("{longest}!")]);
    assert_eq!(longer["code"], "answer_too_long");
    rig.answer(&id(&question), &[&longest]);
    run.succeeds();
    assert!(rig.result_of("db").contains(&longest));
}

fn a_failed_turn_is_acknowledged_and_not_completed(rig: &Rig) {
    let mut run = rig.turn([ask("db"), Step::fail_turn()]);
    let question = rig.next_pending();
    rig.json(&["questions", "answer", &question, ANSWER]);
    assert_eq!(run.fails()["code"], "agent_failed");
    let record = rig.json(&["show", &question]);
    assert_eq!((&record["stage"], &record["open"]), (&json!("native_acknowledged"), &json!(false)));
}

fn an_interrupt_withdraws_the_question_and_keeps_the_session(rig: &Rig) {
    rig.model.play([ask("db")]);
    let run = rig.ready(&["Begin."]);
    let question = rig.next_pending();
    rig.json(&["sessions", "interrupt", rig.agent]);
    assert_eq!(stages(&rig.reach(&question, "withdrawn")), ["pending", "withdrawn"]);
    assert_holds(&rig.refused(&["questions", "answer", &question, ANSWER])["message"], "withdrawn");

    run.event("idle");
    rig.reach(&rig.wake("Carry on."), "completed");
    assert!(rig.model_got("Carry on.") && !rig.model_got(ANSWER));
}

#[test]
fn a_codex_async_question_outlives_its_turn() {
    let rig = Rig::new("codex");
    let mut run = rig.turn([Step::ask_async("later", "Which region?", &[])]);
    run.event("idle");
    let record = rig.answer(&rig.next_pending(), &[ANSWER]);
    run.succeeds();
    assert_eq!(record["question"]["route"], "message");
    assert_eq!(rig.model.count(&format!("Question: Which region?\nAnswer: {ANSWER}")), 1);
}

#[test]
fn a_codex_secret_reaches_the_model_and_not_the_log() {
    let rig = Rig::new("codex");
    let field = FormField::new("Password?", &["None", "Default"]).secret();
    let mut run = rig.turn([Step::ask_form("key", [field]), Step::say(format!("Got {ANSWER}."))]);
    rig.answer(&rig.next_pending(), &[ANSWER]);
    run.succeeds();
    assert_holds(rig.result_of("key"), ANSWER);
    assert!(!rig.stores(ANSWER) && !run.output().contains(ANSWER));
}

#[test]
fn the_codex_config_is_untouched_even_in_a_writable_repository() {
    let rig = Rig::new("codex");
    let mut git = Command::new("git");
    assert!(git.args(["init", "--quiet"]).current_dir(&rig.folder).status().unwrap().success());
    let before = fs::read_to_string(rig.codex_config()).unwrap();
    for flags in [&[][..], &["--sandbox", "workspace-write"]] {
        let mut run = rig.turn_with(flags, [ask("db")]);
        rig.answer(&rig.next_pending(), &[ANSWER]);
        run.succeeds();
        assert_eq!(fs::read_to_string(rig.codex_config()).unwrap(), before);
    }
}

#[test]
fn claude_takes_several_choices_and_a_note() {
    let rig = Rig::new("claude");
    let field = FormField::new("Which colours?", &["Red", "Green", "Blue"]).many();
    let mut run = rig.turn([Step::ask_form("colours", [field])]);
    rig.answer(&rig.next_pending(), &["Red", "Blue", "--note", &format!("1={ANSWER}")]);
    run.succeeds();
    let result = rig.result_of("colours");
    assert_holds(&result, "Red, Blue");
    assert_holds(&result, ANSWER);
}

#[test]
fn two_claude_questions_take_their_answers_in_any_order() {
    let rig = Rig::new("claude");
    let steps = ["first", "second"].map(|call| Step::ask(call, call, &["Yes", "No"]));
    let mut run = rig.turn([Step::together(steps)]);
    let questions = rig.pending(2);
    for question in questions.iter().rev() {
        let call = question["question"]["fields"][0]["prompt"].as_str().unwrap();
        rig.json(&["questions", "answer", &id(question), &format!("for the {call}")]);
    }
    run.succeeds();
    for (question, call) in questions.iter().zip(["first", "second"]) {
        rig.reach(&id(question), "completed");
        assert_holds(rig.result_of(call), &format!("for the {call}"));
    }
}
