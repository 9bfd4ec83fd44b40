//! `log replay` with filters: what ran, and who allowed it.

use delegator_adapters::provider::scripted::Step;

use crate::{
    scripts::{agent, ask, permission, script},
    support::{World, failed, id},
};

/// Each is allowed by the owner, except the last, which `phone` denies.
const COMMANDS: [&str; 4] =
    ["=HYPERLINK(\"http://x\",\"y\")", " @SUM(1);+1,\u{1b}[2J", "a\n=1", "rm -rf /"];

fn after_a_day() -> World {
    let world = World::new();
    let mut run = agent(
        &world,
        &COMMANDS.map(|command| ask(permission(command))),
        &["--once", "--name", "api"],
    );
    let phone = world.json(&["credentials", "issue", "--label", "phone", "--scope", "owner"]);
    (0..3).for_each(|_| drop(world.json(&["permissions", "allow", &world.next_pending()])));
    let denied = world.as_holder(
        phone["token"].as_str().unwrap(),
        &["permissions", "deny", &world.next_pending()],
    );
    assert!(denied.status.success());
    run.succeeds();
    world
}

#[test]
fn each_action_has_one_line_unless_more_is_asked_for() {
    let world = after_a_day();
    let lines = |filters: &[&str]| {
        let shown = world.text(&[&["log", "replay"], filters].concat());
        assert!(!shown.contains('\u{1b}'));
        shown.lines().filter(|line| line.contains("  run: ")).map(String::from).collect::<Vec<_>>()
    };
    let project = world.session("api")["project"].take();
    assert_eq!(
        lines(&["--since", "1d", "--project", project.as_str().unwrap(), "--session", "api"]).len(),
        4
    );
    let [denied] = &lines(&["--person", "phone"])[..] else { panic!() };
    assert!(denied.contains("denied by phone") && denied.contains("rm -rf /"), "{denied}");
    assert_eq!(lines(&["--since", "yesterday", "--grep", "HYPERLINK"]).len(), 1);
    for nothing in [
        ["--before", "1h"],
        ["--since", "2999-01-01"],
        ["--project", "other"],
        ["--session", "web"],
    ] {
        assert_eq!(lines(&nothing), [""; 0]);
    }
    assert!(
        world
            .text(&["log", "replay", "--person", "phone", "--long"])
            .contains("Native acknowledged")
    );
    let found = world.json(&["log", "replay", "--person", "phone"]);
    assert_eq!(found["rows"][0]["record"], found["matches"][0]["id"]);
    assert_eq!(found["stages"], world.json(&["log", "replay"])["stages"]);

    let error = failed(
        world.json_command(&["log", "replay", "--since", "03/04/2026"]).output().unwrap(),
        2,
    );
    assert!(
        error["message"].as_str().unwrap().contains("'03/04/2026'")
            && error["message"].as_str().unwrap().contains("ambiguous"),
        "{error}"
    );
}

#[test]
fn no_cell_of_the_csv_is_a_formula_wherever_a_spreadsheet_splits_it() {
    let csv = after_a_day().text(&["log", "replay", "--csv"]);
    assert!(csv.lines().count() == 5 && !csv.contains('\u{1b}'));
    let cells = |delimiter| {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .from_reader(csv.as_bytes());
        reader
            .records()
            .map(|record| record.unwrap().iter().map(String::from).collect())
            .collect::<Vec<Vec<_>>>()
    };
    for cell in [b',', b';', b'\t'].into_iter().flat_map(cells).flatten() {
        assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell}");
    }
    let rows = cells(b',');
    assert_eq!(rows[0][8], format!("'{}", COMMANDS[0]));
    assert_eq!(rows[3][8..11], ["rm -rf /", "denied", "phone"]);
}

#[test]
fn an_id_that_is_too_short_to_be_sought_is_not_said_to_be_missing() {
    let world = after_a_day();
    let asked = id(&world.json(&["inbox", "--all"])[0]);
    let warning = |digits: usize| {
        let output = world.command(&["log", "replay", "--grep", &asked[..digits]]).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert!(warning(7).contains("first eight digits"));
    assert_eq!(warning(8), "");
}

#[test]
fn a_message_whose_turn_failed_does_not_read_as_a_success() {
    let world = World::new();
    let _run = agent(&world, &[], &[]);
    world.stop_of("scripted");
    let words = script(&[Step::Fail("429".into())]);
    let sent = id(&world.json(&["messages", "send", "--to", "scripted", "--wake", &words]));
    world.stop_for("scripted", "failed");

    // A sentence has the stage in words, and not as JSON spells it. The wait ends once it has closed.
    for command in [&["wait", &sent, "--stage", "completed"][..], &["cancel", &sent]] {
        let said = String::from_utf8(world.command(command).output().unwrap().stderr).unwrap();
        assert!(said.contains("is native acknowledged"), "{said}");
    }
    let shown = world.text(&["log", "replay", "--session", "scripted"]);
    assert!(shown.contains("Native acknowledged; the exchange was not seen to finish"), "{shown}");
}
