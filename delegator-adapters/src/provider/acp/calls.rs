//! What is known of each tool call. A request need only name its call, and may outlive it.

use serde_json::{Map, Value};

use crate::provider::shared::{Json, Recent};

/// What describes a call's action. Its output is not kept.
const DESCRIPTION: [&str; 6] = ["title", "name", "kind", "content", "locations", "rawInput"];

#[derive(Default)]
pub(super) struct Calls(Recent<Call>);

enum Call {
    Open(Map<String, Value>),
    Over,
}

pub(super) fn is_final(update: &Value) -> bool {
    matches!(update["status"].text(), "completed" | "failed")
}

impl Calls {
    pub(super) fn update(&mut self, update: &Value) {
        let id = update["toolCallId"].text();
        let call = match self.0.remove(id).filter(|_| update["sessionUpdate"] != "tool_call") {
            _ if is_final(update) => Call::Over,
            Some(Call::Over) => Call::Over,
            Some(Call::Open(known)) => Call::Open(merge(known, update)),
            None => Call::Open(merge(Map::new(), update)),
        };
        self.0.insert(id, call);
    }

    /// A request's own account of its call, filled in from earlier updates.
    pub(super) fn describe(&self, call: &Value) -> Value {
        let known = match self.0.get(call["toolCallId"].text()) {
            Some(Call::Open(known)) => known.clone(),
            _ => Map::new(),
        };
        merge(known, call).into()
    }

    pub(super) fn is_over(&self, id: &str) -> bool {
        matches!(self.0.get(id), Some(Call::Over))
    }

    pub(super) fn abort_all(&mut self) {
        self.0.values_mut().for_each(|call| *call = Call::Over);
    }
}

fn merge(mut known: Map<String, Value>, update: &Value) -> Map<String, Value> {
    for name in DESCRIPTION.into_iter().filter(|name| !update[name].is_null()) {
        known.insert(name.into(), update[name].clone());
    }
    known
}
