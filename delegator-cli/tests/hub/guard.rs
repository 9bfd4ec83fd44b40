//! Credentials, Hosts and Origins.

use serde_json::json;

use crate::{
    api::{Api, query, refusal},
    scripts::{agent, ask, permission},
    support::World,
    web::{http, post},
};

#[test]
fn without_a_credential_no_route_shows_or_changes_anything() {
    let world = World::new();
    let _run = agent(&world, &[ask(permission("make release"))], &[]);
    let record = world.next_pending();
    let owner = Api::as_owner(&world);
    let revoked =
        owner.holding(&world.json(&["credentials", "issue", "--label", "old", "--scope", "owner"]));
    world.revoke("old");
    let head = world.json(&["log", "head"]);

    for (path, item) in owner.description()["paths"].as_object().unwrap() {
        let body = match path.as_str() {
            "/v1/commands" => json!({ "command": { "type": "allow", "record": record } }),
            "/v1/queries" => query("inbox"),
            "/v1/watches" => json!([query("inbox")]),
            "/v1/reconcile" | "/v1/proofs" => json!({ "record": record }),
            "/v1/links" => json!({ "label": "mine", "seconds": 60 }),
            "/v1/logins" => json!({ "code": owner.token }),
            "/v1/start" => {
                json!({ "launch": delegator_adapters::mint::id(), "session": delegator_adapters::mint::id() })
            }
            "/v1/push" => json!({ "look": {} }),
            "/v1/machine" | "/v1/stop" => json!(null),
            new => panic!("give {new} a body that would work for the owner"),
        };
        assert_eq!(item["post"]["security"] == json!([]), path == "/v1/logins");
        let cookie = format!("token={}", owner.token);
        let replies = [
            post(&format!("{}{path}", owner.url), &[], &body),
            post(&format!("{}{path}", owner.url), &[("cookie", &cookie)], &body),
            owner.holding(&json!({ "token": "dlg_wrong" })).post(path, body.clone()),
            revoked.post(path, body),
        ];
        for (status, reply) in replies {
            assert_eq!(status, 401, "{path}: {reply}");
            assert!(!reply.to_string().contains("make release"));
        }
        assert_eq!(http().get(format!("{}{path}", owner.url)).call().unwrap().status(), 404);
    }
    assert_eq!(world.json(&["log", "head"]), head);
    assert_eq!(owner.post("/v1/queries", query("inbox")).1["view"]["inbox"][0]["stage"], "pending");
}

#[test]
fn only_an_owner_makes_links_reconciles_or_stops_the_hub() {
    let world = World::new();
    let scopes = "report,history,bridge,execute,message,wake,audit";
    let issued =
        world.json(&["credentials", "issue", "--label", "x", "--all-projects", "--scope", scopes]);
    let api = Api::as_owner(&world).holding(&issued);
    for (path, body) in [
        ("/v1/links", json!({ "label": "mine", "seconds": 60 })),
        ("/v1/reconcile", json!({ "record": "0".repeat(32) })),
        ("/v1/stop", json!(null)),
    ] {
        assert_eq!(refusal(api.post(path, body)), "403 missing_scope", "{path}");
    }
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_owners_token() {
    let world = World::new();
    world.json(&["serve", "--detach", "--public-url", "https://hub.example.com:443"]);
    let api = Api::as_owner(&world);
    let ask =
        |headers: &[(&str, &str)]| refusal(api.post_with(headers, "/v1/queries", query("inbox")));
    let public = ("host", "hub.example.com");
    for own in [
        &[("origin", &*api.url)][..],
        &[("host", "localhost:9"), ("origin", "http://localhost:9")],
        &[public, ("origin", "https://hub.example.com")],
        &[("origin", "https://hub.example.com")],
    ] {
        assert_eq!(ask(own), "200 none", "{own:?}");
    }
    for foreign in [
        &[("host", "other.example")][..],
        &[("host", "localhost.other.example")],
        &[("host", "192.0.2.1")],
        &[("host", "other.example"), ("origin", "http://other.example")],
        &[("origin", "https://other.example")],
        &[("origin", "http://127.0.0.1:9")],
        &[("origin", "null")],
        &[public, ("origin", "http://hub.example.com")],
        &[public, ("origin", "https://hub.example.com:8443")],
    ] {
        assert_eq!(ask(foreign), "403 foreign_origin", "{foreign:?}");
    }
    assert_eq!(http().get(&api.url).header("host", "other.example").call().unwrap().status(), 403);
}

#[test]
fn the_page_has_a_strict_content_policy() {
    let world = World::new();
    let page = http().get(world.hub_url()).call().unwrap();
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    for directive in [
        "default-src 'none'",
        "script-src 'self';",
        "frame-ancestors 'none'",
        "trusted-types worker",
    ] {
        assert!(policy.contains(directive), "{policy}");
    }
    assert!(!policy.contains("unsafe") && !page.headers().contains_key("set-cookie"));
}
