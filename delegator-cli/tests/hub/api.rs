//! Calling a running hub, and the description that it gives of itself.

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
