//! What a real agent did is on its timeline, with what allowed it.

use std::fs;

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::rig::{Rig, assert_holds};

on_agents!([codex, claude]:
    a_file_that_was_removed_unasked_is_found_by_a_search,
    a_sub_agents_action_is_there_too,
);
on_agents!([codex, claude, gemini, opencode]: an_allowed_and_a_denied_action_name_who_decided);

/// Each result, once the agent's run is over.
fn results(rig: &Rig) -> Vec<Value> {
    let timeline = rig.json(&["sessions", "log", rig.agent, "--timeline"]);
    timeline.as_array().unwrap().iter().filter(|entry| entry["kind"] == "result").cloned().collect()
}

fn unasking(rig: &Rig) -> [&'static str; 2] {
    ["--mode", if rig.agent == "codex" { "danger-full-access" } else { "acceptEdits" }]
}

fn a_file_that_was_removed_unasked_is_found_by_a_search(rig: &Rig) {
    fs::write(rig.file("old.db"), "").unwrap();
    let remove = match rig.agent {
        "codex" => Step::raw("remove", "exec_command", json!({"cmd": "rm old.db"})),
        _ => Step::run("remove", "rm old.db"),
    };
    rig.turn_with(&unasking(rig), [remove]).succeeds();
    assert!(!rig.file("old.db").exists());
    assert_eq!(rig.json(&["inbox", "--all"]), json!([]));

    let found = rig.text(&["log", "replay", "--grep", "old.db"]);
    assert_holds(&found, "rm old.db");
    assert_holds(&found, "Allowed by the provider's own rules, with nobody asked");
    let other = rig.json(&["log", "replay", "--grep", "new.db"]);
    assert_eq!([&other["matching_sessions"], &other["unknown_sessions"]], [&json!([]); 2]);
}

fn a_sub_agents_action_is_there_too(rig: &Rig) {
    let make = match rig.agent {
        "codex" => Step::raw("make", "exec_command", json!({"cmd": "touch made"})),
        _ => Step::run("make", "touch made"),
    };
    // Codex makes no item of this. Only the model's own call shows it.
    let unlisted = Step::raw("odd", "no_such_tool", json!({}));
    rig.turn_with(&unasking(rig), [Step::spawn("child", [make, unlisted])]).succeeds();
    assert!(rig.file("made").exists());
    let mut own = results(rig);
    own.retain(|result| result["thread"].is_string());
    assert_holds(&own[0]["action"]["action"], "touch made");
    assert_eq!(own[0]["action"]["allowed_by"], "provider");
    assert_holds(&own[1]["action"]["action"], "no_such_tool");
    assert_ne!(own[1]["action"]["detail"], "it was cut short");
}

fn an_allowed_and_a_denied_action_name_who_decided(rig: &Rig) {
    let mut run = rig.turn([Step::run("yes", "touch yes"), Step::run("no", "touch no")]);
    let allowed = rig.next_pending();
    rig.json(&["permissions", "allow", &allowed]);
    let denied = rig.next_pending();
    rig.json(&["permissions", "deny", &denied]);
    run.status();
    assert!(rig.file("yes").exists() && !rig.file("no").exists());
    let [yes, no] = <[Value; 2]>::try_from(results(rig)).unwrap().map(|mut it| it["action"].take());
    assert_holds(&yes["action"], "touch yes");
    assert_eq!([&yes["permission"], &yes["allowed_by"]], [&*allowed, "person"]);
    assert_eq!([&no["permission"], &no["allowed_by"]], [&json!(denied), &Value::Null]);
    assert_eq!(no["decided_by"]["label"], "owner");
    assert_ne!(no["outcome"], "ran");
}
