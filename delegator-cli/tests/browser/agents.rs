//! The real agents, settled from the page.

use delegator_adapters::scripted_model::Step;
use serde_json::json;

use crate::{
    driver::{Browser, ENTER, card},
    rig::{ANSWER, FIVE_STAGES, Rig, ask},
    support::stages,
};

fn assert_completes(rig: &Rig, browser: &Browser, id: &str) {
    browser.shows_stage(id, "completed");
    assert_eq!(browser.reached(id), json!(FIVE_STAGES[1..]));
    let record = rig.json(&["show", id]);
    assert_eq!(stages(&record), FIVE_STAGES);
    let by = &record["receipts"][1]["by"];
    assert_eq!((&by["label"], &by["channel"]), (&json!("desk"), &json!("page")));
}

#[test]
fn a_codex_question_reaches_completed() {
    let rig = Rig::new("codex");
    let browser = Browser::signed_in(&rig);
    let mut run = rig.turn([ask("db")]);
    let id = rig.next_pending();
    browser.find(&card(&id), "Which database?");
    browser.write(&(card(&id) + " textarea"), &format!("{ANSWER}{ENTER}"));
    assert_completes(&rig, &browser, &id);
    run.succeeds();
    assert!(rig.result_of("db").contains(ANSWER));
}

#[test]
fn a_claude_permission_reaches_completed() {
    let rig = Rig::new("claude");
    let browser = Browser::signed_in(&rig);
    let mut run = rig.turn([Step::run("make", "echo once >> made")]);
    let id = rig.next_pending();
    browser.find(&(card(&id) + " pre"), "echo once >> made");
    assert!(!rig.file("made").exists());
    browser.click_times(&(card(&id) + " button.primary"), "", 2);
    assert_completes(&rig, &browser, &id);
    run.succeeds();
    browser.find(&card(&id), "The action ran and succeeded");
    assert_eq!(std::fs::read_to_string(rig.file("made")).unwrap(), "once\n");
}
