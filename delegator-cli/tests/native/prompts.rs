//! What becomes of the prompt that `run` is given.

use std::fs;

use delegator_adapters::scripted_model::Step;

use crate::{
    rig::{Rig, assert_holds},
    support::signal,
};

on_agents!([codex, claude, gemini]:
    a_prompt_may_start_with_a_hyphen,
    a_slash_command_reaches_the_model_as_text_with_a_warning,
    a_run_that_is_terminated_before_its_prompt_is_done_fails,
);

fn a_prompt_may_start_with_a_hyphen(rig: &Rig) {
    rig.run(&["- fix it", "--once"]).succeeds();
    assert!(rig.model_got("- fix it"));
}

fn a_slash_command_reaches_the_model_as_text_with_a_warning(rig: &Rig) {
    let (file, text) = match rig.agent {
        "codex" => (".codex/prompts/ship.md", "Release it.\n\nThe command's own words"),
        "claude" => (".claude/commands/ship.md", "Release it.\n\nThe command's own words"),
        _ => (".gemini/commands/ship.toml", "prompt = \"The command's own words\""),
    };
    let file = rig.sandbox.home().join(file);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
    let mut run = rig.run(&["/ship today", "--once"]);
    run.succeeds();
    assert!(rig.model_got("/ship today") && !rig.model_got("The command's own words"));
    assert_holds(run.output(), "`/ship` is sent as plain text");
}

fn a_run_that_is_terminated_before_its_prompt_is_done_fails(rig: &Rig) {
    rig.model.play([Step::run("touch", "touch never")]);
    let mut run = rig.ready(&["Begin."]);
    signal("TERM", run.pid());
    assert_eq!(run.fails()["code"], "cut_short");
    assert!(!rig.file("never").exists());
}
