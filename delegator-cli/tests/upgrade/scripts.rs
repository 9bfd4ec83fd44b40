//! What the scripted agent is told to do. It is written out as JSON, since the release must read it.

use serde_json::{Value, json};

use crate::{
    rig::FIVE_STAGES,
    support::{Running, World, stages},
};

pub(crate) fn question() -> Value {
    let field = json!({
        "header": "", "prompt": "Which database?", "kind": "text", "options": [],
        "free_text": true, "optional": false, "notes": false,
    });
    json!({ "ask": [{ "question": { "fields": [field], "route": "reply", "answer_bytes_max": 1000 } }] })
}

pub(crate) fn permission() -> Value {
    json!({ "ask": [{ "permission": {
        "action": { "command": { "command": "make" } },
        "choices": [{ "label": "Allow", "reach": "once" }],
        "passes_reason": true,
    } }] })
}

/// `run scripted`, ready, with these steps as its first turn.
pub(crate) fn agent(world: &World, steps: Value, flags: &[&str]) -> Running {
    let running = world.start(&[&["run", "scripted", &steps.to_string()], flags].concat());
    running.event("ready");
    running
}

/// The replies that reached the agent, in its own words.
pub(crate) fn received(running: &Running) -> Vec<String> {
    let lines = running.lines();
    let said = lines.iter().filter_map(|line| line["text"].as_str());
    said.filter_map(|text| text.strip_prefix("I received your reply: ")).map(Into::into).collect()
}

/// Replies to the rest of a turn's requests as they come, each with a command that lacks only its id.
/// It gives the records once each has all five receipts and no other.
#[track_caller]
pub(crate) fn complete<const N: usize>(world: &World, replies: [&[&str]; N]) -> [Value; N] {
    let replied = replies.map(|reply| {
        let asked = world.next_pending();
        let (command, rest) = reply.split_at(2);
        world.json(&[command, &[&asked], rest].concat());
        asked
    });
    // None is Completed before the turn ends, which takes the last reply.
    replied.map(|asked| {
        let record = world.reach(&asked, "completed");
        assert_eq!(stages(&record), FIVE_STAGES, "{record:#}");
        record
    })
}
