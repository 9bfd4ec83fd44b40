//! `log`, beside a running hub and without one.

use std::fs;

use serde_json::Value;

use crate::{
    scripts::{agent, ask, question},
    support::{World, eventually, failed, succeeded},
};

/// A world whose hub is running, and whose log holds a completed question.
fn after_a_question() -> World {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("Which database?"))], &["--once"]);
    world.json(&["questions", "answer", &world.next_pending(), "Postgres"]);
    run.succeeds();
    world
}

fn export(world: &World) -> (String, String) {
    let (export, path) = (world.text(&["log", "export"]), world.path("export.jsonl"));
    fs::write(&path, &export).unwrap();
    (export, path.to_str().unwrap().into())
}

#[test]
fn an_export_verifies_against_a_kept_head_until_it_is_edited_or_cut() {
    let world = after_a_question();
    let head = world.json(&["log", "head"]);
    let hash = head["hash"].as_str().unwrap();
    let (export, file) = export(&world);
    assert_eq!(world.json(&["log", "verify", &file, "--head", hash])["anchor"], head["seq"]);
    assert_eq!(succeeded(world.with_input(&["log", "head", "-"], &export))["hash"], hash);
    assert!(world.text(&["log", "verify"]).contains("cannot show whether it was cut short"));

    fs::write(&file, export.replacen("Postgres\"],", "SQLite\"],", 1)).unwrap();
    let line = export.lines().position(|line| line.contains("Postgres\"],")).unwrap() + 1;
    let error = world.refused(&["log", "verify", &file]);
    assert_eq!(error["code"], "damaged_log");
    assert!(error["message"].as_str().unwrap().contains(&format!("record {line}:")), "{error}");

    fs::write(&file, export.trim_end().rsplit_once('\n').unwrap().0).unwrap();
    assert_eq!(world.refused(&["log", "verify", &file, "--head", hash])["code"], "head_not_found");
    failed(world.json_command(&["log", "verify", "--head", "abc"]).output().unwrap(), 2);
}

#[test]
fn replay_shows_a_record_whole_and_as_it_once_stood() {
    let world = after_a_question();
    let found = world.json(&["log", "replay", "--grep", "Which database"]);
    let id = found["matches"][0]["id"].as_str().unwrap();
    assert_eq!(found["matches"][0], world.json(&["show", id]));
    assert_eq!(found["violations"], serde_json::json!([]));
    let page = world.text(&["log", "replay", "--grep", id]);
    assert!(
        page.contains("Native acknowledged") && page.contains("came from credential"),
        "{page}"
    );

    let (export, file) = export(&world);
    let asked = (export.lines().position(|line| line.contains(id)).unwrap() + 1).to_string();
    let then = world.json(&["log", "replay", &file, "--until", &asked]);
    assert_eq!(
        (&then["open"][0]["id"], &then["open"][0]["stage"]),
        (&id.into(), &"pending".into())
    );
    assert_eq!(world.refused(&["log", "replay", "--until", "99999"])["code"], "log_too_short");
}

#[test]
fn tail_shows_the_last_records_and_follows() {
    let world = World::new();
    world.json(&["board", "post", "first \u{1b}[2J"]);
    let shown = world.text(&["log", "tail", "-n", "1"]);
    assert!(shown.lines().count() == 1 && shown.contains("first") && !shown.contains('\u{1b}'));

    let following = world.start(&["log", "tail", "--follow"]);
    eventually("the first note", || following.output().contains("first").then_some(()));
    world.json(&["board", "post", "second"]);
    let is_second = |entry: &Value| entry["event"]["posted"]["text"] == "second";
    eventually("the second note", || following.lines().into_iter().find(is_second));
}

#[test]
fn a_damaged_journal_names_its_record_and_exports_what_precedes() {
    let world = World::new();
    for note in ["first", "second", "third"] {
        world.json(&["board", "post", note]);
    }
    world.json(&["serve", "--stop"]);
    let path = world.home().join("store/journal");
    let mut journal = fs::read(&path).unwrap();
    let at = journal.windows(6).position(|bytes| bytes == b"second").unwrap();
    journal[at] = b'S';
    fs::write(&path, &journal).unwrap();

    let exported = world.command(&["log", "export"]).output().unwrap();
    let lines = String::from_utf8(exported.stdout).unwrap();
    assert!(exported.status.code() == Some(1) && lines.lines().last().unwrap().contains("first"));
    let record = format!("record {}:", lines.lines().count() + 1);
    for command in [&["log", "verify"][..], &["log", "replay"], &["inbox"]] {
        let error = world.refused(command);
        assert!(error["message"].as_str().unwrap().contains(&record), "{error}");
    }
    assert!(fs::read(&path).unwrap() == journal);
}

#[test]
fn reading_needs_a_log_and_the_audit_scope() {
    let world = World::new();
    assert_eq!(world.refused(&["log", "head"])["code"], "no_log");
    assert_eq!(world.refused(&["log", "verify", "missing.jsonl"])["code"], "io");
    assert!(!world.home().exists(), "reading starts no hub and creates nothing");

    let as_holder_of = |scope| {
        let issue = ["credentials", "issue", "--all-projects", "--label", scope, "--scope", scope];
        let issued = world.json(&issue);
        world.as_holder(issued["token"].as_str().unwrap(), &["log", "head"])
    };
    assert_eq!(failed(as_holder_of("message"), 1)["code"], "missing_scope");
    assert!(succeeded(as_holder_of("audit"))["seq"].as_u64().unwrap() > 0);
}
