//! Which strings of each stored variant are texts, and in what order. Format 2 rests on that.
//!
//! Each line of `format-2.txt` is an event with `<INDEX>` in the place of each text, so every other string in
//! it is a fact. Add a line for a new variant, and never change one.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as the test may")]

use std::collections::BTreeSet;

use delegator_core::Event;
use serde_json::{Value, json};

/// The smallest event that holds a value of this type, if one can have a text in it.
fn event_with(name: &str, value: Value) -> Option<Value> {
    let id = "1".repeat(32);
    let opened = |body| json!({ "opened": { "project": "p", "task": null, "transport": null, "body": body } });
    let request = |ask| json!({ "request": { "native": { "key": "k", "thread": "t", "ask": ask }, "revision": 1, "context": "c" } });
    let (outer, value) = match name {
        "Event" => return Some(value),
        "RecordChange" => {
            ("Event", json!({ "record": { "id": id, "change": value, "step": null } }))
        }
        "SessionChange" => ("Event", json!({ "session": { "id": id, "change": value } })),
        "LaunchChange" => ("Event", json!({ "launch": { "id": id, "change": value } })),
        "CredentialChange" => ("Event", json!({ "credential": { "id": id, "change": value } })),
        "Moment" => ("Event", json!({ "happened": { "session": id, "moment": value } })),
        "Action" => ("Moment", json!({ "action": { "id": "c", "thread": "t", "action": value } })),
        "Body" => ("RecordChange", opened(value)),
        "Ask" => ("Body", request(value)),
        "Reply" => ("RecordChange", json!({ "replied": value })),
        "TerminalReply" => ("RecordChange", json!({ "replied_in_terminal": value })),
        "Circumstance" => ("RecordChange", json!({ "described": [value] })),
        "Setting" => ("LaunchChange", json!({ "described": [value] })),
        _ => return None,
    };
    event_with(outer, value)
}

#[test]
fn every_stored_variant_keeps_its_list_of_texts() {
    let numbered = |line: &str| {
        let [name, _, json] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let mut event: Event =
            serde_json::from_value(event_with(name, serde_json::from_str(json).unwrap())?).unwrap();
        (0..).zip(event.texts_mut()).for_each(|(index, text)| *text = format!("<{index}>"));
        Some(serde_json::to_string(&event).unwrap())
    };
    let found: BTreeSet<_> = include_str!("format-1.txt").lines().filter_map(numbered).collect();
    let frozen: BTreeSet<_> = include_str!("format-2.txt").lines().map(String::from).collect();
    let differing: Vec<_> = found.symmetric_difference(&frozen).map(String::as_str).collect();
    assert!(
        differing.is_empty(),
        "these lines are new, or have changed:\n{}",
        differing.join("\n")
    );
}
