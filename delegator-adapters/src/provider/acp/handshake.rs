//! From a fresh process to a session in the chosen mode.

use serde_json::{Value, json};

use crate::provider::{
    Failure, Output, RunSettings,
    shared::{CLIENT_NAME, Json, Outbox, rpc},
};

const PROTOCOL_VERSION: u64 = 1;
const AUTHENTICATION_REQUIRED: i64 = -32000;

pub(super) struct Session {
    pub(super) id: String,
    /// The name that the agent gives itself.
    pub(super) agent: String,
}

/// Each step's id is its method's name.
pub(super) struct Handshake {
    settings: RunSettings,
    awaited: &'static str,
    session: String,
    agent: String,
    /// The requests that still have to set the mode and the model.
    choices: Vec<(&'static str, Value)>,
}

impl Handshake {
    pub(super) fn new(settings: RunSettings) -> Self {
        let session = settings.resume.as_ref().map(ToString::to_string).unwrap_or_default();
        Self { settings, awaited: "", session, agent: String::new(), choices: Vec::new() }
    }

    /// Neither `fs` nor `terminal` is offered: the bridge never acts for the agent.
    pub(super) fn open(&mut self, out: &mut Outbox) {
        let params = json!({
            "protocolVersion": PROTOCOL_VERSION,
            "clientInfo": {"name": CLIENT_NAME, "version": env!("CARGO_PKG_VERSION")},
            "clientCapabilities": {"elicitation": {"form": {}}},
        });
        self.send("initialize", &params, out);
    }

    pub(super) fn awaits(&self, id: &Value) -> bool {
        !self.awaited.is_empty() && id == self.awaited
    }

    /// Takes the awaited response, and gives the session once it is ready.
    pub(super) fn step(
        &mut self,
        outcome: Result<&Value, &Value>,
        out: &mut Outbox,
    ) -> Option<Session> {
        let step = std::mem::take(&mut self.awaited);
        let stepped = match (step, outcome) {
            (_, Err(error)) => Err(match failure(error) {
                Failure::Other(why) => Failure::Other(format!("the agent refused {step}: {why}")),
                other => other,
            }),
            ("initialize", Ok(hello)) => self.open_session(hello, out).map_err(Failure::Other),
            ("session/new" | "session/load", Ok(opened)) => {
                self.choose(opened).map_err(Failure::Other)
            }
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
        (self.awaited.is_empty() && out.bind(&self.session, None))
            .then(|| Session { id: self.session.clone(), agent: self.agent.clone() })
    }

    fn send(&mut self, method: &'static str, params: &Value, out: &mut Outbox) {
        self.awaited = method;
        out.write(&rpc::request(method, method, params));
    }

    fn open_session(&mut self, hello: &Value, out: &mut Outbox) -> Result<(), String> {
        if hello["protocolVersion"] != PROTOCOL_VERSION {
            let spoken = &hello["protocolVersion"];
            return Err(format!(
                "the agent speaks ACP version {spoken}, and Delegator {PROTOCOL_VERSION}"
            ));
        }
        self.agent = hello["agentInfo"]["name"].text().to_owned();
        let servers = self.settings.mcp.iter().map(|server| {
            json!({"name": CLIENT_NAME, "command": server.command.to_string_lossy(), "args": server.args, "env": []})
        });
        let mut params = json!({"cwd": self.settings.folder.to_string_lossy(), "mcpServers": servers.collect::<Vec<_>>()});
        if self.settings.resume.is_none() {
            self.send("session/new", &params, out);
        } else if hello["agentCapabilities"]["loadSession"] == true {
            params["sessionId"] = self.session.as_str().into();
            self.send("session/load", &params, out);
        } else {
            return Err("this agent cannot load an earlier session".into());
        }
        Ok(())
    }

    fn choose(&mut self, opened: &Value) -> Result<(), String> {
        if let Some(session) = opened["sessionId"].words() {
            self.session = session;
        }
        let option = |category: &str, value: &str| {
            let option = opened["configOptions"]
                .list()
                .iter()
                .find(|option| option["category"] == category)?;
            Some(("session/set_config_option", json!({"configId": option["id"], "value": value})))
        };
        let modes = opened["modes"]["availableModes"].list();
        let known: Vec<_> = modes.iter().map(|mode| mode["id"].text()).collect();
        // In `auto` a model decides in the owner's place, and Claude's adapter starts in it.
        let unasked = opened["modes"]["currentModeId"] == "auto" && known.contains(&"default");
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
            let older =
                opened.get("models").map(|_| ("session/set_model", json!({"modelId": model})));
            let none = "this agent takes no model over ACP; name it in the agent's own arguments";
            self.choices.push(option("model", model).or(older).ok_or(none)?);
        }
        Ok(())
    }
}

/// Gemini passes the model server's HTTP status on as the code.
pub(super) fn failure(error: &Value) -> Failure {
    if error["code"] == AUTHENTICATION_REQUIRED || error["code"] == 401 {
        Failure::NotSignedIn(rpc::describe(error))
    } else {
        Failure::Other(rpc::describe(error))
    }
}
