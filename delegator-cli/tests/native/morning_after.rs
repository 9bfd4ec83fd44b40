//! Bringing back what a reboot has killed.

use std::fs;

use delegator_adapters::scripted_model::{ModelRequest, Step};
use serde_json::Value;

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds},
    support::{eventually, id, is_running, signal},
};

on_agents!([codex, claude]:
    eight_killed_agents_are_working_again_after_two_commands,
    a_session_is_resumed_with_the_agents_folder_that_it_began_with,
    a_session_that_never_worked_comes_back_too,
);

fn pid(process: &Value) -> u64 {
    process["pid"].as_u64().unwrap()
}

fn sessions(rig: &Rig) -> Vec<Value> {
    rig.json(&["sessions", "list"]).as_array().unwrap().clone()
}

/// All are stopped first, so that none of them sees another die.
fn kill_everything(rig: &Rig) {
    let mut all = vec![rig.hub()["process"].take()];
    for mut session in sessions(rig) {
        all.extend([session["bridge_process"].take(), session["agent_process"].take()]);
    }
    all.iter().for_each(|process| signal("STOP", pid(process)));
    // An agent dies with its bridge, so it goes first.
    all.iter().rev().for_each(|process| signal("KILL", pid(process)));
    eventually("all to be gone", || (!all.iter().any(is_running)).then_some(()));
}

fn eight_killed_agents_are_working_again_after_two_commands(rig: &Rig) {
    let names: Vec<_> = (1..=8).map(|number| format!("agent{number}")).collect();
    for name in &names {
        rig.run(&[&format!("The work of {name}."), "--detach", "--name", name]).succeeds();
        rig.stop_for(name, "finished");
    }
    let wake = |name| rig.json(&["messages", "send", "--to", name, "--wake", "More."]);
    // It ends with its folder, since a command can outlive its agent.
    rig.model.play([Step::run("long", "touch began; while [ -e began ]; do sleep 0.1; done")]);
    wake("agent3");
    let permission = rig.next_pending();
    rig.json(&["permissions", "allow", &permission]);
    eventually("the command", || rig.file("began").exists().then_some(()));
    rig.model.play([ask("db")]);
    wake("agent1");
    let question = rig.next_pending();
    let asked = rig.model.requests().len();
    rig.model.play([Step::stall()]);
    wake("agent2");
    eventually("its request", || (rig.model.requests().len() > asked).then_some(()));
    // Stopped, the bridge cannot claim the answer before it dies.
    signal("STOP", pid(&rig.session("agent1")["bridge_process"]));
    rig.json(&["questions", "answer", &question, ANSWER]);
    let before = sessions(rig);
    kill_everything(rig);

    let inbox = rig.text(&["inbox"]);
    assert_eq!(inbox.matches("was lost").count(), 8, "{inbox}");
    assert_holds(inbox, "sessions resume --lost");
    let resume = ["sessions", "resume", "--lost", "--forward", "--abandon", "rebooted"];
    let said = rig.text(&[&resume[..], &["--message", "Carry on."]].concat());
    assert_holds(&said, &permission[..8]);
    assert_holds(&said, "Which database?");

    assert_eq!(before.len(), 8);
    for was in &before {
        let name = was["name"].as_str().unwrap();
        rig.json(&["sessions", "wait", name, "--timeout", "90"]);
        let is = rig.session(name);
        assert_eq!((&is["id"], &is["native"]), (&was["id"], &was["native"]));
        let work = format!("The work of {name}.");
        let goes_on =
            |request: &ModelRequest| (request.count(&work), request.count("Carry on.")) == (1, 1);
        assert!(rig.model.requests().iter().any(goes_on), "{name}: {said}");
    }
    assert!(rig.model.requests().iter().any(|request| request.count(ANSWER) == 1));
}

fn a_session_is_resumed_with_the_agents_folder_that_it_began_with(rig: &Rig) {
    let folder = rig.path("elsewhere");
    fs::create_dir(&folder).unwrap();
    let variable = if rig.agent == "codex" { "CODEX_HOME" } else { "CLAUDE_CONFIG_DIR" };
    if rig.agent == "codex" {
        fs::copy(rig.codex_config(), folder.join("config.toml")).unwrap();
    }
    let start = ["run", rig.agent, "The older work.", "--once", "--exe", &rig.executable()];
    let output = rig.command(&start).env(variable, &folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(folder.join(if rig.agent == "codex" { "sessions" } else { "projects" }).exists());

    rig.json(&["sessions", "resume", rig.agent]);
    rig.reach(&rig.wake("Go on."), "completed");
    assert_eq!(rig.model.count("The older work."), 1);
}

fn a_session_that_never_worked_comes_back_too(rig: &Rig) {
    rig.run(&["--detach"]).succeeds();
    let lost = id(&rig.session(rig.agent));
    kill_everything(rig);
    rig.json(&["sessions", "resume", "--lost"]);
    rig.reach(&rig.wake("Begin."), "completed");
    assert!(rig.stops().iter().all(|stop| stop["reason"] == "finished"), "{lost} is still lost");
}
