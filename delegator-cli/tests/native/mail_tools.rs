//! Mail is `read` only once the model has been given all of it.

use delegator_adapters::scripted_model::Step;
use serde_json::{Value, json};

use crate::{
    rig::Rig,
    support::{eventually, id},
};

on_agents!([codex, claude]:
    only_what_reached_the_model_whole_is_read,
    a_long_message_comes_in_parts_and_is_read_after_the_last,
    the_board_gives_only_whole_notes,
);

/// Numbered words, so that whatever an agent cuts out is missed. Its quotes grow at each escaping.
fn words(name: &str, bytes: usize) -> Vec<String> {
    (0..bytes / 20).map(|number| format!("{name}word{number:05}end")).collect()
}

fn text(words: &[String]) -> String {
    words.iter().map(|word| format!("\"{word}\" é")).collect()
}

/// Has the model call one of Delegator's tools, and gives the result as the model got it.
fn call(rig: &Rig, call: &str, tool: &str, input: Value) -> String {
    rig.model.play([Step::mcp(call, "delegator", tool, input)]);
    let woken = rig.wake("Go on.");
    let result = eventually(call, || {
        let asked = rig.json(&["inbox"]);
        asked.as_array().unwrap().iter().for_each(|one| drop(rig.allow(&id(one))));
        rig.model.result_of(call)
    });
    rig.reach(&woken, "completed");
    result
}

fn send(rig: &Rig, words: &[String]) -> String {
    id(&rig.json(&["messages", "send", "--to", rig.agent, &text(words)]))
}

fn only_what_reached_the_model_whole_is_read(rig: &Rig) {
    let _run = rig.ready(&[]);
    let (count, bytes) = if rig.agent == "codex" { (12, 6_000) } else { (5, 17_000) };
    let mail: Vec<_> = (0..count).map(|number| words(&format!("m{number:02}"), bytes)).collect();
    let sent: Vec<_> = mail.iter().map(|words| send(rig, words)).collect();
    let mut got = String::new();
    for round in 1..=2 {
        got += &call(rig, &format!("read{round}"), "read_messages", json!({}));
        let is_read = sent.iter().map(|id| rig.json(&["show", id])["stage"] == "read");
        let is_whole = mail.iter().map(|words| words.iter().all(|word| got.contains(word)));
        let expected: Vec<_> = (0..count).map(|number| number < round).collect();
        assert_eq!((is_read.collect(), is_whole.collect()), (expected.clone(), expected));
    }
}

fn a_long_message_comes_in_parts_and_is_read_after_the_last(rig: &Rig) {
    let _run = rig.ready(&[]);
    let words = words("one", 56_000);
    let sent = send(rig, &words);
    let (mut parts, mut got) = (0, String::new());
    while rig.json(&["show", &sent])["stage"] == "saved" {
        parts += 1;
        got += &call(rig, &format!("part{parts}"), "read_messages", json!({}));
        if parts == 1 {
            assert_eq!(rig.json(&["cancel", &sent])["cancel_requested"], true);
        }
    }
    // A part may end within a word.
    let missed = words.iter().filter(|word| !got.contains(*word)).count();
    assert!(parts > 1 && missed < parts, "{missed} words are missing from {parts} parts");
}

fn the_board_gives_only_whole_notes(rig: &Rig) {
    let _run = rig.ready(&[]);
    let notes: Vec<_> = (0..20).map(|number| words(&format!("n{number:02}"), 6_000)).collect();
    notes.iter().for_each(|words| drop(rig.json(&["board", "post", &text(words)])));
    let got = call(rig, "board", "read_board", json!({}));
    let shares: Vec<_> =
        notes.iter().map(|words| words.iter().filter(|word| got.contains(*word)).count()).collect();
    assert!(shares[19] == 300 && shares.iter().all(|share| [0, 300].contains(share)), "{shares:?}");
}
