//! How an action that Claude was allowed ended, held against the disk and what the model was told.

use std::fs;

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    claude_permissions::{allowed, server_call, with_server},
    rig::{Rig, assert_holds},
    support::{eventually, id, signal},
};

#[track_caller]
fn assert_ended(permission: &Value, outcome: &str, result: &str, words: &str) {
    assert_eq!(
        [&permission["outcome"], &permission["result"]],
        [outcome, result],
        "{permission:#}"
    );
    assert_holds(&permission["result_detail"], words);
}

#[test]
fn an_edit_of_a_file_that_changed_meanwhile_failed() {
    let rig = Rig::new("claude");
    let path = rig.file("notes.txt");
    fs::write(&path, "old\n").unwrap();
    let edit = json!({"file_path": path, "old_string": "old", "new_string": "new"});
    let read = Step::raw("read", "Read", json!({"file_path": path}));
    let _run = rig.turn([read, Step::raw("edit", "Edit", edit)]);
    rig.next_pending();
    fs::write(&path, "mine\n").unwrap();
    assert_ended(&allowed(&rig), "did_not_run", "failed", "File content has changed");
    assert_eq!(fs::read_to_string(path).unwrap(), "mine\n");
}

#[test]
fn a_command_succeeds_only_if_it_exits_with_0() {
    let rig = Rig::new("claude");
    let _run = rig.turn([
        Step::run("good", "touch made"),
        Step::run("unknown", "no-such-program"),
        // Claude takes this for a search that found nothing, and reports no error.
        Step::run("excused", "rm absent && grep text made"),
    ]);
    assert_ended(&allowed(&rig), "ran", "succeeded", "");
    let unknown = allowed(&rig);
    assert_ended(&unknown, "ran", "failed", "");
    assert_eq!(unknown["result_detail"], "exit status 127");
    assert_ended(&allowed(&rig), "ran", "failed", "other than 0");
    assert_holds(rig.result_of("excused"), "cannot remove");
}

#[test]
fn a_sub_agents_failed_command_never_reads_as_a_success() {
    let rig = Rig::new("claude");
    let task = [
        Step::run("good", "touch made"),
        Step::run("bad", "touch made; exit 3"),
        Step::run("silent", "touch made; grep text made"),
    ];
    rig.model.play([Step::spawn("worker", task)]);
    let _run = rig.ready(&["Begin."]);
    assert_ended(&allowed(&rig), "ran", "succeeded", "");
    assert_ended(&allowed(&rig), "ran", "failed", "exit status 3");
    assert_ne!(allowed(&rig)["result"], "succeeded");
}

#[test]
fn a_command_whose_folder_is_gone_did_not_run() {
    let rig = Rig::new("claude");
    fs::create_dir(rig.file("sub")).unwrap();
    let _run = rig.turn([Step::run("enter", "cd sub"), Step::run("make", "touch made")]);
    rig.next_pending();
    fs::remove_dir(rig.file("sub")).unwrap();
    assert_ended(&allowed(&rig), "did_not_run", "failed", "working directory");
    assert!(!rig.file("made").exists());
}

#[test]
fn an_mcp_tool_fails_in_its_servers_words() {
    let rig = Rig::new("claude");
    let _run =
        with_server(&rig, ["fail", "guarded"].map(|tool| server_call(tool, tool, json!({}))));
    let failed = allowed(&rig);
    assert_ended(&failed, "ran", "failed", "");
    assert_eq!(failed["result_detail"], "no such table");
    assert_ended(&allowed(&rig), "ran", "succeeded", "");
}

/// A command that makes the file `running`, and exits with 4 once that is removed.
fn held_command(rig: &Rig) -> &'static str {
    let script = "touch running; while [ -e running ]; do sleep 0.1; done; exit 4";
    fs::write(rig.file("held.sh"), script).unwrap();
    "sh held.sh"
}

fn release_command(rig: &Rig) {
    eventually("the command", || fs::remove_file(rig.file("running")).ok());
}

#[test]
fn a_background_command_has_no_result_until_it_ends() {
    let rig = Rig::new("claude");
    let input = json!({"command": held_command(&rig), "run_in_background": true});
    rig.model.play([Step::raw("held", "Bash", input)]);
    let run = rig.ready(&["Begin."]);
    let record = rig.allow(&rig.next_pending());
    assert_eq!(record["permission"]["outcome"], "ran");
    assert_eq!(record["permission"].get("result"), Some(&Value::Null));
    run.event("idle");

    release_command(&rig);
    let ended = eventually("its result", || {
        let permission = rig.json(&["show", &id(&record)])["permission"].take();
        permission["result"].is_string().then_some(permission)
    });
    assert_ended(&ended, "ran", "failed", "exit status 4");
    rig.json(&["log", "replay"]);
}

#[test]
fn history_gives_the_exit_status_that_a_dead_bridge_missed() {
    let rig = Rig::new("claude");
    rig.model.play([Step::run("held", held_command(&rig))]);
    let run = rig.ready(&["Begin."]);
    let permission = rig.next_pending();
    rig.json(&["permissions", "allow", &permission]);
    rig.reach(&permission, "native_acknowledged");
    signal("STOP", run.pid());
    release_command(&rig);

    let name = format!("{}.jsonl", rig.session("claude")["native"].as_str().unwrap());
    eventually("Claude to save the result", || {
        let project =
            fs::read_dir(rig.sandbox.home().join(".claude/projects")).ok()?.next()?.ok()?;
        let rows = fs::read_to_string(project.path().join(&name)).ok()?;
        (rows.contains("Error: Exit code 4") && rows.ends_with('\n')).then_some(())
    });
    drop(run);
    rig.reach(&permission, "uncertain");
    let record = rig.json(&["reconcile", &permission]);
    assert_ended(&record["permission"], "ran", "failed", "exit status 4");
}
