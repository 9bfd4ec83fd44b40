//! A burst of history is kept, or a gap stands in its place.

#![cfg(unix)]

use std::fs;

use delegator_adapters::provider::scripted::Step;
use serde_json::Value;

use crate::{
    bridges::executable,
    scripts::agent,
    support::{Running, World, eventually, signal},
};

/// Together they are well over what a bridge holds for its hub.
const TEXTS: u64 = 700;
const TEXT_BYTES: u64 = 60_000;

/// An agent that waits for the file `go`, says a great deal, makes the file `said`, and ends its turn.
fn talker(world: &World) -> Running {
    let script = format!(
        r#"echo '{{"hello":"1"}}'; read -r _; echo '{{"turn_started":"1"}}'
        until [ -e go ]; do sleep 0.05; done
        filler=$(head -c {} /dev/zero | tr '\0' x)
        for number in $(seq 1000 {}); do echo "{{\"said\":\"$number$filler\"}}"; done
        touch said; echo '{{"turn_ended":{{"completed":true}}}}'; read -r _"#,
        TEXT_BYTES - 4,
        999 + TEXTS,
    );
    let program = executable(world, env!("CARGO_PKG_VERSION"), &script);
    agent(world, &[], &["--exe", program.to_str().unwrap(), "--once"])
}

fn number(entry: &Value) -> u64 {
    entry["text"].as_str().unwrap()[..4].parse::<u64>().unwrap() - 1000
}

#[test]
fn a_healthy_hub_keeps_all_of_it() {
    let world = World::new();
    let mut run = talker(&world);
    fs::write(world.folder.join("go"), "").unwrap();
    run.succeeds();
    let said = world.json(&["sessions", "log", "scripted"]);
    assert!(said.as_array().unwrap().iter().map(number).eq(0..TEXTS));
}

#[test]
fn what_an_absent_hub_missed_is_marked_in_its_place_and_counted() {
    let world = World::new();
    let mut run = talker(&world);
    let hub = world.hub()["process"]["pid"].as_u64().unwrap();
    signal("STOP", hub);
    fs::write(world.folder.join("go"), "").unwrap();
    eventually("the agent to finish", || world.folder.join("said").exists().then_some(()));
    signal("CONT", hub);
    run.succeeds();

    let (mut next, mut missing) = (0, 0);
    let timeline = world.json(&["sessions", "log", "scripted", "--timeline"]);
    let is_said_or_missing = |entry: &&Value| entry["kind"] == "said" || entry["kind"] == "gap";
    for entry in timeline.as_array().unwrap().iter().filter(is_said_or_missing) {
        let Some(count) = entry["gap"]["count"].as_u64() else {
            assert_eq!(number(entry), next);
            next += 1;
            continue;
        };
        assert_eq!(entry["gap"]["bytes"], count * TEXT_BYTES);
        next += count;
        missing += count;
    }
    assert!(next == TEXTS && missing > 1, "{missing} of {next}");
    assert!(
        world
            .text(&["sessions", "list", "--all"])
            .contains(&format!("{missing} texts not captured"))
    );
}

#[test]
fn a_line_that_was_too_long_is_marked_in_its_place() {
    let world = World::new();
    let steps = [Step::Say("Before".into()), Step::Flood(9 << 20), Step::Say("After".into())];
    agent(&world, &steps, &["--once"]).succeeds();
    let text = world.text(&["sessions", "log", "scripted"]);
    let places =
        ["│ Before", "Missing: a line of 9437184 bytes", "│ After"].map(|part| text.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{text}");
    assert_eq!(world.json(&["sessions", "log", "scripted"]).as_array().unwrap().len(), 2);
}
