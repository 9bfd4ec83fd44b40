//! From a fresh process to a session in the chosen mode.

use serde_json::{Value, json};

use super::frames::responses::{Initialized, SessionOpened};
use crate::provider::{
    agent::RunSettings,
    codec::{Failure, Output},
    shared::{
        handshake::{Awaited, CLIENT_NAME},
        outputs::Outputs,
        parse::{Malformed, parse},
        rpc::{self, Outcome, RpcError},
    },
};

const PROTOCOL_VERSION: u64 = 1;
const AUTHENTICATION_REQUIRED: i64 = -32000;

pub(super) struct Session {
    pub(super) id: String,
    /// The name that the agent gives itself.
    pub(super) agent: Option<String>,
}

pub(super) struct Handshake {
    settings: RunSettings,
    pub(super) awaited: Awaited,
    session: String,
    agent: Option<String>,
    /// The requests that still have to set the mode and the model.
    choices: Vec<(&'static str, Value)>,
}

impl Handshake {
    pub(super) fn new(settings: RunSettings) -> Self {
        let session = settings.resume.as_ref().map(ToString::to_string).unwrap_or_default();
        Self { settings, awaited: Awaited::default(), session, agent: None, choices: Vec::new() }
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

    /// Takes the response to the request `step`, and gives the session once it is ready.
    pub(super) fn step(
        &mut self,
        step: &str,
        outcome: Outcome,
        out: &mut Outputs,
    ) -> Option<Session> {
        let unreadable = |malformed: Malformed| {
            format!("the agent's response to {step} cannot be read: {malformed}")
        };
        let stepped = match (step, outcome) {
            (_, Err(error)) => Err(match failure(&error) {
                Failure::Other(why) => Failure::Other(format!("the agent refused {step}: {why}")),
                other => other,
            }),
            ("initialize", Ok(result)) => parse(&result)
                .map_err(unreadable)
                .and_then(|hello| self.open_session(hello, out))
                .map_err(Failure::Other),
            // The result of `session/load` may be null.
            ("session/new" | "session/load", Ok(result)) => parse::<Option<SessionOpened>>(&result)
                .map_err(unreadable)
                .and_then(|opened| self.choose(opened.unwrap_or_default()))
                .map_err(Failure::Other),
            _ => Ok(()),
        };
        if let Err(failure) = stepped {
            out.push(Output::Failed(failure));
            return None;
        }
        if let Some((method, mut params)) = self.choices.pop() {
            params["sessionId"] = self.session.as_str().into();
            self.send(method, &params, out);
        }
        (!self.awaited.is_set() && out.bind(&self.session, None))
            .then(|| Session { id: self.session.clone(), agent: self.agent.clone() })
    }

    fn send(&mut self, method: &'static str, params: &Value, out: &mut Outputs) {
        self.awaited.set(method);
        out.write(&rpc::request(method, method, params));
    }

    fn open_session(&mut self, hello: Initialized, out: &mut Outputs) -> Result<(), String> {
        if hello.protocol_version != PROTOCOL_VERSION {
            let spoken = hello.protocol_version;
            return Err(format!(
                "the agent speaks ACP version {spoken}, and Delegator {PROTOCOL_VERSION}"
            ));
        }
        self.agent = hello.agent_info.map(|info| info.name);
        let servers = self.settings.mcp.iter().map(|server| {
            json!({"name": CLIENT_NAME, "command": server.command.to_string_lossy(), "args": server.args, "env": []})
        });
        let mut params = json!({"cwd": self.settings.folder.to_string_lossy(), "mcpServers": servers.collect::<Vec<_>>()});
        if self.settings.resume.is_none() {
            self.send("session/new", &params, out);
        } else if hello.agent_capabilities.is_some_and(|capabilities| capabilities.load_session) {
            params["sessionId"] = self.session.as_str().into();
            self.send("session/load", &params, out);
        } else {
            return Err("this agent cannot load an earlier session".into());
        }
        Ok(())
    }

    fn choose(&mut self, opened: SessionOpened) -> Result<(), String> {
        if let Some(session) = opened.session_id {
            self.session = session;
        }
        let option = |category: &str, value: &str| {
            let mut options = opened.config_options.iter().flatten();
            let option = options.find(|option| option.category.as_deref() == Some(category))?;
            Some(("session/set_config_option", json!({"configId": option.id, "value": value})))
        };
        let modes = opened.modes.iter().flat_map(|modes| &modes.available_modes);
        let known: Vec<_> = modes.map(|mode| mode.id.as_str()).collect();
        let current = opened.modes.as_ref().map(|modes| modes.current_mode_id.as_str());
        // In `auto` a model decides in the owner's place, and Claude's adapter starts in it.
        let unasked = current == Some("auto") && known.contains(&"default");
        if let Some(mode) = self.settings.mode.as_deref().or(unasked.then_some("default")) {
            self.choices.push(if known.contains(&mode) {
                ("session/set_mode", json!({"modeId": mode}))
            } else if known.is_empty() {
                option("mode", mode).ok_or("this agent has no modes; leave the mode out")?
            } else {
                return Err(format!(
                    "the agent has no mode {mode:?}; choose one of: {}",
                    known.join(", ")
                ));
            });
        }
        if let Some(model) = &self.settings.model {
            let older = opened.models.map(|_| ("session/set_model", json!({"modelId": model})));
            let none = "this agent takes no model over ACP; name it in the agent's own arguments";
            self.choices.push(option("model", model).or(older).ok_or(none)?);
        }
        Ok(())
    }
}

/// Gemini passes the model server's HTTP status on as the code.
pub(super) fn failure(error: &RpcError) -> Failure {
    if matches!(error.code, Some(AUTHENTICATION_REQUIRED | 401)) {
        Failure::NotSignedIn(error.to_string())
    } else {
        Failure::Other(error.to_string())
    }
}
