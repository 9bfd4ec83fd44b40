//! Makes sure that Claude is listening, in the right session, and asks the owner unless told otherwise.

use serde_json::{Value, json};

use crate::provider::shared::{Json, Outbox};

/// Each step's id is its subtype.
pub(super) struct Handshake {
    mode_is_named: bool,
    resumes: bool,
    awaited: &'static str,
}

impl Handshake {
    pub(super) fn new(mode_is_named: bool, resumes: bool) -> Self {
        Self { mode_is_named, resumes, awaited: "" }
    }

    pub(super) fn open(&mut self, out: &mut Outbox) {
        self.send("initialize", json!({}), out);
    }

    pub(super) fn awaits(&self, response: &Value) -> bool {
        !self.awaited.is_empty() && response["request_id"] == self.awaited
    }

    /// Takes the awaited response, and says whether the handshake is done. Claude may correct `session`.
    pub(super) fn step(
        &mut self,
        response: &Value,
        session: &mut String,
        out: &mut Outbox,
    ) -> bool {
        let body = &response["response"];
        match std::mem::take(&mut self.awaited) {
            // A version that will not say is still checked at its first turn.
            "get_status" => {
                if let Some(announced) = session_in(body) {
                    *session = announced;
                }
                return true;
            }
            step if response["subtype"] != "success" => {
                out.fail(format!("Claude refused {step}: {}", response["error"].plain()));
            }
            // In `auto` a model decides in the owner's place. It stays only if the user chose it.
            "initialize" if body["current_permission_mode"] == "auto" && !self.mode_is_named => {
                self.send("get_settings", json!({}), out);
            }
            "get_settings" if body["effective"]["permissions"]["defaultMode"] != "auto" => {
                self.send("set_permission_mode", json!({"mode": "default"}), out);
            }
            // Unasked, Claude names its session only once it has been given a message.
            _ if self.resumes => self.send("get_status", json!({}), out),
            _ => return true,
        }
        false
    }

    fn send(&mut self, subtype: &'static str, mut request: Value, out: &mut Outbox) {
        self.awaited = subtype;
        request["subtype"] = subtype.into();
        out.write(&control_request(subtype, &request));
    }
}

fn session_in(status: &Value) -> Option<String> {
    let mut rows = status["sections"].list().iter().flat_map(|section| section["rows"].list());
    rows.find(|row| row["label"] == "Session ID")?["value"].words()
}

pub(super) fn control_request(id: &str, request: &Value) -> Value {
    json!({"type": "control_request", "request_id": id, "request": request})
}
