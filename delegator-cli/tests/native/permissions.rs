//! Permissions, judged by what happens on disk.

use std::{fs, path::Path};

use delegator_adapters::scripted_model::{Gate, Step};
use serde_json::json;

use crate::{
    rig::{ANSWER, Rig, assert_holds},
    support::{eventually, id, stages},
};

on_agents!([codex, claude, gemini, opencode]:
    an_allowed_command_runs,
    a_denied_command_does_not_run,
    a_file_change_shows_its_diff,
    nothing_runs_without_the_execute_scope,
    an_interrupt_withdraws_the_permission,
);
on_agents!([codex, claude]:
    an_allow_is_used_once_unless_a_wider_choice_is_made,
    a_sub_agent_asks_after_the_turn_has_ended,
    a_form_arrives_while_an_approval_is_open,
);

fn an_allowed_command_runs(rig: &Rig) {
    let mut run = rig.turn([Step::run("make", "touch made")]);
    let asked = rig.pending(1).remove(0);
    assert_holds(&asked["permission"]["action"]["command"]["command"], "touch made");
    assert_eq!(rig.refused(&["questions", "answer", &id(&asked), "yes"])["code"], "wrong_kind");
    assert!(!rig.file("made").exists());

    let record = rig.allow(&id(&asked));
    run.succeeds();
    assert_eq!(record["permission"]["outcome"], "ran");
    assert!(rig.file("made").exists());
}

fn a_denied_command_does_not_run(rig: &Rig) {
    let mut run = rig.turn([Step::run("make", "touch made")]);
    let record = rig.complete(["permissions", "deny"], &rig.next_pending(), &["--reason", ANSWER]);
    run.succeeds();
    assert_eq!(record["permission"]["outcome"], "did_not_run");
    assert!(!rig.file("made").exists());
    assert_eq!(record["permission"]["passes_reason"], rig.model_got(ANSWER));
}

fn a_file_change_shows_its_diff(rig: &Rig) {
    let path = rig.file("notes.txt");
    let mut run = rig.turn([Step::write("notes", &path, "one\ntwo\n")]);
    let asked = rig.pending(1).remove(0);
    let change = &asked["permission"]["action"]["files"][0];
    assert_eq!(change["path"], path.to_str().unwrap());
    assert_holds(change["diff"].as_str().unwrap(), "+one\n+two");
    assert!(!path.exists());

    assert_eq!(rig.allow(&id(&asked))["permission"]["outcome"], "ran");
    run.succeeds();
    assert_eq!(fs::read_to_string(path).unwrap(), "one\ntwo\n");
}

fn nothing_runs_without_the_execute_scope(rig: &Rig) {
    rig.turn_with(&["--scope", "history"], [Step::run("make", "touch made")]).succeeds();
    let record = &rig.json(&["inbox", "--all"])[0];
    assert_eq!(stages(record), ["pending", "refused"]);
    assert_eq!(rig.refused(&["permissions", "allow", &id(record)])["code"], "wrong_stage");
    assert!(!rig.file("made").exists());
}

fn an_interrupt_withdraws_the_permission(rig: &Rig) {
    let mut run = rig.turn([Step::run("make", "touch made")]);
    let permission = rig.next_pending();
    rig.json(&["sessions", "interrupt", rig.agent]);
    rig.reach(&permission, "withdrawn");
    assert_eq!(rig.refused(&["permissions", "allow", &permission])["code"], "wrong_stage");
    run.status();
    assert!(!rig.file("made").exists());
}

fn an_allow_is_used_once_unless_a_wider_choice_is_made(rig: &Rig) {
    fs::write(rig.file("count.js"), "require('fs').appendFileSync('runs', '.')").unwrap();
    let mut run = rig.turn(["a", "b", "c"].map(|call| Step::run(call, "node count.js")));
    rig.allow(&rig.next_pending());

    let again = rig.pending(1).remove(0);
    let choices = again["permission"]["choices"].as_array().unwrap();
    let wider = choices.iter().position(|choice| choice["reach"] != "once").unwrap();
    let number = (wider + 1).to_string();
    let record = rig.complete(["permissions", "allow"], &id(&again), &["--choice", &number]);
    assert_eq!(record["permission"]["decision"]["allow"]["reach"], choices[wider]["reach"]);
    run.succeeds();
    assert_eq!(fs::read_to_string(rig.file("runs")).unwrap(), "...");
    assert_eq!(rig.json(&["inbox", "--all"]).as_array().unwrap().len(), 2);
}

fn a_sub_agent_asks_after_the_turn_has_ended(rig: &Rig) {
    let gate = Gate::default();
    let task = [Step::run("make", "touch made").after(&gate)];
    rig.model.play([Step::spawn("worker", task), Step::say("It is under way.")]);
    let run = rig.ready(&["Begin."]);
    assert_eq!(run.event("said")["text"], "It is under way.");
    gate.open();

    let asked = rig.pending(1).remove(0);
    assert_eq!(asked["session"]["name"], rig.agent);
    assert!(asked["thread"].is_string(), "{asked:#}");
    assert_eq!(rig.allow(&id(&asked))["permission"]["outcome"], "ran");
    assert!(rig.file("made").exists());
}

fn a_form_arrives_while_an_approval_is_open(rig: &Rig) {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/form_server.js");
    let (gate, tool) = (Gate::default(), Step::mcp("form", "forms", "ask", json!({})));
    let task = [Step::run("make", "touch made")];
    rig.model.play([Step::spawn("worker", task), tool.after(&gate)]);
    let run = if rig.agent == "codex" {
        let table = format!("command = \"node\"\nargs = [{server:?}]\nrequired = true\n");
        rig.edit_codex_config(|config| format!("{config}\n[mcp_servers.forms]\n{table}"));
        rig.run(&["Begin."])
    } else {
        let servers = json!({"mcpServers": {"forms": {"command": "node", "args": [server]}}});
        let (executable, servers) = (rig.executable(), format!("--mcp-config={servers}"));
        rig.start(&["run", "claude", "Begin.", "--exe", &executable, "--", &servers])
    };
    run.event("ready");
    let command = rig.next_pending();
    gate.open();
    let call = rig.pending(2).remove(1);
    assert_holds(&call["permission"]["action"]["tool"]["name"], "ask");
    rig.json(&["permissions", "allow", &id(&call)]);

    let form = eventually("the form", || {
        rig.pending(1).into_iter().find(|record| record["kind"] == "question")
    });
    rig.json(&["questions", "answer", &id(&form), ANSWER]);
    assert_holds(rig.result_of("form"), ANSWER);
    rig.reach(&id(&call), "completed");
    assert_eq!(rig.json(&["show", &command])["stage"], "pending");
    rig.allow(&command);
    assert!(rig.file("made").exists());
    rig.reach(&id(&form), "native_acknowledged");
}

#[test]
fn a_claude_plan_is_shown_whole_and_approved() {
    let rig = Rig::new("claude");
    let plan = "1. Add the table.\n2. Fill it.";
    let mut run = rig.turn_with(&["--plan"], [Step::plan("plan", plan)]);
    let asked = rig.pending(1).remove(0);
    assert_eq!(asked["permission"]["action"]["plan"], plan);
    rig.allow(&id(&asked));
    run.succeeds();
    assert_holds(rig.result_of("plan"), "approved");
}

#[test]
fn the_users_own_claude_rules_stay_in_force() {
    let rig = Rig::new("claude");
    let rules = json!({"allow": ["Bash(touch allowed)"], "deny": ["Bash(touch denied)"]});
    rig.set_claude_settings(&json!({"permissions": rules}));
    let names = ["allowed", "denied", "asked"];
    rig.model.play(names.map(|name| Step::run(name, format!("touch {name}"))));
    // With none of the sandbox's arguments, which choose the settings that are read.
    let mut run = rig.start(&["run", "claude", "Begin.", "--once", "--exe", &rig.executable()]);
    let asked = rig.allow(&rig.next_pending());
    run.succeeds();
    assert_eq!(asked["permission"]["action"]["command"]["command"], "touch asked");
    assert_eq!(names.map(|name| rig.file(name).exists()), [true, false, true]);
}
