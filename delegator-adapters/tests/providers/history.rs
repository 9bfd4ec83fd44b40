//! What each provider's saved history settles about a reply whose bridge died.

use std::{fs, path::Path};

use delegator_adapters::provider::{Agent, Claude, Codex, HistoryPlace};
use delegator_core::{Answer, Basis, Reply};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, DENY, Desk, answer},
    transcript::until_asked,
};

fn replied(agent: &dyn Agent, name: &str, reply: Reply) -> Desk {
    let mut desk = until_asked(agent, name);
    desk.reply(0, reply).expect("the request is open");
    desk
}

fn place(desk: &Desk, home: &Path) -> HistoryPlace {
    HistoryPlace {
        native: desk.bound[0].0.clone(),
        history: None,
        folder: home.into(),
        executable: "unused".into(),
        args: Vec::new(),
        env: ["HOME", "USERPROFILE"].map(|name| (name.into(), home.into())).into(),
    }
}

fn lines(rows: &[&Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// Saves a history where the agent would, and reads it.
fn with_history<T>(
    agent: &dyn Agent,
    desk: &Desk,
    text: &str,
    read: impl Fn(&HistoryPlace) -> T,
) -> T {
    let home = tempfile::tempdir().expect("a folder");
    let mut place = place(desk, home.path());
    let folder = home.path().join(".claude/projects/-workspace");
    let file = folder.join(format!("{}.jsonl", place.native));
    fs::create_dir_all(folder).and_then(|()| fs::write(&file, text)).expect("a file");
    place.history = (agent.provider().as_str() == "codex").then(|| file.display().to_string());
    read(&place)
}

fn settle(agent: &dyn Agent, desk: &Desk, text: &str) -> String {
    with_history(agent, desk, text, |place| desk.asked()[0].reconciled(agent, place))
}

fn codex_event(desk: &Desk, mut payload: Value) -> Value {
    payload["turn_id"] = desk.asked()[0].key.split('/').nth(2).into();
    json!({"type": "event_msg", "payload": payload})
}

fn codex_output(call: &str, output: &str) -> Value {
    json!({"type": "response_item", "payload": {"type": "function_call_output", "call_id": call, "output": output}})
}

#[test]
fn a_rollout_settles_an_answer() {
    let desk = replied(&Codex, "question_plan", answer(&["First", Answer::SECRET]));
    let arguments = json!({"questions": [{"id": "colour"}, {"id": "token"}]}).to_string();
    let call = json!({"type": "response_item", "payload": {"type": "function_call", "call_id": "call_q", "arguments": arguments}});
    let output = |token| {
        let answers = json!({"token": {"answers": [token]}, "colour": {"answers": ["First"]}});
        codex_output("call_q", &json!({"answers": answers}).to_string())
    };
    let (kept, done) = (output("hunter2"), codex_event(&desk, json!({"type": "task_complete"})));
    let failed = codex_event(&desk, json!({"type": "task_complete", "error": {}}));
    let copy = json!({"type": "verified_answer", "payload": kept["payload"]});
    let mut odd_output = kept.clone();
    odd_output["payload"]["output"] = json!(7);
    let mut odd_call = call.clone();
    odd_call["payload"]["arguments"] = json!("{}");
    for (text, state) in [
        (lines(&[&call, &kept, &done]), "completed"),
        (lines(&[&call, &kept, &failed]), "native_acknowledged"),
        (lines(&[&call, &kept]), "native_acknowledged"),
        (lines(&[&call, &output(" "), &done]), "not_delivered"),
        (lines(&[&call, &codex_output("call_q", "aborted")]), "not_delivered"),
        (lines(&[&call, &copy]) + "{\"torn", "not_delivered"),
        // A row that cannot be read might have been the answer.
        (lines(&[&call]) + "{\"damaged\n", "uncertain"),
        (lines(&[&call, &odd_output, &done]), "uncertain"),
        (lines(&[&odd_call, &kept, &done]), "uncertain"),
        (lines(&[&call, &codex_output("call_q", &"x".repeat(17 << 20)), &done]), "uncertain"),
        (String::new(), "uncertain"),
    ] {
        assert_eq!(settle(&Codex, &desk, &text), state, "{text:.600}");
    }
    let record = desk.asked()[0].record();
    let found = with_history(&Codex, &desk, &lines(&[&call, &kept]), |place| {
        Codex.read_history(&record, place)
    });
    assert_eq!(found[0].basis, Basis::Inferred);
    assert!(!found[0].detail.contains("hunter2"));
}

#[test]
fn a_rollout_settles_a_decision_only_by_its_item() {
    for (reply, item, output, state) in [
        (ALLOW, json!({"id": "call_x", "status": "failed", "exit_code": 3}), "", "completed ran"),
        (
            ALLOW,
            json!({"id": "call_x", "status": "declined"}),
            "aborted",
            "not_delivered did_not_run",
        ),
        (
            DENY,
            json!({"id": "call_x", "status": "declined"}),
            "rejected by user",
            "completed did_not_run",
        ),
        (DENY, json!({"id": "call_x", "status": "declined"}), "aborted", "uncertain did_not_run"),
        (ALLOW, json!({"id": "another", "status": "completed"}), "aborted", "uncertain"),
    ] {
        let desk = replied(&Codex, "command_accept", reply);
        let item = codex_event(&desk, json!({"type": "item_completed", "item": item}));
        assert_eq!(settle(&Codex, &desk, &lines(&[&item, &codex_output("call_x", output)])), state);
    }
}

fn claude_result(call: &str, mut row: Value) -> Value {
    (row["type"], row["uuid"]) = ("user".into(), "result".into());
    row["message"] = json!({"content": [{"type": "tool_result", "tool_use_id": call, "is_error": row.get("toolDenialKind").is_some()}]});
    row
}

fn claude_end(parent: &str) -> Value {
    json!({"type": "assistant", "parentUuid": parent, "uuid": "end", "message": {"stop_reason": "end_turn"}})
}

#[test]
fn claudes_transcript_settles_an_answer_only_by_presence() {
    let desk = replied(&Claude, "question_answered", answer(&["Blue"]));
    let from = |source| {
        let decision = json!({"decision": "accept", "source": source});
        claude_result(
            "toolu_q",
            json!({"toolUseResult": {"answers": {"Which colour?": "Blue"}}, "permissionDecision": decision}),
        )
    };
    let denied = |kind| claude_result("toolu_q", json!({"toolDenialKind": kind}));
    let kept = from("user_temporary");
    let prompt = json!({"type": "user", "parentUuid": "result", "uuid": "next", "message": {"content": "Go on."}});
    for (rows, state) in [
        (vec![&kept, &claude_end("result")], "completed"),
        (vec![&kept], "native_acknowledged"),
        (vec![&kept, &prompt, &claude_end("next")], "native_acknowledged"),
        (vec![&from("hook")], "not_delivered"),
        (vec![&denied("user-rejected")], "not_delivered"),
        (vec![&denied("interrupted")], "uncertain"),
        (vec![&kept, &kept], "uncertain"),
        (vec![], "uncertain"),
    ] {
        assert_eq!(settle(&Claude, &desk, &lines(&rows)), state, "{rows:?}");
    }
}

#[test]
fn claudes_transcript_shows_that_a_killed_command_had_started() {
    let desk = replied(&Claude, "bash_allow", ALLOW);
    let started = json!({"type": "call-started", "toolUseId": "toolu_p"});
    let closed = claude_result(
        "toolu_p",
        json!({"toolDenialKind": "interrupted", "toolCallEnded": "end_unknown"}),
    );
    assert_eq!(settle(&Claude, &desk, &lines(&[&started, &closed])), "native_acknowledged ran");
    assert_eq!(settle(&Claude, &desk, &lines(&[&closed])), "uncertain");
}

#[test]
fn a_saved_message_is_acknowledged_and_a_missing_history_proves_nothing() {
    let (codex, claude) =
        (until_asked(&Codex, "question_plan"), until_asked(&Claude, "bash_allow"));
    let item = json!({"type": "UserMessage", "client_id": codex.slips[0].id});
    let rows = [
        codex_event(&codex, json!({"type": "item_completed", "item": item})),
        json!({"type": "attachment", "attachment": {"source_uuid": claude.last_written()["uuid"]}}),
    ];
    for (agent, desk) in [(&Codex as &dyn Agent, &codex), (&Claude, &claude)] {
        let settle = |place: &HistoryPlace| desk.slips[0].reconciled(agent, place);
        assert_eq!(
            with_history(agent, desk, &lines(&[&rows[0], &rows[1]]), settle),
            "native_acknowledged"
        );
        assert_eq!(with_history(agent, desk, "", settle), "uncertain");
        assert_eq!(settle(&place(desk, Path::new("/nowhere"))), "uncertain");
    }
}

#[cfg(unix)]
#[test]
fn an_acp_replay_settles_only_a_completed_call() {
    use delegator_adapters::provider::Acp;

    use crate::transcript::{Player, load};

    let frames = load(&Acp, "gemini-kill-pending");
    let restart = frames.iter().rposition(|(_, frame)| frame["method"] == "initialize").unwrap();
    let mut player = Player::new(&Acp, &[ALLOW, DENY]);
    frames[..restart].iter().for_each(|(from_agent, frame)| player.step(*from_agent, frame));
    let mut desk = player.desk;
    desk.reply(2, ALLOW).unwrap();

    let home = tempfile::tempdir().unwrap();
    let replayed = frames[restart..].iter().filter(|(from_agent, _)| *from_agent);
    let replayed = lines(&replayed.map(|(_, frame)| frame).collect::<Vec<_>>())
        .replace(r#""id":101"#, r#""id":"initialize""#)
        .replace(r#""id":102"#, r#""id":"session/load""#)
        .replace("Write allowed.txt.", &format!("[Delegator message {}]", desk.slips[0].id));
    fs::write(home.path().join("frames"), replayed).unwrap();
    let mut place = place(&desk, home.path());
    (place.executable, place.args) = ("/bin/cat".into(), vec!["frames".into(), "-".into()]);
    let states: Vec<_> = desk.slips.iter().map(|slip| slip.reconciled(&Acp, &place)).collect();
    assert_eq!(states[..2], ["native_acknowledged"; 2]);
    assert_eq!(states[2..], ["uncertain"; 4]);

    place.args = vec!["missing".into()];
    assert_eq!(desk.slips[1].reconciled(&Acp, &place), "uncertain");
}
