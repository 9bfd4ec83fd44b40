//! The library's examples, on the real agents.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use delegator_adapters::scripted_model::Step;

use crate::{
    rig::{ANSWER, FIVE_STAGES, Rig, ask, assert_holds},
    support::{DELEGATOR, eventually, id, signal},
};

/// A program of the `examples` crate, on this user's machine, with the agents and `delegator` on its PATH.
fn outside_example(rig: &Rig, name: &str) -> Command {
    let target = Path::new(DELEGATOR).ancestors().nth(2).unwrap();
    let example = target.join("examples/debug").join(name);
    let build = "cargo build --manifest-path examples/Cargo.toml --target-dir target/examples";
    assert!(example.exists(), "run `{build}` first");
    let folders = [DELEGATOR, &rig.executable()]
        .map(|program| Path::new(program).parent().unwrap().to_owned());
    let usual = rig
        .env
        .iter()
        .filter(|(name, _)| name == "PATH")
        .flat_map(|(_, path)| std::env::split_paths(path));
    let path = std::env::join_paths(folders.into_iter().chain(usual)).unwrap();
    let mut command = Command::new(example);
    command.env_clear().envs(rig.env.clone()).env("PATH", path).env("DELEGATOR_HOME", rig.home());
    command.current_dir(&rig.folder).stdin(Stdio::null()).stdout(Stdio::piped());
    command
}

#[test]
fn the_answer_example_joins_the_running_hub_and_answers_a_real_claude() {
    let rig = Rig::new("claude");
    let mut run = rig.turn([ask("db")]);
    let hub = rig.hub();
    let output = outside_example(&rig, "answer").arg(ANSWER).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(String::from_utf8(output.stdout).unwrap().lines().eq(FIVE_STAGES));
    run.succeeds();
    assert_holds(rig.result_of("db"), ANSWER);
    assert_eq!(rig.hub(), hub);
}

#[test]
fn the_resume_example_runs_two_real_agents_and_resumes_the_one_that_is_killed() {
    let (mut rig, codex) = (Rig::new("claude"), Rig::new("codex"));
    let is_codexs = |name: &std::ffi::OsStr| name == "CODEX_HOME" || name == "SCRIPTED_API_KEY";
    rig.world.env.extend(codex.env.iter().filter(|(name, _)| is_codexs(name)).cloned());
    rig.model.play([ask("claude")]);
    codex.model.play([ask("codex")]);
    let example = outside_example(&rig, "resume").spawn().unwrap();

    // The example itself starts the hub, so nothing else may look until both agents have asked.
    eventually("both to ask", || {
        (!rig.model.requests().is_empty() && !codex.model.requests().is_empty()).then_some(())
    });
    let pending = rig.pending(2);
    let of =
        |name: &str| id(pending.iter().find(|asked| asked["session"]["name"] == name).unwrap());
    signal("KILL", rig.session("codex")["agent_process"]["pid"].as_u64().unwrap());
    rig.answer(&of("claude"), &[ANSWER]);

    let output = example.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_holds(String::from_utf8(output.stdout).unwrap(), "resuming it");
    let generations = ["codex", "claude"].map(|name| rig.session(name)["generation"].take());
    assert_eq!(generations, [2, 1]);
    assert_eq!(rig.json(&["show", &of("codex")])["stage"], "stale");
    assert_eq!((codex.model.count("Write the API."), codex.model.count("Carry on.")), (1, 1));
    assert_holds(rig.model.requests()[0].body(), "mcp__delegator__send_message");
}

#[test]
fn the_provider_example_settles_its_record_from_its_own_agents_history() {
    let rig = Rig::new("codex");
    let output = outside_example(&rig, "provider").output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "uncertain, then native_acknowledged\n",
        "{output:?}"
    );
    let history = rig.folder.read_dir().unwrap().next().unwrap().unwrap().path();
    assert_holds(std::fs::read_to_string(history).unwrap(), "Postgres");
}

#[test]
fn the_embedded_bridge_example_answers_a_real_codex() {
    // `cargo test` builds the examples, beside the `delegator` binary.
    let example =
        Path::new(env!("CARGO_BIN_EXE_delegator")).with_file_name("examples/embedded_bridge");
    assert!(example.exists(), "run `cargo test --workspace` first");
    let rig = Rig::new("codex");
    rig.model.play([Step::ask("db", "Which database?", &["MySQL", "SQLite"])]);

    let path =
        format!("{}:/usr/bin:/bin", Path::new(&rig.executable()).parent().unwrap().display());
    let output = Command::new(example)
        .env_clear()
        .envs(rig.env.clone())
        .env("PATH", path)
        .current_dir(&rig.folder)
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout == b"completed\n", "{output:?}");
    assert!(rig.model.result_of("db").unwrap().contains("Postgres"));
}
