//! From a fresh process to a session in the chosen mode.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    dialect::{Dialect, OPENCODE_VERSION},
    frames::responses::{Initialized, SessionOpened},
    settings::{Setting, check_folder},
};
use crate::provider::{
    agent::RunSettings,
    codec::{Failure, Output},
    shared::{
        handshake::{Awaited, CLIENT_NAME},
        outputs::Outputs,
        parse::parse,
        rpc::{self, Outcome, RpcError},
    },
};

const PROTOCOL_VERSION: u64 = 1;
const AUTHENTICATION_REQUIRED: i64 = -32000;

#[derive(Default)]
pub(super) struct Session {
    pub(super) id: String,
    /// The folder that the agent was given.
    pub(super) folder: String,
    pub(super) dialect: Dialect,
    /// Whether a pending call's input is sure to follow its request, with no reply needed. That is
    /// known only of the tested opencode, and waiting for any other agent could hang its turn.
    pub(super) input_follows: bool,
}

pub(super) struct Handshake {
    run: RunSettings,
    pub(super) awaited: Awaited,
    /// As far as it is known.
    pub(super) session: Session,
    settings: Vec<Setting>,
    /// How many of `settings` have been sent.
    sent: usize,
}

impl Handshake {
    pub(super) fn new(run: RunSettings) -> Self {
        let session = Session {
            id: run.resume.as_ref().map(ToString::to_string).unwrap_or_default(),
            folder: run.folder.to_string_lossy().into_owned(),
            ..Session::default()
        };
        Self { run, awaited: Awaited::default(), session, settings: Vec::new(), sent: 0 }
    }

    /// Neither `fs` nor `terminal` is offered: the bridge never acts for the agent.
    pub(super) fn open(&mut self, out: &mut Outputs) {
        let params = json!({
            "protocolVersion": PROTOCOL_VERSION,
            "clientInfo": {"name": CLIENT_NAME, "version": env!("CARGO_PKG_VERSION")},
            "clientCapabilities": {"elicitation": {"form": {}}},
        });
        self.send("initialize", &params, out);
    }

    /// Takes the response to the request `step`, and says whether the session is ready.
    pub(super) fn step(&mut self, step: &str, outcome: Outcome, out: &mut Outputs) -> bool {
        let stepped = match outcome {
            Ok(result) => self.take(step, &result, out).map_err(Failure::Other),
            // An older opencode lists no sessions, which says nothing against this one.
            Err(_) if step == "session/list" => {
                self.open_session(out);
                Ok(())
            }
            Err(error) => Err(match failure(&error) {
                Failure::Other(why) => Failure::Other(format!("the agent refused {step}: {why}")),
                other => other,
            }),
        };
        if let Err(failure) = stepped {
            out.push(Output::Failed(failure));
            return false;
        }
        if let Some(setting) = self.settings.get(self.sent) {
            let (method, params) = setting.request(&self.session.id);
            self.sent += 1;
            self.send(method, &params, out);
        }
        !self.awaited.is_set() && out.bind(&self.session.id, None)
    }

    fn take(&mut self, step: &str, result: &Value, out: &mut Outputs) -> Result<(), String> {
        // The result of `session/load` may be null.
        let state = || read::<Option<SessionOpened>>(step, result).map(Option::unwrap_or_default);
        match step {
            "initialize" => self.greeted(read(step, result)?, out)?,
            "session/list" => {
                check_folder(&read(step, result)?, &self.session.id, &self.session.folder)?;
                self.open_session(out);
            }
            "session/new" | "session/load" => {
                let opened = state()?;
                self.settings = Setting::needed(&self.run, &opened)?;
                if let Some(id) = opened.session_id {
                    self.session.id = id;
                }
            }
            "session/set_config_option" => {
                let reported = state()?;
                let mut sent = self.settings.iter().take(self.sent);
                sent.try_for_each(|setting| setting.check(&reported))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn send(&mut self, method: &'static str, params: &Value, out: &mut Outputs) {
        self.awaited.set(method);
        out.write(&rpc::request(method, method, params));
    }

    fn greeted(&mut self, hello: Initialized, out: &mut Outputs) -> Result<(), String> {
        if hello.protocol_version != PROTOCOL_VERSION {
            let spoken = hello.protocol_version;
            return Err(format!(
                "the agent speaks ACP version {spoken}, and Delegator {PROTOCOL_VERSION}"
            ));
        }
        if let Some(agent) = hello.agent_info {
            self.session.dialect = Dialect::of(&agent.name);
            self.session.input_follows = self.session.dialect == Dialect::Opencode
                && agent.version.as_deref() == Some(OPENCODE_VERSION);
        }
        let resumes = self.run.resume.is_some();
        if resumes && !hello.agent_capabilities.is_some_and(|it_can| it_can.load_session) {
            return Err("this agent cannot load an earlier session".into());
        }
        if resumes && self.session.dialect == Dialect::Opencode {
            self.send("session/list", &json!({"cwd": self.session.folder}), out);
        } else {
            self.open_session(out);
        }
        Ok(())
    }

    fn open_session(&mut self, out: &mut Outputs) {
        let servers = self.run.mcp.iter().map(|server| {
            json!({"name": CLIENT_NAME, "command": server.command.to_string_lossy(), "args": server.args, "env": []})
        });
        let mut params =
            json!({"cwd": self.session.folder, "mcpServers": servers.collect::<Vec<_>>()});
        if self.run.resume.is_none() {
            self.send("session/new", &params, out);
        } else {
            params["sessionId"] = self.session.id.as_str().into();
            self.send("session/load", &params, out);
        }
    }
}

fn read<T: DeserializeOwned>(step: &str, result: &Value) -> Result<T, String> {
    parse(result)
        .map_err(|malformed| format!("the agent's response to {step} cannot be read: {malformed}"))
}

/// Gemini passes the model server's HTTP status on as the code.
pub(super) fn failure(error: &RpcError) -> Failure {
    if matches!(error.code, Some(AUTHENTICATION_REQUIRED | 401)) {
        Failure::NotSignedIn(error.to_string())
    } else {
        Failure::Other(error.to_string())
    }
}
