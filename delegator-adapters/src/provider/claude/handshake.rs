//! Makes sure that Claude is listening, in the right session, and asks the owner unless told otherwise.

use serde_json::{Value, json};

use super::{
    control,
    frames::{
        responses::{Initialized, Settings, Status},
        stream::ControlResponse,
    },
};
use crate::provider::shared::{
    handshake::Awaited,
    outputs::Outputs,
    parse::{parse, shown},
};

pub(super) struct Handshake {
    mode_is_named: bool,
    resumes: bool,
    pub(super) awaited: Awaited,
}

impl Handshake {
    pub(super) fn new(mode_is_named: bool, resumes: bool) -> Self {
        Self { mode_is_named, resumes, awaited: Awaited::default() }
    }

    pub(super) fn open(&mut self, out: &mut Outputs) {
        self.send("initialize", json!({}), out);
    }

    /// Takes the response to the request `step`, and says whether the handshake is done. Claude may
    /// correct `session`.
    pub(super) fn step(
        &mut self,
        step: &str,
        response: &ControlResponse,
        session: &mut String,
        out: &mut Outputs,
    ) -> bool {
        let body = &response.body;
        match step {
            // A version that will not say is still checked at its first turn.
            "get_status" => {
                if let Some(announced) = session_in(body) {
                    *session = announced;
                }
                return true;
            }
            _ if response.subtype.as_deref() != Some("success") => {
                out.fail(format!("Claude refused {step}: {}", shown(&response.error)));
            }
            // In `auto` a model decides in the owner's place. It stays only if the user chose it.
            "initialize" if starts_in_auto(body) && !self.mode_is_named => {
                self.send("get_settings", json!({}), out);
            }
            "get_settings" if !user_chose_auto(body) => {
                self.send("set_permission_mode", json!({"mode": "default"}), out);
            }
            // Unasked, Claude names its session only once it has been given a message.
            _ if self.resumes => self.send("get_status", json!({}), out),
            _ => return true,
        }
        false
    }

    fn send(&mut self, subtype: &'static str, mut request: Value, out: &mut Outputs) {
        self.awaited.set(subtype);
        request["subtype"] = subtype.into();
        out.write(&control::request(subtype, &request));
    }
}

fn starts_in_auto(body: &Value) -> bool {
    parse::<Initialized>(body).is_ok_and(|started| started.current_permission_mode == "auto")
}

fn user_chose_auto(body: &Value) -> bool {
    parse::<Settings>(body)
        .is_ok_and(|settings| settings.effective.permissions.default_mode == "auto")
}

fn session_in(body: &Value) -> Option<String> {
    let status: Status = parse(body).ok()?;
    let mut rows = status.sections.into_iter().filter_map(|section| section.rows).flatten();
    rows.find(|row| row.label.as_deref() == Some("Session ID"))?.value
}
