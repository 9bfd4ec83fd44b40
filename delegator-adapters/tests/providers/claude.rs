use delegator_adapters::provider::{Agent, Claude, Failure};
use delegator_core::{Action, Answer, Reach, Reply};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, DENY, Desk, answer, given, settings},
    transcript::{check, play, until_asked},
};

#[test]
fn recorded_sessions_reach_their_stages() {
    let blue = [answer(&["Blue"])];
    check(
        &Claude,
        &[
            ("question_answered", &blue, &["completed"]),
            ("question_denied", &[Reply::Decline], &["completed"]),
            ("question_while_model_streams", &blue, &["completed"]),
            ("question_then_model_error", &blue, &["native_acknowledged"]),
            ("question_echoed_then_discarded", &blue, &["not_delivered"]),
            ("question_late_after_interrupt", &blue, &["withdrawn"]),
            ("hook_answers_first", &[], &["withdrawn"]),
            ("parallel_questions", &[answer(&["Blue"]), answer(&["Blue"])], &["completed"; 2]),
            ("bash_allow", &[ALLOW], &["completed ran"]),
            ("bash_allow_fails", &[ALLOW], &["completed ran"]),
            ("bash_deny", &[DENY], &["completed did_not_run"]),
            // Its result reads "rejected", though the command had begun.
            ("bash_interrupted_while_running", &[ALLOW], &["native_acknowledged"]),
            ("write_allow", &[ALLOW], &["completed ran"]),
            ("plan_approved", &[ALLOW], &["completed ran"]),
            ("plan_rejected", &[DENY], &["completed did_not_run"]),
            ("subagent_default", &[ALLOW], &["completed ran"]),
            ("subagent_foreground", &[ALLOW], &["completed ran"]),
        ],
    );
}

#[test]
fn a_successful_turn_that_lost_the_answer_is_not_delivered() {
    for name in ["question_no_answers", "question_wrong_key"] {
        assert_eq!(play(&Claude, name, &[answer(&["Blue"])]).states(), ["not_delivered"], "{name}");
    }
}

#[test]
fn a_question_on_the_permission_channel_takes_no_allow() {
    let mut desk = until_asked(&Claude, "question_answered");
    assert_eq!(desk.asked()[0].question().fields[0].prompt, "Which colour?");
    let written = desk.written.len();
    assert!(desk.reply(0, ALLOW).is_err());
    assert_eq!(desk.written.len(), written);
}

#[test]
fn a_form_takes_free_text_several_choices_and_notes() {
    let fields = |checks| {
        let text = "Green, \"dark\"\nsecond line é\u{2028}end";
        Reply::Answer(Answer(vec![
            given(&[text], None),
            given(checks, None),
            given(&["Wide"], Some("Keep it narrow.")),
        ]))
    };
    assert_eq!(
        play(&Claude, "question_multi", &[fields(&["Lint", "Test"])]).states(),
        ["completed"]
    );
    let desk = play(&Claude, "question_multi", &[fields(&["Lint, fast", "Test"])]);
    let input = &desk.last_written()["response"]["response"]["updatedInput"];
    assert_eq!(input["answers"]["Which checks?"], "\"Lint, fast\", Test");
    assert_eq!(input["annotations"], json!({"Which layout?": {"notes": "Keep it narrow."}}));
}

#[test]
fn a_sub_agents_permission_is_answerable_after_the_result() {
    let desk = until_asked(&Claude, "subagent_default");
    assert_eq!((desk.messages()[0].state().as_str(), desk.idles), ("completed", 0));
    assert_eq!(desk.asked()[0].thread(), Some("Probe"));
}

#[test]
fn a_servers_form_is_a_question_inside_an_allowed_call() {
    let desk = play(
        &Claude,
        "mcp_elicitation",
        &[ALLOW, answer(&["Alder"]), ALLOW, answer(&["Birch"]), ALLOW, Reply::Decline],
    );
    let ran = "completed ran";
    // The second form's echo holds other content.
    assert_eq!(desk.states()[..6], [ran, "completed", ran, "uncertain", ran, "completed"]);
}

#[test]
fn an_unknown_request_is_refused_at_once_and_visibly() {
    let desk = until_asked(&Claude, "hook_callback");
    assert_eq!(desk.states(), ["refused"]);
    assert_eq!(desk.last_written()["response"]["subtype"], "error");
}

#[test]
fn messages_complete_behind_a_turn_or_a_question() {
    for (name, replies) in
        [("message_mid_turn_next_turn", vec![]), ("message_while_question", vec![answer(&["Red"])])]
    {
        let desk = play(&Claude, name, &replies);
        assert!(
            desk.messages().len() == 2 && desk.slips.iter().all(|slip| slip.state() == "completed"),
            "{name}"
        );
        let mut sent = desk.written.iter().filter(|frame| frame["type"] == "user");
        assert!(sent.all(|frame| frame["client_composed"] == true));
    }
}

#[test]
fn a_wider_choice_returns_one_suggestion() {
    let mut desk = until_asked(&Claude, "bash_allow");
    assert_eq!(
        desk.asked()[0].reaches(),
        [Reach::Once, Reach::Session, Reach::Session, Reach::Session, Reach::Lasting]
    );
    desk.reply(0, desk.allow(0, 1)).unwrap();
    let rules = json!([{"toolName": "Bash", "ruleContent": "touch made.txt"}]);
    assert_eq!(
        desk.last_written()["response"]["response"]["updatedPermissions"],
        json!([{"type": "addRules", "rules": rules, "behavior": "allow", "destination": "session"}])
    );
}

#[test]
fn the_owner_sees_the_whole_action() {
    let mut desk = until_asked(&Claude, "plan_approved");
    let mut ask = |tool: &str, input: Value| {
        let request = json!({"subtype": "can_use_tool", "tool_name": tool, "input": input, "decision_reason": "\u{1b}[1mRisky\u{1b}[0m"});
        desk.read(&json!({"type": "control_request", "request_id": tool, "request": request}));
        desk.asked().last().unwrap().permission().clone()
    };
    let edit =
        ask("Edit", json!({"file_path": "/a", "old_string": "x\ny\n", "new_string": "x\nz\n"}));
    let Action::Files(files) = edit.action else { panic!() };
    assert_eq!(files[0].diff, "@@ -1,2 +1,2 @@\n x\n-y\n+z\n");
    let bash = ask("Bash", json!({"command": "ls"}));
    assert_eq!(bash.reason.as_deref(), Some("Risky"));
    assert_eq!(
        desk.asked()[0].permission().action,
        Action::Plan("# Plan\n1. Add a file.\n".into())
    );

    desk.reply(0, Reply::Deny { reason: Some("Add tests.".into()) }).unwrap();
    assert_eq!(
        desk.last_written()["response"]["response"]["message"],
        "The owner denied this. Reason: Add tests."
    );
}

fn respond(desk: &mut Desk, body: Value) {
    let response = json!({"subtype": "success", "request_id": desk.last_written()["request_id"], "response": body});
    desk.read(&json!({"type": "control_response", "response": response}));
}

#[test]
fn automatic_review_stays_only_if_the_user_chose_it() {
    for (chosen, last) in [(Value::Null, "set_permission_mode"), (json!("auto"), "get_settings")] {
        let mut desk = Desk::open(&Claude, &settings());
        respond(&mut desk, json!({"current_permission_mode": "auto"}));
        respond(&mut desk, json!({"effective": {"permissions": {"defaultMode": chosen}}}));
        assert_eq!(desk.last_written()["request"]["subtype"], last);
        assert_eq!(desk.codec.accepts_messages(), chosen == "auto");
    }
}

#[test]
fn a_resumed_session_is_asked_its_id_before_any_message() {
    let mut settings = settings();
    settings.resume = Some("asked-for".parse().unwrap());
    let status = json!({"sections": [{"rows": [{"label": "Session ID", "value": "another"}]}]});
    for (status, bound) in [(status, "another"), (json!({}), "asked-for")] {
        let mut desk = Desk::open(&Claude, &settings);
        respond(&mut desk, json!({}));
        assert_eq!(desk.last_written()["request"]["subtype"], "get_status");
        assert!(desk.bound.is_empty() && !desk.codec.accepts_messages());
        respond(&mut desk, status);
        assert_eq!(desk.bound, [(bound.parse().unwrap(), None)]);
    }
}

#[test]
fn a_start_fails_only_on_a_model_that_is_not_the_one_named() {
    let listed = json!([{"value": "haiku", "resolvedModel": "claude-sonnet-4-5"}]);
    for (named, taken, starts) in [
        ("Sonnet[1m]", "claude-sonnet-5-6", true),
        ("opusplan", "claude-sonnet-5-6", true),
        // The user has given the short name another meaning.
        ("haiku", "claude-sonnet-4-5", true),
        ("haiku", "claude-opus-5-6", false),
        ("claude-opus-4-1", "claude-opus-5-6", false),
    ] {
        let mut settings = settings();
        settings.model = Some(named.into());
        let mut desk = Desk::open(&Claude, &settings);
        respond(&mut desk, json!({"current_permission_mode": "default", "models": listed}));
        respond(&mut desk, json!({"applied": {"model": taken}}));
        assert_eq!(
            (desk.codec.accepts_messages(), desk.failure.is_none()),
            (starts, starts),
            "{named}"
        );
    }
}

#[test]
fn an_argument_may_repeat_a_setting_or_give_one_that_was_not_named() {
    for (mode, args) in [
        (Some("manual"), &["--permission-mode", "default"][..]),
        (Some("bypassPermissions"), &["--dangerously-skip-permissions"]),
        (None, &["--permission-mode=acceptEdits", "--model", "haiku"]),
    ] {
        let mut settings = settings();
        settings.mode = mode.map(Into::into);
        settings.args = args.iter().map(|&arg| arg.into()).collect();
        assert!(Claude.prepare(&settings).is_ok(), "{args:?}");
    }
}

#[test]
fn a_default_run_keeps_the_users_settings() {
    let mut settings = settings();
    let args = Claude.prepare(&settings).unwrap().args.join(" ");
    for flag in [
        "--setting-sources",
        "--strict-mcp-config",
        "--permission-mode",
        "--allowed",
        "--dangerously",
    ] {
        assert!(!args.contains(flag), "{args}");
    }
    (settings.plan, settings.mode) = (true, Some("acceptEdits".into()));
    assert!(Claude.prepare(&settings).is_err());
}

#[test]
fn a_rejected_key_fails_without_waiting_for_every_retry() {
    let mut desk = until_asked(&Claude, "question_answered");
    for attempt in [1, 2] {
        assert_eq!(desk.failure, None);
        desk.read(&json!({"type": "system", "subtype": "api_retry", "attempt": attempt, "error": "authentication_failed"}));
    }
    assert!(matches!(desk.failure, Some(Failure::NotSignedIn(_))));
    let desk = play(&Claude, "question_then_model_error", &[answer(&["Blue"])]);
    assert_eq!(desk.turn_failures, [Failure::Other("API Error: 400 scripted failure".into())]);
}
