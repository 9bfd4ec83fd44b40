//! Calling a running hub, and the description that it gives of itself.

use delegator_adapters::mint;
use delegator_core::{
    Command, LaunchId, NativeRequest, RecordId, WireVersion, limits::REQUESTS_WAITING_MAX, testing,
};
use serde_json::{Value, json};

use crate::{
    scripts::{agent, ask, question},
    support::World,
    web::{http, post},
};

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) url: String,
    pub(crate) token: String,
}

impl Api {
    pub(crate) fn as_owner(world: &World) -> Self {
        let url = world.hub_url();
        Self { url, token: std::fs::read_to_string(world.home().join("owner.token")).unwrap() }
    }

    pub(crate) fn holding(&self, token: &Value) -> Self {
        Self { url: self.url.clone(), token: token["token"].as_str().unwrap().into() }
    }

    pub(crate) fn post(&self, path: &str, body: Value) -> (u16, Value) {
        self.post_with(&[], path, body)
    }

    pub(crate) fn post_with(
        &self,
        headers: &[(&str, &str)],
        path: &str,
        body: Value,
    ) -> (u16, Value) {
        let bearer = format!("Bearer {}", self.token);
        post(
            &format!("{}{path}", self.url),
            &[&[("authorization", &*bearer)], headers].concat(),
            &body,
        )
    }

    pub(crate) fn description(&self) -> Value {
        http()
            .get(format!("{}/v1/openapi.json", self.url))
            .call()
            .unwrap()
            .body_mut()
            .read_json()
            .unwrap()
    }
}

pub(crate) fn query(name: &str) -> Value {
    json!({ "query": { "type": name } })
}

/// The status and the error's code.
pub(crate) fn refusal((status, body): (u16, Value)) -> String {
    format!("{status} {}", body["error"]["code"].as_str().unwrap_or("none"))
}

#[test]
fn the_description_is_whole() {
    let description = Api::as_owner(&World::new()).description();
    let text = description.to_string();
    let references: Vec<_> =
        text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(references.contains(&"/components/schemas/Command"));
    for reference in references {
        assert!(description.pointer(reference).is_some(), "{reference} is missing");
    }
    let reconcile = &description["paths"]["/v1/reconcile"]["post"]["responses"]["200"];
    assert_eq!(
        reconcile["content"]["application/json"]["schema"]["$ref"],
        "#/components/schemas/RecordView"
    );
}

#[test]
fn one_poll_waits_for_several_views_and_gives_those_that_changed() {
    let world = World::new();
    let api = Api::as_owner(&world);
    let mut watches = json!([query("inbox"), query("caller")]);
    let (_, first) = api.post("/v1/watches", watches.clone());
    for index in 0..2 {
        watches[index]["known"] = first[index]["fingerprint"].clone();
    }
    let poller = api.clone();
    let poll = std::thread::spawn(move || poller.post("/v1/watches", watches).1);
    let _run = agent(&world, &[ask(question("Which?"))], &[]);
    let changes = poll.join().unwrap();
    assert_eq!(changes[0]["view"]["inbox"][0]["id"], world.next_pending());
    assert!(changes[1].is_null());

    for count in [0, 65] {
        assert_eq!(
            refusal(api.post("/v1/watches", vec![query("inbox"); count].into())),
            "400 rejected"
        );
    }
}

#[test]
fn a_client_is_sent_only_what_its_wire_version_has() {
    let world = World::new();
    let _run = agent(&world, &[ask(question("Which?"))], &[]);
    let (asked, api) = (world.next_pending(), Api::as_owner(&world));
    let current = WireVersion::CURRENT.to_string();
    let answer =
        json!({ "type": "answer", "record": asked, "answer": [{ "values": ["Postgres"] }] });
    for (path, body) in [
        ("/v1/queries", query("inbox")),
        ("/v1/queries", json!({ "query": { "type": "inbox" }, "known": "another" })),
        ("/v1/watches", json!([query("open")])),
        ("/v1/commands", json!({ "id": "once", "command": answer })),
    ] {
        let has_offers = |headers: &[(&str, &str)]| {
            let (status, reply) = api.post_with(headers, path, body.clone());
            assert!(status == 200 && reply.to_string().contains(&asked), "{path}: {reply}");
            reply.to_string().contains("offers")
        };
        assert!(!has_offers(&[]) && !has_offers(&[("delegator-wire", "1")]), "{path}");
        assert!(has_offers(&[("delegator-wire", &current)]), "{path}");
        assert!(has_offers(&[("delegator-wire", "9000")]), "{path}");
    }
    for wrong in ["0", "two", "", "99999999999"] {
        let reply = api.post_with(&[("delegator-wire", wrong)], "/v1/queries", query("inbox"));
        assert_eq!(refusal(reply), "400 malformed");
    }

    let mut script = http().get(format!("{}/api.js", api.url)).call().unwrap();
    assert_eq!(script.headers()["delegator-wire"], current.as_str());
    let script = script.body_mut().read_to_string().unwrap();
    assert!(script.contains(&format!("WIRE_VERSION = {current:?};")), "the page speaks another");
}

#[test]
fn a_newer_refusal_has_its_typed_details_only_for_a_client_that_has_them() {
    let world = World::new();
    let owner = Api::as_owner(&world);
    let send = |api: &Api, headers: &[(&str, &str)], command: Command| {
        api.post_with(headers, "/v1/commands", json!({ "command": command }))
    };
    let (launch, token) = (LaunchId(mint::id()), mint::token());
    let identity = Box::new(testing::identity("ada"));
    let approve = Some(identity.scopes.clone());
    send(&owner, &[], Command::Present { launch, identity: identity.clone(), approve });
    let (bridge, agent) = (token.credential(), mint::token().credential());
    send(&owner, &[], Command::Begin { launch, identity, bridge, agent, process: None });

    let bridge = owner.holding(&json!({ "token": token.expose() }));
    let ask = |headers: &[(&str, &str)]| {
        let record = RecordId(mint::id());
        let native = Box::new(NativeRequest::new(record.to_string(), testing::question()));
        send(&bridge, headers, Command::Ask { record, native, context: None })
    };
    (0..REQUESTS_WAITING_MAX).for_each(|_| assert_eq!(ask(&[]).0, 200));
    let (old, new) = (ask(&[]), ask(&[("delegator-wire", "2")]));
    assert_eq!((&old.1["refusal"], &new.1["refusal"]["limit"]), (&Value::Null, &json!(128)));
    assert_eq!([old, new].map(refusal), ["409 too_many_requests"; 2]);
}
