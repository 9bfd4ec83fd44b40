//! The history.

use delegator_adapters::provider::scripted::Step;
use serde_json::json;

use crate::{
    driver::Browser,
    scripts::{agent, ask, permission, question},
    support::{World, id},
};

#[track_caller]
fn assert_finds(browser: &Browser, ids: &[&str]) {
    let shown = "JSON.stringify([...document.querySelectorAll('[data-row]')].map((row) => row.dataset.row))";
    let is_done =
        "/in all|Nothing matches/.test(document.querySelector('form + [role=status]').textContent)";
    browser.until(&format!("{is_done} && {shown} === '{}'", json!(ids)));
}

#[test]
fn it_shows_decision_person_and_result_and_is_searched_beyond_its_first_page() {
    let world = World::new();
    let steps = [
        ask(permission("make release")),
        ask(permission("rm -r build")),
        ask(question("Which database?")),
    ];
    let mut early = agent(&world, &steps, &["--once", "--name", "api", "--project", "depot"]);
    let login = world.login("phone");
    let replies =
        [&["permissions", "allow"][..], &["permissions", "deny"], &["questions", "answer"]];
    let ids = replies.map(|reply| {
        let asked = world.next_pending();
        let answer = if reply[0] == "questions" { &["Postgres"][..] } else { &[] };
        assert!(world.as_holder(&login, &[reply, &[&asked], answer].concat()).status.success());
        asked
    });
    let [allowed, denied, answered] = ids.each_ref().map(String::as_str);
    early.succeeds();
    for name in ["a", "b"] {
        let run = agent(&world, &[Step::Ask(vec![permission("ls"); 110])], &["--name", name]);
        let last = id(&world.pending(110)[109]);
        drop(run);
        world.reach(&last, "stale");
    }

    let browser = Browser::signed_in(&world);
    browser.open("closed");
    browser.find("[role=status]", "The latest 50.");
    assert_eq!(browser.eval("document.body.offsetHeight < 5000"), true);
    browser.click("button", "Earlier");
    browser.find("[role=status]", "The latest 100.");

    browser.write("[type=search]", "POSTGRES");
    assert_finds(&browser, &[answered]);
    browser.pick("[type=search]", "", "");
    browser.pick("label", "Session", "api");
    assert_finds(&browser, &[answered, denied, allowed]);
    for (row, words) in [
        (allowed, "allowedmake releaseby phone"),
        (denied, "deniedrm -r buildby phone"),
        (answered, "Postgres"),
    ] {
        browser.find(&format!("[data-row='{row}'] > summary"), words);
    }
    browser
        .find(&format!("[data-row='{allowed}'] > summary"), "started, and its result is not known");
    browser.pick("label", "Session", "");
    browser.pick("label", "Decision", "denied");
    assert_finds(&browser, &[denied]);
    browser.pick("label", "Decision", "");
    browser.pick("label", "Project", "depot");
    assert_finds(&browser, &[answered, denied, allowed]);
    browser.pick("label", "To", "2001-01-01");
    assert_finds(&browser, &[]);
    browser.pick("label", "To", "2999-01-01");
    assert_finds(&browser, &[answered, denied, allowed]);
    browser.pick("label", "From", "2998-01-01");
    assert_finds(&browser, &[]);
}
