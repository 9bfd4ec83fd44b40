//! Either side may answer, and whoever does gets the credit (R15).

use std::{fs, thread::sleep, time::Duration};

use delegator_adapters::scripted_model::{Gate, Step};
use serde_json::{Value, json};

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds},
    support::{eventually, stages},
    ui::{self, DOWN, ENTER, ESCAPE, UP, Ui},
};

in_terminals!([codex, claude]: each_request_is_settled_from_either_side, a_plan_is_approved_from_either_side);
in_terminals!([codex]:
    an_async_question_is_answered_from_either_side,
    an_async_question_is_credited_with_all_its_fields,
);

fn each_request_is_settled_from_either_side(rig: &Rig) {
    let notified = rig.path("notified");
    rig.json(&["serve", "--detach", "--notify", &format!("cat >> {}", notified.display())]);
    let touch = |name: &str| Step::run(name, format!("touch {name}"));
    let gate = Gate::default();
    rig.model.play([
        ask("far"),
        touch("far_allowed"),
        touch("far_denied"),
        Step::say("Halfway.").after(&gate),
    ]);
    let mut ui = Ui::open(rig, &["Begin."]);

    let question = ui.dialog();
    rig.json(&["questions", "answer", &question, ANSWER]);
    assert_holds(rig.result_of("far"), ANSWER);
    rig.allow(&ui.dialog());
    rig.complete(["permissions", "deny"], &ui.dialog(), &[]);
    ui.closes_its_dialog();
    gate.open();
    assert_eq!(rig.reach(&question, "completed")["in_terminal"], Value::Null);
    assert_eq!(rig.stop_for(rig.agent, "finished")["attended"], false);
    let stops_notified =
        || fs::read_to_string(&notified).unwrap_or_default().matches(r#""kind":"stop""#).count();
    eventually("its notification", || (stops_notified() == 1).then_some(()));

    rig.model.play([ask("near"), touch("near_allowed"), touch("near_denied")]);
    ui.enter("Go on.");
    let mut in_terminal = |keys: &[&str]| {
        let record = ui.dialog();
        ui.keys(keys);
        let record = rig.credited(&record);
        assert_eq!(stages(&record), ["pending", "withdrawn"]);
        record
    };
    let question = in_terminal(&[DOWN, ENTER]);
    assert_eq!(question["in_terminal"]["answer"][0]["values"], json!(["SQLite"]));
    assert_holds(rig.result_of("near"), "SQLite");
    assert_eq!(in_terminal(&[ENTER])["in_terminal"], json!({"allow": {"reach": "once"}}));
    let (keys, reason): (&[_], _) = match rig.agent {
        "codex" => (&[ESCAPE], Value::Null),
        _ => (&[UP, "\t", "not that", ENTER], "not that".into()),
    };
    assert_eq!(in_terminal(keys)["in_terminal"], json!({"deny": {"reason": reason}}));
    assert_eq!(rig.stop_of(rig.agent)["attended"], true);
    ui.quit();
    assert_eq!(stops_notified(), 1, "a turn that ended under its owner's hands notified");

    let made = ["far_allowed", "far_denied", "near_allowed", "near_denied"]
        .map(|name| rig.file(name).exists());
    assert_eq!(made, [true, false, true, false]);
    assert_eq!(rig.stops(), [] as [Value; 0]);
    for (text, who) in [
        ("far_allowed", "Allowed by owner"),
        ("near_allowed", "Allowed in its terminal"),
        ("near_denied", "enied in its terminal"),
    ] {
        assert_holds(rig.text(&["log", "replay", "--grep", text]), who);
    }
    let timeline = rig.text(&["sessions", "log", rig.agent]);
    ["Begin.", "Halfway.", "Go on.", "The turn finished"]
        .iter()
        .for_each(|part| assert_holds(&timeline, part));
    assert_holds(rig.text(&["log", "replay"]), "keeps the rules");
}

fn a_plan_is_approved_from_either_side(rig: &Rig) {
    for (call, is_in_terminal) in [("first", false), ("second", true)] {
        rig.model.play([Step::plan(call, "1. Add notes.")]);
        let mut ui = Ui::open(rig, &["Begin.", "--plan"]);
        if rig.agent == "codex" {
            // Its dialog is the UI's own. No request is behind it, so it is a stop.
            assert_eq!(rig.stop_for(rig.agent, "finished")["proposes_plan"], true);
            ui.shows("Implement this plan?");
            let requests = rig.model.requests().len();
            match is_in_terminal {
                true => ui.keys(&[ENTER]),
                false => drop(rig.json(&["sessions", "implement", rig.agent])),
            }
            eventually("the next turn", || (rig.model.requests().len() > requests).then_some(()));
            eventually("the dialog to close", || {
                (!ui.screen().contains("Implement this plan?")).then_some(())
            });
            assert_eq!(rig.stop_for(rig.agent, "finished")["proposes_plan"], false);
            ui.shows("Done.");
            rig.session_with("terminal", "proxy");
        } else if is_in_terminal {
            let plan = ui.dialog();
            ui.keys(&[ENTER]);
            assert!(rig.credited(&plan)["in_terminal"]["allow"].is_object());
        } else {
            assert_holds(&rig.allow(&ui.dialog())["permission"]["action"], "1. Add notes.");
            ui.closes_its_dialog();
        }
        rig.session_with("left_plan_mode", true);
        assert!(!rig.is_planning());
        ui.quit();
    }
}

fn an_async_question_is_answered_from_either_side(rig: &Rig) {
    let gate = Gate::default();
    let asks = |call| Step::ask_async(call, "Which name?", &["Alpha", "Beta"]);
    rig.model.play([asks("near"), Step::say("Meanwhile.").after(&gate), asks("far")]);
    let mut ui = Ui::open(rig, &["Begin."]);
    let near = rig.next_pending();
    ui.shows("to answer");
    ui.keys(&["\x1b[1;2D", DOWN, ENTER]);
    assert_eq!(rig.credited(&near)["in_terminal"]["answer"][0]["values"], json!(["Beta"]));
    gate.open();
    rig.answer(&rig.next_pending(), &[ANSWER]);
    assert_eq!([r#""answer":"Beta""#, ANSWER].map(|text| rig.model.count(text)), [1, 1]);
    ui.shows(ANSWER);
}

fn an_async_question_is_credited_with_all_its_fields(rig: &Rig) {
    let field = |title| json!({"title": title, "options": ["Alpha", "Beta"]});
    let input = json!({"questions": [field("Which name?"), field("Which branch?")]});
    rig.model.play([Step::raw("both", "request_user_input_async", input), Step::stall()]);
    let mut ui = Ui::open(rig, &["Begin."]);
    let question = rig.next_pending();
    ui.shows("to answer");
    ui.keys(&["\x1b[1;2D", DOWN, ENTER, ""]);
    assert_eq!(rig.json(&["show", &question])["stage"], "pending");
    ui.keys(&[ENTER]);
    let given = rig.credited(&question)["in_terminal"]["answer"].take();
    assert_eq!([&given[0]["values"][0], &given[1]["values"][0]], ["Beta", "Alpha"]);
}

#[test]
#[ignore = "it waits 150 seconds, so .ci/run runs it beside the others"]
fn codex_does_not_answer_blank_after_two_minutes() {
    ui::offline(|| {
        let rig = ui::rig("codex");
        rig.model.play([ask("db")]);
        let ui = Ui::open(&rig, &["Begin."]);
        let question = ui.dialog();
        sleep(Duration::from_secs(150));
        assert!(ui.has_dialog());
        assert_eq!(rig.model.result_of("db"), None);
        rig.answer(&question, &[ANSWER]);
        assert_eq!(rig.model.count(ANSWER), 1);
    });
}
