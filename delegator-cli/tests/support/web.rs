//! Plain HTTP calls, and what the hub's and the browser's suites both set up.

#![allow(dead_code, reason = "each suite uses its own share")]

use serde_json::Value;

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

impl World {
    pub(crate) fn hub_url(&self) -> String {
        self.hub()["url"].as_str().unwrap().into()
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
