//! How an allowed action ended on the real Codex, from its stream and from its history.

use std::fs;

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    codex_permissions::{add_tool_server, command, patch},
    rig::{Rig, assert_holds},
    support::id,
};

/// An action's call, its outcome, its result, and that result's detail on the stream and in history.
type Expected = (&'static str, &'static str, &'static str, &'static str, &'static str);

const EXPECTED: [Expected; 8] = [
    ("fine", "ran", "succeeded", "exit status 0", "exit status 0"),
    ("unknown", "ran", "failed", "exit status 127", "exit status 127"),
    ("nowhere", "did_not_run", "failed", "No such file or directory", "could not start"),
    ("write", "ran", "succeeded", "completed", "completed"),
    ("blocked", "ran", "failed", "Failed to write file", "some of its files may have been changed"),
    ("note", "ran", "succeeded", "completed", "completed"),
    ("refuse", "ran", "failed", "The book is full.", "the tool returned an error"),
    ("broken", "unknown", "failed", "no such method", "the call to the tool's server failed"),
];

fn actions(rig: &Rig) -> [Step; 8] {
    add_tool_server(rig);
    let tool = |name| Step::mcp(name, "desk", name, json!({}));
    [
        Step::run("fine", "touch file"),
        Step::run("unknown", "no-such-program"),
        command("nowhere", "touch never", json!({"workdir": rig.file("missing")})),
        Step::write("write", rig.file("written"), "new"),
        Step::write("blocked", rig.file("file/below"), "new"),
        tool("note"),
        tool("refuse"),
        tool("broken"),
    ]
}

#[track_caller]
fn assert_ended(record: &Value, outcome: &str, result: &str, detail: &str) {
    let permission = &record["permission"];
    let found = [&record["stage"], &permission["outcome"], &permission["result"]];
    assert_eq!(found, ["completed", outcome, result], "{record:#}");
    assert_holds(&permission["result_detail"], detail);
}

#[test]
fn the_stream_tells_success_from_failure_and_from_never_starting() {
    let rig = Rig::new("codex");
    let mut run = rig.turn(actions(&rig));
    for (_, outcome, result, detail, _) in EXPECTED {
        assert_ended(&rig.allow(&rig.next_pending()), outcome, result, detail);
    }
    run.succeeds();
    assert!(rig.file("file").exists() && !rig.file("never").exists());
}

#[test]
fn history_tells_the_same_in_fixed_words() {
    let rig = Rig::new("codex");
    rig.model.play(actions(&rig).into_iter().chain([Step::stall()]));
    // The bridge is never told that an action has ended, and dies before the turn does.
    let ends = r#"/"item\/completed".*"type":"(commandExecution|fileChange|mcpToolCall)"/d"#;
    let executable = rig.next_version(&format!("sed -u -E '{ends}'"));
    let run = rig.ready(&["Begin.", "--exe", &executable, "--allow-untested"]);
    let permissions = EXPECTED.map(|(call, ..)| {
        let permission = rig.next_pending();
        rig.json(&["permissions", "allow", &permission]);
        rig.result_of(call);
        permission
    });
    drop(run);
    for (permission, (_, outcome, result, _, detail)) in permissions.iter().zip(EXPECTED) {
        rig.reach(permission, "uncertain");
        assert_ended(&rig.json(&["reconcile", permission]), outcome, result, detail);
    }
}

#[test]
fn a_patch_whose_file_changed_while_it_waited_fails_and_may_be_partly_applied() {
    let rig = Rig::new("codex");
    fs::write(rig.file("shared"), "one\n").unwrap();
    let changes = "*** Add File: first\n+new\n*** Update File: shared\n@@\n-one\n+two";
    let mut run = rig.turn([patch("edit", changes, json!({}))]);
    let asked = rig.pending(1).remove(0);
    fs::write(rig.file("shared"), "the owner's\n").unwrap();
    let record = rig.allow(&id(&asked));
    run.succeeds();
    assert_ended(&record, "ran", "failed", "Failed to find expected lines");
    assert_holds(&record["permission"]["result_detail"], "some of its files may have been changed");
    assert_eq!(fs::read_to_string(rig.file("shared")).unwrap(), "the owner's\n");
    assert!(rig.file("first").exists());
}
