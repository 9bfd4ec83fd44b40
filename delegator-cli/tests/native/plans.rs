//! Plan mode has an exit.

use delegator_adapters::scripted_model::Step;

use crate::rig::{Rig, assert_holds};

on_agents!([codex, claude]: a_flag_ends_it, approval_ends_it_for_later_runs_too);

/// Resumes it for a turn in which it writes a file, and allows that if it asks.
fn goes_on_to_write(rig: &Rig, flags: &[&str]) {
    rig.model.play([Step::run("write", "echo kept > notes.txt")]);
    let mut run = rig.resume(&rig.session(rig.agent), &[&["Go on.", "--once"], flags].concat());
    rig.allow(&rig.next_pending());
    run.succeeds();
    assert!(rig.file("notes.txt").exists());
    assert!(!rig.is_planning());
}

fn a_flag_ends_it(rig: &Rig) {
    rig.turn_with(&["--plan"], []).succeeds();
    rig.resume(&rig.session(rig.agent), &["Think on.", "--once"]).succeeds();
    assert!(rig.is_planning());
    goes_on_to_write(rig, &["--no-plan"]);
}

fn approval_ends_it_for_later_runs_too(rig: &Rig) {
    rig.model.play([Step::plan("plan", "1. Add notes.")]);
    let mut run = rig.ready(&["Begin.", "--plan"]);
    if rig.agent == "codex" {
        let stop = rig.stop_of(rig.agent);
        assert_eq!(stop["proposes_plan"], true);
        assert_holds(&stop["text"], "1. Add notes.");
        assert!(rig.is_planning());
        rig.json(&["sessions", "implement", rig.agent]);
    } else {
        rig.allow(&rig.next_pending());
    }
    rig.json(&["sessions", "wait", rig.agent, "--timeout", "90"]);
    assert!(!rig.is_planning());
    rig.json(&["sessions", "end", rig.agent]);
    run.succeeds();
    goes_on_to_write(rig, &[]);
}
