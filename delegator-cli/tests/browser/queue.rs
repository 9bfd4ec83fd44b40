//! The queue as things arrive, close and pile up.

use delegator_adapters::provider::scripted::Step;
use delegator_core::FieldKind;
use serde_json::json;

use crate::{
    driver::{Browser, ENTER, card},
    scripts::{agent, ask, form, permission, question, received},
    support::{World, id, signal},
};

#[test]
fn a_permission_that_arrives_during_typing_moves_nothing() {
    let world = World::new();
    let asker = agent(&world, &[ask(form(&[FieldKind::Integer]))], &["--once"]);
    let asked = world.next_pending();
    let browser = Browser::signed_in(&world);
    browser.write(&(card(&asked) + " textarea"), "12");
    let state = "[document.activeElement, document.activeElement.value, document.activeElement.selectionStart, \
        document.activeElement.getBoundingClientRect().toJSON(), scrollY]";
    let before = browser.eval(state);

    let _other = agent(&world, &[ask(permission("rm -r build"))], &["--name", "other"]);
    let arrived = id(&world.pending(2)[1]);
    browser.shows_stage(&arrived, "pending");
    assert_eq!(browser.eval(state), before);
    assert_eq!(browser.eval("document.title"), "(2) Delegator");
    browser.find("#announcer", "other asks for permission");

    browser.keys(&format!("3{ENTER}"));
    browser.shows_stage(&asked, "completed");
    browser.keys(&format!("{ENTER}{ENTER} "));
    assert_eq!(browser.eval("document.activeElement.dataset.id"), asked);
    browser.write(&(card(&arrived) + " textarea"), &format!("not now{ENTER}"));
    browser.until("document.title === '(1) Delegator'");
    assert_eq!(received(&asker), ["123"]);
    assert_eq!(world.json(&["show", &arrived])["stage"], "pending");
}

#[test]
fn a_second_browser_gets_one_card_and_no_replay() {
    let world = World::new();
    let mut past =
        agent(&world, &[Step::Ask(vec![permission("make"); 40])], &["--once", "--name", "past"]);
    let _first = Browser::signed_in(&world);
    let ids: Vec<_> = world.pending(40).iter().map(id).collect();
    world.json(
        &["permissions", "allow"]
            .into_iter()
            .chain(ids.iter().map(String::as_str))
            .collect::<Vec<_>>(),
    );
    past.succeeds();
    let open = agent(&world, &[ask(question("Which?"))], &[]);
    let asked = world.next_pending();

    let browser = Browser::start();
    let spy = "window.told = []; document.hasFocus = () => false; window.Notification = class extends EventTarget { \
        static permission = 'granted'; constructor(title) { super(); told.push(title); } }";
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": spy }));
    browser.sign_in(&world);
    let head = world.json(&["log", "head"]);
    browser.refresh();
    browser.shows_stage(&asked, "pending");
    assert_eq!(browser.count("article"), 1);
    browser.click("nav a", "History");
    browser.until("document.querySelectorAll('[data-row]').length === 40");
    assert_eq!(browser.count("[data-row] button"), 0);
    assert_eq!((browser.eval("told"), world.json(&["log", "head"])), (json!([]), head));
    assert!(received(&open).is_empty());

    let _new = agent(&world, &[ask(question("And now?"))], &["--name", "new"]);
    browser.until("told.length > 0");
    assert_eq!(browser.eval("told"), json!(["new has a question"]));
}

/// Work that follows the change and not the queue's length is what keeps the page responsive.
#[test]
fn among_500_open_records_an_answer_redraws_only_its_own_card() {
    let world = World::new();
    let browser = Browser::signed_in(&world);
    let runs = ["a", "b", "c", "d"]
        .map(|name| agent(&world, &[Step::Ask(vec![question("Which?"); 125])], &["--name", name]));
    let ids: Vec<_> = world.pending(500).iter().map(id).collect();
    browser.until("document.title === '(500) Delegator'");
    browser.shows_stage(&ids[499], "pending");
    assert_eq!(
        browser.eval("[...document.querySelectorAll('article')].map((card) => card.dataset.id)"),
        json!(ids)
    );
    browser.eval(
        "(window.touched = new Set(), new MutationObserver((changes) => changes.forEach(({target}) => \
        target.localName === 'time' || touched.add(target.closest('article')?.dataset.id ?? target.id))) \
        .observe(document.querySelector('#queue'), {subtree: true, childList: true}))",
    );

    let last = &ids[499];
    browser.write(&(card(last) + " textarea"), "The last");
    browser.press(last, "Send answer");
    browser.shows_stage(last, "native_acknowledged");
    assert_eq!(browser.eval("[...touched].filter(Boolean)"), json!([last]));

    runs.iter().for_each(|run| signal("KILL", run.pid()));
    browser.until("document.querySelectorAll('[data-stage=stale]').length === 499");
    browser.click("button", "Clear settled");
    browser.until("document.querySelectorAll('[data-reason=lost]').length === 4");
    assert_eq!(browser.count("article:not([data-kind=stop])"), 1);
}

#[test]
fn a_lost_connection_shows_and_heals() {
    let world = World::new();
    let browser = Browser::signed_in(&world);
    world.json(&["serve", "--stop"]);
    browser.find("#connection", "Cannot reach the hub");
    let _run = agent(&world, &[ask(question("Which?"))], &[]);
    browser.shows_stage(&world.next_pending(), "pending");
    browser.find("#connection:empty", "");
}

#[test]
fn of_the_hidden_tabs_only_one_holds_a_connection() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("Which?"))], &["--once"]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    let mut tabs = Vec::new();
    for _ in 0..8 {
        // Whether a driven browser hides a tab depends on its driver.
        browser.eval("Object.defineProperty(document, 'hidden', {value: true, configurable: true}).dispatchEvent(new Event('visibilitychange'))");
        let tab = browser.call("/window/new", json!({ "type": "tab" }));
        browser.call("/window", json!({ "handle": tab["handle"] }));
        tabs.push(tab["handle"].clone());
        browser.go(&world.hub_url());
        browser.shows_stage(&asked, "pending");
    }
    browser.press(&asked, "Decline");
    browser.shows_stage(&asked, "completed");

    // The tab before it heard nothing from the hub, and learned the count from another.
    browser.call("/window", json!({ "handle": tabs[6] }));
    browser.until("document.title === 'Delegator'");
    assert_eq!(browser.count("[data-stage=pending]"), 1);
    browser.eval("(delete document.hidden, document.dispatchEvent(new Event('visibilitychange')))");
    browser.shows_stage(&asked, "completed");
}

#[test]
fn a_settled_card_loses_a_text_that_is_erased() {
    let world = World::new();
    let mut run = agent(&world, &[ask(permission("login hunter2"))], &["--once"]);
    let asked = world.next_pending();
    let browser = Browser::signed_in(&world);
    browser.find(&card(&asked), "hunter2");
    world.json(&["permissions", "allow", &asked]);
    browser.shows_stage(&asked, "completed");
    run.succeeds();
    world.json(&["log", "erase", &asked, "--reason", "A leak"]);
    browser.find(&card(&asked), "[erased]");
    browser.until("!document.body.textContent.includes('hunter2')");
}
