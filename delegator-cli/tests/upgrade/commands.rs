//! One build's commands against the other's hub.

use serde_json::json;

use crate::{
    builds::{new, released, runs},
    rig::assert_holds,
    scripts::{agent, complete, permission, question, received},
    support::{World, failed, id, is_running, succeeded},
};

#[test]
fn the_released_command_uses_the_new_hub() {
    let mut world = World::new();
    let hub = world.json(&["serve", "--detach"])["process"].take();
    assert!(runs(&hub, &new()));

    world.switch_to(&released());
    use_the_everyday_commands(&world);
    assert_eq!(world.hub()["process"], hub);
    assert_eq!(world.json(&["serve", "--stop"])["stopped"], true);
}

#[test]
fn the_new_command_uses_a_released_hub_in_the_foreground() {
    let mut world = World::new();
    world.switch_to(&released());
    let mut serve = world.start(&["serve"]);
    let hub = serve.event("ready")["process"].take();
    assert!(runs(&hub, &released()));

    world.switch_to(&new());
    use_the_everyday_commands(&world);
    // It keeps no stops, so none of these may say that all is well.
    for command in [&["sessions", "wait", "ada"][..], &["sessions", "resume", "--lost"]] {
        assert_eq!(world.refused(command)["code"], "rejected");
    }
    assert_holds(world.text(&["sessions", "log", "ada"]), "keeps no actions");
    assert_eq!(world.hub()["process"], hub, "a hub in someone's terminal is left running");
    assert_eq!(world.json(&["serve", "--stop"])["stopped"], true);
    serve.succeeds();
}

#[test]
fn the_new_command_replaces_a_released_hub_in_the_background() {
    let mut world = World::new();
    world.switch_to(&released());
    world.json(&["board", "post", "From before", "--project", "earlier"]);
    let hub = world.hub();
    assert!(hub["background"] == true && runs(&hub["process"], &released()));

    world.switch_to(&new());
    assert_eq!(world.json(&["board", "list", "--project", "earlier"])[0]["text"], "From before");
    let successor = world.hub();
    assert!(runs(&successor["process"], &new()) && !is_running(&hub["process"]));
    assert_eq!(successor["url"], hub["url"], "open pages look for it where it was");
    use_the_everyday_commands(&world);
    assert_eq!(world.hub()["process"], successor["process"], "it is replaced only once");
}

#[test]
fn a_released_hub_stays_for_another_holder_and_while_no_new_one_could_start() {
    let mut world = World::new();
    world.switch_to(&released());
    let issued = world.json(&["credentials", "issue", "--label", "ci", "--scope", "message"]);
    let hub = world.hub()["process"].take();

    world.switch_to(&new());
    succeeded(world.as_holder(issued["token"].as_str().unwrap(), &["board", "list"]));
    std::fs::write(world.home().join("hub.toml"), "not TOML").unwrap();
    assert_eq!(world.hub()["process"], hub);
}

fn use_the_everyday_commands(world: &World) {
    let steps = json!([{ "say": "Hello" }, question(), question(), permission(), permission()]);
    let mut run = agent(world, steps, &["--name", "ada"]);
    reply_to_requests(world);
    send_mail(world);
    manage_credentials(world);

    assert_eq!(world.json(&["sessions", "list"])[0]["name"], "ada");
    assert_holds(world.text(&["sessions", "list"]), "ada");
    assert_eq!(world.json(&["sessions", "log", "ada"])[0]["text"], "Hello");
    assert_eq!(world.json(&["grants", "list"])[0]["stage"], "used");
    assert_holds(&world.json(&["open"])["url"], "#code=");
    world.json(&["sessions", "interrupt", "ada"]);
    world.json(&["sessions", "end", "ada"]);
    run.succeeds();
    assert_eq!(received(&run)[0], "Postgres");
    assert_eq!(world.session("ada")["state"], "ended");
}

fn reply_to_requests(world: &World) {
    let asked = world.next_pending();
    assert_holds(world.text(&["inbox"]), "Which database?");
    assert_holds(world.text(&["show", &asked[..8]]), "Which database?");
    assert_eq!(world.refused(&["permissions", "allow", &asked])["code"], "wrong_kind");

    let replies: [&[&str]; 4] = [
        &["questions", "answer", "Postgres"],
        &["questions", "decline"],
        &["permissions", "allow"],
        &["permissions", "deny", "--reason", "Not now"],
    ];
    let [answered, declined, allowed, denied] = complete(world, replies);
    assert_eq!(answered["question"]["answer"][0]["values"], json!(["Postgres"]));
    assert_eq!(declined["question"]["declined"], true);
    assert_eq!(allowed["permission"]["decision"]["allow"]["reach"], "once");
    assert_eq!(denied["permission"]["decision"]["deny"]["reason"], "Not now");
    assert_eq!(world.refused(&["questions", "answer", &asked, "again"])["code"], "wrong_stage");
}

fn send_mail(world: &World) {
    let send = ["messages", "send", "--to", "ada", "--id", "first", "Run the tests"];
    let sent = world.json(&send);
    assert_eq!(sent["stage"], "saved");
    assert_eq!(world.json(&send)["id"], sent["id"], "a retry is the same message");
    assert_eq!(world.json(&["cancel", &id(&sent)])["stage"], "cancelled");

    let mail = id(&world.json(&["messages", "send", "--to", "owner", "A reminder"]));
    assert_holds(world.json(&["messages", "list"]), "A reminder");
    world.json(&["messages", "ack", &mail]);
    assert_eq!(world.json(&["show", &mail])["stage"], "acknowledged");

    let wake = world.json(&["messages", "send", "--to", "ada", "--wake", r#"[{"say":"Awake"}]"#]);
    world.reach(&id(&wake), "native_acknowledged");
    world.json(&["board", "post", "A note"]);
    assert_eq!(world.json(&["board", "list"])[0]["text"], "A note");
}

fn manage_credentials(world: &World) {
    let issued = world.json(&["credentials", "issue", "--label", "ci", "--scope", "message"]);
    let token = issued["token"].as_str().unwrap();
    assert_holds(world.json(&["credentials", "list"]), &id(&issued));
    assert_holds(succeeded(world.as_holder(token, &["board", "list"])), "A note");
    world.json(&["credentials", "revoke", &id(&issued)]);
    assert_eq!(failed(world.as_holder(token, &["board", "list"]), 1)["code"], "credential_revoked");
}
