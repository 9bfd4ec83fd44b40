//! Sessions, mail and the board.

use delegator_adapters::provider::scripted::Step;
use serde_json::json;

use crate::{
    chromium::{Browser, card},
    scripts::{agent, ask, permission, question},
    support::{World, id, succeeded},
};

#[test]
fn a_session_is_interrupted_written_to_and_ended() {
    let world = World::new();
    let mut run = agent(&world, &[Step::Say("Thinking".into()), Step::Stall], &[]);
    let (session, browser) = (id(&world.session("scripted")), Browser::signed_in(&world));
    browser.click("nav a", "Sessions");
    browser.find(&card(&session), "Working.");
    browser.click("summary", "What it has said");
    browser.find("blockquote", "Thinking");
    browser.press(&session, "Interrupt");
    browser.find(&card(&session), "Its last turn failed or was cut short.");

    browser.write("textarea", r#"[{"say":"Woken"}]"#);
    browser.click_times("button", "Send", 2);
    browser.find(".verdict", "Completed");
    browser.find("blockquote", "Woken");
    assert_eq!(run.output().matches(r#""text":"Woken""#).count(), 1);

    browser.eval("void (window.confirm = () => true)");
    browser.press(&session, "End");
    run.status();
    browser.find("[data-state=ended]", "Ended");
}

#[test]
fn a_note_whose_reply_was_lost_is_saved_once_even_across_a_refresh() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    let browser = Browser::signed_in(&world);
    browser.click("nav a", "Board");
    browser.find(".empty:not([hidden])", "No notes");
    browser.eval(
        "void ((real) => window.fetch = (path, options) => \
        real(path, options).then((reply) => path === '/v1/commands' ? Promise.reject() : reply))(fetch)",
    );
    browser.write("textarea", "Staging is frozen");
    browser.click("button", "Post");
    browser.find("[role=alert]", "may or may not have been saved");

    browser.refresh();
    browser.find("[data-kind=note]", "Staging is frozen");
    assert_eq!(browser.eval("document.querySelector('textarea').value"), "Staging is frozen");
    browser.click("button", "Post");
    browser.until("document.querySelector('textarea').value === ''");
    assert_eq!(world.json(&["board", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn an_agents_mail_is_replied_to() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    let issued = world.json(&[
        "credentials",
        "issue",
        "--label",
        "agent",
        "--scope",
        "message",
        "--session",
        "scripted",
    ]);
    let as_agent =
        |args: &[&str]| succeeded(world.as_holder(issued["token"].as_str().unwrap(), args));
    let mail = id(&as_agent(&["messages", "send", "--to", "owner", "The build is green"]));

    let browser = Browser::signed_in(&world);
    browser.write(&(card(&mail) + " textarea"), "Ship it");
    browser.press(&mail, "Reply");
    browser.shows_stage(&mail, "acknowledged");
    let mailbox = as_agent(&["messages", "list"]);
    let reply = mailbox.as_array().unwrap().iter().find(|one| one["message"]["reply_to"] == mail);
    assert_eq!(reply.unwrap()["message"]["text"], "Ship it");
}

#[test]
fn every_section_fits_a_phone_and_names_its_controls() {
    let world = World::new();
    let long = "unbroken".repeat(16);
    let _run = agent(
        &world,
        &[Step::Ask(vec![question(&long), permission(&long), question("Closed")])],
        &["--name", &long, "--task", &long],
    );
    world.json(&["questions", "answer", &id(&world.pending(3)[2]), &long]);
    world.json(&["messages", "send", "--to", &long, &long]);
    world.json(&["board", "post", &long]);
    let mut closed = agent(&world, &[ask(question(&long))], &["--once"]);
    world.json(&["questions", "decline", &id(&world.pending(3)[2])]);
    closed.succeeds();

    let browser = Browser::signed_in(&world);
    browser.devtools(
        "Emulation.setDeviceMetricsOverride",
        json!({ "width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": true }),
    );
    for section in ["Inbox", "Sessions", "Messages", "Board", "Closed", "Settings"] {
        browser.write(&format!("a[href='#{}']", section.to_lowercase()), crate::chromium::ENTER);
        browser.find("h1", section);
        browser.find("main .card", "");
        let overflowing = "[...document.querySelectorAll('main *')].filter((one) => one.getBoundingClientRect().right > 375).map((one) => one.outerHTML)";
        assert_eq!(browser.eval(overflowing), json!([]), "{section}");

        let tree = browser.devtools("Accessibility.getFullAXTree", json!({}));
        let roles = ["button", "textbox", "combobox", "checkbox", "radio", "link", "article"];
        let nodes = tree["nodes"].as_array().unwrap().iter();
        let controls: Vec<_> =
            nodes.filter(|node| roles.iter().any(|role| node["role"]["value"] == *role)).collect();
        assert!(
            controls.len() > 6 && controls.iter().all(|node| node["name"]["value"] != ""),
            "{section}: {controls:?}"
        );
    }
}
