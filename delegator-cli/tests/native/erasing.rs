//! A secret that a real agent was given, ran with, printed and repeated is erased while that agent runs.

use std::fs;

use delegator_adapters::scripted_model::Step;

use crate::{
    rig::{Rig, assert_holds},
    support::succeeded,
};

on_agents!([codex, claude, gemini, opencode]: a_secret_is_erased_and_its_permission_is_still_proved);

const SECRET: &str = "hunter2-Xk93";

fn a_secret_is_erased_and_its_permission_is_still_proved(rig: &Rig) {
    let command = format!("echo {SECRET} | tee leaked");
    rig.model.play([Step::run("leak", &command), Step::say(format!("It is {SECRET}."))]);
    let _run = rig.ready(&[&format!("Use {SECRET}.")]);
    let asked = rig.next_pending();
    rig.allow(&asked);
    assert_holds(&rig.stop_of(rig.agent)["text"], SECRET);
    assert_holds(fs::read_to_string(rig.file("leaked")).unwrap(), SECRET);
    let (head, stages) =
        (rig.text(&["log", "head", "--signed"]), rig.json(&["log", "replay"])["stages"].take());
    assert!(rig.stores(SECRET));

    let erased =
        succeeded(rig.with_input(&["log", "erase", "--stdin", "--reason", "A leak"], SECRET));
    assert!(!rig.stores(SECRET));
    let history = erased["provider_histories"][0].as_str().unwrap();
    match rig.agent {
        "codex" | "claude" => assert_holds(fs::read_to_string(history).unwrap(), SECRET),
        other => assert_holds(history, other),
    }
    rig.json(&["log", "verify", "--head", &head]);
    assert_eq!(rig.json(&["log", "replay"])["stages"], stages);
    let rows = rig.text(&["log", "replay", "--session", rig.agent]);
    assert_eq!(rows.lines().filter(|line| line.contains("[erased]")).count(), 1, "{rows}");
    let proven =
        succeeded(rig.with_input(&["log", "verify", "-"], &rig.text(&["log", "prove", &asked])));
    assert_eq!(proven["record"]["resolution"], "allowed");

    // Its bridge still has the secret as its last words, which would be the context of this request.
    rig.model.play([Step::run("next", "touch next")]);
    rig.wake("Go on.");
    rig.allow(&rig.next_pending());
    assert!(rig.file("next").exists() && !rig.stores(SECRET));
}
