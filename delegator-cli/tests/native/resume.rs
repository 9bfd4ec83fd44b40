//! Resuming a session, and what becomes of the questions that its last generation left.

use delegator_adapters::scripted_model::Step;
use serde_json::Value;

use crate::{
    rig::{ANSWER, Rig, ask, assert_holds, evidence},
    support::{Running, id, signal, stages},
};

on_agents!([codex, claude]:
    it_resumes_by_id_with_its_settings,
    an_agent_that_announces_another_session_is_given_nothing,
    a_late_answer_never_reaches_the_next_generation,
    a_stale_answer_is_forwarded_once,
);

fn it_resumes_by_id_with_its_settings(rig: &Rig) {
    let (mode, model) = match rig.agent {
        "codex" => ("workspace-write", "gpt-5.5"),
        _ => ("acceptEdits", "claude-haiku-4-5"),
    };
    rig.run(&["The older work.", "--once", "--mode", mode, "--model", model]).succeeds();
    let older = rig.session(rig.agent);
    rig.run(&["The newer work.", "--once", "--name", "newer"]).succeeds();

    // In those modes a write needs no permission, so the question is the only record.
    rig.model.play([Step::write("notes", rig.file("notes.txt"), "kept\n"), ask("db")]);
    let mut run = rig.resume(&older, &["Go on.", "--once"]);
    let record = rig.answer(&rig.next_pending(), &[ANSWER]);
    run.succeeds();
    assert_eq!(record["session"]["generation"], 2);
    assert_eq!(rig.session(rig.agent)["native"], older["native"]);
    let counts = ["The older work.", "The newer work.", ANSWER].map(|text| rig.model.count(text));
    assert_eq!(counts, [1, 0, 1]);
    assert!(rig.file("notes.txt").exists());
    assert_holds(&rig.model.requests().pop().unwrap().body()["model"], model);
    // A resumed Codex thread sends no echo.
    let source = if rig.agent == "codex" { "history" } else { "stream" };
    assert_eq!(evidence(&record, "native_acknowledged")["source"], source);
}

fn an_agent_that_announces_another_session_is_given_nothing(rig: &Rig) {
    rig.turn([]).succeeds();
    let session = rig.session(rig.agent);
    let (native, other) =
        (session["native"].as_str().unwrap(), "01234567-89ab-4def-8123-456789abcdef");
    let executable = rig.next_version(&format!("sed -u s/{native}/{other}/g"));
    let flags = ["Go on.", "--resume", &id(&session), "--exe", &executable, "--allow-untested"];
    let mut run = rig.run(&flags);
    assert_eq!(run.fails()["code"], "wrong_native_session");
    assert!(run.lines().iter().all(|line| line["event"] != "ready"), "{}", run.output());
    assert_eq!(rig.session(rig.agent)["native"], native);
    assert!(!rig.model_got("Go on."));
}

/// A session with a finished turn to resume from, and then a pending question.
fn asking(rig: &Rig) -> (Running, Value, String) {
    let run = rig.ready(&["Begin."]);
    run.event("idle");
    rig.model.play([ask("old")]);
    rig.reach(&rig.wake("Ask away."), "native_acknowledged");
    let question = rig.next_pending();
    (run, rig.session(rig.agent), question)
}

fn a_late_answer_never_reaches_the_next_generation(rig: &Rig) {
    let (mut first, session, old) = asking(rig);
    rig.json(&["sessions", "end", rig.agent]);
    first.succeeds();
    assert_eq!(stages(&rig.json(&["show", &old])), ["pending", "stale"]);

    // Codex numbers its requests from 0 in each process, so this one has the old one's id.
    rig.model.play([ask("new")]);
    let mut second = rig.resume(&session, &["Go on.", "--once"]);
    let new = rig.next_pending();
    assert_holds(&rig.refused(&["questions", "answer", &old, "too late"])["message"], "stale");
    rig.answer(&new, &[ANSWER]);
    second.succeeds();
    assert!(rig.model_got(ANSWER) && !rig.model_got("too late"));
}

fn a_stale_answer_is_forwarded_once(rig: &Rig) {
    let (first, session, question) = asking(rig);
    // Stopped, the bridge cannot claim the answer before it dies.
    signal("STOP", first.pid());
    rig.json(&["questions", "answer", &question, ANSWER]);
    drop(first);
    let stale = rig.reach(&question, "stale");
    assert_eq!(stages(&stale), ["pending", "answered", "stale"]);
    assert_eq!(stale["next"], "forward");

    // The kill cut the wake message's turn short, perhaps before Claude had saved it in its history.
    for cut_short in rig.json(&["inbox"]).as_array().unwrap().iter().map(id) {
        if rig.json(&["reconcile", &cut_short])["stage"] == "uncertain" {
            rig.json(&["reconcile", &cut_short, "--abandon", "not under test"]);
        }
    }

    let _second = rig.resume(&session, &[]);
    assert!(!rig.model_got(ANSWER));
    let message = id(&rig.json(&["questions", "forward", &question]));
    rig.reach(&message, "completed");
    assert_eq!(id(&rig.json(&["questions", "forward", &question])), message);
    rig.reach(&rig.wake("Anything else?"), "completed");
    assert_eq!(rig.model.count(&format!("Question: Which database?\nAnswer: {ANSWER}")), 1);
}
