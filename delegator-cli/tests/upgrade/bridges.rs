//! An upgrade while agents run: a released bridge carries on with the new hub.

use delegator_adapters::scripted_model::Step;
use serde_json::json;

use crate::{
    builds::{new, released, runs},
    rig::{ANSWER, Rig, ask, assert_holds},
    scripts::{agent, complete, permission, question, received},
    support::{World, is_running},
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
