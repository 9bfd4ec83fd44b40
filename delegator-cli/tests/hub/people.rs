//! People, from the command line.

use serde_json::json;

use crate::{
    scripts::{agent, ask, permission, question, received},
    support::{World, failed, succeeded},
    web::{post, post_as},
};

fn token(world: &World, flags: &[&str]) -> String {
    world.json(&[&["credentials", "issue"], flags].concat())["token"].as_str().unwrap().into()
}

#[test]
fn of_two_who_answer_at_once_the_second_is_told_who_was_first_and_the_agent_gets_that_answer() {
    let world = World::new();
    let people =
        ["kim", "lee"].map(|name| (name, token(&world, &["--person", name, "--scope", "answer"])));
    let mut run = agent(&world, &[ask(question("Which?")), ask(permission("make"))], &["--once"]);
    let asked = world.next_pending();
    let results = std::thread::scope(|scope| {
        let answering = people.each_ref().map(|(name, token)| {
            scope.spawn(|| {
                (
                    *name,
                    world.as_holder(
                        token,
                        &["questions", "answer", &asked, &format!("{}'s", *name)],
                    ),
                )
            })
        });
        answering.map(|thread| thread.join().unwrap())
    });
    let [(first, won), (_, lost)] = if results[0].1.status.success() {
        results
    } else {
        [results[1].clone(), results[0].clone()]
    };
    assert_eq!(succeeded(won)["receipts"][1]["by"]["person"], first);
    let told = failed(lost, 1)["message"].to_string();
    assert!(
        told.contains(&format!("{first} (cli) was first, and answered \\\"{first}'s\\\"")),
        "{told}"
    );

    let second = world.next_pending();
    let refused = failed(world.as_holder(&people[0].1, &["permissions", "allow", &second]), 1);
    assert!(refused["message"].as_str().unwrap().contains("`decide`"), "{refused}");
    let pat = token(&world, &["--person", "pat", "--label", "laptop", "--scope", "decide"]);
    succeeded(world.as_holder(&pat, &["permissions", "allow", &second]));
    run.succeeds();
    assert_eq!(received(&run)[0], format!("{first}'s"));
    assert!(world.text(&["show", &second]).contains("pat (laptop, cli)"));
    let audit = world.text(&["log", "replay", "--person", "pat"]);
    assert!(audit.contains("Found 1 by pat") && audit.contains("allowed by pat"), "{audit}");
    assert!(world.text(&["log", "replay", "--csv"]).contains(",allowed,pat,"));
}

#[test]
fn a_persons_tokens_and_logins_are_listed_and_revoked_together() {
    let world = World::new();
    let laptop = token(&world, &["--person", "kim", "--scope", "owner", "--all-projects"]);
    let forged = failed(world.as_holder(&laptop, &["open", "--person", "lee"]), 1);
    assert_eq!(forged["code"], "invalid_terms");
    let link = succeeded(
        world.as_holder(&laptop, &["open", "--label", "phone", "--scope", "answer", "decide"]),
    );
    let (url, code) = link["url"].as_str().unwrap().split_once("/#code=").unwrap();
    let phone = post(&format!("{url}/v1/logins"), &[], &json!({ "code": code })).1["token"].take();
    let inbox = || {
        post_as(
            &format!("{url}/v1/queries"),
            phone.as_str().unwrap(),
            &json!({ "query": { "type": "inbox" } }),
        )
        .0
    };

    let listed = world.json(&["credentials", "list", "--person", "kim"]);
    assert_eq!(listed.as_array().unwrap().len(), 2);
    assert_eq!(listed[1]["terms"]["scopes"], json!(["answer", "decide"]));
    assert!(
        world.text(&["credentials", "revoke", "--person", "kim", "--dry-run"]).contains("phone")
    );
    assert_eq!(inbox(), 200);
    world.json(&["credentials", "revoke", "--person", "kim"]);
    assert_eq!(
        (inbox(), &failed(world.as_holder(&laptop, &["inbox"]), 1)["code"]),
        (401, &json!("credential_revoked"))
    );
    assert_eq!(
        world.refused(&["credentials", "revoke", "--person", "kim"])["code"],
        "unknown_person"
    );
}

#[test]
fn revoking_a_person_voids_their_unused_links_even_if_they_have_nothing_else() {
    let world = World::new();
    let narrow = token(&world, &["--person", "kim", "--scope", "owner"]);
    let links = ["kim", "lee", "pat"].map(|name| world.json(&["open", "--person", name]));
    let by_kim = json!({ "command": { "type": "revoke_person", "person": "pat" } });
    assert_eq!(post_as(&format!("{}/v1/commands", world.hub_url()), &narrow, &by_kim).0, 403);
    world.json(&["credentials", "revoke", "--person", "kim"]);
    assert_eq!(
        world.refused(&["credentials", "revoke", "--person", "lee"])["code"],
        "unknown_person"
    );
    let redeemed = links.map(|link| {
        let (url, code) = link["url"].as_str().unwrap().split_once("/#code=").unwrap();
        post(&format!("{url}/v1/logins"), &[], &json!({ "code": code })).0
    });
    assert_eq!(redeemed, [401, 401, 200]);
}

#[test]
fn by_default_a_credential_lasts_as_long_as_its_issuers_may() {
    let world = World::new();
    let first = world.json(&["credentials", "issue", "--label", "admin", "--scope", "owner"]);
    let issue = |flags: &[&str]| {
        let issue = ["credentials", "issue", "--person", "kim", "--scope", "answer"];
        world.as_holder(first["token"].as_str().unwrap(), &[&issue, flags].concat())
    };
    assert_eq!(succeeded(issue(&[]))["terms"]["expires"], first["terms"]["expires"]);
    assert_eq!(failed(issue(&["--expires", "100d"]), 1)["code"], "invalid_terms");
}

#[test]
fn a_bridges_credential_works_only_for_its_own_device() {
    let (world, device) = (World::new(), World::new());
    let bound = token(&world, &["--label", "box", "--device", "build-box", "--scope", "bridge"]);
    delegator_adapters::os::private::write(&device.path("token"), &bound).unwrap();
    let settings = format!(
        "hub = {:?}\ntoken_file = {:?}\nscopes = ['bridge']\n",
        world.hub_url(),
        device.path("token")
    );
    let (_own, receipt) = device.waiting_bridge(&format!("{settings}device = 'build-box'"));
    assert_eq!(world.json(&["show", &receipt])["identity"]["profile"]["device"], "build-box");

    let config =
        std::fs::read_to_string(device.path("bridge.toml")).unwrap().replace("build-box", "laptop");
    delegator_adapters::os::private::write(&device.path("other.toml"), &config).unwrap();
    let refused = device.refused(&[
        "questions",
        "bridge",
        "--config",
        device.path("other.toml").to_str().unwrap(),
    ]);
    assert_eq!(refused["code"], "outside_device");
    let other = device.path("other.toml");
    let mut check =
        device.start(&["questions", "bridge", "--check", "--config", other.to_str().unwrap()]);
    assert_eq!(check.status(), Some(1));
    assert!(check.output().contains("build-box"), "{}", check.output());
}
