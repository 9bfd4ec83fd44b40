//! Starting an agent on the hub's machine.

use std::fs;

use delegator_adapters::mint;
use serde_json::{Value, json};

use crate::{
    scripts::{agent, script},
    support::{World, eventually, id},
    web::{bare_bridge, post_as},
};

/// A world with one session, which has had a turn and ended.
fn with_ended_session() -> (World, String) {
    let world = World::new();
    agent(&world, &[], &["--once", "--task", "checkout"]).succeeds();
    let session = id(&world.session("scripted"));
    (world, session)
}

fn another(session: &str) -> Value {
    json!({ "launch": mint::id(), "session": session, "another": { "prompt": script(&[]) } })
}

fn start(world: &World, token: &str, request: &Value) -> (u16, Value) {
    post_as(&format!("{}/v1/start", world.hub_url()), token, request)
}

fn open_sessions(world: &World) -> usize {
    world.json(&["sessions", "list"]).as_array().unwrap().len()
}

#[test]
fn it_is_off_until_allowed_and_takes_only_an_owners_word_and_a_session() {
    let (world, session) = with_ended_session();
    let login = world.login("phone");
    let code =
        |token: &str, request: Value| start(&world, token, &request).1["error"]["code"].take();
    assert_eq!(code(&login, another(&session)), "start_not_allowed");

    world.json(&["serve", "--detach", "--allow-start"]);
    let holder = |flags: &[&str]| {
        let issued = world.json(&[&["credentials", "issue", "--label", "other"], flags].concat());
        issued["token"].as_str().unwrap().to_owned()
    };
    assert_eq!(code(&holder(&["--scope", "bridge,audit"]), another(&session)), "missing_scope");
    assert_eq!(
        code(&holder(&["--scope", "owner", "--project", "depot"]), another(&session)),
        "unknown_id"
    );
    for field in ["executable", "folder", "args"] {
        let mut request = another(&session);
        request["another"][field] = "/bin/sh".into();
        assert_eq!(code(&login, request), "malformed");
    }
    let mut blank = another(&session);
    blank["another"]["prompt"] = " ".into();
    assert_eq!(code(&login, blank), "blank");

    world.json(&["serve", "--detach", "--no-allow-start"]);
    assert_eq!(code(&login, another(&session)), "start_not_allowed");
    assert_eq!(open_sessions(&world), 0);
}

#[test]
fn tries_at_once_and_after_a_restart_start_one_agent_which_ends_with_the_login() {
    let (world, session) = with_ended_session();
    world.json(&["serve", "--detach", "--allow-start"]);
    let (login, request) = (world.login("phone"), another(&session));
    let started = std::thread::scope(|threads| {
        [(); 3]
            .map(|()| threads.spawn(|| start(&world, &login, &request)))
            .map(|one| one.join().unwrap())
    });
    world.json(&["serve", "--detach"]);
    let later = start(&world, &login, &request).1;
    assert!(started.iter().all(|(_, reply)| reply["id"] == later["id"]), "{started:?}");
    assert_eq!((open_sessions(&world), &later["task"]), (1, &json!("checkout")));
    assert_ne!(later["id"], session);
    assert!(
        world
            .text(&["log", "replay", "--grep", request["launch"].as_str().unwrap()])
            .contains("phone (to start an agent)")
    );

    world.revoke("phone");
    eventually("its end", || (open_sessions(&world) == 0).then_some(()));
}

#[test]
fn a_session_is_resumed_once_and_only_with_its_config_as_it_was_granted() {
    let (world, session) = with_ended_session();
    world.json(&["serve", "--detach", "--allow-start"]);
    let login = world.login("phone");
    let resume = |session: &str| {
        start(&world, &login, &json!({ "launch": mint::id(), "session": session })).1
    };
    assert_eq!(resume(&session)["generation"], 2);
    assert_eq!(resume(&session)["error"]["code"], "session_running");
    world.json(&["sessions", "end", &session]);

    for file in fs::read_dir(world.home().join("runs")).unwrap().flatten().map(|file| file.path()) {
        if file.extension().is_some_and(|extension| extension == "toml") {
            fs::write(&file, fs::read_to_string(&file).unwrap() + "\n# changed").unwrap();
        }
    }
    assert_eq!(resume(&session)["error"]["code"], "settings_gone");

    // A bridge elsewhere says what it likes of its folder and its program.
    let (foreign, _) = bare_bridge(&world.hub_url(), &world.owner_token(), "shop", "foreign", "1");
    world.json(&["sessions", "end", &id(&foreign), "--force"]);
    assert_eq!(resume(&id(&foreign))["error"]["code"], "settings_gone");
    assert_eq!(start(&world, &login, &another(&id(&foreign))).1["error"]["code"], "settings_gone");
}

#[test]
fn the_command_starts_another_like_it_too() {
    let (world, session) = with_ended_session();
    let like = |agent| ["run", agent, "--like", &session[..8], "--detach", "--name", "twin", "[]"];
    assert_eq!(world.refused(&like("codex"))["code"], "invalid_setting");
    let twin = world.json(&like("scripted"));
    assert_eq!(
        [&twin["name"], &twin["task"], &twin["generation"]],
        [&json!("twin"), &json!("checkout"), &json!(1)]
    );
}
