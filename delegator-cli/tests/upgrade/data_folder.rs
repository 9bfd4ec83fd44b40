//! The new command on a data folder that the release wrote.

use serde_json::{Value, json};

use crate::{
    builds::{new, released, runs},
    rig::assert_holds,
    scripts::{agent, complete, permission, question},
    support::{World, id, signal, succeeded},
};

/// Checks that the new value says all that the old one did. Its objects may have gained fields.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in old {
                let kept = new.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
                assert_keeps(value, kept, &format!("{path}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                assert_keeps(old, new, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn everything_that_the_release_saved_reads_the_same() {
    let mut world = World::new();
    world.install(&released());
    let mut run = agent(&world, json!([{ "say": "Hello" }, question(), permission()]), &["--once"]);
    let [answered, allowed] =
        complete(&world, [&["questions", "answer", "Postgres"], &["permissions", "allow"]])
            .map(|record| id(&record));
    run.succeeds();
    let mail = id(&world.json(&["messages", "send", "--to", "owner", "A reminder"]));
    world.json(&["board", "post", "A note"]);
    let issued = world.json(&["credentials", "issue", "--label", "ci", "--scope", "message"]);
    let readings: [&[&str]; 9] = [
        &["inbox"],
        &["show", &answered],
        &["show", &allowed],
        &["show", &mail],
        &["sessions", "list", "--all"],
        &["sessions", "log", "scripted"],
        &["board", "list"],
        &["credentials", "list"],
        &["grants", "list"],
    ];
    let before = readings.map(|command| world.json(command));
    world.json(&["serve", "--stop"]);
    let head = world.json(&["log", "head"]);

    let installed = world.install(&new());
    assert_keeps(&head, &world.json(&["log", "head"]), "log head");
    for (command, before) in readings.iter().zip(&before) {
        assert_keeps(before, &world.json(command), &command.join(" "));
    }
    assert!(runs(&world.hub()["process"], &installed));

    // The old token still works, and what it adds goes on the old chain.
    succeeded(world.as_holder(issued["token"].as_str().unwrap(), &["board", "post", "Another"]));
    let verified = world.json(&["log", "verify", "--head", head["hash"].as_str().unwrap()]);
    assert!(verified["seq"].as_u64() > head["seq"].as_u64(), "{verified}");
    assert_eq!(world.json(&["log", "replay"])["violations"], json!([]));
}

#[test]
fn work_that_the_release_left_uncertain_is_settled_and_resumed() {
    let mut world = World::new();
    world.install(&released());
    let run = agent(&world, json!(["go_silent", question()]), &["--task", "db"]);
    let asked = world.next_pending();
    world.json(&["questions", "answer", &asked, "Postgres"]);
    world.reach(&asked, "submitted");
    signal("KILL", run.pid());
    world.reach(&asked, "uncertain");
    world.json(&["serve", "--stop"]);

    world.install(&new());
    let resume = ["run", "scripted", "--resume", "scripted"];
    assert_eq!(world.refused(&resume)["code"], "uncertain_delivery");
    assert_eq!(world.json(&["reconcile", &asked, "--abandon", "It crashed"])["stage"], "abandoned");
    let resumed = world.start(&resume);
    let session = resumed.event("started")["session"].take();
    assert_eq!((&session["generation"], &session["task"]), (&json!(2), &json!("db")));
    let forwarded = world.json(&["questions", "forward", &asked]);
    assert_holds(&forwarded["message"]["text"], "Postgres");
    world.reach(&id(&forwarded), "native_acknowledged");
}
