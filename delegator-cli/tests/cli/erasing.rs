//! `log erase`, while agents run.

use std::{fs, io::Write, process::Stdio, thread, time::Duration};

use delegator_adapters::provider::scripted::Step;
use serde_json::{Value, json};

use crate::{
    scripts::{agent, ask, permission, question},
    support::{World, failed, id, signal, succeeded},
};

const SECRET: &str = "hunter2-Xk93";

fn erase_text(world: &World, flags: &[&str]) -> std::process::Output {
    let command = [&["log", "erase", "--stdin", "--reason", "A leak"], flags].concat();
    world.with_input(&command, &format!("{SECRET}\n"))
}

#[test]
fn a_secret_leaves_every_file_while_its_agent_runs_on() {
    let world = World::new();
    let steps = [
        Step::Say(format!("The key is {SECRET}")),
        ask(permission("make")),
        ask(question("More?")),
    ];
    let mut run = agent(&world, &steps, &["--once"]);
    let asked = world.next_pending();
    fs::write(world.home().join("store/torn-3-00000000"), SECRET).unwrap();
    let (head, before) = (world.json(&["log", "head"]), world.json(&["log", "replay"]));

    let preview = succeeded(erase_text(&world, &["--dry-run"]));
    assert_eq!((&preview["dry_run"], id(&preview["open"][0])), (&json!(true), asked.clone()));
    assert!(world.stores(SECRET) && world.json(&["log", "verify"])["erased"] == 0);

    // The open permission quotes the agent's last words, and its owner has yet to decide on it.
    let partly = failed(erase_text(&world, &[]), 1);
    assert_eq!(partly["code"], "erasure_incomplete");
    assert!(partly["message"].as_str().unwrap().contains(&asked[..8]), "{partly}");
    assert_eq!(world.json(&["log", "replay"])["stages"], before["stages"]);

    world.json(&["permissions", "allow", &asked]);
    let next = world.next_pending();
    world.json(&["questions", "answer", &next, "No"]);
    run.succeeds();
    assert!(succeeded(erase_text(&world, &[]))["texts"].as_u64().unwrap() > 0);
    assert!(!world.stores(SECRET));
    assert_eq!(world.json(&["show", &asked])["context"], "[erased]");
    let verified = world.json(&["log", "verify", "--head", head["hash"].as_str().unwrap()]);
    assert_eq!(
        (&verified["anchor"], &verified["erasure_unfinished"]),
        (&head["seq"], &json!(false))
    );
    let replayed = world.json(&["log", "replay", "--person", "owner"]);
    let erasure = replayed["rows"].as_array().unwrap().last().unwrap();
    assert_eq!(
        [&erasure["kind"], &erasure["text"], &erasure["by"]["label"]],
        ["erasure", "A leak", "owner"]
    );
    assert_eq!(succeeded(erase_text(&world, &[]))["texts"], 0);
}

#[test]
fn a_record_a_session_and_a_time_are_erased_once_they_are_closed() {
    let world = World::new();
    let mut run =
        agent(&world, &[Step::Say("Some words".into()), ask(question("Which?"))], &["--once"]);
    let asked = world.next_pending();
    let erase = |what: &[&str]| {
        world
            .json_command(&[&["log", "erase", "--reason", "Tidying"], what].concat())
            .output()
            .unwrap()
    };
    let open = failed(erase(&[&asked]), 1);
    assert_eq!(open["code"], "not_erasable");
    assert!(open["hint"].as_str().unwrap().contains("Close it first"), "{open}");
    assert_eq!(failed(erase(&["scripted", "--dry-run"]), 1)["code"], "session_running");
    world.json(&["questions", "answer", &asked, SECRET]);
    run.succeeds();
    world.json(&["board", "post", "A note"]);

    succeeded(erase(&[&asked[..8]]));
    assert!(!world.stores(SECRET) && world.stores("Some words"));
    assert_eq!(world.json(&["show", &asked])["stage"], "completed");
    succeeded(erase(&["scripted"]));
    assert!(!world.stores("Some words") && world.stores("A note"));
    assert_eq!(succeeded(erase(&["--before", "1d"]))["texts"], 0);
    assert_eq!(succeeded(erase(&["--before", "2999-01-01"]))["texts"], 1);
    assert!(!world.stores("A note") && world.stores("Tidying"));
    assert_eq!(world.json(&["log", "replay"])["violations"], json!([]));
    for wrong in [&[][..], &["--before", "01/02/2026"], &[&asked, "--stdin"]] {
        assert_eq!(failed(erase(wrong), 2)["code"], "usage");
    }
}

#[test]
fn it_needs_the_owner_and_says_what_it_cannot_take() {
    let world = World::new();
    assert_eq!(failed(erase_text(&world, &["--dry-run"]), 1)["code"], "no_log");
    assert!(!world.home().exists(), "a mistyped data folder is not taken for a clean one");
    world.json(&["board", "post", SECRET]);
    let issued = world.json(&[
        "credentials",
        "issue",
        "--all-projects",
        "--label",
        SECRET,
        "--scope",
        "audit",
    ]);
    let by_auditor = world.as_holder(
        issued["token"].as_str().unwrap(),
        &["log", "erase", "--before", "now", "--reason", "x"],
    );
    assert_eq!(failed(by_auditor, 1)["code"], "missing_scope");
    let telling = world
        .with_input(&["log", "erase", "--stdin", "--reason", &format!("It was {SECRET}")], SECRET);
    assert_eq!(failed(telling, 1)["code"], "not_erasable");
    assert_eq!(world.json(&["log", "verify"])["erased"], 0);

    fs::write(world.home().join("notes.txt"), SECRET).unwrap();
    let left = failed(erase_text(&world, &[]), 1)["message"].take();
    let left = left.as_str().unwrap();
    assert!(
        left.contains("erased 1 text") && left.contains("a name") && left.contains("notes.txt"),
        "{left}"
    );
    assert!(!left.contains(SECRET));
}

/// Whatever the kill meets, the log verifies, and the same command finishes the work.
#[test]
fn a_kill_of_the_hub_or_the_command_is_made_good_by_running_it_again() {
    let world = World::new();
    for round in 0..8 {
        (0..3).for_each(|_| drop(world.json(&["board", "post", &format!("{SECRET} {round}")])));
        let hub = world.hub()["process"]["pid"].as_u64().unwrap();
        let mut command = world.json_command(&["log", "erase", "--stdin", "--reason", "A leak"]);
        let mut erasing = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        erasing.stdin.take().unwrap().write_all(SECRET.as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(8 * round));
        signal("KILL", hub);
        if round % 2 == 0 {
            erasing.kill().unwrap();
        }
        erasing.wait().unwrap();
        assert!(world.json(&["log", "verify"])["seq"] != Value::Null);
        succeeded(erase_text(&world, &[]));
        assert!(!world.stores(SECRET), "round {round}");
    }
    assert_eq!(world.json(&["log", "verify"])["erased"], 24);
}
