//! Killed bridges, hubs and agents, and the ways out of Uncertain.

use delegator_adapters::provider::scripted::Step;

use crate::{
    scripts::{agent, ask, question, received, script},
    support::{World, eventually, is_running, signal, stages},
};

#[test]
fn a_killed_bridge_leaves_an_honest_trail_and_a_way_to_close() {
    let world = World::new();
    let run = agent(&world, &[Step::GoSilent, ask(question("Which?"))], &["--task", "db"]);
    let asked = world.next_pending();
    world.json(&["questions", "answer", &asked, "Postgres"]);
    world.reach(&asked, "submitted");
    assert_eq!(
        world.refused(&["run", "scripted", "--resume", "scripted"])["code"],
        "session_running"
    );

    signal("KILL", run.pid());
    assert_eq!(world.reach(&asked, "uncertain")["next"], "reconcile");
    assert!(!is_running(&world.session("scripted")["agent_process"]));
    assert!(world.text(&["show", &asked]).contains("Not known: Whether the agent received it."));
    assert_eq!(world.refused(&["questions", "forward", &asked])["code"], "not_forwardable");
    assert_eq!(
        world.refused(&["run", "scripted", "--resume", "scripted"])["code"],
        "uncertain_delivery"
    );
    assert_eq!(world.json(&["reconcile", &asked])["next"], "abandon");
    assert_eq!(
        world.json(&["reconcile", &asked, "--abandon", "the laptop died"])["stage"],
        "abandoned"
    );

    let resumed = world.start(&["run", "scripted", "--resume", "scripted"]);
    let session = resumed.event("started")["session"].take();
    assert_eq!((&session["generation"], &session["task"]), (&2.into(), &"db".into()));
    let forwarded = world.json(&["questions", "forward", &asked]);
    assert!(forwarded["message"]["text"].as_str().unwrap().starts_with("Possible duplicate"));
    assert_eq!(world.json(&["questions", "forward", &asked])["id"], forwarded["id"]);
    world.reach(forwarded["id"].as_str().unwrap(), "native_acknowledged");
}

#[test]
fn a_late_answer_never_reaches_the_next_generations_request() {
    let world = World::new();
    let mut first = agent(&world, &[ask(question("Which?"))], &[]);
    let old = world.next_pending();
    signal("KILL", world.session("scripted")["agent_process"]["pid"].as_u64().unwrap());
    assert_eq!(first.fails()["code"], "agent_exited");

    // The scripted agent numbers its requests from 1 in each process.
    let mut second = agent(&world, &[ask(question("Which?"))], &["--resume", "scripted", "--once"]);
    let new = world.next_pending();
    assert!(
        world.refused(&["questions", "answer", &old, "late"])["message"]
            .as_str()
            .unwrap()
            .contains("stale")
    );
    world.json(&["questions", "answer", &new, "in time"]);
    second.succeeds();
    assert_eq!(received(&second), ["in time"]);
}

#[test]
fn a_killed_or_stopped_hub_costs_nothing() {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("One?")), ask(question("Two?"))], &["--once"]);
    let first = world.next_pending();
    signal("KILL", world.hub()["process"]["pid"].as_u64().unwrap());
    world.json(&["questions", "answer", &first, "1"]);

    let second = world.next_pending();
    assert_eq!(world.json(&["serve", "--stop"])["stopped"], true);
    world.json(&["questions", "answer", &second, "2"]);
    run.succeeds();
    assert_eq!(received(&run), ["1", "2"]);
    assert_eq!(
        stages(&world.json(&["show", &first])),
        ["pending", "answered", "submitted", "native_acknowledged", "completed"]
    );
    assert_eq!(world.session("scripted")["generation"], 1);
}

#[test]
fn an_answer_waits_for_a_sleeping_bridge() {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("Which?"))], &["--once"]);
    let asked = world.next_pending();
    signal("STOP", run.pid());
    world.json(&["questions", "answer", &asked, "Postgres"]);
    eventually("the bridge to be unreachable", || {
        (world.session("scripted")["state"] == "unreachable").then_some(())
    });
    assert_eq!(world.json(&["show", &asked])["stage"], "answered");

    signal("CONT", run.pid());
    run.succeeds();
    assert_eq!(received(&run), ["Postgres"]);
}

#[test]
fn the_owners_word_ends_a_lost_bridge_which_then_writes_nothing() {
    let world = World::new();
    let mut run = agent(&world, &[ask(question("Which?"))], &[]);
    let asked = world.next_pending();
    signal("STOP", run.pid());
    world.json(&["questions", "answer", &asked, "Postgres"]);
    assert_eq!(world.json(&["sessions", "end", "scripted", "--force"])["ending"]["proved"], false);

    signal("CONT", run.pid());
    run.succeeds();
    assert!(received(&run).is_empty());
    assert_eq!(world.json(&["show", &asked])["stage"], "stale");
    assert_eq!(world.session("scripted")["ending"]["proved"], true);
}

#[test]
#[cfg_attr(windows, ignore = "Windows sends Ctrl-C only to a whole console")]
fn the_first_ctrl_c_interrupts_and_the_second_ends() {
    let world = World::new();
    let mut run = agent(&world, &[Step::Stall], &[]);
    run.event("working");
    signal("INT", run.pid());
    run.event("idle");
    assert_eq!(world.session("scripted")["state"], "live");
    signal("INT", run.pid());
    run.succeeds();
    assert_eq!(world.session("scripted")["state"], "ended");
}

#[test]
fn a_detached_bridge_runs_until_it_is_ended() {
    let world = World::new();
    let session = world.json(&[
        "run",
        "scripted",
        &script(&[Step::Say("hello".into()), ask(question("Which?"))]),
        "--detach",
        "--name",
        "night",
    ]);
    let asked = world.next_pending();
    assert_eq!(
        world.refused(&["run", "scripted", "--detach", "--name", "night"])["code"],
        "name_taken"
    );
    assert_eq!(world.json(&["sessions", "log", "night"])[0]["text"], "hello");

    let ended = world.json(&["sessions", "end", "night"]);
    assert_eq!(world.reach(&asked, "stale")["session"]["state"], "ended");
    assert!(!is_running(&ended["agent_process"]));
    eventually("the bridge to exit", || (!is_running(&session["bridge_process"])).then_some(()));
}

#[test]
fn a_damaged_log_is_named_and_left_as_it_is() {
    let world = World::new();
    for note in ["first note", "second note", "third note"] {
        world.json(&["board", "post", note]);
    }
    world.json(&["serve", "--stop"]);
    let store = world.home().join("store");
    let folders = || {
        store.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    };
    folders().for_each(|folder| std::fs::remove_dir_all(folder).unwrap());
    assert_eq!(
        world.json(&["board", "list"]).as_array().unwrap().len(),
        3,
        "a missing index is rebuilt"
    );

    world.json(&["serve", "--stop"]);
    folders().for_each(|folder| std::fs::remove_dir_all(folder).unwrap());
    let mut journal = std::fs::read(store.join("journal")).unwrap();
    let at = journal.windows(6).position(|window| window == b"second").unwrap();
    journal[at] = b'S';
    std::fs::write(store.join("journal"), &journal).unwrap();
    let error = world.refused(&["inbox"]);
    assert!(
        error["code"] == "damaged_log" && error["message"].as_str().unwrap().contains("record 3"),
        "{error}"
    );
    assert_eq!(std::fs::read(store.join("journal")).unwrap(), journal);
}

#[test]
#[cfg_attr(windows, ignore = "it copies with cp")]
fn a_copy_of_a_live_data_folder_gets_a_hub_of_its_own() {
    let (original, copy) = (World::new(), World::new());
    original.json(&["board", "post", "both"]);
    let mut cp = std::process::Command::new("cp");
    assert!(cp.arg("-a").args([original.home(), copy.home()]).status().unwrap().success());

    copy.json(&["board", "post", "only the copy"]);
    assert_ne!(copy.hub()["process"], original.hub()["process"]);
    let notes = |world: &World| world.json(&["board", "list"]).as_array().unwrap().len();
    assert_eq!((notes(&original), notes(&copy)), (1, 2));
}

#[test]
#[cfg_attr(windows, ignore = "Windows does not let an open store be removed")]
fn nothing_reads_saved_once_the_journal_is_removed() {
    let world = World::new();
    world.json(&["board", "post", "one"]);
    std::fs::remove_dir_all(world.home().join("store")).unwrap();
    let error = world.refused(&["messages", "send", "--to", "owner", "lost"]);
    assert!(error["message"].as_str().unwrap().contains("journal was removed"), "{error}");

    assert_eq!(world.json(&["serve", "--detach"])["event"], "ready");
    world.json(&["messages", "send", "--to", "owner", "kept"]);
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let world = World::new();
    world.json(&["board", "post", "one"]);
    for args in [["log", "head"], ["log", "tail"], ["board", "list"]] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = world.json_command(&args).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("standard output"), "{output:?}");
    }
}
