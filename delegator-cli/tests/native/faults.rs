//! Faults at moments that a sweep around a delivery does not reach.

use std::fs;

use delegator_adapters::{
    os::process::identify,
    scripted_model::{Gate, Step},
};

use crate::{
    rig::{ANSWER, Rig, ask},
    support::{Running, eventually, is_running, signal, stages},
};

on_agents!([codex, claude, gemini]:
    a_killed_bridge_leaves_a_running_command_uncertain,
    ending_a_session_stops_its_command,
);
on_agents!([codex, claude]:
    a_bridge_outlives_a_stopped_hub,
    ctrl_c_interrupts_and_then_ends,
);

/// An allowed command that has started, and runs until its folder is removed. It gives the
/// permission's id and the command's pid.
fn in_a_command(rig: &Rig) -> (Running, String, u32) {
    let script = "echo $$ > pid; while [ -e pid ]; do sleep 0.1; done";
    fs::write(rig.file("long.sh"), script).unwrap();
    rig.model.play([Step::run("long", "sh long.sh")]);
    let run = rig.ready(&["Begin."]);
    let permission = rig.next_pending();
    rig.json(&["permissions", "allow", &permission]);
    let pid =
        eventually("the command", || fs::read_to_string(rig.file("pid")).ok()?.trim().parse().ok());
    (run, permission, pid)
}

fn a_killed_bridge_leaves_a_running_command_uncertain(rig: &Rig) {
    let (run, permission, _) = in_a_command(rig);
    let agent = rig.session(rig.agent)["agent_process"].take();
    drop(run);
    rig.reach(&permission, "uncertain");
    assert!(!is_running(&agent));
    let record = rig.json(&["reconcile", &permission]);
    assert!(!["completed", "not_delivered"].contains(&record["stage"].as_str().unwrap()));
    assert_ne!(record["permission"]["outcome"], "did_not_run");
}

fn ending_a_session_stops_its_command(rig: &Rig) {
    let (mut run, permission, pid) = in_a_command(rig);
    rig.json(&["sessions", "end", rig.agent]);
    run.succeeds();
    let record = rig.json(&["show", &permission]);
    assert_ne!(record["permission"]["outcome"], "did_not_run");
    eventually("the command to end", || identify(pid).is_none().then_some(()));
}

fn a_bridge_outlives_a_stopped_hub(rig: &Rig) {
    let gate = Gate::default();
    let said = Step::together([Step::say("One more thing."), ask("db")]);
    let mut run = rig.turn([said.after(&gate)]);
    rig.json(&["serve", "--stop"]);
    gate.open();
    run.event("said");
    let record = rig.answer(&rig.next_pending(), &[ANSWER]);
    run.succeeds();
    assert_eq!(record["session"]["generation"], 1);
    assert_eq!(record["context"], "One more thing.");
    assert_eq!(rig.model.count(ANSWER), 1);
}

fn ctrl_c_interrupts_and_then_ends(rig: &Rig) {
    rig.model.play([ask("db")]);
    let mut run = rig.ready(&["Begin."]);
    let question = rig.next_pending();
    signal("INT", run.pid());
    assert_eq!(stages(&rig.reach(&question, "withdrawn")), ["pending", "withdrawn"]);
    run.event("idle");
    signal("INT", run.pid());
    run.succeeds();
    assert!(!is_running(&rig.session(rig.agent)["agent_process"]));
}
