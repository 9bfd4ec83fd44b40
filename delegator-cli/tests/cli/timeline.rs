//! What agents did, in `sessions log` and in a search of the log.

use delegator_adapters::provider::scripted::Step;
use delegator_core::Action;
use serde_json::{Value, json};

use crate::{scripts::agent, support::World};

fn run(command: &str) -> Step {
    Step::Do(Action::Command { command: command.into(), folder: None })
}

fn field(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn people_get_the_timeline_and_scripts_get_it_on_request() {
    let world = World::new();
    agent(&world, &[run("rm old.db"), Step::Say("Tidied".into())], &["--once"]).succeeds();
    assert_eq!(field(&world.json(&["sessions", "log", "scripted"]), "text"), ["Tidied"]);
    let timeline = world.json(&["sessions", "log", "scripted", "--timeline"]);
    let kinds = ["started", "prompt", "action", "result", "said", "turn_end", "ended"];
    assert_eq!(field(&timeline, "kind"), kinds);
    assert_eq!(timeline[3]["action"]["allowed_by"], "provider");
    let text = world.text(&["sessions", "log", "scripted"]);
    assert!(text.contains("│ rm old.db") && text.contains("provider's own rules"), "{text}");
}

#[test]
fn a_long_timeline_shows_its_end_says_so_and_can_be_read_whole() {
    let world = World::new();
    let steps: Vec<_> = (0..300).map(|number| Step::Say(format!("<{number}>"))).collect();
    agent(&world, &steps, &["--once"]).succeeds();
    let output = world.command(&["sessions", "log", "scripted"]).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        text.contains("│ <299>") && !text.contains("│ <0>") && text.contains("--all"),
        "{text}"
    );
    assert!(world.text(&["sessions", "log", "scripted", "--all"]).contains("│ <0>"));
    assert_eq!(field(&world.json(&["sessions", "log", "scripted"]), "text").len(), 300);
}

#[test]
fn a_search_finds_an_unasked_action_and_names_the_sessions_that_it_cannot_know() {
    let world = World::new();
    agent(&world, &[run("rm old.db")], &["--once", "--name", "seen"]).succeeds();
    let search = |text| world.json(&["log", "replay", "--grep", text]);
    assert_eq!(field(&search("old.db")["matching_sessions"], "name"), ["seen"]);
    assert_eq!(search("new.db")["unknown_sessions"], json!([]));

    agent(&world, &[run("rm new.db")], &["--once", "--name", "unseen", "--scope", "execute"])
        .succeeds();
    assert_eq!(search("new.db")["matching_sessions"], json!([]));
    assert_eq!(field(&search("new.db")["unknown_sessions"], "name"), ["unseen"]);
    let text = world.text(&["log", "replay", "--grep", "new.db"]);
    assert!(text.contains("unseen") && text.contains("`history` scope"), "{text}");
}
