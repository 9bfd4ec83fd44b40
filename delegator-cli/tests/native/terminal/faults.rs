//! Delegator is never in the terminal's way, and leaves nothing behind.

use std::fs;

use delegator_adapters::scripted_model::Step;
use serde_json::json;

use crate::{
    rig::{Rig, ask, assert_holds},
    support::{eventually, signal, stages},
    ui::{ENTER, Ui},
};

in_terminals!([codex, claude]:
    the_terminal_answers_with_no_hub,
    a_kill_orphans_nothing,
    an_agent_ends_with_its_wrapper_script,
);
in_terminals!([codex]: it_starts_with_its_hub_out_of_reach);
in_terminals!([claude]: the_terminal_answers_with_its_bridge_stopped);

fn the_terminal_answers_with_no_hub(rig: &Rig) {
    rig.model.play([ask("db"), Step::run("touch", "touch made")]);
    let mut ui = Ui::open(rig, &["Begin."]);
    let question = ui.dialog();
    // With its settings unreadable, no hub can take its place.
    let (hub, settings) = (rig.hub(), rig.home().join("hub.toml"));
    fs::write(&settings, "not settings").unwrap();
    signal("KILL", hub["process"]["pid"].as_u64().unwrap());

    ui.keys(&[ENTER]);
    assert_holds(rig.result_of("db"), "Postgres");
    ui.shows("touch made");
    ui.keys(&["", ENTER]);
    rig.result_of("touch");
    assert!(rig.file("made").exists());
    assert!(!ui.screen().contains("hub"), "{}", ui.screen());

    fs::remove_file(settings).unwrap();
    assert_eq!(rig.credited(&question)["in_terminal"]["answer"][0]["values"], json!(["Postgres"]));
    rig.stop_for(rig.agent, "finished");
    assert_holds(rig.text(&["sessions", "log", rig.agent]), "Allowed in its terminal");
}

fn the_terminal_answers_with_its_bridge_stopped(rig: &Rig) {
    rig.model.play([ask("db"), Step::run("touch", "touch made"), Step::say("All done.")]);
    let mut ui = Ui::open(rig, &["Begin."]);
    let question = ui.dialog();
    signal("STOP", ui.pid());
    ui.keys(&[ENTER]);
    ui.shows("touch made");
    ui.keys(&["", ENTER]);
    ui.shows("All done.");
    signal("CONT", ui.pid());
    rig.credited(&question);
    rig.stop_for(rig.agent, "finished");
    assert_eq!(rig.json(&["inbox"]), json!([]));
    assert_holds(rig.text(&["sessions", "log", rig.agent]), "Allowed in its terminal");
    eventually("its hooks to exit", || {
        rig.processes().iter().all(|(_, line)| !line.contains("terminal-hook")).then_some(())
    });
}

fn a_kill_orphans_nothing(rig: &Rig) {
    for (number, victim) in ["the bridge", "the UI", "the window"].into_iter().enumerate() {
        rig.model.play([ask(&format!("db{number}"))]);
        let mut ui = Ui::open(rig, &["Begin."]);
        let question = ui.dialog();
        let mark = ui.words("--remote", "--plugin-dir");
        let (own, _) = rig.processes().into_iter().find(|(_, line)| line.contains(mark)).unwrap();
        match victim {
            "the bridge" => signal("KILL", ui.pid()),
            "the UI" => signal("KILL", own),
            _ => signal("HUP", ui.pid()),
        }
        let status = ui.status();
        rig.leaves_no_process();
        rig.stop_for(rig.agent, "lost");
        let record = rig.json(&["show", &question]);
        assert!(record["open"] == false && record["in_terminal"].is_null(), "{victim}: {record:#}");
        assert_eq!(stages(&record), ["pending", "stale"], "{victim}");
        if victim == "the UI" {
            assert_eq!(status.code(), Some(128 + 9));
        }
        if victim != "the bridge" {
            eventually("the terminal to be put back", || ui.is_as_found().then_some(()));
        }
        let is_a_config = |entry: fs::DirEntry| entry.path().extension().unwrap() == "toml";
        eventually("its door to go", || {
            fs::read_dir(rig.home().join("runs")).unwrap().flatten().all(is_a_config).then_some(())
        });
        rig.json(&["sessions", "dismiss", "--all"]);
    }
}

fn an_agent_ends_with_its_wrapper_script(rig: &Rig) {
    let wrapper =
        rig.script("wrapper", &format!("#!/bin/sh\n'{}' \"$@\"\nexit $?\n", rig.executable()));
    let args = [rig.agent, "--exe", &wrapper, "--allow-untested"];
    // The shell stays, since the end of a terminal's first process hangs up on the others.
    let mut ui = Ui::in_shell(rig, &args.join(" ")).ready();
    rig.json(&["sessions", "end", rig.agent]);
    ui.shows("ended from elsewhere");
    eventually("only the shell to be left", || (rig.processes().len() == 1).then_some(()));
    ui.keys(&["exit", ENTER]);
}

fn it_starts_with_its_hub_out_of_reach(rig: &Rig) {
    rig.hub();
    let mut command = rig.command(&[rig.agent, "--exe", &rig.executable(), "Begin."]);
    // Nothing listens in this test's own network.
    command
        .args(["--hub", "http://127.0.0.1:9", "--token-file"])
        .arg(rig.home().join("owner.token"));
    // Left alone, Codex would start a server that outlives the test.
    command.args(["--", "--no-daemon"]);
    let mut ui = Ui::of(rig, command);
    ui.shows("Done.");
    ui.quit();
    ui.shows("not answerable");
}
