//! Every setting that is shown is one that the real Codex took. Otherwise the start is refused.

use std::{fs, process::Command};

use delegator_adapters::{
    provider::{Agent, Codex, RunSettings},
    scripted_model::Step,
};
use delegator_core::Id;
use serde_json::json;

use crate::{
    codex_permissions::run_with,
    rig::{Rig, assert_holds},
    support::id,
};

/// A command that stays in the sandbox, and so needs no permission.
fn sandboxed(call: &str, line: &str) -> Step {
    Step::raw(call, "exec_command", json!({"cmd": line, "login": false}))
}

#[test]
fn a_resumed_session_takes_a_new_folder_and_mode() {
    let rig = Rig::new("codex");
    rig.turn_with(&["--mode", "read-only"], []).succeeds();
    let blog = rig.sandbox.home().join("blog");
    assert!(Command::new("git").args(["init", "-q"]).arg(&blog).status().unwrap().success());
    let config = fs::read_to_string(rig.codex_config()).unwrap();

    let old = rig.file("old");
    rig.model.play([sandboxed("make", &format!("touch new {}", old.display()))]);
    let blog_flag = ["--cwd", blog.to_str().unwrap()];
    let flags = ["Go on.", "--once", "--mode", "workspace-write"];
    // Codex's sandbox would otherwise let it write anywhere in the temporary folder.
    let narrow = ["--", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"];
    rig.resume(&rig.session("codex"), &[&flags[..], &blog_flag, &narrow].concat()).succeeds();
    assert_eq!(
        [blog.join("new").exists(), rig.file("new").exists(), old.exists()],
        [true, false, false]
    );
    assert_eq!(fs::read_to_string(rig.codex_config()).unwrap(), config);
}

#[test]
fn a_resumed_session_takes_plan_mode_and_a_new_model() {
    let rig = Rig::new("codex");
    rig.turn([]).succeeds();
    let planning = "You are in **Plan Mode**";
    assert!(!rig.model_got(planning));
    rig.resume(&rig.session("codex"), &["Go on.", "--once", "--plan", "--model", "gpt-5.5"])
        .succeeds();
    assert_eq!(rig.model.requests().pop().unwrap().body()["model"], "gpt-5.5");
    assert!(rig.model_got(planning));
}

#[test]
fn a_setting_that_codex_reports_otherwise_fails_the_start() {
    let rig = Rig::new("codex");
    rig.turn([]).succeeds();
    let session = id(&rig.session("codex"));
    for (setting, edit) in [
        ("folder", r#"s|"cwd":"/|"cwd":"/elsewhere/|g"#),
        ("sandbox", "s/readOnly/dangerFullAccess/g"),
        ("model", "s/gpt-5.5/another/g"),
    ] {
        let executable = rig.next_version(&format!("sed -u '{edit}'"));
        let flags = ["Go on.", "--once", "--mode", "read-only", "--model", "gpt-5.5"];
        let resume = ["--resume", &session, "--exe", &executable, "--allow-untested"];
        let error = rig.run(&[&flags[..], &resume].concat()).fails();
        assert_holds(&error["message"], &format!("Codex took the {setting}"));
    }
    assert!(!rig.model_got("Go on."));
}

#[test]
fn the_mode_and_model_that_are_shown_win_over_codexs_arguments() {
    let rig = Rig::new("codex");
    rig.model.play([sandboxed("make", "touch made")]);
    let arguments = ["-c", "sandbox_mode=danger-full-access", "-c", "model=another"];
    run_with(&rig, &["--mode", "read-only", "--model", "gpt-5.5"], &arguments).succeeds();
    assert_holds(rig.result_of("make"), "Read-only file system");
    assert!(!rig.file("made").exists());
    assert_eq!(rig.model.requests().pop().unwrap().body()["model"], "gpt-5.5");
}

#[test]
fn an_argument_of_the_terminal_ui_is_refused_with_what_to_do_instead() {
    let rig = Rig::new("codex");
    for (arguments, instead) in [
        (&["--profile", "work"][..], "-c KEY=VALUE"),
        (&["--sandbox=read-only"], "the run's own mode"),
        (&["-mgpt-5.5"], "the run's own model"),
        (&["-c", "model=gpt-5.5", "fix it"], "the run's own prompt"),
        (&["--listen", "off"], "leave it out"),
    ] {
        let error = run_with(&rig, &[], arguments).fails();
        assert_eq!(error["code"], "invalid_setting", "{error:#}");
        assert_holds(&error["message"], instead);
    }
}

/// Holds the list of refused flags against the tested version, whose `--help` names them all.
#[test]
fn every_flag_of_the_terminal_ui_is_taken_by_the_app_server_or_refused_by_name() {
    let rig = Rig::new("codex");
    let flags = |arguments: &[&str]| {
        let help = String::from_utf8(rig.by_itself().args(arguments).output().unwrap().stdout);
        let flag = |line: &str| {
            let mut words = line.split_whitespace().take_while(|word| word.starts_with('-'));
            words.find(|word| word.starts_with("--")).map(str::to_owned)
        };
        help.unwrap().lines().filter_map(flag).collect::<Vec<_>>()
    };
    let (mut refused, taken) = (flags(&["--help"]), flags(&["app-server", "--help"]));
    refused.retain(|flag| !taken.contains(flag));
    assert!(refused.iter().any(|flag| flag == "--profile"), "{refused:?}");
    for flag in refused {
        let mut settings = RunSettings::new(&rig.folder, Id::from_bytes([0; 16]));
        settings.args = vec![flag.clone()];
        assert_holds(Codex.prepare(&settings).err().unwrap(), &format!("does not take {flag}; "));
    }
}
