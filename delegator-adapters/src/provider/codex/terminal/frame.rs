//! A JSON-RPC frame that is read only as far as routing needs, so that it passes on as it came.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

pub(super) struct RawFrame<'a> {
    members: BTreeMap<String, &'a RawValue>,
    pub(super) id: Option<Value>,
    pub(super) method: Option<String>,
}

impl<'a> RawFrame<'a> {
    /// None for anything but a JSON object.
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let mut frame = Self { members: serde_json::from_str(text).ok()?, id: None, method: None };
        (frame.id, frame.method) = (frame.get("id"), frame.get("method"));
        Some(frame)
    }

    /// None if the member is missing, or of another type.
    pub(super) fn get<T: DeserializeOwned>(&self, member: &str) -> Option<T> {
        serde_json::from_str(self.members.get(member)?.get()).ok()
    }

    /// Its text, on one line, with these members in the place of its own.
    pub(super) fn with<const N: usize>(&self, changes: [(&str, &Value); N]) -> String {
        let changes = changes.map(|(name, value)| Some((name, to_raw_value(value).ok()?)));
        let own = self.members.iter().map(|(name, value)| (name.as_str(), *value));
        let changed = changes.iter().flatten().map(|(name, value)| (*name, &**value));
        // JSON has a line break only between its tokens.
        text_of(&own.chain(changed).collect::<BTreeMap<_, _>>()).replace(['\n', '\r'], " ")
    }
}

fn text_of(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
