//! Signing in and out, and the demo's page.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use crate::{
    chromium::Browser,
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
