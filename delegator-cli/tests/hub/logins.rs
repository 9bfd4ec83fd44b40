//! One-time links and the logins that they become.

use serde_json::{Value, json};

use crate::{
    api::{Api, query, refusal},
    support::{World, eventually, succeeded},
    web::post,
};

fn redeem(link: &str) -> (u16, Value) {
    let (url, code) = link.split_once("/#code=").unwrap();
    post(&format!("{url}/v1/logins"), &[], &json!({ "code": code }))
}

fn login(world: &World, link: &str) -> Api {
    Api::as_owner(world).holding(&redeem(link).1)
}

fn terms(api: &Api) -> Value {
    api.post("/v1/queries", query("caller")).1["view"]["credential"]["terms"].take()
}

#[test]
fn a_link_works_once_however_many_race_for_it() {
    let world = World::new();
    let link = world.link(&["--label", "phone"]);
    let mut replies = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| redeem(&link))).map(|racer| racer.join().unwrap()).to_vec()
    });
    replies.sort_by_key(|(status, _)| *status);
    let login = Api::as_owner(&world).holding(&replies.remove(0).1);
    assert_eq!(replies.into_iter().map(refusal).collect::<Vec<_>>(), ["401 link_spent"; 7]);

    let terms = terms(&login);
    assert_eq!(
        (&terms["label"], &terms["scopes"]),
        (&json!("phone"), &json!(["message", "wake", "owner"]))
    );
    assert!(terms["expires"].is_string());
    assert!(!world.stores(&login.token) && !world.stores(link.rsplit('=').next().unwrap()));
}

#[test]
fn revoking_a_login_ends_its_open_polls() {
    let world = World::new();
    let login = login(&world, &world.link(&["--label", "phone"]));
    let mut watch = query("inbox");
    watch["known"] = login.post("/v1/queries", query("inbox")).1["fingerprint"].take();
    let polls =
        [("/v1/queries", watch.clone()), ("/v1/watches", json!([watch]))].map(|(path, body)| {
            let login = login.clone();
            std::thread::spawn(move || login.post(path, body))
        });
    world.json(&["inbox"]);
    assert!(polls.iter().all(|poll| !poll.is_finished()));
    world.revoke("phone");
    for poll in polls {
        assert_eq!(refusal(poll.join().unwrap()), "401 credential_revoked");
    }
}

#[test]
fn links_and_logins_expire() {
    let world = World::new();
    let unused = world.link(&["--expires", "5s"]);
    let login = login(&world, &world.link(&["--expires", "5s"]));
    eventually("the login to expire", || {
        (refusal(login.post("/v1/queries", query("inbox"))) == "401 credential_expired")
            .then_some(())
    });
    assert_eq!(refusal(redeem(&unused)), "401 link_spent");
}

#[test]
fn a_login_is_no_wider_than_the_credential_that_asked_for_it() {
    let world = World::new();
    let issuer = world.json(&[
        "credentials",
        "issue",
        "--label",
        "deputy",
        "--scope",
        "owner",
        "--expires",
        "1h",
    ]);
    let link = || {
        succeeded(world.as_holder(issuer["token"].as_str().unwrap(), &["open"]))["url"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let terms = terms(&login(&world, &link()));
    assert_eq!(
        (&terms["project"], &terms["expires"]),
        (&json!("shop"), &issuer["terms"]["expires"])
    );

    let unused = link();
    world.revoke("deputy");
    assert_eq!(refusal(redeem(&unused)), "401 credential_revoked");
}

#[test]
fn a_link_names_the_public_url_and_can_be_drawn() {
    let world = World::new();
    world.json(&["serve", "--detach", "--public-url", "https://hub.example.com/"]);
    let text = world.text(&["open", "--qr"]);
    assert!(
        text.contains("█▀▀▀▀▀█") && text.contains("\nhttps://hub.example.com/#code="),
        "{text}"
    );
    assert_eq!(redeem(&world.link(&["--local"])).0, 200);
}
