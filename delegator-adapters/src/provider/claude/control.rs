//! The envelopes of what Delegator writes on Claude's control channel.

use serde_json::{Value, json};

pub(super) fn request(id: &str, request: &Value) -> Value {
    json!({"type": "control_request", "request_id": id, "request": request})
}

pub(super) fn success(id: &str, body: &Value) -> Value {
    json!({"type": "control_response", "response": {"subtype": "success", "request_id": id, "response": body}})
}

/// `id` goes back as it came, since an id of the wrong type is one reason to refuse a request.
pub(super) fn refusal(id: &Value, reason: &str) -> Value {
    json!({"type": "control_response", "response": {"subtype": "error", "request_id": id, "error": reason}})
}
