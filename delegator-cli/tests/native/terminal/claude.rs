//! Where Claude's hooks meet the user's own, and the prompts that they cannot carry.

use std::fs;

use delegator_adapters::scripted_model::{FormField, Step};
use serde_json::json;

use crate::{
    rig::{Rig, assert_holds},
    support::{eventually, stages},
    ui::{DOWN, ENTER, Ui},
};

in_terminals!([claude]:
    the_users_settings_rules_and_hooks_stay_in_force,
    a_sub_agents_dialog_is_left_to_the_terminal,
    with_hooks_off_no_channel_is_claimed,
    a_plan_that_the_inbox_allows_leaves_it_asking,
    several_values_are_told_apart,
    a_message_that_it_drops_is_never_acknowledged,
    a_long_command_outlasts_its_owners_presence,
);

fn the_users_settings_rules_and_hooks_stay_in_force(rig: &Rig) {
    // It denies once the file `veto` is there, a moment before the inbox does.
    let denial = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny", "message": "my own hook"}}});
    let hook = format!("while [ ! -e veto ]; do sleep 0.05; done; echo '{denial}'");
    let settings = json!({
        "permissions": {"allow": ["Bash(touch ruled)"]},
        "hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": hook}]}]},
    });
    rig.model.play([
        Step::run("ruled", "touch ruled"),
        Step::run("vetoed", "touch vetoed"),
        Step::fail_turn(),
    ]);
    let ui = Ui::open(rig, &["Begin.", "--", "--settings", &settings.to_string()]);
    let permission = ui.dialog();
    assert!(rig.file("ruled").exists());
    fs::write(rig.file("veto"), "").unwrap();
    assert_holds(rig.result_of("vetoed"), "my own hook");
    rig.json_command(&["permissions", "deny", &permission]).output().unwrap();
    assert_holds(&rig.stop_for(rig.agent, "failed")["text"], "scripted failure");
    let record = rig.json(&["show", &permission]);
    assert!(["withdrawn", "not_delivered"].contains(stages(&record).last().unwrap()), "{record:#}");
    assert!(record["in_terminal"].is_null());
    assert_holds(rig.text(&["log", "replay", "--grep", "ruled"]), "the provider's own rules");
}

fn a_sub_agents_dialog_is_left_to_the_terminal(rig: &Rig) {
    rig.model.play([Step::spawn("helper", [Step::run("touch", "touch made")])]);
    let mut ui = Ui::open(rig, &["Begin."]);
    assert_holds(&rig.stop_for(rig.agent, "in_terminal")["text"], "touch made");
    assert_eq!(rig.json(&["inbox"]), json!([]));
    eventually("its dialog", || ui.has_dialog().then_some(()));
    ui.keys(&["", ENTER]);
    rig.stop_for(rig.agent, "finished");
    assert!(rig.file("made").exists());
    assert_holds(rig.text(&["log", "replay", "--grep", "touch made"]), "Allowed in its terminal");
}

fn with_hooks_off_no_channel_is_claimed(rig: &Rig) {
    rig.set_claude_settings(&json!({"disableAllHooks": true}));
    let mut ui = Ui::run(rig, &["claude", "--exe", &rig.executable(), "Begin."]);
    assert_holds(&rig.stop_for(rig.agent, "in_terminal")["text"], "has not confirmed");
    assert!(rig.model_got("Begin."));
    assert!(rig.session(rig.agent)["terminal"].is_null());
    assert_eq!(rig.refused(&["sessions", "interrupt", rig.agent])["code"], "no_remote_interrupt");
    ui.quit();
    ui.shows("not answerable");
}

fn a_plan_that_the_inbox_allows_leaves_it_asking(rig: &Rig) {
    const SHIFT_TAB: &str = "\x1b[Z";
    rig.model.play([
        Step::plan("plan", "1. Add notes."),
        Step::write("notes", rig.file("notes"), "text"),
    ]);
    let mut ui = Ui::open(rig, &[]);
    ui.keys(&[SHIFT_TAB; 2]);
    ui.shows("plan mode on");
    ui.enter("Begin.");
    rig.allow(&ui.dialog());
    assert_holds(&rig.json(&["show", &ui.dialog()])["permission"]["action"], "notes");
    assert!(!rig.file("notes").exists());
}

fn several_values_are_told_apart(rig: &Rig) {
    rig.model
        .play([Step::ask_form("db", [FormField::new("Which?", &["Red", "Blue, dark"]).many()])]);
    let mut ui = Ui::open(rig, &["Begin."]);
    let question = ui.dialog();
    ui.keys(&["1", "2", DOWN, DOWN, DOWN, ENTER, ENTER]);
    let values = rig.credited(&question)["in_terminal"]["answer"][0]["values"].take();
    assert_eq!(values, json!(["Red", "Blue, dark"]));
}

fn a_long_command_outlasts_its_owners_presence(rig: &Rig) {
    rig.model.play([Step::run("slow", "touch started && sleep 22")]);
    let mut ui = Ui::open(rig, &["Begin."]);
    let permission = ui.dialog();
    ui.keys(&[ENTER]);
    rig.credited(&permission);
    assert_eq!(rig.stop_for(rig.agent, "finished")["attended"], false);
}

fn a_message_that_it_drops_is_never_acknowledged(rig: &Rig) {
    let ui = Ui::open(rig, &[]);
    let dropped = (0..200).map(|number| format!("Message {number}.")).find(|text| {
        let message = rig.wake(text);
        let stage = eventually("its end", || {
            let stage = rig.json(&["show", &message])["stage"].take();
            Some(stage).filter(|stage| stage == "completed" || stage == "uncertain")
        });
        assert_eq!(rig.model_got(text), stage == "completed", "{text}");
        stage == "uncertain"
    });
    println!("the first that was dropped: {dropped:?}");
    ui.shows("rate limit");
}
