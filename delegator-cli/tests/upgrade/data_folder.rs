//! The new command on a data folder that the release wrote.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    builds::{new, released, runs},
    rig::assert_holds,
    scripts::{agent, complete, permission, question},
    support::{World, failed, id, signal, succeeded},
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

/// The bytes of every file of the store.
fn files_of(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    if folder.is_file() {
        return [(folder.into(), fs::read(folder).unwrap())].into();
    }
    folder.read_dir().unwrap().flat_map(|file| files_of(&file.unwrap().path())).collect()
}

#[test]
fn the_release_refuses_format_2_by_name_and_changes_nothing() {
    let mut world = World::new();
    world.install(&released());
    world.json(&["board", "post", "In format 1"]);
    world.json(&["serve", "--stop"]);
    let (head, export) = (world.json(&["log", "head"]), world.text(&["log", "export"]));

    world.install(&new());
    assert_eq!(world.text(&["log", "export"]), export);
    world.json(&["board", "post", "In format 2"]);
    world.json(&["serve", "--stop"]);
    let grown = world.text(&["log", "export"]);
    assert!(grown.starts_with(&export) && grown.contains(r#""format":2"#));
    let before = files_of(&world.home().join("store"));

    world.install(&released());
    let named =
        format!("record {} was written by a newer release", head["seq"].as_u64().unwrap() + 1);
    let of_export = failed(world.with_input(&["log", "verify", "-"], &grown), 1);
    for error in [world.refused(&["log", "verify"]), world.refused(&["inbox"]), of_export] {
        assert_eq!(error["code"], "newer_format");
        assert_holds(&error["message"], &named);
    }
    assert!(files_of(&world.home().join("store")) == before);
}

#[test]
fn what_the_release_saved_is_erased_after_a_rechain_while_its_bridge_runs() {
    const SECRET: &str = "hunter2-Xk93";
    let mut world = World::new();
    world.install(&released());
    let _run = agent(&world, json!([question(), { "say": SECRET }]), &[]);
    complete(&world, [&["questions", "answer", SECRET]]);
    let head = world.json(&["log", "head"]);

    world.install(&new());
    let erase = || world.with_input(&["log", "erase", "--stdin", "--reason", "A leak"], SECRET);
    let refused = failed(erase(), 1);
    assert_holds(&refused["message"], "format 1");
    assert_holds(&refused["hint"], "log rechain");
    assert_eq!(world.refused(&["log", "export", "--without-texts"])["code"], "format_1");
    assert!(world.json(&["log", "rechain"])["converted"].as_u64() >= head["seq"].as_u64());
    succeeded(erase());
    assert!(!world.stores(SECRET));
    let old_head = world.refused(&["log", "verify", "--head", head["hash"].as_str().unwrap()]);
    assert_holds(&old_head["message"], "chained anew");

    // The old bridge still has the secret as its agent's last words.
    let steps = json!([question()]).to_string();
    world.json(&["messages", "send", "--to", "scripted", "--wake", &steps]);
    complete(&world, [&["questions", "answer", "Postgres"]]);
    assert!(!world.stores(SECRET));
    assert_eq!(world.json(&["log", "replay"])["violations"], json!([]));
}
