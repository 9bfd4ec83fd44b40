//! `serve --notify`.

use std::fs;

use delegator_adapters::{os::process, provider::scripted::Step};
use serde_json::Value;

use crate::{
    scripts::{agent, ask, permission, question},
    support::{World, eventually, signal},
};

fn notify(world: &World, command: &str) {
    world.json(&["serve", "--detach", "--notify", command]);
}

/// The lines of a file in the home folder, once there are this many.
fn lines(world: &World, name: &str, count: usize) -> Vec<String> {
    eventually(&format!("{count} line(s) in {name}"), || {
        let text = fs::read_to_string(world.path(name)).ok().filter(|text| text.ends_with('\n'))?;
        Some(text.lines().map(String::from).collect::<Vec<_>>())
            .filter(|lines| lines.len() >= count)
    })
}

fn notices(world: &World, count: usize) -> Vec<Value> {
    lines(world, "notices", count).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn it_runs_once_for_each_new_thing_and_never_for_a_restart() {
    let world = World::new();
    notify(&world, "cat >> ~/notices");
    let mut first = agent(&world, &[ask(permission("make"))], &["--once"]);
    let permission = world.next_pending();
    assert_eq!(notices(&world, 1)[0]["id"], permission);

    // The next hub starts by itself, with the permission still pending.
    world.json(&["serve", "--stop"]);
    world.json(&["permissions", "allow", &permission]);
    first.succeeds();
    let run = agent(&world, &[Step::GoSilent, ask(question("Which?"))], &[]);
    let asked = world.next_pending();
    notices(&world, 2);
    world.json(&["questions", "answer", &asked, "This"]);
    world.reach(&asked, "submitted");
    signal("KILL", run.pid());
    notices(&world, 4);

    let (_bridge, receipt) = world.waiting_bridge("");
    notices(&world, 5);
    world.json(&["grants", "issue", &receipt, "--scope", "bridge"]);
    signal("KILL", world.hub()["process"]["pid"].as_u64().unwrap());
    world.json(&["messages", "send", "--to", "owner", "Last"]);

    let all = eventually("the last notice", || {
        Some(notices(&world, 6)).filter(|all| all.last().unwrap()["summary"] == "Last")
    });
    let mut told: Vec<_> = all
        .iter()
        .map(|notice| format!("{} {}", notice["kind"], notice["stage"]).replace('"', ""))
        .collect();
    // The kill caused two, whose commands ran side by side.
    told[2..4].sort();
    assert_eq!(
        told,
        [
            "permission pending",
            "question pending",
            "question uncertain",
            "stop lost",
            "bridge waiting",
            "message saved"
        ]
    );
}

#[test]
fn only_the_chosen_kinds_notify_and_the_choice_is_kept() {
    let world = World::new();
    world.json(&["serve", "--detach", "--notify", "cat >> ~/notices", "--notify-on", "failed"]);
    world.json(&["serve", "--stop"]);
    let _fine = agent(&world, &[Step::Say("Done".into())], &["--name", "fine"]);
    let _asking = agent(&world, &[ask(question("Which?"))], &["--name", "asking"]);
    world.stop_of("fine");
    world.next_pending();
    let _failing = agent(&world, &[Step::Fail("429".into())], &["--name", "failing"]);
    world.stop_of("failing");
    // A hub that is stopping first tells of whatever came last.
    world.json(&["serve", "--stop"]);
    let all = notices(&world, 1);
    assert_eq!(all.len(), 1, "{all:?}");
    assert_eq!([&all[0]["title"], &all[0]["summary"]], ["Session failing failed", "429"]);
}

#[test]
fn an_agents_text_stays_text() {
    let world = World::new();
    notify(&world, r#"printf '%s\n' "$DELEGATOR_TITLE: $DELEGATOR_SUMMARY" >> ~/said"#);
    let _run = agent(
        &world,
        &[ask(question(&format!("$(touch ~/ran)\"\n\0\u{202e}{}", "x".repeat(999))))],
        &[],
    );
    assert_eq!(
        lines(&world, "said", 1),
        [format!("Question from scripted: $(touch ~/ran)\"   {}…", "x".repeat(182))]
    );
    assert!(!world.path("ran").exists());
}

#[test]
fn a_command_that_hangs_blocks_nothing_and_ends_with_the_hub() {
    let world = World::new();
    notify(&world, "sleep 600 & echo $! >> ~/sleepers; wait");
    let mut run = agent(&world, &[Step::Ask(vec![question("Which?"); 9])], &["--once"]);
    let asked = world.pending(9);
    assert_eq!(lines(&world, "sleepers", 4).len(), 4);
    for record in &asked {
        world.json(&["questions", "answer", record["id"].as_str().unwrap(), "This"]);
    }
    run.succeeds();

    world.json(&["serve", "--stop"]);
    for pid in lines(&world, "sleepers", 4) {
        eventually("the command to be killed", || {
            process::identify(pid.parse().unwrap()).is_none().then_some(())
        });
    }
}

#[test]
fn a_command_that_fails_is_logged_and_not_retried() {
    let world = World::new();
    notify(&world, "cat >> ~/notices; exit 7");
    for count in 1..=2 {
        world.json(&["messages", "send", "--to", "owner", "Hello"]);
        assert!(lines(&world, "data/hub.log", count)[count - 1].ends_with("exit status: 7"));
    }
    assert_eq!(notices(&world, 2).len(), 2);
}
