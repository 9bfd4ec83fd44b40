//! The terminal moves on to another conversation, and no reply follows it there (R4).

use delegator_adapters::scripted_model::Step;

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds},
    support::{eventually, id},
    ui::{ENTER, ESCAPE, Ui},
};

in_terminals!([codex, claude]: no_reply_reaches_another_conversation);
in_terminals!([codex]: a_side_conversation_leaves_the_stop_alone, a_first_screen_is_a_stop);

const FIRST: &str = "This is the first conversation.";

fn no_reply_reaches_another_conversation(rig: &Rig) {
    let native = || rig.session(rig.agent)["native"].take();
    let moves_on =
        |from| eventually("another conversation", || Some(native()).filter(|now| now != from));
    // Codex's async question is the one that nothing native ever closes.
    rig.model.play([if rig.agent == "codex" {
        Step::ask_async("db", "Which?", &[])
    } else {
        ask("db")
    }]);
    let mut ui = Ui::open(rig, &[FIRST]);
    let (first, question) = (native(), rig.next_pending());
    if rig.agent == "claude" {
        ui.dialog();
        ui.keys(&[ESCAPE]);
    }
    rig.stop_of(rig.agent);

    ui.enter(ui.words("/new", "/clear"));
    let second = moves_on(&first);
    rig.reach(&question, "withdrawn");
    assert_eq!(
        rig.refused(&["questions", "answer", &question, "a late reply"])["code"],
        "wrong_stage"
    );
    assert_eq!(rig.refused(&["questions", "forward", &question])["code"], "not_forwardable");
    rig.model.play([ask("again")]);
    rig.wake("For the second.");
    rig.answer(&ui.dialog(), &[ANSWER]);
    assert_eq!([FIRST, "For the second.", ANSWER].map(|text| rig.model.count(text)), [0, 1, 1]);
    assert!(!rig.model_got("a late reply"));

    ui.enter(&format!("/resume {}", first.as_str().unwrap()));
    assert_eq!(moves_on(&second), first);
    rig.reach(&rig.wake("Back again."), "completed");
    assert_eq!(
        [FIRST, "For the second.", "Back again."].map(|text| rig.model.count(text)),
        [1, 0, 1]
    );

    ui.enter(ui.words("/fork", "/branch"));
    if rig.agent == "codex" {
        // It may ask where the fork is to work.
        ui.keys(&[ENTER]);
    }
    moves_on(&first);
    rig.model.play([ask("forked")]);
    rig.wake("In the fork.");
    rig.answer(&ui.dialog(), &["the fork's answer"]);
    assert_eq!([FIRST, "the fork's answer"].map(|text| rig.model.count(text)), [1, 1]);
    let timeline = rig.text(&["sessions", "log", &id(&rig.session(rig.agent))]);
    assert_holds(&timeline, "moved on to another conversation");
    assert_eq!(timeline.matches(FIRST).count(), 1, "{timeline}");
}

fn a_side_conversation_leaves_the_stop_alone(rig: &Rig) {
    rig.model.play([
        Step::say("The main one."),
        Step::run("touch", "touch made"),
        Step::say("An aside."),
    ]);
    let mut ui = Ui::open(rig, &[FIRST]);
    let stop = rig.stop_for(rig.agent, "finished");
    ui.enter("/side");
    ui.enter("By the way.");
    rig.allow(&ui.dialog());
    ui.shows("An aside.");
    eventually("its words", || {
        rig.text(&["sessions", "log", rig.agent]).contains("An aside.").then_some(())
    });
    ui.keys(&[""]);
    let now = rig.stop_for(rig.agent, "finished");
    assert_eq!([&now["text"], &now["last_turn"]], [&stop["text"], &stop["last_turn"]]);
}

fn a_first_screen_is_a_stop(rig: &Rig) {
    rig.edit_codex_config(|config| config.split("[projects.").take(1).collect());
    let made = std::process::Command::new("git").args(["init", "-q"]).arg(&rig.folder).status();
    assert!(made.unwrap().success());
    let mut ui = Ui::run(rig, &[rig.agent, "--exe", &rig.executable(), FIRST]);
    assert_holds(&rig.stop_for(rig.agent, "in_terminal")["text"], "trust its folder");
    assert_eq!(rig.refused(&["sessions", "interrupt", rig.agent])["code"], "no_remote_interrupt");
    let message = rig.wake(ANSWER);
    ui.keys(&[ENTER]);
    rig.reach(&message, "completed");
    let first = rig.model.requests()[0].body().to_string();
    assert!(
        first.contains(FIRST) && first.find(ANSWER).is_none_or(|at| Some(at) > first.find(FIRST))
    );
    rig.stop_for(rig.agent, "finished");
}
