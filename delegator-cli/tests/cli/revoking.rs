//! What ends with a credential, and what a revoked one can still do.

use delegator_adapters::mint;
use serde_json::json;

use crate::{
    authority::token,
    scripts::question,
    support::{Running, World, failed, id, succeeded},
    web::{bare_bridge, execute},
};

/// Has a token issue another, and start an agent. It gives the token's id, the other and the agent.
fn rely_on(world: &World, holder: &str) -> (String, String, Running) {
    let issue = ["credentials", "issue", "--label", "spare", "--scope", "owner", "--expires", "1h"];
    let spare = succeeded(world.as_holder(holder, &issue))["token"].as_str().unwrap().to_owned();
    let (bridge, receipt) = world.waiting_bridge("");
    succeeded(world.as_holder(holder, &["grants", "issue", &receipt, "--scope", "bridge"]));
    succeeded(world.as_holder(holder, &["grants", "start", &receipt]));
    bridge.event("ready");
    (delegator_core::Token::new(holder).credential().to_string(), spare, bridge)
}

#[track_caller]
fn assert_lists_both(text: &str) {
    assert!(text.contains("spare (owner)") && text.contains("scripted, in project shop"), "{text}");
}

#[test]
fn a_revoked_login_takes_with_it_what_it_issued_and_granted() {
    let world = World::new();
    let (login, spare, mut bridge) = rely_on(&world, &world.login("phone"));
    let text = world.text(&["credentials", "revoke", &login]);
    assert_eq!(failed(world.as_holder(&spare, &["inbox"]), 1)["code"], "credential_revoked");
    bridge.succeeds();
    assert_lists_both(text.split_once("Revoked phone.").unwrap().0);
}

#[test]
fn another_credential_lists_them_and_offers_a_flag() {
    let world = World::new();
    let (holder, spare, mut bridge) = rely_on(&world, &token(&world, &["--scope", "owner"]));
    let text = world.text(&["credentials", "revoke", &holder]);
    assert_lists_both(&text);
    assert!(text.contains(&format!("credentials revoke {} --dependents", &holder[..8])));
    assert_lists_both(&world.text(&[
        "credentials",
        "revoke",
        &holder,
        "--dependents",
        "--dry-run",
    ]));
    succeeded(world.as_holder(&spare, &["inbox"]));
    assert_eq!(world.session("scripted")["state"], "live");

    let revoked = world.json(&["credentials", "revoke", &holder, "--dependents"]);
    assert_eq!(
        (id(&revoked), &revoked["ends"]["sessions"][0]["name"]),
        (holder, &json!("scripted"))
    );
    assert_eq!(failed(world.as_holder(&spare, &["inbox"]), 1)["code"], "credential_revoked");
    bridge.succeeds();
    assert_eq!(world.json(&["log", "replay"])["violations"], json!([]));
}

#[test]
fn a_bridge_that_has_ended_cannot_give_evidence_for_ever() {
    let world = World::new();
    let (url, record) = (world.hub_url(), mint::id());
    let (session, bridge) = bare_bridge(&url, &world.owner_token(), "shop", "api", "1");
    let ask = json!({ "type": "ask", "record": record, "native": { "key": "1", "ask": question("Which?") } });
    assert_eq!(execute(&url, &bridge, ask).0, 200);
    assert_eq!(
        execute(&url, &bridge, json!({ "type": "exit", "detail": "x".repeat(5000) })).0,
        200
    );
    assert_eq!(world.json(&["show", &id(&session)])["state"], "ended");

    let evidence =
        json!({ "fact": "inconclusive", "basis": "direct", "source": "stream", "detail": "again" });
    let observe = json!({ "type": "observe", "record": record, "evidence": evidence });
    let refusal =
        (0..200).map(|_| execute(&url, &bridge, observe.clone())).find(|reply| reply.0 != 200);
    assert_eq!(refusal.unwrap().1["error"]["code"], "limit_reached");
}
