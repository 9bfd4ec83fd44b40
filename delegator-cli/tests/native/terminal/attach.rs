//! `attach`: a background or ended session, in its UI.

use delegator_adapters::scripted_model::Step;
use serde_json::Value;

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds},
    support::{id, stages},
    ui::{ENTER, Ui},
};

in_terminals!([codex]: codex_is_joined_as_it_works, codex_is_joined_before_its_first_turn);
in_terminals!([claude]: claude_is_handed_over_only_when_idle, a_conversation_is_open_in_one_session);

const FIRST: &str = "The first prompt.";

fn refusal(rig: &Rig) -> String {
    let mut ui = Ui::run(rig, &["attach", rig.agent]);
    assert_eq!(ui.status().code(), Some(1));
    ui.shows("hint:").replace('\n', "")
}

/// It is ended, opened again, and has kept its conversation.
fn comes_back_after_its_end(rig: &Rig) {
    rig.json(&["sessions", "end", rig.agent]);
    rig.session_with("open", false);
    let mut ui = Ui::attach(rig);
    rig.model.play([ask("later")]);
    ui.enter("Once more.");
    rig.answer(&ui.dialog(), &["at last"]);
    assert_eq!([FIRST, "at last"].map(|text| rig.model.count(text)), [1, 1]);
    ui.quit();
    assert_eq!(rig.session(rig.agent)["open"], false);
}

fn codex_is_joined_as_it_works(rig: &Rig) {
    rig.model.play([ask("near"), ask("far"), Step::stall()]);
    rig.run(&[FIRST, "--detach"]).succeeds();
    let near = rig.next_pending();
    let mut ui = Ui::attach(rig);
    assert_eq!(ui.dialog(), near);
    assert_holds(refusal(rig), "open in another terminal");
    ui.keys(&[ENTER]);
    assert_eq!(stages(&rig.credited(&near)), ["pending", "withdrawn"]);

    // Its window closes with a question on it.
    let far = ui.dialog();
    crate::support::signal("HUP", ui.pid());
    ui.status();
    rig.session_with("terminal", Value::Null);
    rig.json(&["questions", "answer", &far, ANSWER]);
    assert_holds(rig.result_of("far"), ANSWER);

    let mut ui = Ui::attach(rig);
    ui.shows("to interrupt");
    rig.json(&["sessions", "interrupt", rig.agent]);
    rig.session_with("last_turn", "interrupted");
    ui.quit();
    ui.shows("runs on in the background");
    rig.reach(&rig.wake("Still there?"), "completed");
    assert_eq!(rig.session(rig.agent)["generation"], 1);
    comes_back_after_its_end(rig);
}

fn codex_is_joined_before_its_first_turn(rig: &Rig) {
    rig.run(&["--detach"]).succeeds();
    let mut ui = Ui::attach(rig);
    ui.enter(FIRST);
    rig.stop_for(rig.agent, "finished");
    rig.reach(&rig.wake(ANSWER), "completed");
    assert_eq!([FIRST, ANSWER].map(|text| rig.model.count(text)), [1, 1]);
    rig.json(&["sessions", "end", rig.agent]);
    ui.status();
    ui.shows("ended from elsewhere");
    rig.leaves_no_process();
}

fn claude_is_handed_over_only_when_idle(rig: &Rig) {
    rig.model.play([ask("db")]);
    rig.run(&[FIRST, "--detach"]).succeeds();
    let question = rig.next_pending();
    assert_holds(refusal(rig), "only while it is idle, and it waits for your reply");
    rig.answer(&question, &[ANSWER]);
    let native = rig.session_with("status", "idle")["native"].take();
    let mail = id(&rig.json(&["messages", "send", "--to", rig.agent, "For later."]));

    let mut ui = Ui::attach(rig);
    assert_holds(refusal(rig), "open in another terminal");
    assert_eq!(rig.refused(&["sessions", "interrupt", rig.agent])["code"], "no_remote_interrupt");
    ui.enter("Typed here.");
    rig.stop_for(rig.agent, "finished");
    ui.quit();
    ui.shows("runs on in the background");

    rig.reach(&rig.wake("Still there?"), "completed");
    assert_eq!([FIRST, ANSWER, "Typed here."].map(|text| rig.model.count(text)), [1, 1, 1]);
    assert_eq!(rig.session(rig.agent)["native"], native);
    assert_eq!(rig.json(&["show", &mail])["stage"], "saved");
    comes_back_after_its_end(rig);
}

fn a_conversation_is_open_in_one_session(rig: &Rig) {
    let mut ui = Ui::open(rig, &[FIRST]);
    let first = id(&rig.stop_for(rig.agent, "finished")["session"]);
    ui.quit();
    let _ui = Ui::run(
        rig,
        &[rig.agent, "--exe", &rig.executable(), "--name", "second", "--", "--continue"],
    );
    crate::support::eventually("its conversation", || {
        rig.session("second")["native"].as_str().map(drop)
    });
    let mut ui = Ui::run(rig, &["attach", &first]);
    assert_eq!(ui.status().code(), Some(1));
    assert_holds(ui.shows("hint:").replace('\n', ""), "is open in the session second");
}
