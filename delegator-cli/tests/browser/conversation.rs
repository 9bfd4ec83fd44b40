//! A session as a conversation.

use delegator_adapters::{provider::scripted::Step as Scripted, scripted_model::Step};
use delegator_core::Action;
use serde_json::json;

use crate::{
    driver::{Browser, card},
    rig::{ANSWER, Rig, ask},
    scripts::{self, agent, question},
    support::{World, id, succeeded},
    web::{bare_bridge, execute},
};

/// A day's main route: a permission, a question, a stop, the conversation, and a message.
fn the_main_route(rig: &Rig, browser: &Browser) {
    browser.sign_in(rig);
    let list = Step::say("Done:\n\n- made `made`\n- **nothing** else");
    rig.model.play([Step::run("make", "echo once >> made"), ask("db"), list]);
    let _run = rig.ready(&["Begin."]);
    let permission = rig.next_pending();
    browser.press(&permission, "Allow once");
    rig.reach(&permission, "answered");
    let question = rig.next_pending();
    browser.click(&(card(&question) + " h2 a"), rig.agent);

    browser.find(".prompt", "Begin.");
    browser.click(&format!(".conversation {} label", card(&question)), "SQLite");
    browser.press(&question, "Send answer");
    browser.shows_stage(&question, "completed");
    browser.find(".words li strong", "nothing");
    browser.find(".event", "The turn finished");
    browser.find(".action > summary", "ran and succeeded");
    browser.click(".action > summary", "echo once >> made");
    browser.find(".action[open]", "allowed by desk");
    assert_eq!(std::fs::read_to_string(rig.file("made")).unwrap(), "once\n");
    assert!(rig.result_of("db").contains("SQLite"));

    rig.model.play([Step::say("Noted.")]);
    browser.write(".dock textarea", ANSWER);
    browser.click_times(".dock button", "Send", 2);
    browser.find(".own[data-stage=completed]", ANSWER);
    browser.find(".words", "Noted.");
    assert_eq!((rig.model.count(ANSWER), browser.value(".dock textarea")), (1, json!("")));
    let kinds = "[...document.querySelectorAll('.conversation > :is(.prompt, .action, .words, .own)')].map((one) => one.classList[one.classList.length - 1])";
    assert_eq!(browser.eval(kinds), json!(["prompt", "action", "words", "own", "words"]));

    browser.open("history");
    browser.find("[data-row]", "by desk");
}

#[test]
fn the_main_route_with_codex_on_a_phone() {
    let browser = Browser::start();
    browser.become_phone(375);
    the_main_route(&Rig::new("codex"), &browser);
}

#[test]
fn the_main_route_with_claude_in_firefox() {
    the_main_route(&Rig::new("claude"), &Browser::firefox());
}

#[test]
fn a_codex_plan_is_implemented_in_one_tap() {
    let rig = Rig::new("codex");
    rig.model.play([Step::plan("plan", "1. Add notes."), Step::say("Added.")]);
    let _run = rig.ready(&["Begin.", "--plan"]);
    let (stop, browser) = (id(&rig.stop_of("codex")), Browser::signed_in(&rig));
    browser.find(&(card(&stop) + " li"), "Add notes.");
    browser.press(&stop, "Implement the plan");
    browser.find("[data-stage=stopped] .said", "Added.");
    assert!(!rig.is_planning());
}

/// A window of bounded size, and work that follows the change, are what keep it responsive.
#[test]
fn a_session_of_10000_entries_is_read_through_a_window_and_keeps_its_open_request() {
    let world = World::new();
    let url = world.hub_url();
    let (session, bridge) = bare_bridge(&url, &world.owner_token(), "shop", "api", "1");
    let (session, record) = (id(&session), delegator_adapters::mint::id().to_string());
    let give = |command| assert_eq!(execute(&url, &bridge, command).0, 200);
    let say = |text: String| give(json!({ "type": "capture", "session": session, "text": text }));
    give(
        json!({ "type": "ask", "record": record, "native": { "key": "1", "thread": "helper", "ask": question("Which?") } }),
    );
    std::thread::scope(|threads| {
        for part in 0..20 {
            threads.spawn(move || (0..500).for_each(|line| say(format!("Line **{part}.{line}**"))));
        }
    });
    say("The last".into());

    let browser = Browser::signed_in(&world);
    browser.open(&format!("session/{session}"));
    browser.find(".words", "The last");
    browser.find(&format!(".conversation {}", card(&record)), "Which?");
    assert_eq!(browser.count(".entry"), 200);
    assert_eq!(
        browser.eval(
            "document.querySelector('.conversation').innerText.includes('From sub-agent helper')"
        ),
        true
    );
    browser.eval("(window.added = 0, new MutationObserver((changes) => changes.forEach((change) => \
        added += change.addedNodes.length)).observe(document.querySelector('.conversation'), {childList: true}))");
    say("One more".into());
    browser.find(".words", "One more");
    assert_eq!(
        (browser.eval("added"), browser.count(".latest:not([hidden])")),
        (json!(1), json!(0))
    );

    for entries in [401, 600, 600] {
        browser.eval("void (window.first = document.querySelector('.entry'))");
        browser.click("button", "Earlier");
        browser.until("first !== document.querySelector('.entry')");
        assert_eq!(browser.count(".entry"), entries);
    }
    say("Unseen".into());
    browser.click(".latest", "");
    browser.find(".words", "Unseen");
    browser.write(&(card(&record) + " textarea"), "Postgres");
    browser.press(&record, "Send answer");
    browser.shows_stage(&record, "answered");
    world.json(&["sessions", "end", &session, "--force"]);
}

#[test]
fn it_says_what_the_log_cannot_know_and_that_a_session_is_unknown() {
    let world = World::new();
    let _run = agent(&world, &[], &["--scope", "execute"]);
    let browser = Browser::signed_in(&world);
    browser.open(&format!("session/{}", id(&world.session("scripted"))));
    browser.find("main", "It ran without the history scope");
    browser.open("session/nonsense");
    browser.find(".problem", "no such session");
    browser.find("#connection:empty", "");
}

#[test]
fn an_open_conversation_and_the_history_lose_a_text_that_is_erased() {
    let world = World::new();
    let steps = |secret: &str| {
        let login = Action::Command { command: format!("login {secret}"), folder: None };
        [
            Scripted::Say(format!("It is {secret}.")),
            Scripted::Do(login),
            scripts::ask(scripts::permission(&format!("again {secret}"))),
            Scripted::Fail(format!("{secret} was refused")),
        ]
    };
    let browser = Browser::signed_in(&world);
    for (secret, is_history) in [("hunter2-one", false), ("hunter2-two", true)] {
        let _run = agent(&world, &steps(secret), &["--name", &is_history.to_string()]);
        world.json(&["permissions", "allow", &world.next_pending()]);
        let session = id(&world.stop_for(&is_history.to_string(), "failed")["session"]);
        if is_history {
            browser.open("history");
            browser.find("summary", secret);
        } else {
            browser.open(&format!("session/{session}"));
            for entry in [".prompt", ".words", ".action", ".event"] {
                browser.find(entry, secret);
            }
        }
        succeeded(world.with_input(&["log", "erase", "--stdin", "--reason", "A leak"], secret));
        browser.until(&format!("!document.body.textContent.includes('{secret}')"));
        browser.find("summary", "[erased]");
    }
}
