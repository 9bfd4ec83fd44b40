//! JSON-RPC frames, which Codex and ACP agents both speak.

use std::fmt;

use serde::Deserialize;
use serde_json::{Value, json};

use super::parse::{parse, present, shown, tolerant, tolerant_text};

const METHOD_NOT_FOUND: i64 = -32601;

/// `params` and a result are parsed later, as the type that their method calls for.
pub(crate) enum Frame {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: String, outcome: Outcome },
}

pub(crate) type Outcome = Result<Value, RpcError>;

/// No member's type can fail it, because a request must be seen before it can be refused.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    id: Option<Value>,
    #[serde(deserialize_with = "present")]
    method: Option<Value>,
    params: Value,
    result: Value,
    error: Option<Value>,
}

impl Frame {
    /// None for anything else, and for a response to a request that cannot have been ours.
    pub(crate) fn of(frame: Value) -> Option<Self> {
        let Value::Object(members) = frame else { return None };
        let Envelope { id, method, params, result, error } = Envelope::deserialize(members).ok()?;
        match (id, method.as_ref().map(shown)) {
            (Some(id), Some(method)) => Some(Self::Request { id, method, params }),
            (None, Some(method)) => Some(Self::Notification { method, params }),
            (Some(Value::String(id)), None) => {
                let outcome = error.map_or(Ok(result), |error| Err(RpcError::of(&error)));
                Some(Self::Response { id, outcome })
            }
            (_, None) => None,
        }
    }
}

/// An error response is an error whatever it holds, so each of its parts may be missing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct RpcError {
    #[serde(deserialize_with = "tolerant")]
    pub(crate) code: Option<i64>,
    #[serde(deserialize_with = "tolerant_text")]
    message: Option<String>,
    data: Option<Value>,
}

impl RpcError {
    fn of(json: &Value) -> Self {
        let mut error: Self = parse(json).unwrap_or_default();
        error.message.get_or_insert_with(|| json.to_string());
        error
    }

    /// For evidence, which must not hold the message: that may repeat what the owner wrote.
    pub(crate) fn cite(&self) -> String {
        self.code.map_or_else(|| "an error with no code".into(), |code| format!("error {code}"))
    }
}

/// Its message, with any detail that came beside it.
impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.iter().try_for_each(|message| f.write_str(message))?;
        self.data.iter().try_for_each(|data| write!(f, " ({})", shown(data)))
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
