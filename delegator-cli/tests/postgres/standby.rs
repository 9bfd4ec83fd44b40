//! What carries over to a standby, and what a standby does meanwhile.

use std::fs;

use delegator_core::FieldKind;
use serde_json::json;

use crate::{
    cluster::{Cluster, PASSWORD},
    rig::assert_holds,
    scripts::{agent, ask, form, question, received},
    stand_in::StandIn,
    support::{World, id, signal},
    team::{Member, Team},
    web::post_as,
};

#[test]
fn logins_pushes_waiting_bridges_secrets_and_the_signing_key_carry_over() {
    let worlds = [World::new(), World::new()];
    let stand_in = StandIn::serving(&worlds[0]);
    let settings = fs::read_to_string(worlds[0].home().join("hub.toml")).unwrap();
    delegator_adapters::os::private::write(&worlds[1].home().join("hub.toml"), &settings).unwrap();
    let team = Team::start_in(worlds);
    let [first, second] = &team.hubs;
    let (login, key) = (team.desk.login("phone"), team.auditing(&["log", "key"])["key"].take());
    let mut subscription = stand_in.subscription("/phone-51c2");
    subscription["choices"] = json!({ "detail": "title", "needs": ["question"] });
    let (_, before) =
        post_as(&format!("{}/v1/push", first.url), &login, &json!({ "subscribe": subscription }));
    let asker = agent(&team.desk, &[ask(form(&[FieldKind::Secret]))], &["--name", "asker"]);
    let secret = team.desk.next_pending();
    stand_in.pushes("/phone-51c2", 1);
    let (mut waiting, receipt) = team.desk.waiting_bridge("once = true");
    signal("STOP", asker.pid());
    let saved = team.desk.with_input(&["questions", "answer", &secret, "--stdin"], "hunter2-51c2");
    assert!(saved.status.success(), "{saved:?}");

    signal("KILL", first.process.pid());
    second.becomes("active");
    signal("CONT", asker.pid());
    team.desk.reach(&secret, "completed");
    assert_eq!(received(&asker), ["[secret]"]);
    team.desk.json(&["grants", "issue", &receipt, "--scope", "bridge"]);
    team.desk.json(&["grants", "start", &receipt]);
    let asked = team.desk.next_pending();
    assert_eq!(stand_in.pushes("/phone-51c2", 2).len(), 2);
    assert_eq!(
        post_as(&format!("{}/v1/push", second.url), &login, &json!({ "look": {} })).1,
        before
    );
    let answer = json!({ "command": { "type": "answer", "record": asked, "answer": [{ "values": ["Postgres"] }] } });
    assert_eq!(post_as(&format!("{}/v1/commands", second.url), &login, &answer).0, 200);
    waiting.succeeds();

    let proof = team.desk.text(&["log", "prove", &asked]);
    let checked =
        World::new().with_input(&["log", "verify", "-", "--key", key.as_str().unwrap()], &proof);
    assert!(checked.status.success(), "{checked:?}");
    let signing_key = fs::read_to_string(first.world.home().join("log.key")).unwrap();
    for private in ["hunter2-51c2", "phone-51c2", signing_key.trim()] {
        assert!(!team.cluster.stores(private), "{private}");
    }
}

#[test]
fn a_standby_says_what_it_is_stops_for_its_own_user_and_takes_over_from_one_that_stops() {
    let mut team = Team::start();
    let standby = &team.hubs[1];
    standby.process.event("standing_by");
    assert_holds(&standby.world.refused(&["inbox"])["message"], "this hub stands by");
    assert_eq!(post_as(&format!("{}/v1/stop", standby.url), "a stranger's", &json!(null)).0, 503);
    assert_eq!(standby.world.json(&["serve", "--stop"])["stopped"], true);
    team.hubs[1].process.succeeds();
    team.hubs[1].restart();

    team.hubs[0].world.json(&["serve", "--stop"]);
    team.hubs[1].process.event("active");
    team.desk.json(&["board", "post", "Hello"]);
    assert_eq!(team.hubs[1].world.json(&["board", "list"])[0]["text"], "Hello");
    team.cluster.stop_immediately();
    team.hubs[1].becomes("no_store");
    assert_holds(&team.desk.refused(&["inbox"])["message"], "cannot use its database");
    team.cluster.restart();
    team.hubs[1].becomes("active");
}

/// A load balancer that has given the active hub up leaves a command in the same place.
#[test]
fn a_command_that_reaches_only_a_standby_waits_out_the_lease() {
    let team = Team::start();
    team.hubs[1].process.event("standing_by");
    signal("STOP", team.hubs[0].process.pid());
    team.desk.json(&["--hub", &team.hubs[1].url, "board", "post", "Hello"]);
    signal("CONT", team.hubs[0].process.pid());
    assert_eq!(team.desk.json(&["board", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn a_hub_without_the_teams_key_says_so_serves_and_signs_nothing() {
    let cluster = Cluster::start();
    let [first, second] = [(); 2].map(|()| {
        let mut world = World::new();
        world.env.push(("DELEGATOR_LOG_FORMAT".into(), "json".into()));
        Member::start(&cluster, world)
    });
    second.process.event("other_key");
    crate::support::eventually("its warning, in JSON", || {
        second
            .process
            .output()
            .contains(r#""level":"WARN","message":"this hub lacks"#)
            .then_some(())
    });
    signal("KILL", first.process.pid());
    second.becomes("active");
    let _run = agent(&second.world, &[ask(question("Which?"))], &[]);
    let asked = second.world.next_pending();
    second.world.json(&["questions", "answer", &asked, "Postgres"]);
    second.world.reach(&asked, "completed");
    assert_holds(&second.world.refused(&["log", "prove", &asked])["message"], "store.key");
    assert_eq!(second.world.refused(&["log", "head", "--signed"])["code"], "invalid_key");
}

#[test]
fn a_folder_keeps_its_database_and_never_its_password() {
    let (cluster, mut world) = (Cluster::start(), World::new());
    let notify = "env > ~/notified.part && mv ~/notified.part ~/notified";
    let hub = world.start(&[
        "serve",
        "--store",
        &cluster.url(),
        "--log-level",
        "debug",
        "--notify",
        notify,
    ]);
    hub.event("active");
    let arguments = fs::read_to_string(format!("/proc/{}/cmdline", hub.pid())).unwrap();
    assert!(arguments.contains("serve") && !arguments.contains(PASSWORD), "{arguments}");
    let note = world.json(&["messages", "send", "--to", "owner", "Hello"]);
    let notified = crate::support::eventually("the command", || {
        fs::read_to_string(world.path("notified")).ok()
    });
    assert!(
        !notified.contains(PASSWORD) && !hub.output().contains(PASSWORD) && !world.stores(PASSWORD)
    );
    drop(hub);

    // A hub on the folder's own store would show an empty inbox.
    assert_eq!(world.refused(&["inbox"])["code"], "database_login");
    delegator_adapters::os::private::write(
        &world.path(".pgpass"),
        &format!("*:*:team:hub:{PASSWORD}\n"),
    )
    .unwrap();
    assert_eq!(id(&world.json(&["inbox"])[0]), id(&note));
    world.json(&["serve", "--detach", "--reset"]);
    assert_eq!(id(&world.json(&["inbox"])[0]), id(&note));
    assert!(!world.home().join("store").exists());

    // A machine that only has the URL does not become a standby.
    let laptop = World::new();
    assert_eq!(laptop.refused(&["inbox", "--store", &cluster.url()])["code"], "hub_running");
    let auditors = cluster.url_of("auditor", cluster.port);
    assert_eq!(
        laptop.refused(&["log", "prove", "9c41", "--store", &auditors])["code"],
        "hub_running"
    );
    assert!(!laptop.home().join("store.key").exists());
    fs::remove_file(world.path(".pgpass")).unwrap();
    world.env.push(("DELEGATOR_STORE".into(), cluster.url().into()));
    world.json(&["serve", "--detach"]);
    assert_eq!(id(&world.json(&["inbox"])[0]), id(&note));
    assert!(!world.stores(PASSWORD));
}
