//! JSON-RPC frames, which Codex and ACP agents both speak.

use serde_json::{Value, json};

use super::Json;

const METHOD_NOT_FOUND: i64 = -32601;

pub(crate) enum Frame<'a> {
    Request { id: &'a Value, method: &'a str, params: &'a Value },
    Notification { method: &'a str, params: &'a Value },
    Response { id: &'a Value, outcome: Result<&'a Value, &'a Value> },
}

impl<'a> Frame<'a> {
    pub(crate) fn of(frame: &'a Value) -> Option<Self> {
        let params = &frame["params"];
        match (frame.get("id").filter(|id| !id.is_null()), frame.get("method")) {
            (Some(id), Some(method)) => Some(Self::Request { id, method: method.text(), params }),
            (None, Some(method)) => Some(Self::Notification { method: method.text(), params }),
            (Some(id), None) => {
                let error = &frame["error"];
                let outcome = if error.is_null() { Ok(&frame["result"]) } else { Err(error) };
                Some(Self::Response { id, outcome })
            }
            (None, None) => None,
        }
    }
}

/// Our ids are strings, so they never collide with an agent's numbers.
pub(crate) fn request(id: &str, method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub(crate) fn notification(method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub(crate) fn result(id: &Value, result: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub(crate) fn refusal(id: &Value, reason: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": reason}})
}

/// An error's message, with any detail that came beside it.
pub(crate) fn describe(error: &Value) -> String {
    let message = error["message"].words().unwrap_or_else(|| error.to_string());
    match &error["data"] {
        Value::Null => message,
        data => format!("{message} ({})", data.plain()),
    }
}
