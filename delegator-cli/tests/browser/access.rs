//! Every section fits a small screen, and passes axe in light and in dark.

use delegator_adapters::provider::scripted::Step;
use delegator_core::{Action, FieldKind, FileChange};
use serde_json::json;

use crate::{
    driver::Browser,
    scripts::{agent, ask, form, permission, question},
    support::{World, id},
};

/// Text that is cut off on purpose ends in an ellipsis, and is whole once its line is unfolded.
const CUT_OFF: &str = "[...document.querySelectorAll('nav a, main *:not(.one-line *, option)')].filter((one) => \
    one.checkVisibility() && (one.getBoundingClientRect().right > innerWidth || \
    (one.matches('textarea') && one.scrollHeight > one.clientHeight + 1))).map((one) => one.outerHTML)";

#[test]
fn every_section_fits_a_small_phone_and_is_clean_by_axe() {
    let axe =
        std::env::var("DELEGATOR_AXE").expect("DELEGATOR_AXE names axe.min.js; .ci/page sets it");
    let world = World::new();
    world.json(&["serve", "--detach", "--allow-start"]);
    let long = "unbroken".repeat(16);
    let change = FileChange {
        path: long.clone(),
        change: "update".into(),
        diff: format!("@@\n-old\n+{long}\n"),
    };
    let steps = [
        Step::Say(format!("# Plan\n- `{long}`\n1. https://example.com/{long}\n\n|a|\n|-|\n|b|")),
        Step::Do(Action::Files(vec![change])),
        Step::Ask(vec![question(&long), permission(&long), form(&[FieldKind::Secret])]),
    ];
    let _run = agent(&world, &steps, &["--name", &long, "--task", &long]);
    world.json(&["questions", "answer", &id(&world.pending(3)[0]), &long]);
    world.json(&["messages", "send", "--to", &long, &long]);
    world.json(&["board", "post", &long]);
    let lost =
        agent(&world, &[Step::GoSilent, ask(permission(&long)), ask(question("Never"))], &[]);
    let uncertain = id(&world.pending(3)[2]);
    world.json(&["permissions", "allow", &uncertain]);
    world.reach(&uncertain, "submitted");
    drop(lost);
    let mut closed = agent(&world, &[ask(question(&long))], &["--once", "--name", "past"]);
    world.json(&["questions", "answer", &id(&world.pending(3)[2]), &long]);
    closed.succeeds();
    let _idle = agent(&world, &[Step::Say("**Done**".into())], &["--name", "idle"]);
    let _waiting = world.waiting_bridge("");

    let browser = Browser::signed_in(&world);
    browser.call(
        "/execute/sync",
        json!({ "script": std::fs::read_to_string(axe).unwrap(), "args": [] }),
    );
    browser.become_phone(320);
    let conversation = format!("session/{}", id(&world.session(&long)));
    for (section, loaded) in [
        ("inbox", "[data-reason=lost]"),
        ("sessions", "[data-kind=session]"),
        (&conversation, ".conversation:has(.action) ~ .dock textarea"),
        ("messages", "[data-row]"),
        ("board", "[data-kind=note]"),
        ("history", ".chip.answered"),
        ("settings", ".card:has(fieldset) + .card .heading"),
    ] {
        browser.open(section);
        browser.find(loaded, "");
        browser.eval("new Promise((opened) => (document.querySelectorAll('details').forEach((one) => one.open = true), setTimeout(opened, 100)))");
        assert_eq!(browser.eval(CUT_OFF), json!([]), "{section}");
        assert_eq!(browser.eval("innerWidth"), 320, "{section}");
        for scheme in ["light", "dark"] {
            let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
            browser.devtools("Emulation.setEmulatedMedia", json!({ "features": features }));
            let found = "axe.run().then(({violations, passes}) => [passes.length > 10, \
                violations.map(({id, nodes}) => [id, nodes.map((node) => node.html + node.failureSummary)])])";
            assert_eq!(browser.eval(found), json!([true, []]), "{section}, {scheme}");
        }
    }
}
