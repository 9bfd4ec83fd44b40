//! An upgrade while agents run: a released bridge carries on with the new hub.

use delegator_adapters::scripted_model::Step;
use serde_json::json;

use crate::{
    builds::{new, released, runs},
    rig::{ANSWER, Rig, ask, assert_holds},
    scripts::{agent, complete, permission, question, received},
    support::{World, id, is_running},
    web::{bare_bridge, execute},
};

/// Installs this build over the release under a session's running bridge, and runs a command.
fn upgrade_under(world: &mut World, session: &str) {
    let old_hub = world.hub()["process"].take();
    let bridge = world.session(session)["bridge_process"].take();

    let installed = world.install(&new());
    // Several at once, as from several terminals.
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| world.json(&["inbox"])))));
    let new_hub = world.hub()["process"].take();
    assert!(!is_running(&old_hub) && runs(&new_hub, &installed), "the hub is the new one");
    assert!(is_running(&bridge) && !runs(&bridge, &installed), "the bridge is still the release's");
}

#[test]
fn a_waiting_bridge_carries_its_answer_through_the_new_hub() {
    let mut world = World::new();
    world.install(&released());
    let mut run = agent(&world, json!([question(), permission()]), &["--once"]);
    let asked = world.next_pending();

    upgrade_under(&mut world, "scripted");
    // The permission is asked only after the answer, so the old bridge also opens a record here.
    let [answered, _] =
        complete(&world, [&["questions", "answer", "Postgres"], &["permissions", "allow"]]);
    run.succeeds();
    assert_eq!(answered["id"], asked);
    assert_eq!(received(&run).iter().filter(|reply| *reply == "Postgres").count(), 1);
    assert_eq!(world.session("scripted")["generation"], 1);
    assert_eq!(world.json(&["log", "replay"])["violations"], json!([]));
}

#[test]
fn a_real_agent_gets_its_answer_once_through_the_new_hub() {
    let mut rig = Rig::new("codex");
    rig.world.install(&released());
    // The pinned Codex may by now be newer than any that the release was tested with.
    let mut run = rig.turn_with(&["--allow-untested"], [ask("db"), Step::say("It is set up.")]);
    let asked = rig.next_pending();

    upgrade_under(&mut rig.world, "codex");
    rig.answer(&asked, &[ANSWER]);
    run.succeeds();
    assert_holds(rig.result_of("db"), ANSWER);
    assert_eq!(rig.model.count(ANSWER), 1);
    assert_eq!(rig.json(&["log", "replay"])["violations"], json!([]));
}

/// A foreground hub is not replaced by a command, so a new bridge can start under the release's.
#[test]
fn a_new_bridge_shows_its_circumstances_through_the_old_hub_and_outlives_it() {
    let mut rig = Rig::new("claude");
    rig.world.switch_to(&released());
    let mut old_hub = rig.start(&["serve"]);
    old_hub.event("ready");
    rig.world.switch_to(&new());
    let file = rig.file("made");
    let mut run =
        rig.turn([Step::write("make", &file, "new"), Step::run("fail", "touch more; exit 3")]);
    let write = rig.pending(1).remove(0);
    assert_holds(&write["permission"]["reason"], "Not revealed: ");
    assert_holds(&rig.allow(&id(&write))["remarks"], "the action succeeded");
    let command = rig.next_pending();

    rig.json(&["serve", "--stop"]);
    old_hub.succeeds();
    assert_eq!(rig.allow(&command)["permission"]["result"], "failed");
    run.succeeds();
    assert_eq!(rig.json(&["log", "replay"])["violations"], json!([]));

    // The release's command cannot read a result, and is told of the failure all the same.
    rig.world.switch_to(&released());
    assert_holds(rig.text(&["show", &command]), "the action failed: exit status 3");
    rig.world.switch_to(&new());
}

/// The release's index has no headings by project, so the first start must file the log again.
#[test]
fn what_the_release_saved_is_listed_by_project() {
    let mut world = World::new();
    world.switch_to(&released());
    let (url, owner) = (world.hub_url(), world.owner_token());
    for (number, project) in ["blog"].into_iter().chain(["shop"; 205]).enumerate() {
        let (_, bridge) = bare_bridge(&url, &owner, project, "api", &number.to_string());
        execute(&url, &bridge, json!({ "type": "exit", "detail": "done" }));
    }
    world.json(&["serve", "--stop"]);
    world.switch_to(&new());
    let listed = world.json(&["sessions", "list", "--all", "--project", "blog"]);
    assert_eq!(listed.as_array().unwrap().len(), 1);
}
