//! It feels like the bare agent.

use std::fs;

use delegator_adapters::scripted_model::Step;

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds},
    support::eventually,
    ui::{ENTER, Ui},
};

in_terminals!([codex, claude]: it_is_a_job_of_its_shell, a_wrong_argument_gives_the_agents_own_status);

const CTRL_C: &str = "\x03";

fn it_is_a_job_of_its_shell(rig: &Rig) {
    rig.set_claude_settings(&serde_json::json!({"env": {"OWN": "setting"}}));
    // Codex's UI keeps notes of its own at the end of its file.
    let read = |file| Some(fs::read_to_string(file).ok()?.split("\n[tui").next()?.to_owned());
    let settings =
        || [rig.codex_config(), rig.sandbox.home().join(".claude/settings.json")].map(read);
    let before = settings();
    let own = match rig.agent {
        "codex" => "-c developer_instructions=passed-through",
        _ => "--append-system-prompt passed-through",
    };
    rig.model.play([ask("db"), Step::stall()]);
    let mut ui =
        Ui::in_shell(rig, &format!("{} --exe {} Begin. -- {own}", rig.agent, rig.executable()));
    let question = ui.dialog();
    assert_holds(rig.model.requests()[0].body(), "passed-through");

    ui.resize(90);
    ui.keys(&["\x1a"]);
    ui.shows("Stopped");
    ui.keys(&["fg", ENTER]);
    eventually("the UI to be drawn again", || {
        (ui.has_dialog() && !ui.screen().contains("Stopped")).then_some(())
    });
    rig.json(&["questions", "answer", &question, ANSWER]);
    assert_holds(rig.result_of("db"), ANSWER);
    let rule = eventually("a rule across the screen", || {
        ui.screen().lines().rfind(|line| line.starts_with("──")).map(String::from)
    });
    assert_eq!(rule.chars().count(), 90);

    ui.keys(&[CTRL_C]);
    rig.session_with("last_turn", "interrupted");
    ui.keys(&[CTRL_C; 2][..if rig.agent == "codex" { 1 } else { 2 }]);
    ui.shows("has ended");
    ui.keys(&["echo status=$?.", ENTER]);
    ui.shows("status=0.");
    assert!(rig.stops().is_empty());
    assert_eq!(settings(), before);
}

fn a_wrong_argument_gives_the_agents_own_status(rig: &Rig) {
    let bare = rig.by_itself().arg("--no-such-flag").output().unwrap().status.code();
    let mut ui = Ui::run(rig, &[rig.agent, "--exe", &rig.executable(), "--", "--no-such-flag"]);
    assert_eq!(ui.status().code(), bare);
    ui.shows("--no-such-flag");
    assert!(rig.stops().is_empty());
    let mut ui = Ui::run(rig, &[rig.agent, "--exe", &rig.executable(), "--", "--version"]);
    ui.succeeds();
    assert!(!ui.screen().contains("delegator"), "{}", ui.screen());
    rig.leaves_no_process();
    assert_eq!(rig.refused(&[rig.agent])["code"], "no_terminal");
}
