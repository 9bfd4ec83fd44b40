//! Claude's circumstances and results, where the native suite cannot bring the real agent to them.

use std::fs;

use delegator_adapters::provider::{Agent, Claude, HistoryPlace};
use delegator_core::{
    Action,
    Circumstance::{self, Description, Right, Title, Warning, Withheld},
    Evidence, Fact, Reach, Reply,
};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, DENY, Desk},
    transcript::{play, until_asked},
};

/// A desk whose second request is for the call `call`, with these fields.
fn asking(tool: &str, input: Value, mut request: Value) -> Desk {
    let mut desk = until_asked(&Claude, "bash_allow");
    request["subtype"] = "can_use_tool".into();
    request["tool_use_id"] = "call".into();
    request["tool_name"] = tool.into();
    request["input"] = input;
    desk.read(&json!({"type": "control_request", "request_id": "r", "request": request}));
    desk
}

fn allowed(tool: &str, input: Value) -> Desk {
    let mut desk = asking(tool, input, json!({}));
    desk.reply(1, ALLOW).expect("the request is open");
    desk
}

fn message(is_error: bool) -> Value {
    json!({"content": [{"type": "tool_result", "tool_use_id": "call", "is_error": is_error}]})
}

fn accepted() -> Value {
    json!({"decision": "accept", "source": "user_temporary"})
}

fn returns(desk: &mut Desk, output: &Value) {
    let meta = json!([{"id": "call", "permission_decision": accepted()}]);
    let message = message(output.is_string());
    desk.read(&json!({"type": "user", "message": message, "tool_use_result": output, "tool_result_meta": meta}));
}

fn result(found: &[Evidence]) -> Option<(Fact, &str)> {
    let result = found.iter().find(|found| matches!(found.fact, Fact::Succeeded | Fact::Failed))?;
    Some((result.fact, &result.detail))
}

#[test]
fn every_mark_on_a_request_is_shown_even_an_unpublished_one() {
    let request = json!({
        "title": "\u{1b}[1mTidy up\u{1b}[0m",
        "description": "Removes the cache",
        "display_name": "Shell",
        "decision_reason_type": "classifier",
        "matched_ask_rule": {"source": "userSettings", "tool_name": "Bash", "rule_content": "rm *"},
        "auto_mode_unchecked": true,
        "default_to_no": true,
        "runs_as": "root",
        "auto_mode_offered": true,
        "server_policy_ask_only": true,
        "permission_suggestions": [{"type": "setMode", "mode": "acceptEdits", "destination": "session"}],
    });
    let input = json!({"command": "rm x", "allowed_domains": ["example.test"], "nice": 5});
    let desk = asking("Bash", input, request);
    assert_eq!(
        desk.asked()[1].circumstances,
        [
            Right("connect to example.test, if Claude is in auto mode".into()),
            Circumstance::detail("nice", "5"),
            Warning("Claude's auto mode would not allow it.".into()),
            Warning("Auto mode's safety check did not run on it.".into()),
            Warning("Claude's own dialog would default to no.".into()),
            Circumstance::detail("asked because of", "the ask rule Bash(rm *) in userSettings"),
            Title("Tidy up".into()),
            Description("Removes the cache".into()),
            Circumstance::detail("display name", "Shell"),
            Circumstance::detail("runs_as", "root"),
        ]
    );
    // Claude would drop the suggestion, so offering it would promise too much.
    assert_eq!(desk.asked()[1].reaches(), [Reach::Once]);
}

#[test]
fn a_host_is_allowed_for_the_session_and_never_once() {
    let for_session = Reply::Allow { choice: 0, reach: Reach::Session };
    let desk = play(&Claude, "sandbox_network", &[ALLOW, for_session]);
    assert_eq!(desk.states(), ["completed ran", "completed"]);
    let host = desk.asked()[1];
    assert_eq!(host.permission().action, Action::Access(r#"{"host":"127.0.0.1"}"#.into()));
    assert_eq!(host.reaches(), [Reach::Session, Reach::Session, Reach::Lasting]);
    assert!(!host.permission().passes_reason);
    assert_eq!(
        host.circumstances[..2],
        [
            Right("connect to 127.0.0.1 from sandboxed commands".into()),
            Withheld("which command connects, and to which port".into()),
        ]
    );
}

#[test]
fn a_denial_has_no_result() {
    assert_eq!(result(&play(&Claude, "bash_deny", &[DENY]).asked()[0].evidence), None);
}

#[test]
fn a_background_task_gives_its_result_before_or_after_its_call_returns() {
    let ended = |status: &str, summary: &str| json!({"type": "system", "subtype": "task_notification", "tool_use_id": "call", "status": status, "summary": summary});
    for (end, expected) in [
        (
            ended("completed", r#""exit code 9" completed (exit code 0)"#),
            Some((Fact::Succeeded, "")),
        ),
        (ended("failed", r#""x" failed with exit code 4"#), Some((Fact::Failed, "exit status 4"))),
        (
            ended("completed", r#""x" completed (exit code 1: No matches found)"#),
            Some((Fact::Failed, "exit status 1")),
        ),
        (ended("stopped", r#""x" was stopped"#), None),
    ] {
        for is_early in [true, false] {
            let mut desk = allowed("Bash", json!({"command": "x"}));
            if is_early {
                desk.read(&end);
            }
            returns(&mut desk, &json!({"backgroundTaskId": "b"}));
            if !is_early {
                assert_eq!(result(&desk.asked()[1].evidence), None);
                desk.read(&end);
            }
            assert_eq!(result(&desk.asked()[1].evidence), expected, "{end}");
            assert_eq!(desk.states()[1], "completed ran");
        }
    }
}

#[test]
fn a_long_error_is_cut_between_words() {
    let mut desk = allowed("mcp__db__query", json!({}));
    returns(&mut desk, &json!(format!("Error: bad password {}", "é".repeat(400))));
    assert_eq!(result(&desk.asked()[1].evidence), Some((Fact::Failed, "bad password …")));
}

#[test]
fn the_output_of_another_shell_is_left_out_too() {
    let mut desk = allowed("PowerShell", json!({"command": "Get-Key"}));
    returns(&mut desk, &json!("Error: Exit code 1\nthe key"));
    assert_eq!(result(&desk.asked()[1].evidence), Some((Fact::Failed, "exit status 1")));
}

#[test]
fn history_gives_a_result_but_none_of_the_tools_words() {
    let bash = || allowed("Bash", json!({"command": "x"}));
    let edit = allowed("Edit", json!({"file_path": "/a", "old_string": "x", "new_string": "y"}));
    let failed = |words| Some((Fact::Failed, words));
    let error = failed("Claude reported an error");
    let output = |output: Value| json!({"toolUseResult": output});
    let refusal = json!({"toolUseResult": "Error: changed", "toolResultFileRefusal": {}});
    let (ran, did_not_run) = ("completed ran", "completed did_not_run");
    for (desk, mut row, state, expected) in [
        (bash(), output(json!({"stdout": ""})), ran, Some((Fact::Succeeded, ""))),
        (bash(), output(json!("Error: Exit code 127\nsecret")), ran, failed("exit status 127")),
        (
            bash(),
            output(json!({"returnCodeInterpretation": "No matches found"})),
            ran,
            failed("an exit status other than 0"),
        ),
        (bash(), output(json!({"backgroundTaskId": "b"})), ran, None),
        (bash(), output(Value::Null), ran, None),
        (bash(), output(json!("Error: so this command was not run.")), did_not_run, error),
        (bash(), output(json!("Error: something else")), "completed", error),
        (edit, refusal, did_not_run, error),
    ] {
        row["type"] = "user".into();
        row["message"] = message(row["toolUseResult"].is_string());
        row["permissionDecision"] = accepted();
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("session.jsonl");
        fs::write(&file, format!("{row}\n")).unwrap();
        let place = HistoryPlace {
            native: desk.bound[0].0.clone(),
            history: Some(file.display().to_string()),
            folder: folder.path().into(),
            executable: "unused".into(),
            args: Vec::new(),
            env: Vec::new(),
        };
        let slip = desk.asked()[1];
        assert_eq!(slip.reconciled(&Claude, &place), state, "{row}");
        assert_eq!(result(&Claude.read_history(&slip.record(), &place)), expected, "{row}");
    }
}
