//! From a fresh process to a thread, with settings that last for this run alone.

use serde_json::{Value, json};

use crate::provider::{
    Failure, Output, RunSettings,
    shared::{CLIENT_NAME, Json, Outbox, rpc},
};

/// Unless it is called directly, the question tool runs inside a script, which hides its answer.
const QUESTION_NAMESPACE: &str = "message_user";

/// The thread that the bridge owns.
pub(super) struct Root {
    pub(super) thread: String,
    /// What each turn must be given as its `collaborationMode`, if anything.
    pub(super) mode: Value,
}

/// Each step's id is its method's name.
pub(super) struct Handshake {
    settings: RunSettings,
    awaited: &'static str,
}

impl Handshake {
    pub(super) fn new(settings: RunSettings) -> Self {
        Self { settings, awaited: "" }
    }

    pub(super) fn open(&mut self, out: &mut Outbox) {
        let client = json!({"name": CLIENT_NAME, "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
        self.send("initialize", &params, out);
    }

    pub(super) fn awaits(&self, id: &Value) -> bool {
        !self.awaited.is_empty() && id == self.awaited
    }

    /// Takes the awaited response, and gives the thread once there is one.
    pub(super) fn step(
        &mut self,
        outcome: Result<&Value, &Value>,
        out: &mut Outbox,
    ) -> Option<Root> {
        match (std::mem::take(&mut self.awaited), outcome) {
            ("initialize", Ok(_)) => {
                out.write(&json!({"method": "initialized"}));
                self.send("account/read", &json!({}), out);
            }
            ("account/read", Ok(found))
                if found["requiresOpenaiAuth"] == true && found["account"].is_null() =>
            {
                let why =
                    "run `codex login`; its app-server takes no OpenAI key from the environment";
                out.push(Output::Failed(Failure::NotSignedIn(why.into())));
            }
            // If the account cannot be read, the first turn will tell.
            ("account/read", _) => {
                let params = json!({"cwd": self.settings.folder.to_string_lossy()});
                self.send("config/read", &params, out);
            }
            ("config/read", Ok(found)) => self.open_thread(&found["config"], out),
            (_, Ok(opened)) => return self.bind(opened, out),
            (step, Err(error)) => {
                out.fail(format!("Codex refused {step}: {}", rpc::describe(error)))
            }
        }
        None
    }

    fn send(&mut self, method: &'static str, params: &Value, out: &mut Outbox) {
        self.awaited = method;
        out.write(&rpc::request(method, method, params));
    }

    /// No `cwd` is named: Codex would mark a git repository as trusted in the user's `config.toml`.
    /// The approval policy is left to the user's own settings.
    fn open_thread(&mut self, user: &Value, out: &mut Outbox) {
        let mut params = json!({
            "config": self.overrides(user),
            "model": self.settings.model,
            "sandbox": self.settings.mode,
            // Some accounts would otherwise have a model review the requests.
            "approvalsReviewer": user["approvals_reviewer"].as_str().unwrap_or("user"),
        });
        if let Some(thread) = &self.settings.resume {
            params["threadId"] = thread.as_str().into();
            params["excludeTurns"] = true.into();
            self.send("thread/resume", &params, out);
        } else {
            params["experimentalRawEvents"] = true.into();
            self.send("thread/start", &params, out);
        }
    }

    fn overrides(&self, user: &Value) -> Value {
        let code_mode = &user["features"]["code_mode"];
        let mut direct = code_mode["direct_only_tool_namespaces"].list().to_vec();
        if !direct.contains(&QUESTION_NAMESPACE.into()) {
            direct.push(QUESTION_NAMESPACE.into());
        }
        let mut config = json!({
            "features.default_mode_request_user_input": true,
            "features.code_mode.direct_only_tool_namespaces": direct,
        });
        // The table above takes the place of a plain `code_mode = true`.
        if code_mode.is_boolean() {
            config["features.code_mode.enabled"] = code_mode.clone();
        }
        if let Some(server) = &self.settings.mcp {
            // Being required makes its tools ready for the first turn.
            config[format!("mcp_servers.{CLIENT_NAME}")] = json!({
                "command": server.command.to_string_lossy(),
                "args": server.args,
                "required": true,
            });
        }
        config
    }

    fn bind(&self, opened: &Value, out: &mut Outbox) -> Option<Root> {
        let thread = &opened["thread"];
        let settings =
            json!({"model": opened["model"], "reasoning_effort": opened["reasoningEffort"]});
        let mode = match (self.settings.plan, &self.settings.resume) {
            (true, _) => json!({"mode": "plan", "settings": settings}),
            // Plan mode would otherwise outlive the run that asked for it.
            (false, Some(_)) => json!({"mode": "default", "settings": settings}),
            (false, None) => Value::Null,
        };
        out.bind(thread["id"].text(), thread["path"].words())
            .then(|| Root { thread: thread["id"].text().to_owned(), mode })
    }
}
