//! Plain HTTP calls, and what the hub's and the browser's suites both set up.

#![allow(dead_code, reason = "each suite uses its own share")]

use delegator_adapters::mint;
use delegator_core::testing;
use serde_json::{Value, json};

use crate::support::{Running, World, id};

/// A client to which every status is a reply.
pub(crate) fn http() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

pub(crate) fn post(url: &str, headers: &[(&str, &str)], body: &Value) -> (u16, Value) {
    let request = headers
        .iter()
        .fold(http().post(url), |request, (name, value)| request.header(*name, *value));
    let mut response = request.send_json(body).unwrap();
    (response.status().as_u16(), response.body_mut().read_json().unwrap())
}

/// Gives a command over HTTP, as the holder of a token.
pub(crate) fn execute(url: &str, token: &str, command: Value) -> (u16, Value) {
    post_as(&format!("{url}/v1/commands"), token, &json!({ "command": command }))
}

pub(crate) fn post_as(url: &str, token: &str, body: &Value) -> (u16, Value) {
    post(url, &[("authorization", &format!("Bearer {}", token.trim()))], body)
}

impl World {
    pub(crate) fn hub_url(&self) -> String {
        self.hub()["url"].as_str().unwrap().into()
    }

    pub(crate) fn owner_token(&self) -> String {
        std::fs::read_to_string(self.home().join("owner.token")).unwrap()
    }

    /// The token of a new login, as a browser would get it.
    pub(crate) fn login(&self, label: &str) -> String {
        let link = self.link(&["--label", label]);
        let (url, code) = link.split_once("/#code=").unwrap();
        let (_, login) = post(&format!("{url}/v1/logins"), &[], &json!({ "code": code }));
        login["token"].as_str().unwrap().into()
    }

    /// What `open` prints.
    pub(crate) fn link(&self, flags: &[&str]) -> String {
        self.json(&[&["open"], flags].concat())["url"].as_str().unwrap().into()
    }

    pub(crate) fn revoke(&self, label: &str) {
        let all = self.json(&["credentials", "list"]);
        let found = all.as_array().unwrap().iter().find(|one| one["terms"]["label"] == label);
        self.json(&["credentials", "revoke", &id(found.unwrap())]);
    }

    /// A scripted agent's bridge with these extra settings, and its identity receipt's id.
    pub(crate) fn waiting_bridge(&self, settings: &str) -> (Running, String) {
        let config = self.path("bridge.toml");
        let text =
            format!("provider = 'scripted'\nfolder = {:?}\nprompt = 'Go'\n{settings}", self.folder);
        delegator_adapters::os::private::write(&config, &text).unwrap();
        let bridge = self.start(&["questions", "bridge", "--config", config.to_str().unwrap()]);
        let receipt = id(&bridge.event("waiting")["receipt"]);
        (bridge, receipt)
    }
}

/// Starts a generation with no agent behind it, over HTTP. It gives the session, and its bridge's token.
pub(crate) fn bare_bridge(
    url: &str,
    owner: &str,
    project: &str,
    name: &str,
    native: &str,
) -> (Value, String) {
    let (mut identity, launch) = (testing::identity(name), mint::id());
    identity.profile.project = project.parse().unwrap();
    let [bridge, agent] = [mint::token(), mint::token()];
    let present = json!({ "type": "present", "launch": launch, "identity": identity, "approve": identity.scopes });
    let begin = json!({
        "type": "begin", "launch": launch, "identity": identity, "bridge": bridge.credential(), "agent": agent.credential(),
    });
    let bind = json!({ "type": "bind", "native": native });
    let [_, mut begun, _] =
        [(owner, present), (owner, begin), (bridge.expose(), bind)].map(|(token, command)| {
            let (status, reply) = execute(url, token, command);
            assert_eq!(status, 200, "{reply}");
            reply
        });
    (begun["view"]["session"].take(), bridge.expose().into())
}
