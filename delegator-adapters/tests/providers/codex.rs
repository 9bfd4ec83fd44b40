use delegator_adapters::provider::{Agent, Codex, Failure, McpServer, RunSettings};
use delegator_core::{Action, Basis, Evidence, Fact, FieldKind, Reach, Reply, Route, Source};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, DENY, Desk, answer, settings},
    transcript::{Player, check, load, play, until_asked},
};

#[test]
fn recorded_sessions_reach_their_stages() {
    let first = [answer(&["First"])];
    let grant = Reply::Allow { choice: 0, reach: Reach::Turn };
    check(
        &Codex,
        &[
            ("question_plan", &[answer(&["First", "free text"])], &["completed"]),
            ("question_then_model_failure", &first, &["native_acknowledged"]),
            ("question_interrupt_then_late_reply", &[answer(&["Late"])], &["withdrawn"]),
            ("question_from_script_abandoned", &[], &["withdrawn"]),
            // With no echo and no rollout, `resolved` and a completed turn prove nothing.
            ("question_default_enabled", &first, &["uncertain"]),
            ("question_from_script_yielded", &[answer(&["Owner text"])], &["uncertain"]),
            (
                "question_two_in_one_response",
                &[answer(&["First"]), answer(&["Second"])],
                &["uncertain"; 2],
            ),
            ("fault_resume_in_same_process", &first, &["completed"]),
            ("command_accept", &[ALLOW], &["completed ran"]),
            ("command_decline", &[DENY], &["completed did_not_run"]),
            ("command_interrupted", &[ALLOW], &["withdrawn"]),
            ("command_two_pending", &[ALLOW, DENY], &["completed did_not_run", "completed ran"]),
            ("file_change_accept", &[ALLOW], &["completed ran"]),
            ("file_change_decline", &[DENY], &["completed did_not_run"]),
            ("permissions_grant", &[grant], &["completed ran"]),
            ("permissions_deny", &[DENY], &["completed did_not_run"]),
            ("mcp_elicitation", &[ALLOW, answer(&["teal"])], &["completed ran", "completed"]),
        ],
    );
}

#[test]
fn an_answer_is_acknowledged_by_its_echo() {
    let desk = play(&Codex, "question_plan", &[answer(&["First", "free text"])]);
    let slip = desk.asked()[0];
    let kinds: Vec<_> = slip.question().fields.iter().map(|field| field.kind).collect();
    assert_eq!(kinds, [FieldKind::One, FieldKind::Secret]);
    assert!((9_000..11_000).contains(&slip.question().answer_bytes_max));
    assert_eq!(slip.acceptance().basis, Basis::Direct);
    assert!(slip.acceptance().detail.contains("function_call_output for call_q"));
    assert!(slip.evidence.iter().all(|found| !found.detail.contains("free text")));
    assert_eq!(desk.messages()[0].state(), "completed");
    assert_eq!(desk.said, [(None, "done".to_owned())]);
}

#[test]
fn a_blank_or_different_echo_is_not_delivered_but_fits_a_decline() {
    let states = |name, reply| play(&Codex, name, &[reply]).states();
    assert_eq!(states("question_reply_malformed", answer(&["First"])), ["not_delivered"]);
    assert_eq!(states("question_plan", answer(&["Second", "free text"])), ["not_delivered"]);
    assert_eq!(states("question_reply_malformed", Reply::Decline), ["completed"]);
}

#[test]
fn a_thread_without_echoes_completes_from_history() {
    let mut player = Player::new(&Codex, &[answer(&["First"])]);
    player.desk.history =
        Box::new(|_| vec![Evidence::direct(Fact::Accepted, "row").seen_in(Source::History)]);
    for (from_agent, frame) in load(&Codex, "question_default_enabled") {
        player.step(from_agent, &frame);
    }
    assert_eq!(player.desk.states(), ["completed"]);
}

#[test]
fn an_async_question_outlives_its_turn_and_is_answered_by_a_message() {
    let mut player = Player::new(&Codex, &[]);
    let frames = load(&Codex, "question_async");
    let answered_at = frames.iter().rposition(|(from_agent, _)| !from_agent).unwrap();
    frames[..answered_at].iter().for_each(|(from_agent, frame)| player.step(*from_agent, frame));
    let mut desk = player.desk;
    assert_eq!((desk.states(), desk.working), (vec!["pending".to_owned()], false));
    assert_eq!(desk.asked()[0].question().route, Route::Message);

    desk.reply(0, answer(&["Blue", "It is calm."])).unwrap();
    let sent = desk.last_written().clone();
    let text = sent["params"]["input"][0]["text"].as_str().unwrap();
    assert!(text.contains("> Question: Which colour?\nAnswer: Blue"), "{text}");
    for (_, frame) in &frames[answered_at + 1..] {
        let frame = frame.to_string().replace("answer-1", sent["id"].as_str().unwrap());
        desk.with(|codec| codec.read(&frame));
    }
    assert_eq!(desk.states(), ["completed"]);
}

#[test]
fn an_interrupt_drops_a_queued_message() {
    let mut player = Player::new(&Codex, &[]);
    for (from_agent, mut frame) in load(&Codex, "message_steer_lost_on_interrupt") {
        // The recording used `turn/steer`, whose result names the turn in another way.
        if let Some(turn) = frame.pointer("/result/turnId").cloned() {
            frame["result"] = json!({"turn": {"id": turn}});
        }
        player.step(from_agent, &frame);
    }
    assert_eq!(player.desk.messages()[1].state(), "not_delivered");
}

#[test]
fn an_unknown_request_is_refused_at_once_and_visibly() {
    let desk = play(&Codex, "dynamic_tool", &[]);
    assert_eq!(desk.states(), ["refused"; 2]);
    assert_eq!(
        (&desk.last_written()["id"], &desk.last_written()["error"]["code"]),
        (&json!(1), &json!(-32601))
    );
}

#[test]
fn a_sub_agent_asks_under_its_name_after_the_main_turn() {
    let desk = until_asked(&Codex, "sub_agent");
    assert_eq!((desk.messages()[0].state().as_str(), desk.idles), ("completed", 0));
    assert_eq!(desk.asked()[0].thread(), Some("/root/helper"));
    check(&Codex, &[("sub_agent", &[ALLOW], &["completed ran"])]);
}

#[test]
fn a_form_is_answered_while_an_approval_is_open() {
    let mut desk = until_asked(&Codex, "command_accept");
    let schema = json!({"properties": {"size": {"type": "integer"}}});
    let params = json!({"serverName": "shop", "mode": "form", "requestedSchema": schema});
    desk.read(&json!({"id": 7, "method": "mcpServer/elicitation/request", "params": params}));
    desk.reply(1, answer(&["3"])).unwrap();
    assert_eq!(desk.last_written()["result"], json!({"action": "accept", "content": {"size": 3}}));
    desk.reply(0, ALLOW).unwrap();
    assert_eq!(desk.last_written()["id"], 0);
}

#[test]
fn the_owner_sees_the_exact_action_and_each_choice_with_its_reach() {
    let mut desk = until_asked(&Codex, "command_accept");
    let (command, folder) = ("/bin/bash -c 'touch made.txt'".into(), Some("/workspace".into()));
    assert_eq!(desk.asked()[0].permission().action, Action::Command { command, folder });
    assert_eq!(desk.asked()[0].reaches(), [Reach::Once, Reach::Lasting]);
    for wrong in [answer(&["yes"]), Reply::Allow { choice: 1, reach: Reach::Once }] {
        assert!(desk.reply(0, wrong).is_err());
    }
    desk.reply(0, desk.allow(0, 1)).unwrap();
    assert!(desk.last_written()["result"]["decision"]["acceptWithExecpolicyAmendment"].is_object());
    assert!(desk.reply(0, ALLOW).is_err(), "a request takes one reply");

    let desk = until_asked(&Codex, "file_change_accept");
    let Action::Files(files) = &desk.asked()[0].permission().action else { panic!() };
    assert_eq!(
        (files[0].path.as_str(), files[0].diff.as_str()),
        ("/workspace/made.txt", "+hello\n")
    );
    assert_eq!(
        until_asked(&Codex, "mcp_elicitation").asked()[0].reaches(),
        [Reach::Once, Reach::Session]
    );
}

#[test]
fn a_slow_command_completes_after_its_turn() {
    let mut frames = load(&Codex, "command_accept");
    let ends_command = |(_, frame): &(bool, Value)| frame["params"]["item"]["exitCode"] == 0;
    let (_, late) = frames.remove(frames.iter().position(ends_command).unwrap());
    let mut player = Player::new(&Codex, &[ALLOW]);
    frames.iter().for_each(|(from_agent, frame)| player.step(*from_agent, frame));
    assert_eq!(player.desk.states(), ["native_acknowledged open"]);
    player.desk.read(&late);
    assert_eq!(player.desk.states(), ["completed ran"]);
}

#[test]
fn a_request_that_is_turned_down_takes_no_reply() {
    let mut desk = until_asked(&Codex, "command_accept");
    let key = desk.asked()[0].key.clone();
    desk.with(|codec| codec.refuse(&key, "no execute scope"));
    assert_eq!(desk.last_written()["error"]["message"], "no execute scope");
    assert!(desk.reply(0, ALLOW).is_err());
}

fn shake_hands(settings: &RunSettings, account: Value, config: Value) -> Desk {
    let mut desk = Desk::open(&Codex, settings);
    desk.read(&json!({"id": "initialize", "result": {}}));
    desk.read(&json!({"id": "account/read", "result": account}));
    desk.read(&json!({"id": "config/read", "result": {"config": config}}));
    desk
}

#[test]
fn settings_last_for_the_run_and_keep_the_users_own() {
    let mut settings = settings();
    settings.mcp = Some(McpServer { command: "/bin/delegator".into(), args: vec!["mcp".into()] });
    settings.mode = Some("workspace-write".into());
    let user = json!({"features": {"code_mode": {"direct_only_tool_namespaces": ["theirs"]}}});
    for (resume, method) in [(None, "thread/start"), ("t1".parse().ok(), "thread/resume")] {
        settings.resume = resume;
        let desk = shake_hands(&settings, json!({}), user.clone());
        let params = &desk.last_written()["params"];
        assert_eq!(desk.last_written()["method"], method);
        assert_eq!(
            params["config"]["features.code_mode.direct_only_tool_namespaces"],
            json!(["theirs", "message_user"])
        );
        assert_eq!(params["config"]["mcp_servers.delegator"]["args"], json!(["mcp"]));
        assert_eq!(params["sandbox"], "workspace-write");
        assert_eq!(params["cwd"].as_str(), settings.resume.as_ref().map(|_| "/workspace"));
        assert!(params["approvalPolicy"].is_null());
    }
    settings.mode = Some("yolo".into());
    assert!(Codex.prepare(&settings).is_err_and(|error| error.to_string().contains("read-only")));
}

#[test]
fn no_account_fails_the_handshake() {
    let desk =
        shake_hands(&settings(), json!({"account": null, "requiresOpenaiAuth": true}), json!({}));
    assert!(matches!(desk.failure, Some(Failure::NotSignedIn(_))));
    assert_eq!(desk.last_written()["method"], "account/read");
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn the_native_binary_is_found_behind_the_launcher() {
    use std::{fs, os::unix::fs::PermissionsExt};

    for platform in ["codex-linux-x64", "codex/node_modules/@openai/codex-linux-x64"] {
        let root = tempfile::tempdir().unwrap();
        let scope = root.path().canonicalize().unwrap().join("@openai");
        let launcher = scope.join("codex/bin/codex.js");
        let native = scope.join(platform).join("vendor/x86_64-unknown-linux-musl/bin/codex");
        for file in [&launcher, &native] {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
            fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let link = root.path().join("codex");
        assert!(Codex.locate(Some(&link)).is_err());
        std::os::unix::fs::symlink(&launcher, &link).unwrap();
        assert_eq!(Codex.locate(Some(&link)).unwrap(), native);
    }
}
