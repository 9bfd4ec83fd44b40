//! The folder, mode and model that are shown are those that Claude took, or else it is not started.

use std::{fs, process::Command};

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    rig::{Rig, assert_holds},
    support::id,
};

/// The error of a run that must give the model nothing.
#[track_caller]
fn refusal(rig: &Rig, flags: &[&str]) -> Value {
    let executable = rig.executable();
    let start = ["run", "claude", "Never sent.", "--once", "--exe", &executable];
    let error = rig.start(&[&start, flags].concat()).fails();
    assert!(!rig.model_got("Never sent."));
    error
}

#[test]
fn a_resumed_session_takes_another_folder_mode_and_model() {
    let rig = Rig::new("claude");
    rig.turn_with(&["--mode", "default", "--model", "haiku"], []).succeeds();
    let blog = rig.folder.with_file_name("blog");
    fs::create_dir(&blog).unwrap();

    // Only in the new mode does this need no permission.
    rig.model.play([Step::run("make", "touch made")]);
    let changes =
        ["--cwd", blog.to_str().unwrap(), "--mode", "acceptEdits", "--model", "claude-sonnet-4-5"];
    rig.resume(&rig.session("claude"), &[&["Go on.", "--once"], &changes[..]].concat()).succeeds();
    assert!(blog.join("made").exists() && !rig.file("made").exists());
    assert_eq!(rig.model.requests().pop().unwrap().body()["model"], "claude-sonnet-4-5");
}

#[test]
fn a_worktree_argument_is_left_out_of_a_resume() {
    let rig = Rig::new("claude");
    rig.turn([]).succeeds();
    let session = rig.session("claude");
    rig.resume(&session, &["Go on.", "--once", "--", "--worktree", "old", "--verbose"]).succeeds();
    assert!(rig.model_got("Go on.") && !rig.file(".claude/worktrees").exists());
}

#[test]
fn a_resumed_session_can_start_to_plan() {
    let rig = Rig::new("claude");
    rig.turn([]).succeeds();
    rig.model.play([Step::plan("plan", "Add the table.")]);
    let _run = rig.resume(&rig.session("claude"), &["Go on.", "--plan"]);
    assert_eq!(rig.pending(1)[0]["permission"]["action"]["plan"], "Add the table.");
}

#[test]
fn an_argument_that_would_override_a_shown_setting_is_refused() {
    let rig = Rig::new("claude");
    for (flags, argument) in [
        (&["--mode", "default", "--", "--permission-mode", "acceptEdits"][..], "--permission-mode"),
        (&["--plan", "--", "--permission-mode=acceptEdits"], "--permission-mode"),
        (&["--plan", "--", "--dangerously-skip-permissions"], "--dangerously-skip-permissions"),
        (&["--model", "haiku", "--", "--model", "opus"], "--model"),
        (&["--", "--worktree", "other"], "--worktree"),
        (&["--", "-wother"], "-wother"),
    ] {
        let error = refusal(&rig, flags);
        assert_eq!(error["code"], "invalid_setting", "{error}");
        assert_holds(&error["message"], argument);
    }
}

#[test]
fn a_mode_that_claude_sets_aside_fails_the_start() {
    let rig = Rig::new("claude");
    let error = refusal(&rig, &["--mode", "auto", "--model", "claude-haiku-4-5"]);
    assert_holds(error["message"].as_str().unwrap(), r#"mode "default", not "auto""#);
}

#[test]
fn a_refused_setting_is_neither_shown_nor_used_again() {
    let rig = Rig::new("claude");
    rig.turn_with(&["--mode", "default"], []).succeeds();
    let flags =
        ["Go on.", "--once", "--resume", "claude", "--mode", "auto", "--model", "claude-haiku-4-5"];
    rig.run(&flags).fails();
    let session = rig.session("claude");
    assert_eq!(session["mode"], "default");
    rig.resume(&session, &["Go on.", "--once"]).succeeds();
    assert_ne!(rig.model.requests().pop().unwrap().body()["model"], "claude-haiku-4-5");
    assert_eq!(rig.json(&["log", "replay"])["violations"], json!([]));
}

#[test]
fn a_model_that_claude_sets_aside_fails_the_start() {
    let rig = Rig::new("claude");
    let retired = refusal(&rig, &["--model", "claude-opus-4-1"]);
    assert_holds(retired["message"].as_str().unwrap(), r#"not "claude-opus-4-1""#);
    rig.set_claude_settings(&json!({"availableModels": ["haiku"]}));
    let ruled_out = refusal(&rig, &["--model", "sonnet"]);
    assert_holds(ruled_out["message"].as_str().unwrap(), r#"not "sonnet""#);
}

#[test]
fn a_session_that_entered_a_worktree_resumes_only_there() {
    let rig = Rig::new("claude");
    let commit = "-c user.name=a -c user.email=a@example.test commit -q --allow-empty -m first";
    for args in ["init -q", commit] {
        let mut git = Command::new("git");
        git.env_clear().envs(rig.env.clone()).current_dir(&rig.folder).args(args.split(' '));
        assert!(git.status().unwrap().success());
    }
    rig.set_claude_settings(&json!({"permissions": {"allow": ["EnterWorktree"]}}));
    rig.turn([Step::raw("enter", "EnterWorktree", json!({"name": "other"}))]).succeeds();
    let (session, worktree) = (rig.session("claude"), rig.file(".claude/worktrees/other"));
    let folder = worktree.to_str().unwrap();
    assert_holds(&refusal(&rig, &["--resume", &id(&session)])["message"], folder);

    rig.model.play([Step::run("where", "pwd")]);
    let _run = rig.resume(&session, &["Go on.", "--cwd", folder]);
    assert_holds(rig.result_of("where"), folder);
}
