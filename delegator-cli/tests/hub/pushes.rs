//! Who is pushed to, and when that stops. The browser's suite opens the pushes.

use std::fs;

use serde_json::{Value, json};

use crate::{
    scripts::{agent, ask, permission, question},
    stand_in::StandIn,
    support::{World, eventually},
    web::post_as,
};

fn manage(world: &World, token: &str, request: Value) -> (u16, Value) {
    post_as(&format!("{}/v1/push", world.hub_url()), token, &request)
}

fn subscribe(world: &World, token: &str, mut subscription: Value, needs: &[&str]) -> (u16, Value) {
    subscription["choices"] = json!({ "detail": "title", "needs": needs });
    manage(world, token, json!({ "subscribe": subscription }))
}

fn issue(world: &World, flags: &[&str]) -> String {
    let issued = world.json(&[&["credentials", "issue", "--label", "other"], flags].concat());
    issued["token"].as_str().unwrap().into()
}

#[test]
fn each_login_gets_what_it_chose_and_may_see_once_until_it_is_revoked() {
    let world = World::new();
    let stand_in = StandIn::serving(&world);
    let both = ["question", "permission"];
    for (path, token, needs) in [
        ("/desk", world.login("desk"), &both[..]),
        ("/phone", world.login("phone"), &both),
        ("/choosy", world.login("choosy"), &["permission"]),
        ("/elsewhere", issue(&world, &["--scope", "owner", "--project", "depot"]), &both),
    ] {
        assert_eq!(subscribe(&world, &token, stand_in.subscription(path), needs).0, 200);
    }
    let _first = agent(&world, &[ask(question("Which?"))], &[]);
    stand_in.pushes("/phone", 1);
    stand_in.pushes("/desk", 1);

    // A new hub keeps the subscriptions, and repeats nothing.
    world.json(&["serve", "--detach"]);
    world.revoke("phone");
    let _second = agent(&world, &[ask(permission("make"))], &[]);
    stand_in.pushes("/desk", 2);
    stand_in.pushes("/choosy", 1);
    world.json(&["serve", "--stop"]);
    let counts =
        ["/desk", "/phone", "/choosy", "/elsewhere"].map(|path| stand_in.pushes(path, 0).len());
    assert_eq!(counts, [2, 1, 1, 0]);
    assert!(
        !world.stores("/phone")
            && !fs::read(world.home().join("store/journal"))
                .unwrap()
                .windows(7)
                .any(|it| it == b"/choosy")
    );
}

#[test]
fn a_failure_is_shown_a_redirect_is_not_followed_and_a_browser_that_is_gone_is_forgotten() {
    let world = World::new();
    let stand_in = StandIn::serving(&world);
    let login = world.login("phone");
    let test = |path| {
        assert_eq!(subscribe(&world, &login, stand_in.subscription(path), &[]).0, 200);
        manage(&world, &login, json!({ "test": {} })).1
    };
    assert_eq!(test("/201")["failure"], json!(null));
    assert_eq!(test("/307")["failure"], "the push service replied 307 Temporary Redirect");
    assert_eq!(test("/410")["endpoint"], json!(null));
    assert_eq!(["/307", "/elsewhere"].map(|path| stand_in.pushes(path, 0).len()), [1, 0]);
}

#[test]
fn a_subscription_needs_an_owner_an_allowed_endpoint_and_sound_keys() {
    let world = World::new();
    let stand_in = StandIn::serving(&world);
    let login = world.login("phone");
    let auditor = issue(&world, &["--scope", "audit"]);
    assert_eq!(subscribe(&world, &auditor, stand_in.subscription("/a"), &[]).0, 403);
    for (part, value) in
        [("/endpoint", &*world.hub_url()), ("/keys/p256dh", "AAAA"), ("/keys/auth", "")]
    {
        let mut subscription = stand_in.subscription("/a");
        *subscription.pointer_mut(part).unwrap() = value.into();
        assert_eq!(
            subscribe(&world, &login, subscription, &[]).1["error"]["code"],
            "push_refused",
            "{part}"
        );
    }
    assert_eq!(manage(&world, &login, json!({ "look": {} })).1["endpoint"], json!(null));
}

#[test]
fn a_damaged_file_is_named_and_left_alone_and_the_hub_serves() {
    let world = World::new();
    let file = world.home().join("push.json");
    delegator_adapters::os::private::write(&file, "{").unwrap();
    let (status, reply) = manage(&world, &world.login("phone"), json!({ "look": {} }));
    assert!(
        status == 409 && reply["error"]["message"].as_str().unwrap().contains("push.json"),
        "{reply}"
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), "{");
    fs::remove_file(&file).unwrap();
    eventually("a new key", || {
        manage(&world, &world.login("desk"), json!({ "look": {} })).1["key"].as_str().map(drop)
    });
}
