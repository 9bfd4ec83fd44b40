//! An older copy of the log is put back while bridges run.

#![cfg(unix)]

use std::process::Command;

use serde_json::json;

use crate::{
    scripts::{agent, ask, permission, received},
    support::{World, eventually, id, signal},
};

/// Stops the hub, and replaces one folder with a copy of another.
fn copy(world: &World, from: &str, to: &str) {
    world.json(&["serve", "--stop"]);
    let script = r#"rm -rf "$2" && cp -a "$1" "$2""#;
    let folders = [from, to].map(|name| world.path(name));
    assert!(
        Command::new("sh").args(["-c", script, "sh"]).args(folders).status().unwrap().success()
    );
}

#[test]
fn a_bridge_that_is_ahead_of_the_log_is_fenced_and_nothing_is_called_undelivered() {
    let world = World::new();
    let untouched = agent(&world, &[], &["--name", "untouched"]);
    let mut run = agent(&world, &[ask(permission("make"))], &[]);
    let asked = world.next_pending();
    world.reach(
        &id(&world.json(&["messages", "send", "--to", "untouched", "--wake", "[]"])),
        "completed",
    );
    signal("STOP", run.pid());
    let message = id(&world.json(&["messages", "send", "--to", "scripted", "--wake", "[]"]));
    world.json(&["permissions", "deny", &asked]);
    eventually("the bridge to be missed", || {
        (world.session("scripted")["state"] == "unreachable").then_some(())
    });
    copy(&world, "data/store", "backup");
    world.json(&["cancel", &asked]);
    world.json(&["permissions", "allow", &asked]);
    signal("CONT", run.pid());
    world.reach(&message, "completed");
    eventually("the agent to rest", || {
        (world.session("scripted")["status"] == "idle").then_some(())
    });
    copy(&world, "backup", "data/store");

    let text = world.text(&["cancel", &message]);
    assert!(
        !text.contains("never be delivered") && text.contains("may have been delivered"),
        "{text}"
    );
    assert!(run.fails()["message"].as_str().unwrap().contains("restored from an older copy"));
    assert_eq!(received(&run), ["allowed"]);
    assert_eq!(world.json(&["show", &asked])["permission"]["decision"], json!(null));
    for record in [&asked, &message] {
        assert_eq!(world.json(&["show", record])["stage"], "uncertain");
        assert_eq!(world.json(&["reconcile", record])["next"], "abandon");
        world.json(&["reconcile", record, "--abandon", "restored"]);
    }
    world.reach(
        &id(&world.json(&["messages", "send", "--to", "untouched", "--wake", "[]"])),
        "completed",
    );
    assert_eq!(world.json(&["log", "replay"])["violations"], json!([]));
    drop(untouched);
}
