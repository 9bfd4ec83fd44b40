//! What the permissions of ACP agents show, and what they say came of the action. opencode's own
//! cases are in `opencode.rs`.

use std::{fs, path::Path};

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    rig::{Rig, assert_holds},
    support::id,
};

on_agents!([gemini, opencode]:
    writing_an_empty_file_is_no_deletion,
    a_failed_tool_has_its_error,
    always_says_that_it_covers_other_files,
    a_resume_in_another_folder_is_refused,
    a_resumed_session_takes_its_model_and_plan_mode,
);
on_agents!([gemini]:
    an_mcp_call_names_its_server_and_tool,
    a_cut_prompt_says_that_urls_are_withheld,
    a_command_warns_of_the_rights_that_it_hides,
    a_command_shows_its_folder_only_if_that_is_certain,
    a_plan_names_its_file_and_withholds_its_text,
    a_title_that_the_model_wrote_is_only_a_title,
    a_completed_command_is_not_said_to_have_succeeded,
    an_edit_of_a_changed_file_fails_with_its_words,
    a_turn_at_its_limit_of_requests_fails,
);

/// Changes the agent's own settings.
fn configure(rig: &Rig, edit: impl FnOnce(&mut Value)) {
    let file = match rig.agent {
        "gemini" => ".gemini/settings.json",
        _ => ".config/opencode/opencode.json",
    };
    let path = rig.sandbox.home().join(file);
    let mut settings = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut settings);
    fs::write(path, settings.to_string()).unwrap();
}

pub(crate) fn add_ops_server(rig: &Rig) {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/ops_server.js");
    configure(rig, |settings| {
        if rig.agent == "gemini" {
            settings["mcpServers"]["ops"] = json!({"command": "node", "args": [server]});
        } else {
            settings["mcp"]["ops"] = json!({"type": "local", "command": ["node", server]});
            settings["permission"]["ops_*"] = "ask".into();
        }
    });
}

/// The oldest pending permission, and its record's id.
pub(crate) fn asked(rig: &Rig) -> (Value, String) {
    let mut record = rig.pending(1).remove(0);
    (record["permission"].take(), id(&record))
}

/// The outcome, the result and its detail.
pub(crate) fn ending(record: &Value) -> Value {
    let permission = &record["permission"];
    json!([permission["outcome"], permission["result"], permission["result_detail"]])
}

/// Allows a call whose failure leaves open whether the reply was taken.
fn allow_to_fail(rig: &Rig, id: &str) -> Value {
    rig.json(&["permissions", "allow", id]);
    let record = rig.reach(id, "uncertain");
    assert_eq!(record["permission"]["outcome"], "unknown");
    assert_eq!(record["permission"]["result"], "failed");
    record["permission"]["result_detail"].clone()
}

fn deny(rig: &Rig, id: &str) {
    let record = rig.complete(["permissions", "deny"], id, &[]);
    assert_eq!(ending(&record), json!(["did_not_run", null, null]));
}

fn writing_an_empty_file_is_no_deletion(rig: &Rig) {
    let path = rig.file("notes.txt");
    fs::write(&path, "old\n").unwrap();
    let mut run = rig.turn([Step::write("empty", &path, "")]);
    let (permission, id) = asked(rig);
    let change = json!({"path": path, "change": "empty", "diff": "-old\n"});
    assert_eq!(permission["action"]["files"], json!([change]));
    assert_holds(&permission["circumstances"]["warnings"], "stays, with no content");
    assert_eq!(rig.allow(&id)["permission"]["result"], "succeeded");
    run.succeeds();
    assert_eq!(fs::read_to_string(path).unwrap(), "");
}

fn a_failed_tool_has_its_error(rig: &Rig) {
    add_ops_server(rig);
    let _run = rig.turn([Step::mcp("call", "ops", "deploy", json!({"target": "nowhere"}))]);
    assert_holds(allow_to_fail(rig, &rig.next_pending()), "nowhere");
}

fn always_says_that_it_covers_other_files(rig: &Rig) {
    let write = |name| Step::write(name, rig.file(name), "text\n");
    let mut run = rig.turn(["a", "b"].map(write));
    let (permission, id) = asked(rig);
    assert_holds(&permission["choices"][1]["label"], "of other files too");
    assert_eq!(permission["choices"][1]["reach"], "session");
    rig.complete(["permissions", "allow"], &id, &["--choice", "2"]);
    run.succeeds();
    assert!(rig.file("b").exists());

    rig.model.play([write("c")]);
    let _run = rig.resume(&rig.session(rig.agent), &["Go on."]);
    assert_eq!(asked(rig).0["action"]["files"][0]["path"], json!(rig.file("c")));
}

fn a_resume_in_another_folder_is_refused(rig: &Rig) {
    rig.turn([]).succeeds();
    let (session, blog) = (id(&rig.session(rig.agent)), rig.sandbox.home().join("blog"));
    fs::create_dir(&blog).unwrap();
    let resume = |folder: &Path| {
        rig.run(&["Go on.", "--once", "--resume", &session, "--cwd", folder.to_str().unwrap()])
    };
    assert_holds(&resume(&blog).fails()["message"], "blog");
    assert!(!rig.model_got("Go on."));
    assert_eq!(
        rig.session(rig.agent)["folder"],
        rig.folder.canonicalize().unwrap().to_str().unwrap()
    );
    rig.resume(&rig.session(rig.agent), &["Go on.", "--once"]).succeeds();
    assert_eq!([rig.model.count("Begin."), rig.model.count("Go on.")], [1, 1]);
}

fn a_resumed_session_takes_its_model_and_plan_mode(rig: &Rig) {
    // Each agent's request shows its model by the tools or the instructions that go with it.
    let (model, signs) = match rig.agent {
        "gemini" => ("gemini-3.8-flash", ["thinkingLevel", "exit_plan_mode"]),
        _ => ("scripted/gpt-5", ["\"model\":\"gpt-5\"", "Plan mode ACTIVE"]),
    };
    let seen = || {
        let request = rig.model.requests().pop().unwrap().body().to_string();
        signs.map(|sign| request.contains(sign))
    };
    rig.turn([]).succeeds();
    assert_eq!(seen(), [false, false]);
    let session = rig.session(rig.agent);
    rig.resume(&session, &["Go on.", "--once", "--model", model, "--plan"]).succeeds();
    assert_eq!(seen(), [true, true]);

    let error = rig.run(&["Again.", "--once", "--name", "other", "--mode", "careful"]).fails();
    assert_holds(&error["message"], "choose one of");
    assert!(!rig.model_got("Again."));
}

fn an_mcp_call_names_its_server_and_tool(rig: &Rig) {
    add_ops_server(rig);
    let input = json!({"command": "make reset", "target": "prod"});
    let mut run = rig.turn([Step::mcp("call", "ops", "deploy", input)]);
    let (permission, id) = asked(rig);
    assert_eq!(permission["action"]["tool"], json!({"name": "mcp__ops__deploy", "input": ""}));
    let circumstances = &permission["circumstances"];
    assert_eq!(circumstances["title"], "make reset");
    assert_eq!(circumstances["description"], "[target: prod]");
    assert_holds(&circumstances["withheld"], "the exact input");
    assert_holds(rig.text(&["show", &id]), "Agent's title: make reset");
    assert_eq!(rig.allow(&id)["permission"]["result"], "succeeded");
    run.succeeds();
    assert_holds(rig.result_of("call"), "make reset");
}

fn a_cut_prompt_says_that_urls_are_withheld(rig: &Rig) {
    let prompt = format!("{}{}/page", "Please sum this up. ".repeat(6), rig.model.url());
    let mut run = rig.turn([Step::raw("fetch", "web_fetch", json!({"prompt": prompt}))]);
    let (permission, id) = asked(rig);
    assert!(!permission.to_string().contains("/page"), "Gemini now reveals it: {permission}");
    assert_eq!(permission["action"]["tool"]["name"], "web_fetch");
    assert_holds(&permission["circumstances"]["title"], "Please sum this up.");
    assert_holds(&permission["circumstances"]["withheld"], "any URL");
    deny(rig, &id);
    run.succeeds();
}

fn shell(call: &str, input: Value) -> Step {
    Step::raw(call, "run_shell_command", input)
}

fn a_command_warns_of_the_rights_that_it_hides(rig: &Rig) {
    let rights = json!({"fileSystem": {"write": [rig.sandbox.home()]}});
    let wider = json!({"command": "touch made", "additional_permissions": rights});
    let mut run = rig.turn([Step::run("plain", "touch made"), shell("wider", wider)]);
    for warnings in [0, 1] {
        let (permission, id) = asked(rig);
        let circumstances = &permission["circumstances"];
        assert_holds(&circumstances["withheld"], "rights beyond the sandbox");
        assert_eq!(circumstances["warnings"].as_array().unwrap().len(), warnings);
        rig.json(&["permissions", "deny", &id]);
    }
    run.succeeds();
}

fn a_command_shows_its_folder_only_if_that_is_certain(rig: &Rig) {
    let folders = ["sub", "sub] (x"];
    folders.iter().for_each(|name| fs::create_dir(rig.file(name)).unwrap());
    let within = |call, folder| shell(call, json!({"command": "touch made", "dir_path": folder}));
    let steps = [Step::run("a", "touch made"), within("b", folders[0]), within("c", folders[1])];
    let mut run = rig.turn(steps);
    for shown in [Some(rig.folder.clone()), Some(rig.file("sub")), None] {
        let (permission, id) = asked(rig);
        assert_eq!(permission["action"]["command"]["folder"], json!(shown));
        rig.json(&["permissions", "allow", &id]);
    }
    run.succeeds();
    assert!([".", folders[0], folders[1]].iter().all(|name| rig.file(name).join("made").exists()));
}

fn a_plan_names_its_file_and_withholds_its_text(rig: &Rig) {
    let propose = Step::raw("plan", "exit_plan_mode", json!({"plan_filename": "plan.md"}));
    let mut run =
        rig.turn_with(&["--plan"], [Step::write("file", "plan.md", "1. Fill it.\n"), propose]);
    let (permission, id) = asked(rig);
    assert_eq!(permission["action"]["tool"]["name"], "exit_plan_mode");
    let circumstances = &permission["circumstances"];
    let path = circumstances["paths"][0].as_str().unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), "1. Fill it.\n");
    assert_holds(&circumstances["withheld"], "the plan's text");
    assert_holds(&circumstances["warnings"], "ends plan mode");
    rig.allow(&id);
    run.succeeds();
    assert_holds(rig.result_of("plan"), "approved");
}

fn a_title_that_the_model_wrote_is_only_a_title(rig: &Rig) {
    let mut run = rig.turn([Step::raw("enter", "enter_plan_mode", json!({"reason": "read_file"}))]);
    let (permission, id) = asked(rig);
    assert_eq!(permission["action"]["tool"], json!({"name": "enter_plan_mode", "input": ""}));
    assert_eq!(permission["circumstances"]["title"], "read_file");
    deny(rig, &id);
    run.succeeds();
}

fn a_completed_command_is_not_said_to_have_succeeded(rig: &Rig) {
    let mut run = rig.turn([Step::run("fails", "touch made; exit 3")]);
    let id = rig.next_pending();
    assert_eq!(ending(&rig.allow(&id)), json!(["ran", null, null]));
    assert_holds(rig.text(&["show", &id]), "its result is not known");
    run.succeeds();
    assert_holds(rig.result_of("fails"), "Exit Code: 3");

    rig.model.play([shell("lost", json!({"command": "touch made", "dir_path": "missing"}))]);
    let _run = rig.resume(&rig.session(rig.agent), &["Go on."]);
    assert_eq!(ending(&rig.allow(&rig.next_pending())), json!(["unknown", null, null]));
}

fn an_edit_of_a_changed_file_fails_with_its_words(rig: &Rig) {
    let path = rig.file("notes.txt");
    fs::write(&path, "one\n").unwrap();
    let edit = json!({"file_path": path, "old_string": "one", "new_string": "two", "instruction": "Edit."});
    let _run = rig.turn([Step::raw("edit", "replace", edit)]);
    let id = rig.next_pending();
    fs::write(&path, "mine\n").unwrap();
    assert_holds(allow_to_fail(rig, &id), "old_string");
    assert_eq!(fs::read_to_string(path).unwrap(), "mine\n");
}

fn a_turn_at_its_limit_of_requests_fails(rig: &Rig) {
    configure(rig, |settings| settings["model"]["maxSessionTurns"] = 1.into());
    let error = rig.turn([Step::raw("list", "list_directory", json!({"dir_path": "."}))]).fails();
    assert_holds(&error["message"], "max_turn_requests");
}
