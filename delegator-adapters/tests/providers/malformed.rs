//! Frames that do not fit their types: a request is refused, and nothing else becomes evidence.

use delegator_adapters::provider::{Acp, Agent, Claude, Codex, Failure};
use delegator_core::{Ask, Reply};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, DENY, Desk, answer, settings},
    transcript::{Player, load, until_asked},
};

/// Plays a recording with `change` applied to each of the agent's frames.
fn play_changed(
    agent: &dyn Agent,
    name: &str,
    replies: &[Reply],
    change: impl Fn(&mut Value),
) -> Desk {
    let mut player = Player::new(agent, replies);
    let recorded = load(agent, name);
    let mut frames = recorded.clone();
    for (from_agent, frame) in &mut frames {
        if *from_agent {
            change(frame);
        }
        player.step(*from_agent, frame);
    }
    assert_ne!(frames, recorded, "{name} has a frame to change");
    player.desk
}

/// Puts a value at this place, in each frame that has the place.
fn set(place: &str, value: Value) -> impl Fn(&mut Value) {
    move |frame| frame.pointer_mut(place).into_iter().for_each(|old| *old = value.clone())
}

fn remove(parent: &str, name: &str) -> impl Fn(&mut Value) {
    move |frame| {
        frame
            .pointer_mut(parent)
            .and_then(Value::as_object_mut)
            .map(|members| members.remove(name));
    }
}

/// Why the first request was refused, once it is checked that the agent was told the same.
fn refusal(agent: &dyn Agent, name: &str, change: impl Fn(&mut Value)) -> String {
    let desk = play_changed(agent, name, &[], change);
    let Ask::Unsupported { reason, .. } = desk.asked()[0].ask() else {
        panic!("{name} was carried")
    };
    let tells = |frame: &Value| {
        frame["error"]["message"] == *reason || frame["response"]["error"] == *reason
    };
    assert!(desk.written.iter().any(tells), "{name} is refused natively");
    reason.trim_start_matches("the request cannot be read: ").to_owned()
}

#[test]
fn a_request_that_does_not_parse_is_refused_with_its_cause_and_no_value() {
    let secret = || json!("hunter2");
    for (reason, expected) in [
        (
            refusal(&Codex, "question_plan", remove("/params/questions/1", "id")),
            "questions[1]: missing field `id`",
        ),
        (
            refusal(&Codex, "question_plan", set("/params/questions/1/isSecret", secret())),
            "questions[1].isSecret: expected a boolean",
        ),
        (
            refusal(&Codex, "command_accept", set("/params/cwd", json!(["/"]))),
            "cwd: expected a string",
        ),
        (
            refusal(&Codex, "permissions_grant", remove("/params", "permissions")),
            "missing field `permissions`",
        ),
        (
            refusal(&Codex, "file_change_accept", remove("/params/item/changes/0", "path")),
            "the list of changed files cannot be read: [0]: missing field `path`",
        ),
        (
            refusal(&Codex, "mcp_elicitation", set("/params/_meta/codex_approval_kind", json!(1))),
            "_meta.codex_approval_kind: expected a string",
        ),
        (refusal(&Claude, "bash_allow", remove("/request", "input")), "missing field `input`"),
        (refusal(&Claude, "bash_allow", set("/request", Value::Null)), "expected an object"),
        (
            refusal(&Claude, "bash_allow", set("/request_id", json!(7))),
            "the request's id is not text",
        ),
        (
            refusal(
                &Claude,
                "question_answered",
                set("/request/input/questions/0/options/1", secret()),
            ),
            "questions: [0].options[1]: expected an object",
        ),
        (
            refusal(
                &Acp,
                "gemini-permission-allow",
                remove("/params/toolCall/content/0", "newText"),
            ),
            "toolCall.content[0]: missing field `newText`",
        ),
        (
            refusal(&Acp, "gemini-permission-reject", remove("/params/options/0", "optionId")),
            "options[0]: missing field `optionId`",
        ),
        (
            refusal(&Acp, "opencode-permission-reject", set("/params/update/title", json!([]))),
            "an update of the request's call cannot be read: title: expected a string",
        ),
    ] {
        assert_eq!(reason, expected);
    }
}

#[test]
fn an_async_question_that_does_not_parse_is_recorded_as_refused() {
    let desk =
        play_changed(&Codex, "question_async", &[], remove("/params/item/questions/0", "title"));
    let Ask::Unsupported { reason, .. } = desk.asked()[0].ask() else { panic!("it was carried") };
    assert_eq!(reason, "the request cannot be read: [0]: missing field `title`");
}

#[test]
fn unknown_fields_change_nothing() {
    let extend = |frame: &mut Value| {
        for place in
            ["", "/params", "/params/item", "/params/update", "/params/toolCall", "/request"]
        {
            if let Some(object @ Value::Object(_)) = frame.pointer_mut(place) {
                object["novel"] = json!({"type": [1]});
            }
        }
    };
    for (agent, name) in [
        (&Codex as &dyn Agent, "command_decline"),
        (&Claude, "bash_deny"),
        (&Acp, "gemini-permission-reject"),
    ] {
        assert_eq!(play_changed(agent, name, &[DENY], extend).states(), ["completed did_not_run"]);
    }
}

#[test]
fn a_turns_end_survives_an_odd_field_and_completes_only_on_its_own_word() {
    let codex = || (&Codex as &dyn Agent, "question_plan", answer(&["First", "free text"]));
    let claude = || (&Claude as &dyn Agent, "question_answered", answer(&["Blue"]));
    let acp = (&Acp as &dyn Agent, "gemini-permission-reject", DENY);
    for ((agent, name, reply), place, state) in [
        (codex(), "/params/turn/error", "completed"),
        (codex(), "/params/turn/status", "native_acknowledged"),
        (claude(), "/result", "completed"),
        (claude(), "/terminal_reason", "native_acknowledged"),
        (acp, "/result/stopReason", "native_acknowledged did_not_run"),
    ] {
        let desk = play_changed(agent, name, &[reply], set(place, json!(7)));
        assert_eq!((desk.states(), desk.working), (vec![state.to_owned()], false), "{place}");
    }
}

#[test]
fn an_echo_that_cannot_be_read_leaves_an_answer_uncertain() {
    let reply = [answer(&["First", "free text"])];
    let codex = play_changed(&Codex, "question_plan", &reply, remove("/params/item", "output"));
    let blue = [answer(&["Blue"])];
    let claude = play_changed(
        &Claude,
        "question_answered",
        &blue,
        set("/tool_use_result/answers", json!(7)),
    );
    let acp = play_changed(&Acp, "claude-elicitation", &blue, |frame| {
        if frame.pointer("/params/update/_meta/claudeCode/toolResponse").is_some() {
            remove("/params/update", "toolCallId")(frame);
        }
    });
    for desk in [codex, claude, acp] {
        assert_eq!(desk.states()[0], "uncertain");
    }
}

#[test]
fn a_result_whose_denial_cannot_be_read_does_not_show_that_the_action_ran() {
    let desk = play_changed(&Claude, "bash_deny", &[DENY], |frame| {
        set("/message/content/0/is_error", json!("yes"))(frame);
        set("/tool_result_meta", json!("denied"))(frame);
    });
    assert_eq!(desk.states(), ["native_acknowledged"]);
}

#[test]
fn a_frame_that_was_dropped_is_not_taken_for_one_that_never_came() {
    // Each pair differs only in a frame that cannot be read, where the acknowledgement would be.
    for (unreadable, state) in [(false, "not_delivered"), (true, "uncertain")] {
        let mut desk = until_asked(&Claude, "bash_allow");
        desk.reply(0, ALLOW).unwrap();
        desk.message("And then?").unwrap();
        let uuid = desk.last_written()["uuid"].clone();
        if unreadable {
            desk.read(&json!({"type": "control_response", "response": {"request_id": 7}}));
            desk.read(&json!({"type": "command_lifecycle", "command_uuid": uuid, "state": 7}));
        }
        let content = json!([{"type": "tool_result", "tool_use_id": "toolu_p"}]);
        let meta = json!([{"id": "toolu_p", "call_ended": "interrupted"}]);
        desk.read(
            &json!({"type": "user", "message": {"content": content}, "tool_result_meta": meta}),
        );
        desk.read(
            &json!({"type": "command_lifecycle", "command_uuid": uuid, "state": "cancelled"}),
        );
        assert_eq!([desk.asked()[0].state(), desk.messages()[1].state()], [state; 2]);

        let mut desk = until_asked(&Codex, "command_accept");
        desk.message("And then?").unwrap();
        let turn = json!({"id": "u", "status": "interrupted"});
        desk.read(&json!({"id": desk.last_written()["id"], "result": {"turn": turn}}));
        if unreadable {
            desk.read(
                &json!({"method": "item/completed", "params": {"item": {"type": "userMessage"}}}),
            );
        }
        desk.read(&json!({"method": "turn/completed", "params": {"threadId": "t", "turn": turn}}));
        assert_eq!(desk.messages()[1].state(), state);
    }
}

#[test]
fn a_form_is_tied_to_no_call_while_an_unreadable_one_may_be_running() {
    let mut player = Player::new(&Codex, &[ALLOW, answer(&["teal"])]);
    for (from_agent, frame) in load(&Codex, "mcp_elicitation") {
        player.step(from_agent, &frame);
        if frame["method"] == "item/started" && frame["params"]["item"]["type"] == "mcpToolCall" {
            player.desk.read(
                &json!({"method": "item/started", "params": {"item": {"type": "mcpToolCall"}}}),
            );
        }
    }
    assert_eq!(player.desk.states()[1], "uncertain");
}

#[test]
fn a_handshake_that_cannot_be_read_fails_with_its_cause() {
    let mut desk = Desk::open(&Acp, &settings());
    desk.read(&json!({"id": "initialize", "result": {"protocolVersion": 1}}));
    desk.read(&json!({"id": "session/new", "result": {"sessionId": "s", "modes": "auto"}}));
    let why = "the agent's response to session/new cannot be read: modes: expected an object";
    assert_eq!(desk.failure, Some(Failure::Other(why.into())));

    let desk = play_changed(&Codex, "command_accept", &[], remove("/result/thread", "id"));
    let why = "Codex's response to thread/start cannot be read: thread: missing field `id`";
    assert_eq!(desk.failure, Some(Failure::Other(why.into())));
}
