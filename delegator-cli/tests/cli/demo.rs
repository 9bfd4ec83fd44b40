use crate::support::{World, failed, stages, succeeded};

#[test]
fn the_demo_reaches_completed_and_leaves_nothing_behind() {
    let world = World::new();
    let record = world.json(&["demo", "--answer", "something of my own"]);
    assert_eq!(
        stages(&record),
        ["pending", "answered", "submitted", "native_acknowledged", "completed"]
    );
    assert_eq!(record["session"]["provider"], "scripted");
    assert!(!world.home().exists());
}

#[test]
fn the_demo_asks_again_after_a_blank_line() {
    let record = succeeded(World::new().with_input(&["demo"], " \nSQLite\n"));
    assert_eq!(record["question"]["answer"][0]["values"][0], "SQLite");
}

#[test]
fn the_demo_with_no_input_says_how_to_answer() {
    let error = failed(World::new().with_input(&["demo"], ""), 2);
    assert!(error["hint"].as_str().unwrap().contains("--answer"));
}
