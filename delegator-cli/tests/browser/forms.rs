//! Forms, drafts, receipts, and the ways out of Uncertain.

use delegator_adapters::provider::scripted::Step;
use delegator_core::{Ask, Field, FieldKind, FieldOption, Question};
use serde_json::json;

use crate::{
    driver::{Browser, ENTER, TAB, card},
    scripts::{agent, ask, permission, question, received},
    support::{World, signal},
};

const DOWN: &str = "\u{e015}";

fn whole_form() -> Ask {
    let options = ["Red", "Green", "Blue"]
        .map(|label| FieldOption { label: label.into(), description: String::new() });
    let choice = |kind| Field { options: options.to_vec(), ..Field::new(kind, "Which?") };
    let typed = [FieldKind::Text, FieldKind::Secret].map(|kind| Field::new(kind, "What?"));
    Ask::Question(Question::new(
        [[choice(FieldKind::One), choice(FieldKind::Many)], typed].concat(),
    ))
}

#[test]
fn a_form_is_filled_by_keyboard_and_all_but_its_secret_survives_a_refresh() {
    let world = World::new();
    let mut run = agent(&world, &[ask(whole_form())], &["--once"]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    browser.keys(&format!("j1{DOWN}{TAB} {TAB}{TAB} {TAB}a draft{TAB}hunter2"));
    assert!(!browser.eval("JSON.stringify(localStorage)").to_string().contains("hunter2"));

    browser.refresh();
    browser.press(&asked, "Send answer");
    browser.find(
        "fieldset:has([type=password][aria-invalid=true]:focus) [role=alert]",
        "This needs an answer.",
    );
    assert_eq!(browser.count("[aria-invalid=true]:not(fieldset:last-of-type *)"), 0);
    browser.write("[type=password]", &format!("hunter2{ENTER}"));
    run.succeeds();
    assert_eq!(run.output().matches("Green; Red, Blue; a draft; ").count(), 1, "{}", run.output());
    browser.shows_stage(&asked, "completed");
    browser.find(&card(&asked), "[secret]");
}

#[test]
fn saved_never_looks_like_delivered() {
    let world = World::new();
    let run = agent(&world, &[Step::GoSilent, ask(question("Which?"))], &[]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    signal("STOP", run.pid());
    browser.write("textarea", "Postgres");
    browser.click_times("button", "Send answer", 2);
    browser.find(&card(&asked), "Not delivered yet");
    browser.refresh();
    browser.shows_stage(&asked, "answered");
    assert_eq!(
        (browser.reached(&asked), browser.count(".reached.native")),
        (json!(["answered"]), json!(0))
    );

    browser.press(&asked, "Take back");
    browser.shows_stage(&asked, "pending");
    browser.press(&asked, "Send answer");
    browser.shows_stage(&asked, "answered");
    signal("CONT", run.pid());
    browser.shows_stage(&asked, "submitted");
    assert_eq!(browser.reached(&asked), json!(["answered", "submitted"]));
}

#[test]
fn an_uncertain_answer_is_reconciled_abandoned_and_forwarded() {
    let world = World::new();
    let run = agent(&world, &[Step::GoSilent, ask(question("Which?"))], &[]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    world.json(&["questions", "answer", &asked, "Postgres"]);
    browser.shows_stage(&asked, "submitted");
    signal("KILL", run.pid());
    browser.find(&card(&asked), "Whether the agent received it.");

    browser.press(&asked, "Reconcile");
    browser.find(&(card(&asked) + " .note"), "the scripted agent keeps no history");
    browser
        .write(&(card(&asked) + ":not([aria-busy]) textarea"), &format!("the laptop died{ENTER}"));
    browser.find(&(card(&asked) + " code"), "delegator sessions resume");
    assert_eq!(browser.count(&(card(&asked) + " button")), 0, "it would be refused as yet");

    world.json(&["run", "scripted", "--resume", "scripted", "--detach"]);
    browser.press(&asked, "Forward");
    browser.find(&card(&asked), "Forwarded as a message");
    browser.click("nav a", "Messages");
    browser.find("[data-row]", "Possible duplicate");
}

#[test]
fn a_denial_passes_its_reason_and_a_wider_allow_records_its_reach() {
    let world = World::new();
    let mut run =
        agent(&world, &[ask(permission("first")), ask(permission("second"))], &["--once"]);
    let (first, browser) = (world.next_pending(), Browser::signed_in(&world));
    browser.write(&(card(&first) + " textarea"), "too risky");
    browser.press(&first, "Deny");
    browser.find(&card(&first), "deny (too risky)");

    let second = world.next_pending();
    browser.click(&(card(&second) + " summary"), "Allow for longer");
    browser.find(&(card(&second) + " .rule"), "Allow (session)");
    browser.press(&second, "Allow for this session");
    run.succeeds();
    assert_eq!(received(&run), ["no", "allowed"]);
    assert_eq!(
        world.json(&["show", &second])["permission"]["decision"]["allow"]["reach"],
        "session"
    );
}

#[test]
fn a_waiting_bridge_is_granted_and_then_started() {
    let world = World::new();
    let ((_bridge, receipt), browser) = (world.waiting_bridge(""), Browser::signed_in(&world));
    browser.click("label", "execute");
    browser.click_times("button", "Grant", 2);
    browser.shows_stage(&receipt, "granted");
    browser.press(&receipt, "Start");
    browser.shows_stage(&receipt, "used");
    browser.shows_stage(&world.next_pending(), "pending");
    assert_eq!(
        world.session("scripted")["scopes"],
        json!(["history", "bridge", "message", "wake"])
    );
}
