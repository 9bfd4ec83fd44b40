//! The page shows what is asked and granted, and what came of it (R13).

use delegator_adapters::{mint, provider::scripted::Step};
use serde_json::json;

use crate::{
    driver::{Browser, card},
    scripts::{agent, permission},
    support::{World, signal, stages},
    web::{bare_bridge, execute},
};

#[test]
fn a_permission_shows_its_circumstances_and_a_failure_as_one() {
    let world = World::new();
    let (url, record) = (world.hub_url(), mint::id().to_string());
    let (session, bridge) = bare_bridge(&url, &world.owner_token(), "shop", "api", "1");
    let give = |command| assert_eq!(execute(&url, &bridge, command).0, 200);
    let circumstances = json!([
        { "environment": "staging" }, { "path": "/srv/a" }, { "right": "the network" }, { "title": "Tidy up" },
        { "description": "Removes a" }, { "warning": "it replaces a file" }, { "withheld": "its rights" },
        { "detail": { "name": "server", "value": "files" } }, "masked",
    ]);
    let native = json!({ "key": "1", "ask": permission("rm a") });
    give(
        json!({ "type": "ask_permission", "record": record, "native": native, "circumstances": circumstances }),
    );

    let browser = Browser::signed_in(&world);
    let terminal = world.text(&["show", &record]);
    let said = [
        "staging",
        "/srv/a",
        "the network",
        "Tidy up",
        "Removes a",
        "it replaces a file",
        "its rights",
        "server: files",
        "unknown; the agent started in /shop",
        "shown as [secret]",
    ];
    for words in said {
        browser.find(&card(&record), words);
        assert!(terminal.contains(words), "{words} is not in: {terminal}");
    }
    browser.press(&record, "Allow (once)");
    world.reach(&record, "answered");
    give(json!({ "type": "claim", "record": record, "claim": mint::id() }));
    for (fact, detail) in [
        ("accepted", "an echo"),
        ("ran", "a frame"),
        ("failed", "exit status 127"),
        ("finished", "a frame"),
    ] {
        let evidence =
            json!({ "fact": fact, "basis": "direct", "source": "stream", "detail": detail });
        give(json!({ "type": "observe", "record": record, "evidence": evidence }));
    }
    browser.find(&(card(&record) + " .failed"), "The action ran and failed: exit status 127");
    assert!(
        world
            .text(&["log", "replay", "--grep", "staging"])
            .contains("ran and failed: exit status 127")
    );
    world.json(&["sessions", "end", session["id"].as_str().unwrap(), "--force"]);
}

#[test]
fn take_back_in_a_page_that_is_behind_denies_nothing() {
    let world = World::new();
    let run = agent(&world, &[Step::Ask(vec![permission("make")])], &[]);
    let asked = world.next_pending();
    signal("STOP", run.pid());
    let browser = Browser::signed_in(&world);
    browser.press(&asked, "Allow (once)");
    browser.find(&(card(&asked) + " button"), "Take back");
    assert_eq!(browser.eval("document.body.textContent.includes('may not have run')"), false);
    browser.eval("void (window.stale = [...document.querySelectorAll('button')].find((one) => one.textContent === 'Take back'))");
    browser.press(&asked, "Take back");
    browser.shows_stage(&asked, "pending");
    world.json(&["permissions", "deny", &asked]);
    browser.shows_stage(&asked, "answered");
    browser.eval("stale.click()");
    browser.until("!document.querySelector('[aria-busy=true]')");
    assert_eq!(
        stages(&world.json(&["show", &asked])),
        ["pending", "answered", "pending", "answered"]
    );
    signal("CONT", run.pid());
}

#[test]
fn allowing_what_was_denied_elsewhere_is_explained_in_the_pages_own_words() {
    let world = World::new();
    let mut run = agent(&world, &[Step::Ask(vec![permission("make")])], &["--once"]);
    let (asked, browser) = (world.next_pending(), Browser::signed_in(&world));
    browser.eval("void (window.stale = document.querySelector('button.primary'))");
    world.json(&["permissions", "deny", &asked]);
    run.succeeds();
    browser.shows_stage(&asked, "completed");
    browser.eval("stale.click()");
    browser.find(".problem", "This had moved on");
    let said = browser.eval("document.querySelector('article .problem').textContent").to_string();
    assert!(!said.contains('`') && !said.contains(char::is_numeric), "{said}");
    assert!(said.ends_with("owner (cli) was first, and denied it.\""), "{said}");
    browser.find(&card(&asked), "Decision: deny.");
}

#[test]
fn a_login_says_what_it_granted_before_it_ends_and_a_new_link_ends_nothing() {
    let world = World::new();
    let (mut bridge, receipt) =
        world.waiting_bridge("model = 'large'\nargs = ['--allow-plain-http']\n");
    let browser = Browser::signed_in(&world);
    for words in ["--allow-plain-http", "large", "PromptGo"] {
        browser.find(&card(&receipt), words);
    }
    browser.press(&receipt, "Grant");
    browser.press(&receipt, "Start");
    bridge.event("ready");

    browser.go("about:blank");
    browser.go(&world.link(&["--label", "again"]));
    browser.click("nav:not([hidden]) a", "Settings");
    browser.find(".heading", "again (this browser)");
    assert_eq!(world.session("scripted")["state"], "live");
    browser.eval("void (window.confirm = (words) => Boolean((window.asked = words)))");
    browser.eval("[...document.querySelectorAll('.heading')].find((row) => row.textContent.startsWith('desk')).querySelector('button').click()");
    bridge.succeeds();
    assert_eq!(
        browser.eval("asked"),
        "Revoke desk?\n\nThat also ends:\n- the running agent scripted, in shop"
    );
}

#[test]
fn the_list_of_invisible_characters_has_all_of_unicodes() {
    let world = World::new();
    let browser = Browser::signed_in(&world);
    browser.eval(
        "void import('/invisible.js').then((module) => (window.list = module.HIDDEN_IN_CODE))",
    );
    browser.until("window.list !== undefined");
    let missed = r"Array.from({ length: 0x110000 }, (_, at) => String.fromCodePoint(at))
        .filter((one) => /[\p{Cc}\p{Cf}\p{Z}\p{DI}]/u.test(one) && !list.test(one))";
    assert_eq!(browser.eval(missed), json!(["\t", "\n", " "]));
}
