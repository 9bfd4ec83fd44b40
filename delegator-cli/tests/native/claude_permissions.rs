//! What a permission from Claude shows (R13), held against what then happens.

use std::{fs, path::Path};

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    rig::{ANSWER, Rig, assert_holds},
    support::{Running, id},
};

/// Starts Claude with the MCP server of `claude_server.js`, under the name `my.db`.
pub(crate) fn with_server(rig: &Rig, steps: impl IntoIterator<Item = Step>) -> Running {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/claude_server.js");
    let servers = json!({"mcpServers": {"my.db": {"command": "node", "args": [server]}}});
    let (executable, servers) = (rig.executable(), format!("--mcp-config={servers}"));
    rig.model.play(steps);
    rig.start(&["run", "claude", "Begin.", "--once", "--exe", &executable, "--", &servers])
}

pub(crate) fn server_call(call: &str, tool: &str, input: Value) -> Step {
    Step::mcp(call, "my_db", tool, input)
}

/// The next permission, once it has been allowed and has completed.
pub(crate) fn allowed(rig: &Rig) -> Value {
    rig.allow(&rig.next_pending())["permission"].take()
}

fn denied(rig: &Rig) -> Value {
    rig.complete(["permissions", "deny"], &rig.next_pending(), &[])["permission"].take()
}

#[track_caller]
fn detail<'a>(permission: &'a Value, name: &str) -> &'a Value {
    let mut details = permission["circumstances"]["details"].as_array().unwrap().iter();
    &details.find(|detail| detail["name"] == name).unwrap()["value"]
}

#[test]
fn a_command_after_cd_names_its_path_and_no_wrong_folder() {
    let rig = Rig::new("claude");
    fs::create_dir(rig.file("sub")).unwrap();
    let (kept, removed) = (rig.file("a.txt"), rig.file("sub/a.txt"));
    for path in [&kept, &removed] {
        fs::write(path, "text").unwrap();
    }
    let _run = rig.turn([Step::run("enter", "cd sub"), Step::run("remove", "rm -r a.txt")]);
    let shown = rig.text(&["show", &rig.next_pending()]);
    assert_holds(&shown, &format!("unknown; the agent started in {}", rig.folder.display()));
    assert_holds(&shown, &format!("Path: {}", removed.display()));
    assert_holds(&shown, "file commands such as rm");
    allowed(&rig);
    assert!(kept.exists() && !removed.exists());
}

#[test]
fn a_commands_switches_are_circumstances() {
    let rig = Rig::new("claude");
    let input = json!({
        "command": "touch made",
        "description": "Make it",
        "dangerouslyDisableSandbox": true,
        "run_in_background": true,
        "timeout": 60000,
    });
    let monitor = json!({"command": "touch watched", "description": "Watch", "timeout_ms": 5000});
    let _run = rig.turn([Step::raw("make", "Bash", input), Step::raw("watch", "Monitor", monitor)]);
    let bash = denied(&rig);
    assert_eq!(bash["reason"], "Make it");
    assert_eq!(bash["circumstances"]["rights"], json!(["run outside Claude's sandbox"]));
    assert_holds(&bash["circumstances"]["warnings"], "background");
    assert_eq!(detail(&bash, "timeout"), "60000 ms");
    assert_eq!(bash["circumstances"]["description"], Value::Null);

    let monitor = denied(&rig);
    assert_eq!(monitor["action"]["command"]["command"], "touch watched");
    assert_holds(&monitor["circumstances"]["warnings"], "background");
}

#[test]
fn a_write_warns_that_it_replaces_and_an_edit_of_nothing_adds() {
    let rig = Rig::new("claude");
    let (old, new) = (rig.file("old.txt"), rig.file("new.txt"));
    fs::write(&old, "precious\n").unwrap();
    let edit = json!({"file_path": new, "old_string": "", "new_string": "made\n"});
    let _run = rig.turn([Step::write("write", &old, "other\n"), Step::raw("edit", "Edit", edit)]);
    let write = allowed(&rig);
    assert_holds(&write["circumstances"]["warnings"], "replaces all of it");
    assert_holds(&write["circumstances"]["withheld"], "present content");
    assert_eq!(fs::read_to_string(old).unwrap(), "other\n");

    let added = json!([{"path": new, "change": "add", "diff": "+made\n"}]);
    assert_eq!(allowed(&rig)["action"]["files"], added);
    assert_eq!(fs::read_to_string(new).unwrap(), "made\n");
}

#[test]
fn a_notebook_edit_names_its_file_and_the_cell_that_it_replaces() {
    let rig = Rig::new("claude");
    let path = rig.file("book.ipynb");
    let cell = json!({"id": "first", "cell_type": "code", "source": "x = 1", "metadata": {}});
    let book = json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    fs::write(&path, book.to_string()).unwrap();
    let edit = json!({"notebook_path": path, "cell_id": "first", "new_source": "x = 2"});
    let read = Step::raw("read", "Read", json!({"file_path": path}));
    let _run = rig.turn([read, Step::raw("edit", "NotebookEdit", edit)]);
    let edit = allowed(&rig);
    let change = json!([{"path": path, "change": "replace a cell in", "diff": "+x = 2\n"}]);
    assert_eq!(edit["action"]["files"], change);
    assert_eq!(detail(&edit, "cell"), "first");
    assert_holds(&edit["circumstances"]["withheld"], "present content");
    let saved = fs::read_to_string(path).unwrap();
    assert!(saved.contains("x = 2") && !saved.contains("x = 1"), "{saved}");
}

#[test]
fn a_fetch_shows_its_whole_input_and_the_rule_that_made_claude_ask() {
    let rig = Rig::new("claude");
    rig.set_claude_settings(&json!({"permissions": {"ask": ["WebFetch(domain:127.0.0.1)"]}}));
    let input = json!({"url": format!("{}/page", rig.model.url()), "prompt": "Sum it up"});
    let _run = rig.turn([Step::raw("fetch", "WebFetch", input.clone())]);
    let fetch = denied(&rig);
    assert_eq!(fetch["action"]["tool"], json!({"name": "WebFetch", "input": input.to_string()}));
    assert_holds(detail(&fetch, "asked because of"), "ask rule");
}

#[test]
fn an_mcp_call_names_its_server_and_says_when_it_needs_a_person() {
    let rig = Rig::new("claude");
    let _run = with_server(&rig, [server_call("call", "guarded", json!({"table": "users"}))]);
    let call = allowed(&rig);
    assert_eq!(call["action"]["tool"]["input"], r#"{"table":"users"}"#);
    let details = ["server", "tool", "display name"].map(|name| detail(&call, name));
    assert_eq!(details, ["my.db", "guarded", "Guarded"]);
    assert_holds(&call["circumstances"]["warnings"], "only a person");
    assert_holds(&call["circumstances"]["withheld"], "own dialog");
}

fn elicitation(call: &str, properties: &Value) -> Step {
    let display = json!({"title": "Drop the table", "description": "All rows go"});
    let params = json!({
        "message": "Proceed?",
        "requestedSchema": {"type": "object", "properties": properties},
        "_meta": {"anthropic/permissionDisplay": display},
    });
    server_call(call, "elicit", params)
}

/// Allows the call of the server's tool, and gives the request that the server then makes.
fn elicited(rig: &Rig) -> Value {
    rig.json(&["permissions", "allow", &rig.next_pending()]);
    rig.pending(1).remove(0)
}

#[test]
fn a_servers_own_permission_prompt_is_a_permission() {
    let rig = Rig::new("claude");
    let mut run = with_server(&rig, ["allow", "deny"].map(|call| elicitation(call, &json!({}))));
    let prompts = [("allow", "accept"), ("deny", "decline")].map(|(decision, action)| {
        let asked = elicited(&rig);
        let (permission, prompt) = (&asked["permission"], id(&asked));
        assert_eq!(permission["circumstances"]["title"], "Drop the table");
        assert_eq!(permission["circumstances"]["description"], "All rows go");
        assert_eq!(permission["reason"], "Proceed?");
        assert_eq!(detail(permission, "server"), "my.db");
        assert_eq!(rig.refused(&["questions", "answer", &prompt, "Accept"])["code"], "wrong_kind");
        rig.json(&["permissions", decision, &prompt]);
        assert_holds(rig.result_of(decision), action);
        prompt
    });
    run.succeeds();
    // Claude does not say what the server did with the decision.
    for prompt in prompts {
        assert_eq!(rig.reach(&prompt, "completed")["permission"]["outcome"], "unknown");
    }
}

#[test]
fn a_form_with_fields_keeps_the_servers_headings() {
    let rig = Rig::new("claude");
    let _run = with_server(&rig, [elicitation("form", &json!({"name": {"type": "string"}}))]);
    let form = id(&elicited(&rig));
    let shown = rig.text(&["show", &form]);
    for words in ["my.db", "Drop the table", "All rows go", "Proceed?"] {
        assert_holds(&shown, words);
    }
    rig.answer(&form, &[ANSWER]);
    assert_holds(rig.result_of("form"), ANSWER);
}

#[test]
fn a_plan_names_the_file_that_decides_what_is_approved() {
    let rig = Rig::new("claude");
    let _run = rig.turn_with(&["--plan"], [Step::plan("plan", "Add the table.")]);
    let warnings = rig.pending(1)[0]["permission"]["circumstances"]["warnings"].take();
    let mut plans = fs::read_dir(rig.sandbox.home().join(".claude/plans")).unwrap();
    let file = plans.next().unwrap().unwrap().path();
    assert_holds(&warnings, "ends plan mode");
    assert_holds(&warnings, file.to_str().unwrap());

    fs::write(file, "Drop the table.").unwrap();
    assert_holds(&allowed(&rig)["result_detail"], "another plan than the one shown");
    assert_holds(rig.result_of("plan"), "Drop the table.");
}
