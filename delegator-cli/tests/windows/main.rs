//! The Windows build on the real Windows agents, each found through npm's `.cmd` launcher.
//!
//! `.ci/windows/run` installs them, and runs this under Wine, which has neither PowerShell nor Git Bash.

#![cfg(windows)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[macro_use]
#[path = "../support/on_agents.rs"]
mod on_agents;
#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../native/rig.rs"]
mod rig;
#[path = "../support/mod.rs"]
mod support;

use std::{env, fs, path::Path};

use delegator_adapters::{os::process::identify, scripted_model::Step};
use serde_json::{Value, json};
use sysinfo::{Pid, ProcessesToUpdate, System};

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds},
    support::{eventually, id, is_running, signal, succeeded},
};

on_agents!([codex, claude]:
    a_question_is_answered_and_a_wake_message_starts_a_turn,
    a_killed_bridge_leaves_no_process_and_resumes,
    an_allowed_change_is_made_and_a_denied_one_is_not,
    doctor_needs_no_shell,
);

fn a_question_is_answered_and_a_wake_message_starts_a_turn(rig: &Rig) {
    rig.model.play([ask("db")]);
    let run = rig.ready(&["Begin."]);
    rig.answer(&rig.next_pending(), &[ANSWER]);
    assert_holds(rig.result_of("db"), ANSWER);
    run.event("idle");

    let woken = rig.wake("Words for a résumé & a \"quote\"");
    rig.reach(&woken, "completed");
    assert_eq!(rig.model.count("Words for a résumé & a"), 1);

    rig.model.play([Step::mcp("note", "delegator", "post_note", json!({"text": "Woken."}))]);
    rig.wake("Post a note.");
    eventually("the note", || {
        let asked = rig.json(&["inbox"]);
        asked.as_array().unwrap().iter().for_each(|one| drop(rig.allow(&id(one))));
        rig.model.result_of("note")
    });
    assert_holds(rig.json(&["board", "list"]), "Woken.");
}

fn an_allowed_change_is_made_and_a_denied_one_is_not(rig: &Rig) {
    let write = |name| Step::write(name, rig.file(name), "kept\n");
    let mut run = rig.turn([write("allowed"), write("denied")]);
    let asked = rig.next_pending();
    let shown = rig.text(&["show", &asked]);
    assert_holds(&shown, rig.file("allowed").to_str().unwrap());
    assert!(!shown.contains(r"\\?\") && !rig.file("allowed").exists(), "{shown}");
    assert_eq!(rig.allow(&asked)["permission"]["outcome"], "ran");
    let denied = rig.complete(["permissions", "deny"], &rig.next_pending(), &[]);
    assert_eq!(denied["permission"]["outcome"], "did_not_run");
    run.succeeds();
    assert_eq!(fs::read_to_string(rig.file("allowed")).unwrap().trim_end(), "kept");
    assert!(!rig.file("denied").exists());
    assert_ran(rig, &format!("{}.exe", rig.agent));
}

/// Its identity receipt names this file, by an ordinary path, and not the launcher.
fn assert_ran(rig: &Rig, program: &str) {
    let launch = rig.session(rig.agent)["launch"].take();
    let receipt = rig.json(&["show", launch.as_str().unwrap()]);
    let path = receipt["identity"]["executable"]["path"].as_str().unwrap();
    assert!(path.ends_with(&format!("\\{program}")) && !path.contains(['/', '?']), "{path}");
}

/// It has no turn, because under Wine 8 Node cannot connect to a model.
#[test]
fn gemini_is_started_with_node_and_ends_with_its_session() {
    let rig = Rig::new("gemini");
    let mut run = rig.ready(&[]);
    assert_ran(&rig, "gemini.js");
    let tree = descendants(rig.session("gemini")["bridge_process"]["pid"].as_u64().unwrap());
    let (_, node) = tree.iter().find(|(name, _)| name == "node.exe").unwrap();
    rig.json(&["sessions", "end", "gemini"]);
    run.succeeds();
    assert!(!is_running(node));
}

/// All that a process has started, at any depth, by name.
fn descendants(first: u64) -> Vec<(String, Value)> {
    let mut system = System::new().unwrap();
    system.refresh_processes(ProcessesToUpdate::All, true);
    let parent = |pid: &Pid| system.process(*pid)?.parent();
    let is_below = |pid: &Pid| {
        std::iter::successors(parent(pid), parent)
            .take(8)
            .any(|above| u64::from(above.as_u32()) == first)
    };
    let below = system.processes().iter().filter(|(pid, _)| is_below(pid));
    let named = |(pid, process): (&Pid, &sysinfo::Process)| {
        Some((process.name().to_string_lossy().into_owned(), json!(identify(pid.as_u32())?)))
    };
    below.filter_map(named).collect()
}

fn a_killed_bridge_leaves_no_process_and_resumes(rig: &Rig) {
    // So that the hub is not among the bridge's own.
    rig.hub();
    let run = rig.ready(&["The first work."]);
    run.event("idle");
    rig.model.play([ask("lost")]);
    rig.wake("Go on.");
    let stale = rig.next_pending();
    let native = rig.session(rig.agent)["native"].take();
    // The agent, and the mail tools that it runs.
    let tree = descendants(run.pid());
    for program in [&format!("{}.exe", rig.agent), "delegator.exe"] {
        assert!(tree.iter().any(|(name, _)| name == program), "{tree:?}");
    }

    signal("KILL", run.pid());
    eventually("the tree to end", || tree.iter().all(|(_, it)| !is_running(it)).then_some(()));
    rig.stop_for(rig.agent, "lost");
    rig.reach(&stale, "stale");

    rig.json(&["sessions", "resume", "--lost"]);
    rig.model.play([ask("again")]);
    rig.wake("Once more.");
    let record = rig.answer(&rig.next_pending(), &[ANSWER]);
    assert_eq!(record["session"]["generation"], 2);
    assert_eq!(rig.session(rig.agent)["native"], native);
    assert_holds(rig.result_of("again"), ANSWER);
    assert_eq!(rig.model.count("The first work."), 1);
}

fn doctor_needs_no_shell(rig: &Rig) {
    // As a user has it: on PATH, beside the script for `sh` that npm writes under the bare name.
    let executable = rig.executable();
    let path = env::join_paths([Path::new(&executable).parent().unwrap()]).unwrap();
    let reports =
        succeeded(rig.json_command(&["doctor", rig.agent]).env("PATH", path).output().unwrap());
    assert_eq!(reports[0]["passed"], true, "{reports:#}");
    assert_eq!(reports[0]["checks"].as_array().unwrap().len(), 3);
}
