//! Signing in and out, and the demo's page.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use crate::{
    driver::{Browser, ENTER},
    rig::assert_holds,
    scripts::{agent, ask, question},
    support::{World, signal},
};

const SIGNED_OUT: &str = "This inbox is private";

#[test]
fn a_link_signs_one_browser_in_until_its_login_is_revoked() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("Private matter?"))], &[]);
    let (link, browser) = (world.link(&["--label", "phone"]), Browser::start());
    browser.go(&world.hub_url());
    browser.find("h1", SIGNED_OUT);
    browser.go(&link);
    browser.find("article", "Private matter?");
    assert_eq!(browser.eval("[location.hash, document.cookie]"), json!(["", ""]));
    assert_eq!(
        browser.eval(
            "performance.getEntriesByType('resource').every(({name}) => name.startsWith(origin))"
        ),
        true
    );

    browser.write("textarea", "A private draft");
    world.revoke("phone");
    browser.find("[role=alert]", "revoked");
    assert_eq!(
        browser.eval("[document.body.textContent.includes('Private'), localStorage.length]"),
        json!([false, 0])
    );
    browser.go(&link);
    browser.find("[role=alert]", "this link has been used");
}

#[test]
fn a_new_link_replaces_the_login_and_signing_out_revokes_it() {
    let world = World::new();
    let labels = || -> Vec<_> {
        world
            .json(&["credentials", "list"])
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["terms"]["label"].clone())
            .collect()
    };
    let browser = Browser::signed_in(&world);
    browser.go("about:blank");
    browser.go(&world.link(&["--label", "again"]));
    browser.click("nav:not([hidden]) a", "Settings");
    browser.find(".heading", "again (this browser)");
    assert_eq!(labels(), ["owner", "again"]);
    browser.click("button", "Sign out");
    browser.find("h1", SIGNED_OUT);
    assert_eq!(labels(), ["owner"]);
}

#[test]
fn the_demo_is_answered_from_its_page() {
    let (world, browser) = (World::new(), Browser::start());
    let mut demo =
        world.command(&["demo"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines().map(Result::unwrap);
    browser.go(lines.find(|line| line.contains("#code=")).unwrap().trim());
    browser.click("label", "SQLite");
    browser.click("button", "Send answer");
    browser.find("[data-stage=completed]", "SQLite");
    assert!(lines.any(|line| line.contains("Ctrl-C ends the demo")));
    signal("INT", demo.id().into());
    assert!(demo.wait().unwrap().success());
}

#[test]
fn revoking_the_commands_own_credential_says_so_first_and_an_expired_login_is_not_listed() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    let browser = Browser::signed_in(&world);
    browser.open("settings");
    browser.find(".heading", "owner (the delegator command)");
    world.json(&[
        "credentials",
        "issue",
        "--label",
        "brief",
        "--scope",
        "owner",
        "--expires",
        "5s",
    ]);
    browser.find(".heading", "brief");
    browser.until("!document.body.textContent.includes('brief')");

    browser.eval("void (window.confirm = (words) => !(window.asked = words))");
    browser.click("button", "Revoke");
    browser.until("window.asked !== undefined");
    for words in ["the credential of the delegator command", "the running agent scripted"] {
        assert_holds(browser.eval("asked"), words);
    }
    assert_eq!(world.session("scripted")["state"], "live");
}

#[test]
fn a_page_on_a_home_screen_is_signed_in_by_pasting_a_link() {
    let world = World::new();
    let browser = Browser::start();
    browser.go(&world.hub_url());
    browser.write("input", &format!("not a link{ENTER}"));
    browser.find(".invalid", "not a link");
    browser.write("input", &format!(" {} {ENTER}", world.link(&[])));
    browser.find("#queue + .empty:not([hidden])", "Nothing needs you");

    let problems = browser.devtools("Page.getInstallabilityErrors", json!({}));
    assert_eq!(problems["installabilityErrors"], json!([]));
    assert_holds(&browser.devtools("Page.getAppManifest", json!({}))["data"], "standalone");
}
