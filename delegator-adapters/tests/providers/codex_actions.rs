//! What Codex's permissions show, in the cases that the real agent cannot be made to give on demand.

use delegator_adapters::provider::Codex;
use delegator_core::{Action, Ask, Circumstance, Fact};
use serde_json::{Value, json};

use crate::desk::{ALLOW, DENY, Desk, settings};

/// The thread `t`, which can act in these environments.
fn thread_in(environments: &[&str]) -> Desk {
    let environments: Vec<_> = environments.iter().map(|id| json!({"environmentId": id})).collect();
    let mut desk = Desk::open(&Codex, &settings());
    for id in ["initialize", "account/read", "config/read"] {
        desk.read(&json!({"id": id, "result": {}}));
    }
    let thread = json!({"id": "t", "environments": environments});
    desk.read(&json!({"id": "thread/start", "result": {"thread": thread}}));
    desk
}

fn frame(method: &str, mut params: Value) -> Value {
    (params["threadId"], params["turnId"], params["itemId"]) = ("t".into(), "u".into(), "i".into());
    json!({"method": method, "params": params})
}

fn notify(desk: &mut Desk, method: &str, params: Value) {
    desk.read(&frame(method, params));
}

fn ask(desk: &mut Desk, method: &str, params: Value) {
    let mut request = frame(method, params);
    request["id"] = 0.into();
    desk.read(&request);
}

fn ask_to_add(desk: &mut Desk, paths: &[String]) {
    let add = |path| json!({"path": path, "kind": {"type": "add"}, "diff": "new\n"});
    let changes: Vec<_> = paths.iter().map(add).collect();
    notify(
        desk,
        "item/started",
        json!({"item": {"type": "fileChange", "id": "i", "changes": changes}}),
    );
    ask(desk, "item/fileChange/requestApproval", json!({}));
}

fn lookups(desk: &Desk) -> Vec<Value> {
    let sent = desk.written.iter().filter(|frame| frame["method"] == "fs/getMetadata");
    sent.map(|frame| frame["id"].clone()).collect()
}

fn exists(id: &Value) -> Value {
    json!({"id": id, "result": {"isFile": true, "isSymlink": false}})
}

fn changes(desk: &Desk) -> Vec<String> {
    let Action::Files(files) = &desk.asked()[0].permission().action else { panic!("no patch") };
    files.iter().map(|file| file.change.clone()).collect()
}

fn allow(desk: &mut Desk) {
    desk.reply(0, ALLOW).expect("the request is open");
    notify(desk, "serverRequest/resolved", json!({"requestId": 0}));
}

fn failure(desk: &Desk) -> Option<&str> {
    let found = desk.asked()[0].evidence.iter().find(|found| found.fact == Fact::Failed);
    found.map(|found| found.detail.as_str())
}

#[test]
fn a_patch_is_asked_once_every_lookup_is_answered_and_a_failed_one_proves_nothing() {
    let mut desk = thread_in(&["local"]);
    ask_to_add(&mut desk, &["/a", "/b", "/c"].map(String::from));
    let ids = lookups(&desk);
    let fails = |id, message| json!({"id": id, "error": {"code": -32603, "message": message}});
    for response in [
        fails(&ids[2], "Permission denied (os error 13)"),
        exists(&ids[0]),
        fails(&ids[1], "No such file or directory (os error 2)"),
    ] {
        assert!(desk.asked().is_empty());
        desk.read(&response);
    }
    assert_eq!(changes(&desk), ["overwrite", "add", "add or overwrite"]);
}

#[test]
fn the_lookups_for_one_patch_are_limited() {
    let mut desk = thread_in(&["local"]);
    ask_to_add(&mut desk, &(0..101).map(|number| format!("/{number}")).collect::<Vec<_>>());
    lookups(&desk).iter().for_each(|id| desk.read(&exists(id)));
    assert_eq!(changes(&desk)[99..], ["overwrite", "add or overwrite"]);
}

#[test]
fn a_patch_that_is_taken_back_during_its_lookup_is_never_asked() {
    for (method, params) in [
        ("serverRequest/resolved", json!({"requestId": 0})),
        ("turn/completed", json!({"turn": {"id": "u", "status": "interrupted"}})),
    ] {
        let mut desk = thread_in(&["local"]);
        ask_to_add(&mut desk, &["/a".into()]);
        notify(&mut desk, method, params);
        desk.read(&exists(&lookups(&desk)[0]));
        assert!(desk.asked().is_empty());
    }
}

#[test]
fn a_patch_names_its_environment_in_its_own_text() {
    let mut desk = thread_in(&["box", "local"]);
    let input = "*** Begin Patch\n*** Environment ID: box\n*** Add File: /a\n+new\n*** End Patch";
    let call = json!({"type": "custom_tool_call", "call_id": "i", "input": input});
    notify(&mut desk, "rawResponseItem/completed", json!({"item": call}));
    ask_to_add(&mut desk, &["/a".into()]);
    assert_eq!(desk.asked()[0].circumstances[0], Circumstance::Environment("box".into()));
    assert!(lookups(&desk).is_empty());

    // The output that would say why it failed never comes.
    allow(&mut desk);
    let item = json!({"type": "fileChange", "id": "i", "status": "failed", "changes": []});
    notify(&mut desk, "item/completed", json!({"item": item}));
    notify(&mut desk, "turn/completed", json!({"turn": {"id": "u", "status": "interrupted"}}));
    assert_eq!(desk.states(), ["completed ran"]);
    assert_eq!(failure(&desk), Some("some of its files may have been changed"));
}

#[test]
fn network_access_names_its_host_and_its_command() {
    let mut desk = thread_in(&["local"]);
    let item = json!({"type": "commandExecution", "id": "i", "command": "npm install"});
    notify(&mut desk, "item/started", json!({"item": item}));
    let target = json!({"host": "registry.example", "protocol": "https"});
    ask(
        &mut desk,
        "item/commandExecution/requestApproval",
        json!({"networkApprovalContext": target}),
    );
    assert_eq!(
        desk.asked()[0].circumstances,
        [
            Circumstance::Right("connect to registry.example over https".into()),
            Circumstance::detail("the command that connects", "npm install"),
        ]
    );
    desk.reply(0, DENY).unwrap();
    notify(&mut desk, "serverRequest/resolved", json!({"requestId": 0}));
    assert_eq!(desk.states(), ["native_acknowledged open did_not_run"]);
}

#[test]
fn a_right_of_an_unknown_kind_is_shown_as_it_came() {
    let root = json!({"access": "write", "path": {"type": "special", "value": {"kind": "root"}}});
    let unknown = json!({"network": {"enabled": true}, "devices": ["camera"]});
    for (rights, shown) in [
        (json!({"fileSystem": {"entries": [root]}}), "write the whole file system".to_owned()),
        (unknown.clone(), unknown.to_string()),
    ] {
        let mut desk = thread_in(&["local"]);
        let params = json!({"command": "make", "additionalPermissions": rights});
        ask(&mut desk, "item/commandExecution/requestApproval", params);
        assert_eq!(desk.asked()[0].circumstances, [Circumstance::Right(shown)]);
    }
}

#[test]
fn only_the_models_own_questions_pass_as_questions() {
    for id in ["mcp_tool_call_approval_i", "skill_mcp_dependency_install"] {
        for is_the_models in [true, false] {
            let mut desk = thread_in(&["local"]);
            let question = json!({"id": id, "question": "Go on?", "isOther": is_the_models});
            ask(&mut desk, "item/tool/requestUserInput", json!({"questions": [question]}));
            assert_eq!(matches!(desk.asked()[0].ask(), Ask::Question(_)), is_the_models);
        }
    }
}

#[test]
fn a_result_never_holds_a_commands_output_or_part_of_a_long_error() {
    let long = json!({"content": [{"type": "text", "text": "x".repeat(501)}]});
    for (mut item, state, detail) in [
        (
            json!({"exitCode": -1, "processId": "7", "aggregatedOutput": "Failed to create unified exec"}),
            "completed ran",
            "it ended with no exit status",
        ),
        (
            json!({"exitCode": -1, "aggregatedOutput": "out"}),
            "completed",
            "Codex gives no exit status",
        ),
        (json!({"result": long}), "completed ran", "the tool returned an error"),
    ] {
        let mut desk = thread_in(&["local"]);
        ask(&mut desk, "item/commandExecution/requestApproval", json!({"command": "make"}));
        allow(&mut desk);
        (item["type"], item["id"], item["status"]) =
            ("commandExecution".into(), "i".into(), "failed".into());
        notify(&mut desk, "item/completed", json!({"item": item}));
        assert_eq!((desk.states()[0].as_str(), failure(&desk)), (state, Some(detail)));
    }
}
