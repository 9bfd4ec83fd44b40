use delegator_adapters::provider::{Acp, Failure};
use delegator_core::{Action, Answer, Basis, Circumstance, Fact, Reach, Reply};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, DENY, Desk, answer, given, settings},
    transcript::{check, load, play, until_asked},
};

#[test]
fn recorded_sessions_reach_their_stages() {
    let (ran, denied) = ("completed ran", "completed did_not_run");
    let two_fields = Reply::Answer(Answer(vec![given(&["Green"], None), given(&["S", "L"], None)]));
    check(
        &Acp,
        &[
            ("gemini-permission-allow", &[ALLOW; 3], &[ran; 3]),
            ("gemini-permission-reject", &[DENY], &[denied]),
            ("gemini-permission-parallel", &[DENY, ALLOW], &[denied, ran]),
            ("opencode-permission-allow", &[ALLOW; 3], &[ran; 3]),
            ("opencode-permission-reject", &[DENY], &[denied]),
            ("opencode-permission-twice", &[ALLOW; 2], &[ran; 2]),
            // Recorded by a client that waits: opencode sends a call's input without any reply.
            ("opencode-permission-late-input", &[ALLOW; 2], &[ran; 2]),
            ("opencode-permission-parallel", &[DENY, ALLOW], &[denied, "withdrawn"]),
            ("claude-permission-allow", &[ALLOW; 3], &[ran; 3]),
            ("claude-permission-reject", &[DENY], &[denied]),
            ("claude-elicitation", &[answer(&["Blue"]), two_fields], &["completed"; 2]),
        ],
    );
}

#[test]
fn nothing_is_allowed_after_a_cancel() {
    for name in ["gemini-cancel", "opencode-cancel", "claude-cancel"] {
        let desk = play(&Acp, name, &[ALLOW; 4]);
        assert_eq!(desk.states(), ["withdrawn"; 4], "{name}");
        let outcomes =
            desk.written.iter().filter_map(|frame| frame["result"]["outcome"]["outcome"].as_str());
        assert_eq!(outcomes.collect::<Vec<_>>(), ["cancelled"; 4], "{name}");
    }
}

#[test]
fn an_answer_that_the_model_did_not_get_never_completes() {
    let blue = || answer(&["Blue"]);
    let desk =
        play(&Acp, "claude-elicitation-invalid", &[Reply::Decline, blue(), blue(), blue(), blue()]);
    assert_eq!(
        desk.states(),
        ["completed", "uncertain", "not_delivered", "not_delivered", "uncertain"]
    );
}

#[test]
fn every_acknowledgement_is_inferred() {
    let desk = play(&Acp, "opencode-permission-allow", &[ALLOW; 3]);
    assert!(desk.slips.iter().all(|slip| slip.acceptance().basis == Basis::Inferred));
    assert!(desk.messages().iter().all(|slip| slip.state() == "completed"));
    assert_eq!(desk.asked()[0].reaches(), [Reach::Once, Reach::Session]);
    assert!(
        desk.written.iter().any(|frame| frame["error"]["code"] == -32601),
        "no file is written for it"
    );

    let desk = play(&Acp, "gemini-permission-allow", &[ALLOW; 3]);
    let folder = Some("/workspace".into());
    let command = Action::Command { command: "sleep 3; touch b.txt".into(), folder };
    assert_eq!(desk.asked()[1].permission().action, command);
    assert_eq!(desk.asked()[1].reaches(), [Reach::Once, Reach::Session]);
    assert_eq!(desk.said.len(), 3);
}

#[test]
fn an_unknown_request_is_refused_at_once_and_visibly() {
    let mut desk = until_asked(&Acp, "gemini-permission-allow");
    desk.read(&json!({"id": "t1", "method": "terminal/create", "params": {}}));
    assert_eq!(desk.states(), ["pending", "refused"]);
    assert_eq!(desk.last_written()["id"], "t1");
}

fn open(agent: &str, opened: Value) -> Desk {
    let mut desk = Desk::open(&Acp, &settings());
    desk.read(&json!({"id": "initialize", "result": {"protocolVersion": 1, "agentInfo": {"name": agent}}}));
    desk.read(&json!({"id": "session/new", "result": opened}));
    desk
}

#[test]
fn a_message_is_plain_text_and_waits_for_the_open_prompt() {
    for (agent, text) in [("gemini-cli", "/clear @/a me@b.c"), ("other", "/clear \\@/a me@b.c")] {
        let mut desk = open(agent, json!({"sessionId": "s"}));
        desk.message("/clear @/a me@b.c").unwrap();
        let sent = format!("[Delegator message {}]\n{text}", desk.slips[0].id);
        assert_eq!(
            desk.last_written()["params"]["prompt"],
            json!([{"type": "text", "text": sent}])
        );
        assert!(!desk.codec.accepts_messages() && desk.message("more").is_err());
    }
}

#[test]
fn a_request_between_turns_is_answerable_unless_its_call_has_ended() {
    let mut desk = open("other", json!({"sessionId": "s"}));
    let request = |id: u32| {
        let options = json!([{"optionId": "y", "name": "Yes", "kind": "allow_once"}]);
        let params = json!({"sessionId": "child", "toolCall": {"toolCallId": "c", "title": "Fetch"}, "options": options});
        json!({"id": id, "method": "session/request_permission", "params": params})
    };
    desk.read(&request(0));
    desk.reply(0, ALLOW).unwrap();
    let update =
        json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed"});
    desk.read(
        &json!({"method": "session/update", "params": {"sessionId": "child", "update": update}}),
    );
    desk.read(&request(1));
    assert_eq!(desk.states(), ["completed ran", "withdrawn"]);
    assert_eq!(desk.asked()[0].thread(), Some("child"));
}

#[test]
fn the_handshake_leaves_automatic_review_and_names_its_failures() {
    let modes =
        json!({"currentModeId": "auto", "availableModes": [{"id": "default"}, {"id": "auto"}]});
    let desk = open("other", json!({"sessionId": "s", "modes": modes}));
    assert_eq!(desk.last_written()["params"], json!({"sessionId": "s", "modeId": "default"}));
    assert!(desk.bound.is_empty());

    let failure = |response: Value| {
        let mut desk = Desk::open(&Acp, &settings());
        desk.read(&response);
        desk.failure.unwrap()
    };
    let newer = failure(json!({"id": "initialize", "result": {"protocolVersion": 2}}));
    assert!(newer.to_string().contains("ACP version 2"));
    let error = json!({"code": -32000, "message": "No key."});
    assert_eq!(
        failure(json!({"id": "initialize", "error": error})),
        Failure::NotSignedIn("No key.".into())
    );
}

fn ask_about(desk: &mut Desk, call: &Value) {
    let options = json!([{"optionId": "y", "name": "Yes", "kind": "allow_once"}]);
    let params = json!({"sessionId": "s", "toolCall": call, "options": options});
    desk.read(&json!({"id": 0, "method": "session/request_permission", "params": params}));
}

fn update(desk: &mut Desk, mut update: Value) {
    (update["sessionUpdate"], update["toolCallId"]) = ("tool_call_update".into(), "c".into());
    desk.read(&json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}));
}

/// A desk whose agent, of no known kind, asks about this call.
fn asking(mut call: Value) -> Desk {
    let mut desk = open("other", json!({"sessionId": "s"}));
    call["toolCallId"] = "c".into();
    ask_about(&mut desk, &call);
    desk
}

/// Each request's result and its words, if it has one.
fn results(desk: &Desk) -> Vec<Option<(Fact, &str)>> {
    let results = desk.asked().into_iter().map(|slip| {
        let found =
            slip.evidence.iter().find(|found| matches!(found.fact, Fact::Succeeded | Fact::Failed));
        found.map(|found| (found.fact, found.detail.as_str()))
    });
    results.collect()
}

#[test]
fn everything_beside_a_title_is_kept() {
    let content = |block| json!({"type": "content", "content": block});
    let desk = asking(json!({
        "title": "Tidy up",
        "name": "remove",
        "kind": "delete",
        "rawInput": {"all": true},
        "locations": [{"path": "/a"}, {"path": "/b", "line": 7}],
        "content": [
            content(json!({"type": "text", "text": "Unused."})),
            content(json!({"type": "resource_link", "name": "list", "uri": "file:///list"})),
            content(json!({"type": "image", "mimeType": "image/png", "data": ""})),
        ],
    }));
    let slip = desk.asked()[0];
    let tool = Action::Tool { name: "remove".into(), input: r#"{"all":true}"#.into() };
    assert_eq!((&slip.permission().action, &slip.permission().reason), (&tool, &None));
    let [said @ .., Circumstance::Warning(picture)] = slip.circumstances.as_slice() else {
        panic!("no warning in {:?}", slip.circumstances)
    };
    assert!(picture.contains("not text"));
    assert_eq!(
        said,
        [
            Circumstance::Title("Tidy up".into()),
            Circumstance::detail("kind", "delete"),
            Circumstance::Path("/a".into()),
            Circumstance::Path("/b:7".into()),
            Circumstance::Description("Unused.".into()),
            Circumstance::detail("link", "file:///list"),
        ]
    );
}

#[test]
fn a_title_never_poses_as_a_command_or_a_tool() {
    let desk = asking(json!({"title": "ls", "kind": "execute"}));
    let slip = desk.asked()[0];
    let unnamed = Action::Tool { name: "(unnamed)".into(), input: String::new() };
    assert_eq!(slip.permission().action, unnamed);
    let said = [Circumstance::Withheld("the command".into()), Circumstance::Title("ls".into())];
    assert_eq!(slip.circumstances[..2], said);
}

#[test]
fn what_an_unknown_agent_leaves_open_stays_open() {
    let input = json!({"command": "ls", "cwd": "/a", "workdir": "/b"});
    let desk = asking(json!({"kind": "execute", "rawInput": input}));
    let command = Action::Command { command: "ls".into(), folder: None };
    assert_eq!(desk.asked()[0].permission().action, command);
    assert!(desk.asked()[0].circumstances.contains(&Circumstance::detail("workdir", "/b")));

    for (kind, old, new, change) in [
        ("edit", json!(null), "b", "add or overwrite"),
        ("edit", json!("a"), "", "update or delete"),
        ("delete", json!("a"), "", "delete"),
    ] {
        let diff = json!({"type": "diff", "path": "/f", "oldText": old, "newText": new});
        let desk = asking(json!({"kind": kind, "content": [diff]}));
        let Action::Files(files) = &desk.asked()[0].permission().action else { panic!("no files") };
        assert_eq!(files[0].change, change);
    }
}

#[test]
fn a_call_that_changes_while_it_waits_is_asked_again() {
    let mut desk = asking(json!({"kind": "execute", "rawInput": {"command": "ls"}}));
    update(&mut desk, json!({"status": "in_progress"}));
    assert_eq!(desk.asked().len(), 1);
    update(&mut desk, json!({"rawInput": {"command": "rm a"}}));
    let [first, second] = desk.asked()[..] else { panic!("it was not asked again") };
    assert_eq!(first.key, second.key);
    assert_eq!(
        second.permission().action,
        Action::Command { command: "rm a".into(), folder: None }
    );

    update(&mut desk, json!({"title": []}));
    assert_eq!(desk.states()[1], "withdrawn");
    assert_eq!(desk.last_written()["result"]["outcome"]["outcome"], "cancelled");
}

#[test]
fn the_timeline_has_the_call_as_it_was_last_asked() {
    let mut desk = asking(json!({"kind": "execute", "rawInput": {"command": "ls"}}));
    update(&mut desk, json!({"rawInput": {"command": "rm a"}}));
    desk.reply(1, desk.allow(1, 0)).unwrap();
    update(&mut desk, json!({"status": "completed"}));
    assert_eq!(desk.timeline, ["`rm a`, asked: ran and succeeded"]);
}

/// An opencode whose request has overtaken its call's input.
fn overtaken(version: &str) -> Desk {
    let mut desk = Desk::open(&Acp, &settings());
    let agent = json!({"name": "OpenCode", "version": version});
    desk.read(&json!({"id": "initialize", "result": {"protocolVersion": 1, "agentInfo": agent}}));
    desk.read(&json!({"id": "session/new", "result": {"sessionId": "s"}}));
    desk.message("Go.").expect("it is idle");
    let guess = json!({"cwd": "/workspace"});
    update(
        &mut desk,
        json!({"title": "bash", "kind": "execute", "status": "pending", "rawInput": guess}),
    );
    ask_about(
        &mut desk,
        &json!({"toolCallId": "c", "kind": "execute", "rawInput": {"command": "ls"}}),
    );
    desk
}

#[test]
fn only_the_tested_opencode_is_awaited_for_its_calls_input() {
    let command = |folder: Option<&str>| Action::Command {
        command: "ls".into(),
        folder: folder.map(Into::into),
    };
    for (version, shown) in [
        ("1.19.5", vec![command(Some("/sub"))]),
        ("2.0.0", vec![command(None), command(Some("/sub"))]),
    ] {
        let mut desk = overtaken(version);
        let input = json!({"command": "ls", "workdir": "/sub"});
        update(&mut desk, json!({"status": "in_progress", "rawInput": input}));
        let actions = desk.asked().into_iter().map(|slip| slip.permission().action.clone());
        assert_eq!(actions.collect::<Vec<_>>(), shown);
    }
}

#[test]
fn a_request_that_is_held_for_its_input_is_never_lost() {
    let endings: [fn(&mut Desk); 4] = [
        Desk::interrupt,
        |desk| update(desk, json!({"status": "failed"})),
        |desk| desk.read(&json!({"method": "$/cancel_request", "params": {"requestId": 0}})),
        |desk| desk.read(&json!({"id": desk.slips[0].key, "result": {"stopReason": "end_turn"}})),
    ];
    for end in endings {
        let mut desk = overtaken("1.19.5");
        end(&mut desk);
        assert_eq!(desk.states(), ["withdrawn"]);
        assert_eq!(desk.last_written()["result"]["outcome"]["outcome"], "cancelled");
    }
}

#[test]
fn a_command_has_a_result_only_with_its_exit_status() {
    // In each, a file is written, a command exits 0, and another exits 3.
    let (written, failed) = (Some((Fact::Succeeded, "")), Some((Fact::Failed, "exit status 3")));
    for (name, expected) in [
        ("gemini-permission-allow", [written, None, None]),
        ("opencode-permission-allow", [written, Some((Fact::Succeeded, "exit status 0")), failed]),
        ("claude-permission-allow", [written, None, failed]),
    ] {
        assert_eq!(results(&play(&Acp, name, &[ALLOW; 3])), expected, "{name}");
    }
}

#[test]
fn a_failure_keeps_the_start_of_an_error_and_none_of_a_commands_output() {
    let text = format!("No such {}", "é".repeat(400));
    let content = json!([{"type": "content", "content": {"type": "text", "text": text}}]);
    for (kind, words) in [("fetch", "No such …"), ("execute", "")] {
        let mut desk = asking(json!({"title": "Try", "kind": kind}));
        desk.reply(0, ALLOW).unwrap();
        update(&mut desk, json!({"status": "failed", "content": content}));
        assert_eq!(results(&desk), [Some((Fact::Failed, words))]);
        assert_eq!(desk.states(), ["uncertain"]);
    }
}

#[test]
fn a_turn_that_stops_early_fails_and_completes_nothing() {
    for reason in ["max_tokens", "max_turn_requests", "refusal", "cancelled", "new_reason"] {
        let mut desk = until_asked(&Acp, "gemini-permission-reject");
        desk.reply(0, DENY).unwrap();
        desk.read(&json!({"id": desk.slips[0].key, "result": {"stopReason": reason}}));
        assert!(desk.turn_failures[0].to_string().contains(reason));
        assert_eq!(desk.messages()[0].state(), "native_acknowledged");
    }
    assert_eq!(play(&Acp, "gemini-cancel", &[ALLOW; 4]).turn_failures, []);
}

fn mode_option(current: &str) -> Value {
    let values = json!([{"group": "all", "options": [{"value": "default"}, {"value": "auto"}]}]);
    json!([{"id": "how", "category": "mode", "currentValue": current, "options": values}])
}

#[test]
fn auto_is_left_when_only_an_option_gives_it_or_else_the_start_fails() {
    for taken in ["default", "auto"] {
        let mut desk =
            open("other", json!({"sessionId": "s", "configOptions": mode_option("auto")}));
        let params = json!({"sessionId": "s", "configId": "how", "value": "default"});
        assert_eq!(desk.last_written()["params"], params);
        let result = json!({"configOptions": mode_option(taken)});
        desk.read(&json!({"id": "session/set_config_option", "result": result}));
        assert_eq!(desk.bound.is_empty(), taken == "auto");
        let says_so = |failure: Failure| failure.to_string().contains(r#"took "auto""#);
        assert_eq!(desk.failure.is_some_and(says_so), taken == "auto");
    }
}

#[test]
fn opencode_resumes_unless_its_whole_list_lacks_the_session() {
    let hello = load(&Acp, "opencode-permission-reject").remove(1).1["result"].take();
    let listed = |id: &str, count| vec![json!({"sessionId": id, "cwd": "/workspace"}); count];
    for (sessions, loads) in
        [(listed("s", 1), true), (listed("t", 1), false), (listed("t", 100), true)]
    {
        let mut resuming = settings();
        resuming.resume = Some("s".parse().unwrap());
        let mut desk = Desk::open(&Acp, &resuming);
        desk.read(&json!({"id": "initialize", "result": hello}));
        desk.read(&json!({"id": "session/list", "result": {"sessions": sessions}}));
        assert_eq!(desk.last_written()["method"] == "session/load", loads);
        assert_eq!(desk.failure.is_none(), loads);
    }
}
