//! Agents that no bridge owns, and that only report through their hooks.

use std::{io::Write, process::Stdio};

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds},
    support::{DELEGATOR, eventually, id},
};

/// A shell command that reports `$payload`. On a busy machine `report` gives up rather than hold
/// its agent, so this tries again.
fn report(rig: &Rig, flags: &str) -> String {
    let once = format!("'{DELEGATOR}' --home '{}' report {flags}", rig.home().display());
    let given = if rig.agent == "claude" {
        format!(r#"printf %s "$payload" | {once}"#)
    } else {
        format!(r#"{once} "$payload""#)
    };
    format!("for try in 1 2 3 4 5; do {given} && break; done")
}

/// The one session, once it has reported this status.
fn reported(rig: &Rig, status: &str) -> Value {
    let session = eventually(status, || {
        rig.json(&["sessions", "list", "--all"])
            .get(0)
            .cloned()
            .filter(|session| session["status"] == status)
    });
    assert_eq!(session["observed"], true);
    assert_eq!(session["provider"], rig.agent);
    assert_eq!(rig.json(&["inbox", "--all"]), json!([]));
    session
}

fn is_taken_over_only_on_request(rig: &Rig, session: &Value) {
    let resume = ["Go on.", "--once", "--resume", &id(session)];
    assert_eq!(rig.run(&resume).fails()["code"], "adoption_needed");

    rig.model.play([ask("owned")]);
    let mut run = rig.ready(&[&resume[..], &["--adopt"]].concat());
    assert_eq!(rig.answer(&rig.next_pending(), &[ANSWER])["session"]["id"], session["id"]);
    run.succeeds();
    assert_eq!(["The earlier work.", ANSWER].map(|text| rig.model.count(text)), [1, 1]);
}

#[test]
fn claude_reports_through_its_hooks() {
    let rig = Rig::new("claude");
    let command = format!("payload=$(cat); {}", report(&rig, ""));
    let hook = json!([{"hooks": [{"type": "command", "command": command}]}]);
    let events = ["SessionStart", "UserPromptSubmit", "PermissionRequest", "Notification", "Stop"];
    rig.set_claude_settings(
        &json!({"hooks": Value::from_iter(events.map(|on| (on, hook.clone())))}),
    );
    rig.hub();

    // Its own client, like a terminal, leaves the question open.
    rig.model.play([ask("unowned")]);
    let flags = "-p --verbose --input-format stream-json --output-format stream-json \
        --permission-mode default --permission-prompt-tool stdio";
    let mut claude = rig.by_itself();
    claude.args(flags.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut claude = claude.spawn().unwrap();
    let prompt =
        json!({"type": "user", "message": {"role": "user", "content": "The earlier work."}});
    writeln!(claude.stdin.as_mut().unwrap(), "{prompt}").unwrap();

    let session = reported(&rig, "waiting");
    assert_eq!(session["agent_process"]["pid"], claude.id());
    let name = session["name"].as_str().unwrap();
    let wake = rig.refused(&["messages", "send", "--to", name, "--wake", "Hello."]);
    assert_eq!(wake["code"], "session_observed");
    assert_eq!(rig.run(&["--resume", name, "--adopt"]).fails()["code"], "session_running");

    // Waiting closes its input, which ends it.
    claude.wait().unwrap();
    is_taken_over_only_on_request(&rig, &session);
}

#[test]
fn an_observed_claude_whose_turn_fails_has_a_stop() {
    let rig = Rig::new("claude");
    let command = format!("payload=$(cat); {}", report(&rig, ""));
    let hook = json!([{"hooks": [{"type": "command", "command": command}]}]);
    let events = ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure"];
    rig.set_claude_settings(
        &json!({"hooks": Value::from_iter(events.map(|on| (on, hook.clone())))}),
    );
    rig.hub();
    rig.model.play([Step::fail_turn()]);
    let flags = "-p --verbose --input-format stream-json --output-format stream-json";
    let mut claude = rig.by_itself();
    claude.args(flags.split(' ')).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut claude = claude.spawn().unwrap();
    let prompt = json!({"type": "user", "message": {"role": "user", "content": "Begin."}});
    writeln!(claude.stdin.as_mut().unwrap(), "{prompt}").unwrap();

    let stop = eventually("a stop", || rig.stops().pop());
    assert_eq!(stop["reason"], "failed");
    assert_holds(&stop["text"], "scripted");
    claude.wait().unwrap();
}

#[test]
fn codex_reports_through_notify() {
    let rig = Rig::new("codex");
    let notify = json!(["sh", "-c", format!("payload=$0; {}", report(&rig, "--history"))]);
    rig.edit_codex_config(|config| format!("notify = {notify}\n{config}"));
    rig.hub();
    let output = rig
        .by_itself()
        .args(["exec", "--skip-git-repo-check", "The earlier work."])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");

    let session = reported(&rig, "idle");
    let said = eventually("its last reply", || {
        rig.json(&["sessions", "log", &id(&session)]).get(0).cloned()
    });
    assert_eq!(said["text"], "Done.");
    // `codex exec` may exit before its notify command can see which process ran it.
    rig.json(&["sessions", "end", &id(&session), "--force"]);
    is_taken_over_only_on_request(&rig, &session);
}
