//! The command as a process: what it inherits, what it leaves behind, and signals.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use delegator_adapters::provider::scripted::Step;
use delegator_store::SledStore;
use serde_json::Value;

use crate::{
    authority::token,
    scripts::{agent, ask, question, received, script},
    support::{DELEGATOR, Running, World, eventually, id, is_running, signal},
};

/// Makes later commands run under another program, such as `nohup`.
fn run_under(world: &mut World, program: &str) {
    let delegator = world.command(&[]).get_program().to_owned();
    let (path, text) =
        (world.path("under"), format!("#!/bin/sh\nexec {program} {delegator:?} \"$@\"\n"));
    // Written by another process, so that no test's fork holds it open for writing when it is run.
    let mut write = Command::new("sh");
    write.args(["-c", "printf %s \"$1\" > \"$0\" && chmod 700 \"$0\""]).arg(&path).arg(text);
    assert!(write.status().unwrap().success());
    world.delegator = Some(path);
}

fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// The hub that a command has started, once it has.
fn hub_of(command: &Running) -> u64 {
    let child = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("children")).ok()?.trim().parse().ok()
    };
    let threads = || fs::read_dir(format!("/proc/{}/task", command.pid())).ok();
    eventually("a hub to be started", || threads()?.flatten().find_map(child))
}

/// Starts a hub and interrupts its starter. The hub has its store, but cannot note its address until
/// the file is dropped.
fn orphan_a_starting_hub(world: &World) -> (u64, File) {
    fs::create_dir(world.home()).unwrap();
    let held_back = File::create(world.home().join("hub.lock")).unwrap();
    held_back.lock_shared().unwrap();
    let mut starter = world.start(&["inbox"]);
    let hub = hub_of(&starter);
    eventually("the hub to open its store", || {
        world.home().join("hub.port").exists().then_some(())
    });
    signal("INT", starter.pid());
    assert_eq!(starter.status(), None);
    (hub, held_back)
}

#[test]
fn a_hub_whose_starter_was_interrupted_serves_the_next_command() {
    let world = World::new();
    let (hub, held_back) = orphan_a_starting_hub(&world);
    let mut next = world.start(&["inbox"]);
    hub_of(&next);
    held_back.unlock().unwrap();
    next.succeeds();
    assert_eq!(world.hub()["process"]["pid"], hub);
}

#[test]
fn a_hub_whose_starter_was_interrupted_is_replaced_by_serve() {
    let world = World::new();
    let (hub, held_back) = orphan_a_starting_hub(&world);
    let serve = world.start(&["serve"]);
    eventually("its turn", || is_locked(&world.home().join("start.lock")).then_some(()));
    held_back.unlock().unwrap();
    assert_eq!(serve.event("ready")["process"]["pid"], serve.pid());
    assert!(delegator_adapters::os::process::identify(hub.try_into().unwrap()).is_none());
    world.json(&["serve", "--stop"]);
}

#[test]
fn a_hub_that_is_still_starting_is_stopped_too() {
    let world = World::new();
    let (hub, held_back) = orphan_a_starting_hub(&world);
    let mut stop = world.start(&["serve", "--stop"]);
    // A whole command's time is its chance to say, wrongly, that none runs.
    world.json(&["log", "head"]);
    held_back.unlock().unwrap();
    stop.succeeds();
    assert_eq!(stop.lines()[0]["stopped"], true);
    assert!(delegator_adapters::os::process::identify(hub.try_into().unwrap()).is_none());
    SledStore::open(world.home().join("store")).unwrap();
}

#[test]
fn a_background_hub_or_bridge_keeps_none_of_its_starters_descriptors() {
    let mut world = World::new();
    let lock = world.path("lock");
    run_under(&mut world, &format!("flock --nonblock {lock:?}"));
    for args in [&["inbox"][..], &["serve", "--detach"], &["run", "scripted", "--detach"]] {
        world.json(args);
        let is_kept = is_locked(&lock);
        fs::remove_file(&lock).unwrap();
        assert!(!is_kept, "{args:?}");
    }
}

#[test]
fn a_background_agent_gets_a_descriptor_that_its_arguments_name() {
    let mut world = World::new();
    let (given, copy) = (world.path("given"), world.path("copy"));
    fs::write(&given, "a key").unwrap();
    let then = format!("cat \"$3\" > {copy:?}; exec {DELEGATOR} \"$1\" \"$2\"");
    let agent = crate::bridges::executable(&world, env!("CARGO_PKG_VERSION"), &then);
    run_under(&mut world, &format!("7<{given:?}"));
    world.json(&[
        "run",
        "scripted",
        "--detach",
        "--exe",
        agent.to_str().unwrap(),
        "--",
        "/dev/fd/7",
    ]);
    assert_eq!(fs::read_to_string(copy).unwrap(), "a key");
}

#[test]
fn a_bridge_goes_on_ignoring_the_signals_that_it_was_started_to_ignore() {
    let mut world = World::new();
    run_under(&mut world, "env --ignore-signal=INT nohup");
    let mut run = agent(&world, &[ask(question("Which?"))], &["--once"]);
    let asked = world.next_pending();
    for name in ["HUP", "INT", "INT"] {
        signal(name, run.pid());
    }
    world.json(&["questions", "answer", &asked, "Postgres"]);
    run.succeeds();
    assert_eq!(received(&run), ["Postgres"]);
}

#[test]
fn a_hub_goes_on_ignoring_the_signals_that_it_was_started_to_ignore() {
    let mut world = World::new();
    run_under(&mut world, "env --ignore-signal=INT nohup");
    let mut serve = world.start(&["serve"]);
    let process = serve.event("ready")["process"].take();
    for name in ["HUP", "INT"] {
        signal(name, serve.pid());
        assert_eq!(world.hub()["process"], process, "{name}");
    }
    signal("TERM", serve.pid());
    serve.succeeds();
}

#[test]
fn a_signal_that_ends_a_run_is_a_failure_only_if_work_was_left_undone() {
    let world = World::new();
    for name in ["HUP", "TERM"] {
        let mut busy = agent(&world, &[Step::Stall], &[]);
        signal(name, busy.pid());
        assert_eq!(busy.fails()["code"], "cut_short");
        assert_eq!(world.json(&["sessions", "list"]), serde_json::json!([]));

        let mut idle = agent(&world, &[], &[]);
        idle.event("idle");
        signal(name, idle.pid());
        idle.succeeds();
    }
}

fn token_file(world: &World, session: &Value) -> PathBuf {
    let file = world.home().join(format!("runs/{}.token", session["launch"].as_str().unwrap()));
    assert!(file.exists());
    file
}

fn kill_bridge(session: &Value) {
    signal("KILL", session["bridge_process"]["pid"].as_u64().unwrap());
    eventually("the bridge to die", || (!is_running(&session["bridge_process"])).then_some(()));
}

#[test]
fn a_killed_bridges_token_file_is_removed_and_no_other() {
    let world = World::new();
    let sessions = ["first", "second", "third"]
        .map(|name| world.json(&["run", "scripted", "--detach", "--name", name]));
    let [first, second, third] = sessions.each_ref().map(|session| token_file(&world, session));
    kill_bridge(&sessions[0]);
    eventually("the token file to go", || (!first.exists()).then_some(()));
    assert!(second.exists());

    world.json(&["serve", "--stop"]);
    kill_bridge(&sessions[1]);
    world.json(&["inbox"]);
    eventually("the next hub to remove it", || (!second.exists()).then_some(()));
    assert!(third.exists());
}

#[test]
fn the_token_file_of_another_hubs_bridge_is_removed_only_on_that_hubs_word() {
    let (hub, mut device) = (World::new(), World::new());
    let secret = token(&hub, &["--scope", "owner,bridge,execute,history,message,wake"]);
    let own = device.env.clone();
    let url = hub.hub()["url"].as_str().unwrap().to_owned();
    device
        .env
        .extend([("DELEGATOR_HUB".into(), url.into()), ("DELEGATOR_TOKEN".into(), secret.into())]);
    let session = device.json(&["run", "scripted", &script(&[]), "--detach"]);
    let file = token_file(&device, &session);

    let remote = std::mem::replace(&mut device.env, own.clone());
    device.start(&["run", "scripted", "[]", "--once"]).succeeds();
    assert!(file.exists());

    kill_bridge(&session);
    device.env = remote;
    device.start(&["run", "scripted", "[]", "--once", "--resume", &id(&session)]).succeeds();
    device.env = own;
    assert!(!file.exists());
}

#[test]
fn a_process_is_still_seen_after_the_host_is_renamed() {
    use delegator_adapters::os::process::{identify, is_running};

    let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let mut process = identify(child.id()).unwrap();
    process.realm = format!("old-name/{}", process.realm.split_once('/').unwrap().1);
    assert_eq!(is_running(&process), Some(true));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(is_running(&process), Some(false));
}
