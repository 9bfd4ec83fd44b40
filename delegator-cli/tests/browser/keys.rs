//! The queue by keyboard, and by project.

use delegator_adapters::provider::scripted::Step;
use serde_json::json;

use crate::{
    driver::{Browser, ENTER, ESCAPE, card},
    scripts::{agent, ask, form, permission, question, received},
    support::{World, id},
};

const FOCUSED: &str = "document.activeElement.dataset.id";

#[test]
fn the_queue_is_cleared_by_keyboard_and_the_focus_is_never_dropped() {
    let world = World::new();
    let asks = vec![
        permission("make"),
        permission("rm -r ~"),
        form(&[delegator_core::FieldKind::Integer]),
    ];
    let run = agent(&world, &[Step::Ask(asks)], &[]);
    let ids: Vec<_> = world.pending(3).iter().map(id).collect();
    let browser = Browser::signed_in(&world);
    browser.shows_stage(&ids[2], "pending");

    browser.keys("yjy");
    browser.shows_stage(&ids[0], "native_acknowledged");
    browser.keys("jn");
    browser.shows_stage(&ids[1], "native_acknowledged");
    browser.keys(&format!("jrj{ESCAPE}"));
    assert_eq!((browser.value("textarea"), browser.eval(FOCUSED)), (json!("j"), json!(ids[2])));
    browser.keys(&format!("r\u{e003}7{ENTER}"));
    ids.iter().for_each(|id| browser.shows_stage(id, "completed"));
    assert_eq!(received(&run), ["allowed", "no", "7"]);

    let stop = id(&world.stop_of("scripted"));
    browser.shows_stage(&stop, "stopped");
    browser.keys("c");
    assert_eq!((browser.count("article"), browser.eval(FOCUSED)), (json!(1), json!(stop)));
    browser.keys("x");
    browser.shows_stage(&stop, "cleared");
    browser.write(".heading button", ENTER);
    browser.find(".empty:not([hidden])", "Nothing needs you");
    assert_eq!(browser.eval("document.activeElement.textContent"), "Clear settled");
}

#[test]
fn the_rest_of_a_sentence_whose_form_has_gone_decides_nothing() {
    let world = World::new();
    let _asker = agent(&world, &[ask(question("Which?"))], &[]);
    let asked = world.next_pending();
    let _other = agent(&world, &[ask(permission("rm -r ~"))], &["--name", "other"]);
    let other = id(&world.pending(2)[1]);
    let browser = Browser::signed_in(&world);
    browser.shows_stage(&other, "pending");
    browser.write(&(card(&asked) + " textarea"), "en");

    world.json(&["sessions", "interrupt", "scripted"]);
    browser.shows_stage(&asked, "withdrawn");
    browser.keys("joy, can you?");
    assert_eq!(browser.eval(FOCUSED), asked);
    assert_eq!(world.json(&["show", &other])["stage"], "pending");
    browser.keys(&format!("{ESCAPE}j"));
    assert_eq!(browser.eval(FOCUSED), other);
}

#[test]
fn the_queue_is_filtered_by_project_and_says_what_that_hides() {
    let world = World::new();
    let _runs =
        ["shop", "depot"].map(|name| agent(&world, &[ask(question(name))], &["--project", name]));
    let ids: Vec<_> = world.pending(2).iter().map(id).collect();
    let browser = Browser::signed_in(&world);
    browser.pick("select", "", "depot");
    browser.refresh();
    browser.find("main", "1 more in other projects.");
    let shown =
        "[...document.querySelectorAll('article:not([hidden])')].map((card) => card.dataset.id)";
    assert_eq!(
        (browser.eval(shown), browser.eval("document.title")),
        (json!([ids[1]]), json!("(2) Delegator"))
    );
    browser.keys("j");
    assert_eq!(browser.eval(FOCUSED), ids[1]);

    // A notification's card is shown whatever the filter.
    browser.open(&format!("inbox/{}", ids[0]));
    browser.until(&format!("{FOCUSED} === '{}'", ids[0]));
    assert_eq!(browser.eval(shown), json!(ids));
}
