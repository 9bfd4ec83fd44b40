//! A wrapper script, whose own file stays the same whatever it runs.

use std::{fs, process::Command};

use delegator_adapters::os::private;

use crate::support::{DELEGATOR, World, id};

const TESTED: &str = env!("CARGO_PKG_VERSION");

/// A config for a wrapper that gives the text of the file `version` as its version.
fn config(world: &World) -> String {
    let (wrapper, config) = (world.path("wrapper"), world.path("bridge.toml"));
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec cat ~/version\nexec {DELEGATOR} \"$@\"\n"
    );
    // Written by another process, so that no test's fork holds it open for writing when it is run.
    let mut write = Command::new("sh");
    write.args(["-c", "printf %s \"$1\" > \"$0\" && chmod 700 \"$0\""]).arg(&wrapper).arg(script);
    assert!(write.status().unwrap().success());
    let text = format!(
        "provider = 'scripted'\nfolder = {:?}\nexecutable = {wrapper:?}\nprompt = '[]'\nonce = true\n",
        world.folder
    );
    private::write(&config, &text).unwrap();
    config.to_str().unwrap().into()
}

#[test]
fn a_banner_does_not_vouch_for_the_version_after_it() {
    let world = World::new();
    let check = ["questions", "bridge", "--config", &config(&world), "--check"];
    let long = "Welcome to the build machine.\n".repeat(100);
    fs::write(world.path("version"), format!("wrapper {TESTED}\n{long}agent 9.0.0\n")).unwrap();
    let error = world.refused(&check);
    assert!(error["message"].as_str().unwrap().contains("version 9.0.0 is not tested"), "{error}");

    fs::write(world.path("version"), format!("3 updates, for npm 10.7.0\nagent {TESTED}\n"))
        .unwrap();
    world.json(&check);
}

#[test]
fn an_agent_upgraded_behind_its_wrapper_after_the_grant_starts_nothing() {
    let world = World::new();
    fs::write(world.path("version"), TESTED).unwrap();
    let mut bridge = world.start(&["questions", "bridge", "--config", &config(&world)]);
    let receipt = id(&bridge.event("waiting")["receipt"]);
    world.json(&["grants", "issue", &receipt, "--scope", "bridge"]);
    fs::write(world.path("version"), "9.0.0").unwrap();
    world.json(&["grants", "start", &receipt]);
    assert_eq!(bridge.fails()["code"], "identity_changed");
}
