//! What scripts depend on. `.ci/contract` fails if these snapshots lose anything that was released.
//!
//! The commands and flags are listed by a test in `src/args.rs`, which can see clap's model of them.

use std::{collections::BTreeSet, path::Path};

use delegator_adapters::{Code, provider::scripted::Step};
use serde_json::Value;

use crate::{
    scripts::{agent, permission, question},
    support::{World, failed, id, succeeded},
    web::http,
};

/// Each path in a JSON value, with its type.
fn shape(path: &str, value: &Value, lines: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .for_each(|(key, value)| shape(&format!("{path}.{key}"), value, lines));
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().for_each(|item| shape(&format!("{path}[]"), item, lines));
        }
        Value::Array(_) => "array",
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    lines.insert(format!("{path}: {kind}"));
}

#[test]
fn json_fields() {
    let world = World::new();
    let mut lines = BTreeSet::new();
    let mut note = |name: &str, value: Value| shape(name, &value, &mut lines);
    let mut run = agent(
        &world,
        &[Step::Say("Hello".into()), Step::Ask(vec![question("Which?"), permission("make")])],
        &["--task", "db"],
    );
    let ids: Vec<_> = world.pending(2).iter().map(id).collect();
    note("record", world.json(&["inbox"])[0].take());
    note("record", world.json(&["questions", "answer", &ids[0], "Postgres"]));
    note("record", world.json(&["permissions", "allow", &ids[1]]));
    ids.iter().for_each(|id| note("record", world.reach(id, "completed")));
    note("stop", world.stop_of("scripted"));
    note("record", world.json(&["messages", "send", "--to", "scripted", "Hello"]));
    note("sessions list", world.json(&["sessions", "list"]));
    note("sessions log", world.json(&["sessions", "log", "scripted"]));
    note("grants list", world.json(&["grants", "list"]));
    note("board post", world.json(&["board", "post", "Hello"]));
    note("board list", world.json(&["board", "list"]));
    note(
        "credentials issue",
        world.json(&["credentials", "issue", "--label", "ci", "--scope", "audit"]),
    );
    note("credentials list", world.json(&["credentials", "list"]));
    note("open", world.json(&["open"]));
    for command in ["head", "verify", "replay"] {
        note(&format!("log {command}"), world.json(&["log", command]));
    }
    note("log replay.rows", world.json(&["log", "replay", "--since", "1d"])["rows"].take());
    note("log head --signed", world.json(&["log", "head", "--signed"]));
    note("log key", world.json(&["log", "key"]));
    let mut proven = succeeded(
        world.with_input(&["log", "verify", "-"], &world.text(&["log", "prove", &ids[1]])),
    );
    proven.as_object_mut().unwrap().retain(|key, _| !["record", "entries"].contains(&key.as_str()));
    note("log verify PROOF", proven);
    note("log erase", world.json(&["log", "erase", &ids[1], "--reason", "A leak"]));
    world.json(&["sessions", "end", "scripted"]);
    run.succeeds();
    note("session", world.session("scripted"));
    for mut line in run.lines() {
        let event = line["event"].take();
        line.as_object_mut()
            .unwrap()
            .retain(|key, _| !["event", "record", "session"].contains(&key.as_str()));
        note(
            &format!("run event {event}"),
            if line == serde_json::json!({}) { Value::Null } else { line },
        );
    }
    note("log rechain", world.json(&["log", "rechain"]));
    note("serve", world.json(&["serve", "--detach"]));
    note("serve --stop", succeeded(world.json_command(&["serve", "--stop"]).output().unwrap()));
    note("error", failed(world.json_command(&["no-such-command"]).output().unwrap(), 2));
    insta::assert_snapshot!(lines.into_iter().collect::<Vec<_>>().join("\n"));
}

/// The snapshot is plain JSON, because the page's types are generated from it.
#[test]
fn openapi() {
    let world = World::new();
    let url = format!("{}/v1/openapi.json", world.hub_url());
    let mut served: Value = http().get(url).call().unwrap().body_mut().read_json().unwrap();
    served.sort_all_objects();
    let served = format!("{served:#}\n");

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/snapshots/openapi.json");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, &served).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap().lines().eq(served.lines()),
        "the hub's API differs from its snapshot: run `.ci/page types`, and review the change"
    );
}

/// The codes that are not the rules' refusals, which the core's own tests pin. Clippy lets no
/// problem be made with a code from outside this list.
#[test]
fn error_codes() {
    let codes: BTreeSet<_> = Code::ALL.iter().map(|code| code.as_str()).collect();
    assert_eq!(codes.len(), Code::ALL.len(), "two codes are spelled alike");
    insta::assert_snapshot!(codes.into_iter().collect::<Vec<_>>().join("\n"));
}

#[test]
fn completions_cover_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(World::new().text(&["completions", shell]).contains("reconcile"));
    }
}
