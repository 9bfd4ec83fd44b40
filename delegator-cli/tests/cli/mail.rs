//! Messages, the board and observed sessions.

use serde_json::json;

use crate::{
    authority::token,
    scripts::agent,
    support::{World, failed, id, stages, succeeded},
};

#[test]
fn however_a_send_is_retried_there_is_one_message_and_one_write() {
    let world = World::new();
    let run = agent(&world, &[], &[]);
    let send =
        ["messages", "send", "--to", "scripted", "--id", "m1", "--wake", r#"[{"say":"woken"}]"#];
    let mut racing: Vec<_> = (0..5).map(|_| world.start(&send)).collect();
    racing.iter_mut().for_each(|send| send.succeeds());
    world.reach("m1", "completed");
    world.json(&["serve", "--stop"]);

    assert_eq!(
        stages(&world.json(&send)),
        ["saved", "submitted", "native_acknowledged", "completed"]
    );
    assert_eq!(world.refused(&[&send[..7], &["other text"]].concat())["code"], "id_conflict");
    assert_eq!(world.json(&["messages", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(run.output().matches("\"text\":\"woken\"").count(), 1);
}

#[test]
#[cfg_attr(windows, ignore = "a command line on Windows holds only 32,767 characters")]
fn a_wrong_route_is_refused_by_name_with_nothing_saved() {
    let world = World::new();
    let _runs = [
        agent(&world, &[], &["--name", "api", "--task", "db"]),
        agent(&world, &[], &["--name", "web"]),
    ];
    let (other, long) = (id(&world.session("web")), "x".repeat(65_537));
    for (flags, code) in [
        (&["--to", "api", "--project", "other", "hi"][..], "wrong_project"),
        (&["--to", "api", "--task", "ui", "hi"], "wrong_task"),
        (&["--to", "nobody", "hi"], "unknown_recipient"),
        (&["--to", "api", "--session", &other, "hi"], "wrong_session"),
        (&["--to", "api", &long], "too_large"),
        (&["--to", "api", " "], "blank"),
    ] {
        assert_eq!(world.refused(&[&["messages", "send"], flags].concat())["code"], code);
    }
    assert_eq!(world.json(&["messages", "list"]), json!([]));
}

#[test]
fn mail_waits_to_be_read_and_an_agent_can_write_back() {
    let world = World::new();
    let _run = agent(&world, &[], &["--name", "api"]);
    let api = token(&world, &["--scope", "message", "--session", "api"]);
    let sent = id(&world.json(&["messages", "send", "--to", "api", "Status?"]));
    assert_eq!(world.refused(&["messages", "ack", &sent])["code"], "not_recipient");

    assert_eq!(
        succeeded(world.as_holder(&api, &["messages", "list", "--unread"]))[0]["message"]["text"],
        "Status?"
    );
    assert_eq!(
        stages(&succeeded(world.as_holder(&api, &["messages", "ack", &sent]))),
        ["saved", "read", "acknowledged"]
    );
    assert_eq!(
        failed(world.as_holder(&api, &["messages", "send", "--to", "api", "--wake", "hi"]), 1)["code"],
        "missing_scope"
    );
    succeeded(world.as_holder(
        &api,
        &["messages", "send", "--to", "owner", "--reply-to", &sent, "From: owner. All done."],
    ));

    let reply = world.json(&["inbox"])[0].take();
    assert_eq!(reply["message"]["from"]["session"]["name"], "api");
    world.json(&["messages", "ack", &id(&reply)]);
    assert_eq!(world.json(&["inbox"]), json!([]));
}

#[test]
fn the_board_is_kept_by_project_and_task_and_wakes_nobody() {
    let world = World::new();
    let run = agent(&world, &[], &["--task", "db"]);
    run.event("idle");
    world.json(&["board", "post", "--task", "db", "Use Postgres"]);
    world.json(&["board", "post", "Freeze on Friday"]);
    world.json(&["board", "post", "--project", "other", "Elsewhere"]);

    let texts = |flags: &[&str]| {
        world
            .json(&[&["board", "list"], flags].concat())
            .as_array()
            .unwrap()
            .iter()
            .map(|note| note["text"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(texts(&[]), ["Use Postgres", "Freeze on Friday"]);
    assert_eq!(texts(&["--task", "db"]), ["Use Postgres"]);
    assert_eq!(world.json(&["messages", "list"]), json!([]));
    assert_eq!(run.output().matches("\"working\"").count(), 1);
}

#[test]
fn a_reporting_session_is_observed_and_never_answerable() {
    let world = World::new();
    let reporter = token(&world, &["--scope", "report"]);
    let hook = |event: &str| {
        json!({ "session_id": "s-1", "cwd": world.folder, "hook_event_name": event, "last_assistant_message": "Done." }).to_string()
    };
    let session = succeeded(world.with_input(&["report"], &hook("PermissionRequest")));
    assert_eq!((&session["observed"], &session["status"]), (&true.into(), &"waiting".into()));
    assert_eq!(world.json(&["inbox"]), json!([]));

    let name = session["name"].as_str().unwrap();
    assert_eq!(world.json(&["messages", "send", "--to", name, "hi"])["stage"], "saved");
    assert_eq!(
        world.refused(&["messages", "send", "--to", name, "--wake", "hi"])["code"],
        "session_observed"
    );
    assert_eq!(
        failed(world.as_holder(&reporter, &["report", "--history", &hook("Stop")]), 1)["code"],
        "missing_scope"
    );
    assert_eq!(world.text(&["report", "--history", &hook("Stop")]), "");
    assert_eq!(world.json(&["sessions", "log", name])[0]["text"], "Done.");
    // Status 2 would block the agent's action.
    failed(world.with_input(&["report"], "not json"), 1);
    failed(world.json_command(&["report", "--no-such-flag"]).output().unwrap(), 1);
}

#[test]
fn no_mcp_tool_answers_or_allows_and_none_runs_as_the_owner() {
    let mut world = World::new();
    assert_eq!(world.refused(&["mcp"])["code"], "no_token");
    let secret = token(&world, &["--scope", "message"]);
    world.env.push(("DELEGATOR_TOKEN".into(), secret.into()));
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let frames = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" }),
    ];
    let output = world.with_input(&["mcp"], &frames.map(|frame| format!("{frame}\n")).concat());
    world.env.pop();

    let listed: serde_json::Value =
        serde_json::from_str(String::from_utf8(output.stdout).unwrap().lines().last().unwrap())
            .unwrap();
    let mut names: Vec<_> = listed["result"]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect();
    names.sort_unstable();
    assert_eq!(
        names,
        [
            "acknowledge_message",
            "inspect_receipt",
            "list_sessions",
            "post_note",
            "read_board",
            "read_messages",
            "send_message"
        ]
    );
}

#[test]
fn a_recipient_never_sees_mail_that_was_cancelled_unread() {
    let world = World::new();
    let _run = agent(&world, &[], &["--name", "api"]);
    let api = token(&world, &["--scope", "message", "--session", "api"]);
    let sent = id(&world.json(&["messages", "send", "--to", "api", "Delete it all"]));
    assert_eq!(succeeded(world.as_holder(&api, &["show", &sent]))["message"]["text"], "");
    assert_eq!(world.json(&["cancel", &sent])["stage"], "cancelled");
    assert_eq!(succeeded(world.as_holder(&api, &["messages", "list"]))[0]["message"]["text"], "");
    assert_eq!(
        world.refused(&[
            "credentials",
            "issue",
            "--label",
            "x",
            "--scope",
            "message",
            "--session",
            "api",
            "--project",
            "other"
        ])["code"],
        "wrong_project"
    );
}
