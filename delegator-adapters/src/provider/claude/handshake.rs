//! Makes sure that Claude is listening, in the right session and with the settings that were named,
//! and asks the owner unless told otherwise.

use serde_json::{Value, json};

use super::{
    control,
    frames::{
        responses::{AppliedSettings, Initialized, Settings, Status},
        stream::ControlResponse,
    },
    settings::Wanted,
};
use crate::provider::shared::{
    handshake::Awaited,
    outputs::Outputs,
    parse::{parse, shown},
};

/// The mode in which Claude asks before it acts.
pub(super) const ASKING_MODE: &str = "default";

pub(super) struct Handshake {
    wanted: Wanted,
    /// By the run's settings, or by one of its further arguments.
    mode_is_named: bool,
    resumes: bool,
    /// What `initialize` reported.
    started: Initialized,
    pub(super) awaited: Awaited,
}

impl Handshake {
    pub(super) fn new(wanted: Wanted, mode_is_named: bool, resumes: bool) -> Self {
        let (started, awaited) = Default::default();
        Self { wanted, mode_is_named, resumes, started, awaited }
    }

    pub(super) fn starts_in_plan_mode(&self) -> bool {
        self.wanted.mode.as_deref() == Some("plan")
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
        if let Err(why) = self.check(step, response, session) {
            out.fail(why);
            return false;
        }
        let mode = self.started.current_permission_mode.as_deref().filter(|_| !self.mode_is_named);
        // In `auto` a model decides in the owner's place. It stays only if the user chose it.
        let in_unnamed_auto = mode == Some("auto");
        // Resumed with no mode, Claude goes back into the plan mode that its history ends in.
        let in_restored_plan = mode == Some("plan") && self.resumes;
        let users_mode = (step == "get_settings").then(|| users_mode(&response.body));
        match step {
            "get_status" => return true,
            "initialize" if in_unnamed_auto || in_restored_plan || self.wanted.model.is_some() => {
                self.send("get_settings", json!({}), out);
            }
            "get_settings"
                if (in_unnamed_auto || in_restored_plan) && users_mode.as_deref() != mode =>
            {
                let next = users_mode.filter(|_| in_restored_plan).unwrap_or(ASKING_MODE.into());
                self.send("set_permission_mode", json!({"mode": next}), out);
            }
            // Unasked, Claude names its session only once it has been given a message.
            _ if self.resumes => self.send("get_status", json!({}), out),
            _ => return true,
        }
        false
    }

    /// Compares what a response reports with what was asked for. A version that does not report a
    /// setting is taken to have followed its flag.
    fn check(
        &mut self,
        step: &str,
        response: &ControlResponse,
        session: &mut String,
    ) -> Result<(), String> {
        let body = &response.body;
        match step {
            // A version that will not name its session is still checked at its first turn.
            "get_status" => {
                let Ok(status) = parse::<Status>(body) else { return Ok(()) };
                if let Some(announced) = status.value("Session ID") {
                    *session = announced.into();
                }
                status.value("cwd").map_or(Ok(()), |folder| self.wanted.check_folder(folder))
            }
            "get_settings" => parse::<AppliedSettings>(body).map_or(Ok(()), |settings| {
                let listed = self.started.models.as_deref().unwrap_or_default();
                self.wanted.check_model(&settings.applied.model, listed)
            }),
            _ if response.subtype.as_deref() != Some("success") => {
                Err(format!("Claude refused {step}: {}", shown(&response.error)))
            }
            "initialize" => {
                self.started = parse(body).unwrap_or_default();
                let mode = self.started.current_permission_mode.as_deref();
                mode.map_or(Ok(()), |mode| self.wanted.check_mode(mode))
            }
            _ => Ok(()),
        }
    }

    fn send(&mut self, subtype: &'static str, mut request: Value, out: &mut Outputs) {
        self.awaited.set(subtype);
        request["subtype"] = subtype.into();
        out.write(&control::request(subtype, &request));
    }
}

/// The mode that the user's settings start a session in.
fn users_mode(body: &Value) -> String {
    parse::<Settings>(body).map_or(ASKING_MODE.into(), |it| it.effective.permissions.default_mode)
}
