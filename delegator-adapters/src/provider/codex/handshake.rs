//! From a fresh process to a thread, with settings that last for this run alone.

use std::path::Path;

use serde_json::{Value, json};

use super::frames::responses::{AccountRead, CodeMode, ConfigRead, ThreadOpened, UserConfig};
use crate::provider::{
    agent::RunSettings,
    codec::{Failure, Output},
    shared::{
        handshake::{Awaited, CLIENT_NAME},
        outputs::Outputs,
        parse::parse,
        rpc::{self, Outcome},
    },
};

/// Unless it is called directly, the question tool runs inside a script, which hides its answer.
const QUESTION_NAMESPACE: &str = "message_user";

/// Each sandbox as it is asked for, and as Codex reports it.
pub(super) const SANDBOXES: [(&str, &str); 3] = [
    ("read-only", "readOnly"),
    ("workspace-write", "workspaceWrite"),
    ("danger-full-access", "dangerFullAccess"),
];

/// The thread that the bridge owns.
pub(super) struct Root {
    pub(super) thread: String,
    /// What each turn must be given as its `collaborationMode`, if anything.
    pub(super) mode: Option<Value>,
    /// The environments that it can act in; empty if Codex named none.
    pub(super) environments: Vec<String>,
}

pub(super) struct Handshake {
    settings: RunSettings,
    pub(super) awaited: Awaited,
}

impl Handshake {
    pub(super) fn new(settings: RunSettings) -> Self {
        Self { settings, awaited: Awaited::default() }
    }

    pub(super) fn open(&mut self, out: &mut Outputs) {
        let client = json!({"name": CLIENT_NAME, "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
        self.send("initialize", &params, out);
    }

    /// Takes the response to the request `step`, and gives the thread once there is one.
    pub(super) fn step(&mut self, step: &str, outcome: Outcome, out: &mut Outputs) -> Option<Root> {
        match (step, outcome) {
            ("initialize", Ok(_)) => {
                out.write(&json!({"method": "initialized"}));
                self.send("account/read", &json!({}), out);
            }
            ("account/read", Ok(result)) if is_signed_out(&result) => {
                let why =
                    "run `codex login`; its app-server takes no OpenAI key from the environment";
                out.push(Output::Failed(Failure::NotSignedIn(why.into())));
            }
            // If the account cannot be read, the first turn will tell.
            ("account/read", _) => {
                let params = json!({"cwd": self.settings.folder.to_string_lossy()});
                self.send("config/read", &params, out);
            }
            ("config/read", Ok(result)) => {
                self.open_thread(parse::<ConfigRead>(&result).unwrap_or_default().config, out);
            }
            (_, Ok(result)) => match parse(&result) {
                Ok(opened) => return self.bind(opened, out),
                Err(malformed) => {
                    out.fail(format!("Codex's response to {step} cannot be read: {malformed}"));
                }
            },
            (_, Err(error)) => out.fail(format!("Codex refused {step}: {error}")),
        }
        None
    }

    fn send(&mut self, method: &'static str, params: &Value, out: &mut Outputs) {
        self.awaited.set(method);
        out.write(&rpc::request(method, method, params));
    }

    /// A new thread takes the process's folder. It is not named, because Codex would then mark a git
    /// repository as trusted in the user's `config.toml`; on resuming it does not.
    /// The approval policy is left to the user's own settings.
    fn open_thread(&mut self, user: UserConfig, out: &mut Outputs) {
        let mut params = json!({
            "config": self.overrides(user.features.and_then(|features| features.code_mode)),
            "model": self.settings.model,
            "sandbox": self.settings.mode,
            // Some accounts would otherwise have a model review the requests.
            "approvalsReviewer": user.approvals_reviewer.as_deref().unwrap_or("user"),
        });
        if let Some(thread) = &self.settings.resume {
            params["threadId"] = thread.as_str().into();
            // It would otherwise go on in the folder that it last had.
            params["cwd"] = self.settings.folder.to_string_lossy().into();
            params["excludeTurns"] = true.into();
            self.send("thread/resume", &params, out);
        } else {
            params["experimentalRawEvents"] = true.into();
            self.send("thread/start", &params, out);
        }
    }

    fn overrides(&self, code_mode: Option<CodeMode>) -> Value {
        let mut direct = match &code_mode {
            Some(CodeMode::Table { direct_only_tool_namespaces: Some(theirs) }) => theirs.clone(),
            _ => Vec::new(),
        };
        if !direct.iter().any(|namespace| namespace == QUESTION_NAMESPACE) {
            direct.push(QUESTION_NAMESPACE.into());
        }
        let mut config = json!({
            "features.default_mode_request_user_input": true,
            "features.code_mode.direct_only_tool_namespaces": direct,
        });
        // The table above takes the place of a plain `code_mode = true`.
        if let Some(CodeMode::Switch(enabled)) = code_mode {
            config["features.code_mode.enabled"] = enabled.into();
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

    fn bind(&self, opened: ThreadOpened, out: &mut Outputs) -> Option<Root> {
        if let Some((setting, wanted, taken)) = self.not_taken(&opened) {
            out.fail(format!(
                "Codex took the {setting} {taken} in place of {wanted}; choose one that its own \
                 settings allow, or start a new session"
            ));
            return None;
        }
        let ThreadOpened { thread, model, reasoning_effort, .. } = opened;
        let settings = json!({"model": model, "reasoning_effort": reasoning_effort});
        let mode = match (self.settings.plan, &self.settings.resume) {
            (true, _) => Some(json!({"mode": "plan", "settings": settings})),
            // Plan mode would otherwise outlive the run that asked for it.
            (false, Some(_)) => Some(json!({"mode": "default", "settings": settings})),
            (false, None) => None,
        };
        let environments = thread.environments.into_iter().flatten();
        let environments = environments.map(|known| known.environment_id).collect();
        out.bind(&thread.id, thread.path).then_some(Root { thread: thread.id, mode, environments })
    }

    /// The first setting that was asked for and that Codex reports otherwise: its name, the value
    /// asked for, and the value taken.
    fn not_taken<'a>(&'a self, opened: &'a ThreadOpened) -> Option<(&'a str, &'a str, &'a str)> {
        let RunSettings { folder, mode, model, resume, .. } = &self.settings;
        let sandbox = opened.sandbox.as_ref().map(|sandbox| {
            let known = SANDBOXES.iter().find(|(_, reported)| *reported == sandbox.kind);
            known.map_or(sandbox.kind.as_str(), |(mode, _)| mode)
        });
        let differs = |setting, wanted: Option<&'a str>, taken: Option<&'a str>| {
            Some((setting, wanted?, taken?)).filter(|(_, wanted, taken)| wanted != taken)
        };
        differs("folder", resume.as_ref().and(folder.to_str()), opened.cwd.as_deref())
            .filter(|(_, wanted, taken)| plain_path(wanted) != plain_path(taken))
            .or_else(|| differs("sandbox", mode.as_deref(), sandbox))
            .or_else(|| differs("model", model.as_deref(), opened.model.as_str()))
    }
}

/// Windows spells the same path with and without this prefix.
fn plain_path(path: &str) -> &Path {
    Path::new(path.strip_prefix(r"\\?\").unwrap_or(path))
}

fn is_signed_out(result: &Value) -> bool {
    parse::<AccountRead>(result)
        .is_ok_and(|read| read.requires_openai_auth && read.account.is_none())
}
