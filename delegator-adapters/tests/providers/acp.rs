use delegator_adapters::provider::{Acp, Failure};
use delegator_core::{Action, Answer, Basis, Reach, Reply};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, DENY, Desk, answer, given, settings},
    transcript::{check, play, until_asked},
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
            ("opencode-permission-parallel", &[DENY, ALLOW], &[denied, "withdrawn"]),
            // The third command exits 3, and `failed` does not tell that from a refusal.
            ("claude-permission-allow", &[ALLOW; 3], &[ran, ran, "uncertain"]),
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
    assert_eq!(desk.asked()[0].reaches(), [Reach::Once, Reach::Lasting]);
    assert!(
        desk.written.iter().any(|frame| frame["error"]["code"] == -32601),
        "no file is written for it"
    );

    let desk = play(&Acp, "gemini-permission-allow", &[ALLOW; 3]);
    let command = Action::Command { command: "sleep 3; touch b.txt".into(), folder: None };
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
