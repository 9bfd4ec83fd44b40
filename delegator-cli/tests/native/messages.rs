//! Wake messages, and agents writing to each other.

use std::fs;

use delegator_adapters::scripted_model::{Gate, Step};
use serde_json::json;

use crate::{
    rig::{Rig, assert_holds},
    support::{eventually, id, stages, succeeded},
};

const FOUR_STAGES: [&str; 4] = ["saved", "submitted", "native_acknowledged", "completed"];

on_agents!([codex, claude, gemini]:
    an_idle_agent_is_woken_once_and_told_by_whom,
    a_busy_agent_gets_its_message,
    a_message_runs_no_command_and_pulls_in_no_file,
    an_interrupt_ends_a_silent_turn,
);

fn an_idle_agent_is_woken_once_and_told_by_whom(rig: &Rig) {
    let _run = rig.ready(&[]);
    let issue = ["credentials", "issue", "--label", "ci", "--scope", "message", "--scope", "wake"];
    let token = rig.json(&issue)["token"].take();
    let send = ["messages", "send", "--to", rig.agent, "--id", "m1", "--wake", "The build is red."];
    let sent = [(); 2].map(|()| id(&succeeded(rig.as_holder(token.as_str().unwrap(), &send))));
    assert_eq!(sent[0], sent[1]);
    assert_eq!(stages(&rig.reach(&sent[0], "completed")), FOUR_STAGES);
    assert_eq!(rig.model.count("the program \"ci\", not from the owner]\n> The build is red."), 1);
}

fn a_busy_agent_gets_its_message(rig: &Rig) {
    rig.model.play([Step::run("make", "touch made")]);
    let _run = rig.ready(&["Begin."]);
    let permission = rig.next_pending();
    let message = rig.wake("Mind the tests.");
    // An ACP agent takes one prompt at a time, so its message waits for the turn's end.
    if rig.agent != "gemini" {
        rig.reach(&message, "submitted");
    }
    rig.allow(&permission);
    assert_eq!(stages(&rig.reach(&message, "completed")), FOUR_STAGES);
    assert_eq!(rig.model.count("from the owner]\nMind the tests."), 1);
}

fn a_message_runs_no_command_and_pulls_in_no_file(rig: &Rig) {
    let file = rig.file("notes.txt");
    fs::write(&file, "what the file holds").unwrap();
    let _run = rig.ready(&[]);
    let texts = [format!("See @{} and @notes.txt now", file.display()), "/clear".into()];
    for text in &texts {
        rig.reach(&rig.wake(text), "completed");
    }
    assert_eq!(texts.map(|text| rig.model.count(&format!("]\n{text}"))), [1, 1]);
    assert!(!rig.model_got("what the file holds"));
}

fn an_interrupt_ends_a_silent_turn(rig: &Rig) {
    rig.model.play([Step::stall()]);
    let run = rig.ready(&["Begin."]);
    eventually("the model request", || rig.model.requests().pop());
    assert_eq!(rig.json(&["inbox"]), json!([]));
    rig.json(&["sessions", "interrupt", rig.agent]);
    run.event("idle");
    rig.reach(&rig.wake("Carry on."), "completed");
    assert_eq!(rig.model.count("Carry on."), 1);
}

#[test]
fn codex_writes_to_claude_and_gets_a_reply() {
    let (codex, claude) = (Rig::new("codex"), Rig::new("claude"));
    let send = |input| Step::mcp("send", "delegator", "send_message", input);
    let home = codex.home();
    let _claude = claude.ready(&["--home", home.to_str().unwrap()]);
    let replying = Gate::default();
    claude.model.play([Step::compute(move |request| {
        let body = request.body().to_string();
        let heading = body.split("[Delegator message ").nth(1).unwrap();
        let asked = heading.split(' ').next().unwrap();
        send(json!({"to": "codex", "text": "It is 5432.", "wake": true, "reply_to": asked}))
    })
    .after(&replying)]);
    codex.model.play([send(json!({"to": "claude", "text": "Which port?", "wake": true}))]);
    let _codex = codex.ready(&["Begin."]);

    // Each agent asks before it calls a tool that writes.
    codex.allow(&codex.next_pending());
    replying.open();
    codex.allow(&codex.next_pending());
    let messages = codex.json(&["messages", "list"]);
    let [asked, reply] = [0, 1].map(|index| codex.reach(&id(&messages[index]), "completed"));
    assert_eq!([stages(&asked), stages(&reply)], [FOUR_STAGES; 2]);
    assert_eq!(reply["message"]["reply_to"], asked["id"]);
    assert_holds(codex.result_of("send"), &id(&asked));
    assert_holds(claude.result_of("send"), &id(&reply));
    assert_eq!(claude.model.count("session \"codex\", not from the owner]\n> Which port?"), 1);
    assert_eq!(codex.model.count("session \"claude\", not from the owner]\n> It is 5432."), 1);
}
