//! What a permission of the real Codex shows, held against what then happens (R13).

use std::{fs, os::unix::fs::symlink, path::Path};

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    rig::{Rig, assert_holds},
    support::{Running, id},
};

/// A command that asks to leave the sandbox, with further arguments for Codex's tool.
pub(crate) fn command(call: &str, line: &str, further: Value) -> Step {
    let mut input = json!({
        "cmd": line,
        "login": false,
        "sandbox_permissions": "require_escalated",
        "justification": "It is needed.",
    });
    input.as_object_mut().unwrap().extend(further.as_object().unwrap().clone());
    Step::raw(call, "exec_command", input)
}

/// Codex treats this command as a patch, which lets a script give it any kind of change.
pub(crate) fn patch(call: &str, changes: &str, further: Value) -> Step {
    let line = format!("apply_patch <<'END'\n*** Begin Patch\n{changes}\n*** End Patch\nEND");
    command(call, &line, further)
}

/// Gives Codex the MCP server `desk`.
pub(crate) fn add_tool_server(rig: &Rig) {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/codex_tool_server.js");
    let table = format!("command = \"node\"\nargs = [{server:?}]\nrequired = true\n");
    rig.edit_codex_config(|config| format!("{config}\n[mcp_servers.desk]\n{table}"));
}

/// One turn, with Delegator's flags and then Codex's own arguments.
pub(crate) fn run_with(rig: &Rig, flags: &[&str], arguments: &[&str]) -> Running {
    let executable = rig.executable();
    let start = ["run", "codex", "Begin.", "--once", "--exe", &executable];
    rig.start(&[&start, flags, &["--"], arguments].concat())
}

/// The next permission's id, and what it shows.
fn next_permission(rig: &Rig) -> (String, Value) {
    let mut asked = rig.pending(1).remove(0);
    assert_eq!(asked["kind"], "permission", "{asked:#}");
    (id(&asked), asked["permission"].take())
}

fn read(rig: &Rig, name: &str) -> String {
    fs::read_to_string(rig.file(name)).unwrap()
}

fn enable(rig: &Rig, feature: &str) {
    rig.edit_codex_config(|config| format!("{config}{feature} = true\n"));
}

/// A second environment, `box`, which is another process of Codex's on this machine.
fn add_environment(rig: &Rig) {
    let entry = format!(
        "[[environments]]\nid = \"box\"\nprogram = {:?}\nargs = [\"exec-server\", \"--listen\", \"stdio\"]\n",
        rig.executable()
    );
    fs::write(rig.codex_config().with_file_name("environments.toml"), entry).unwrap();
}

#[test]
fn an_add_says_whether_it_replaces_a_file() {
    let rig = Rig::new("codex");
    for name in ["old", "target"] {
        fs::write(rig.file(name), "precious\n").unwrap();
    }
    symlink(rig.file("target"), rig.file("link")).unwrap();
    let mut run =
        rig.turn(["old", "link", "fresh"].map(|name| Step::write(name, rig.file(name), "new")));
    let [old, link] = ["old", "link"].map(|name| rig.file(name).display().to_string());
    for (change, warnings) in [
        ("overwrite", json!([format!("it replaces the existing file {old}")])),
        (
            "overwrite",
            json!([format!("it replaces the existing file that the link {link} leads to")]),
        ),
        ("add", json!([])),
    ] {
        let (id, shown) = next_permission(&rig);
        assert_eq!(shown["action"]["files"][0]["change"], change);
        assert_eq!(shown["circumstances"]["warnings"], warnings);
        assert_eq!(shown["circumstances"]["environment"], "local");
        rig.allow(&id);
    }
    run.succeeds();
    assert_eq!(["old", "target", "fresh"].map(|name| read(&rig, name)), ["new\n"; 3]);
}

#[test]
fn a_move_names_its_source_first_and_what_it_replaces() {
    let rig = Rig::new("codex");
    fs::write(rig.file("from"), "one\n").unwrap();
    fs::write(rig.file("to"), "precious\n").unwrap();
    let changes = "*** Update File: from\n*** Move to: to\n@@\n-one\n+two";
    let mut run = rig.turn([patch("move", changes, json!({}))]);
    let (id, shown) = next_permission(&rig);
    let [from, to] = ["from", "to"].map(|name| rig.file(name).display().to_string());
    assert_holds(rig.text(&["show", &id]), &format!("move {from} to {to}"));
    assert_eq!(shown["action"]["files"][0]["diff"], "@@ -1 +1 @@\n-one\n+two\n");
    assert_holds(&shown["circumstances"]["warnings"], &format!("replaces the existing file {to}"));
    rig.allow(&id);
    run.succeeds();
    assert_eq!(read(&rig, "to"), "two\n");
}

#[test]
fn a_patch_that_writes_one_file_twice_says_so() {
    let rig = Rig::new("codex");
    let moved = ["a", "b"].map(|name| {
        fs::write(rig.file(name), format!("{name}\n")).unwrap();
        format!("*** Update File: {name}\n*** Move to: to\n@@\n-{name}\n+{name}2")
    });
    let _run = rig.turn([patch("move", &moved.join("\n"), json!({}))]);
    let warning = format!("writes {} more than once", rig.file("to").display());
    assert_holds(&next_permission(&rig).1["circumstances"]["warnings"], &warning);
}

#[test]
fn a_command_a_patch_and_a_grant_name_their_environment() {
    let rig = Rig::new("codex");
    add_environment(&rig);
    enable(&rig, "request_permissions_tool");
    let in_box = || json!({"environment_id": "box"});
    let grant = json!({"environment_id": "box", "permissions": {"network": {"enabled": true}}});
    let mut run = rig.turn([
        command("here", "touch here", json!({"environment_id": "local"})),
        command("there", "touch there", in_box()),
        patch("patch", "*** Add File: notes\n+new", in_box()),
        Step::raw("grant", "request_permissions", grant),
    ]);
    let shown = ["local", "box", "box", "box"].map(|environment| {
        let (id, shown) = next_permission(&rig);
        assert_eq!(shown["circumstances"]["environment"], environment, "{shown:#}");
        rig.complete(["permissions", "allow"], &id, &["--choice", "1"]);
        shown
    });
    run.succeeds();
    // What the app-server sees at that path says nothing about another environment.
    assert_eq!(shown[2]["action"]["files"][0]["change"], "add or overwrite");
    assert_holds(&shown[2]["circumstances"]["warnings"], "if that exists");
}

#[test]
fn a_resumed_thread_says_what_codex_no_longer_reveals() {
    let rig = Rig::new("codex");
    add_environment(&rig);
    rig.turn([]).succeeds();
    let in_box = || json!({"environment_id": "box"});
    rig.model.play([
        command("make", "touch made", in_box()),
        patch("patch", "*** Add File: notes\n+new", in_box()),
    ]);
    let mut run = rig.resume(&rig.session("codex"), &["Go on.", "--once"]);
    for (environment, withheld) in [
        (json!("box"), "whether it runs outside the sandbox"),
        (Value::Null, "which environment the files are in"),
    ] {
        let (id, shown) = next_permission(&rig);
        assert_eq!(shown["circumstances"]["environment"], environment);
        assert_eq!(shown["circumstances"]["withheld"][0], withheld);
        rig.allow(&id);
    }
    run.succeeds();
}

#[test]
fn rights_beyond_the_sandbox_are_shown_in_words() {
    let rig = Rig::new("codex");
    enable(&rig, "request_permissions_tool");
    enable(&rig, "exec_permission_approvals");
    let folder = rig.folder.display().to_string();
    let rights = json!({"network": {"enabled": true}, "file_system": {"write": [folder]}});
    let further = json!({"sandbox_permissions": "with_additional_permissions", "additional_permissions": rights});
    let mut run = rig.turn([
        command("outside", "touch 'a b'", json!({"prefix_rule": ["touch", "a b"]})),
        command("inside", "touch inside", further),
        Step::raw("grant", "request_permissions", json!({"permissions": rights})),
    ]);
    let in_words = json!(["use the network", format!("write {folder}")]);
    let shown = [json!(["run outside the sandbox"]), in_words.clone(), in_words].map(|rights| {
        let (id, shown) = next_permission(&rig);
        assert_eq!(shown["circumstances"]["rights"], rights);
        assert_eq!(shown["circumstances"]["folder"]["path"], folder);
        let record = rig.complete(["permissions", "allow"], &id, &["--choice", "1"]);
        assert_eq!(record["permission"]["result"], "succeeded");
        shown
    });
    run.succeeds();
    let lasting = "Always allow, outside the sandbox, commands that start with: touch 'a b'";
    assert_eq!(shown[0]["choices"][1]["label"], lasting);
    assert_eq!(shown[1]["reason"], "It is needed.");
    assert!(rig.file("inside").exists());
}

#[test]
fn input_to_a_command_names_the_program_that_gets_it() {
    let rig = Rig::new("codex");
    let type_in = |call: &'static str, text: &'static str| {
        Step::compute(move |request| {
            let body = request.body().to_string();
            let (_, rest) = body.split_once("running with session ID ").unwrap();
            let session: u64 = rest.split('\\').next().unwrap().parse().unwrap();
            Step::raw(call, "write_stdin", json!({"session_id": session, "chars": text}))
        })
    };
    let start = command("start", "head -n 1 > got", json!({"tty": true, "yield_time_ms": 250}));
    let mut run = rig.turn([start, type_in("no", "denied\n"), type_in("yes", "it's \"fine\"\n")]);
    let program = rig.next_pending();
    rig.json(&["permissions", "allow", &program]);

    let typed = ["deny", "allow"].map(|decision| {
        let (id, shown) = next_permission(&rig);
        let receiver = &shown["circumstances"]["details"][0];
        assert_eq!(receiver["name"], "the program that gets the input");
        assert_holds(&receiver["value"], "head -n 1 > got");
        assert_eq!(shown["circumstances"]["folder"]["known"], false);
        rig.json(&["permissions", decision, &id]);
        id
    });
    run.succeeds();
    let outcomes = typed.map(|id| rig.reach(&id, "completed")["permission"]["outcome"].take());
    assert_eq!(outcomes, ["did_not_run", "ran"]);
    assert_eq!(rig.reach(&program, "completed")["permission"]["result"], "succeeded");
    assert_eq!(read(&rig, "got"), "it's \"fine\"\n");
}

#[test]
fn an_mcp_call_shows_what_its_server_says_of_the_tool() {
    let rig = Rig::new("codex");
    add_tool_server(&rig);
    let mut run = rig.turn([Step::mcp("note", "desk", "note", json!({"text": "x"}))]);
    let (id, shown) = next_permission(&rig);
    assert_eq!(shown["circumstances"]["title"], "The note tool");
    assert_eq!(shown["circumstances"]["description"], "Keeps notes.");
    assert_holds(&shown["circumstances"]["warnings"], "destructive");
    rig.allow(&id);
    run.succeeds();
}

#[test]
fn an_mcp_approval_that_is_worded_as_a_question_is_a_permission() {
    let rig = Rig::new("codex");
    add_tool_server(&rig);
    let note = |text| Step::mcp(text, "desk", "note", json!({"text": text}));
    rig.model.play(["denied", "once", "session", "unasked"].map(note));
    let mut run = run_with(&rig, &[], &["--disable", "tool_call_mcp_elicitation"]);
    for (text, decision, flags, outcome) in [
        ("denied", "deny", &[][..], "did_not_run"),
        ("once", "allow", &[], "ran"),
        ("session", "allow", &["--choice", "2"], "ran"),
    ] {
        let (id, shown) = next_permission(&rig);
        let call = json!({"name": "mcp__desk__note", "input": json!({"text": text}).to_string()});
        assert_eq!(shown["action"]["tool"], call);
        assert_eq!(rig.refused(&["questions", "answer", &id, "Allow"])["code"], "wrong_kind");
        let record = rig.complete(["permissions", decision], &id, flags);
        assert_eq!(record["permission"]["outcome"], outcome);
    }
    run.succeeds();
    assert_eq!(read(&rig, "notes"), "once\nsession\nunasked\n");
}

#[test]
fn an_mcp_approval_that_is_worded_as_a_question_needs_the_execute_scope() {
    let rig = Rig::new("codex");
    add_tool_server(&rig);
    rig.model.play([Step::mcp("note", "desk", "note", json!({"text": "x"}))]);
    let mut run =
        run_with(&rig, &["--scope", "history"], &["--disable", "tool_call_mcp_elicitation"]);
    run.succeeds();
    assert_eq!(rig.json(&["inbox", "--all"])[0]["stage"], "refused");
    assert!(!rig.file("notes").exists());
}
