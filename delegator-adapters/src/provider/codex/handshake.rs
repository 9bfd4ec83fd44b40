//! From a fresh process to a thread, with settings that last for this run alone.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::frames::responses::{AccountRead, CodeMode, ConfigRead, ThreadOpened};
use crate::provider::{
    agent::{McpServer, RunSettings},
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

const PLAN: &str = "plan";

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

impl Root {
    pub(super) fn of(opened: ThreadOpened, mode: Option<&str>) -> Self {
        let ThreadOpened { thread, model, reasoning_effort, .. } = opened;
        let settings = json!({"model": model, "reasoning_effort": reasoning_effort});
        let environments = thread.environments.into_iter().flatten();
        Self {
            thread: thread.id,
            mode: mode.map(|mode| json!({"mode": mode, "settings": settings})),
            environments: environments.map(|known| known.environment_id).collect(),
        }
    }

    pub(super) fn is_planning(&self) -> bool {
        self.mode.as_ref().is_some_and(|mode| mode["mode"] == PLAN)
    }
}

/// Who opens the first thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opener {
    Bridge,
    Terminal,
}

pub(super) struct Handshake {
    settings: RunSettings,
    pub(super) opener: Opener,
    pub(super) awaited: Awaited,
}

impl Handshake {
    pub(super) fn new(settings: RunSettings, opener: Opener) -> Self {
        Self { settings, opener, awaited: Awaited::default() }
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
                match self.opener {
                    Opener::Bridge => self.send("account/read", &json!({}), out),
                    // It has a screen of its own for signing in.
                    Opener::Terminal => self.read_config(out),
                }
            }
            ("account/read", Ok(result)) if is_signed_out(&result) => {
                let why =
                    "run `codex login`; its app-server takes no OpenAI key from the environment";
                out.push(Output::Failed(Failure::NotSignedIn(why.into())));
            }
            // If the account cannot be read, the first turn will tell.
            ("account/read", _) => self.read_config(out),
            ("config/read", _) if self.opener == Opener::Terminal => {}
            ("config/read", Ok(result)) => self.open_thread(&result, out),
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

    fn read_config(&mut self, out: &mut Outputs) {
        self.send("config/read", &json!({"cwd": self.settings.folder.to_string_lossy()}), out);
    }

    fn send(&mut self, method: &'static str, params: &Value, out: &mut Outputs) {
        self.awaited.set(method);
        out.write(&rpc::request(method, method, params));
    }

    /// A new thread takes the process's folder. It is not named, because Codex would then mark a git
    /// repository as trusted in the user's `config.toml`; on resuming it does not.
    /// The approval policy is left to the user's own settings.
    fn open_thread(&mut self, config_read: &Value, out: &mut Outputs) {
        let user = parse::<ConfigRead>(config_read).unwrap_or_default().config;
        let mut params = json!({
            "config": thread_settings(config_read, self.settings.mcp.as_ref()),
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

    fn bind(&self, opened: ThreadOpened, out: &mut Outputs) -> Option<Root> {
        if let Some((setting, wanted, taken)) = self.not_taken(&opened) {
            out.fail(format!(
                "Codex took the {setting} {taken} in place of {wanted}; choose one that its own \
                 settings allow, or start a new session"
            ));
            return None;
        }
        // Plan mode would otherwise outlive the run that asked for it.
        let mode =
            self.settings.plan.then_some(PLAN).or(self.settings.resume.as_ref().map(|_| "default"));
        out.bind(&opened.thread.id, opened.thread.path.clone()).then(|| Root::of(opened, mode))
    }

    /// Takes the first thread that the terminal has opened, with the settings that its user gave it there.
    pub(super) fn bind_terminals(&self, opened: ThreadOpened, out: &mut Outputs) -> Option<Root> {
        let is_bound = out.bind(&opened.thread.id, opened.thread.path.clone());
        let root = is_bound.then(|| Root::of(opened, self.settings.plan.then_some(PLAN)))?;
        // The terminal has no flag for plan mode. It follows the thread's settings.
        if let Some(mode) = &root.mode {
            let params = json!({"threadId": root.thread, "collaborationMode": mode});
            out.write(&rpc::request("plan", "thread/settings/update", &params));
        }
        Some(root)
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

/// What a thread's `config` must hold for this run, given the result of `config/read`.
pub(super) fn thread_settings(config_read: &Value, mcp: Option<&McpServer>) -> Map<String, Value> {
    let user = parse::<ConfigRead>(config_read).unwrap_or_default().config;
    let code_mode = user.features.and_then(|features| features.code_mode);
    let mut direct = match &code_mode {
        Some(CodeMode::Table { direct_only_tool_namespaces: Some(theirs) }) => theirs.clone(),
        _ => Vec::new(),
    };
    if !direct.iter().any(|namespace| namespace == QUESTION_NAMESPACE) {
        direct.push(QUESTION_NAMESPACE.into());
    }
    let mut config = Map::new();
    config.insert("features.default_mode_request_user_input".into(), true.into());
    config.insert("features.code_mode.direct_only_tool_namespaces".into(), direct.into());
    // The table above takes the place of a plain `code_mode = true`.
    if let Some(CodeMode::Switch(enabled)) = code_mode {
        config.insert("features.code_mode.enabled".into(), enabled.into());
    }
    if let Some(server) = mcp {
        // Being required makes its tools ready for the first turn.
        let server = json!({"command": server.command.to_string_lossy(), "args": server.args, "required": true});
        config.insert(format!("mcp_servers.{CLIENT_NAME}"), server);
    }
    config
}

/// Windows spells the same path with and without this prefix.
fn plain_path(path: &str) -> &Path {
    Path::new(path.strip_prefix(r"\\?\").unwrap_or(path))
}

fn is_signed_out(result: &Value) -> bool {
    parse::<AccountRead>(result)
        .is_ok_and(|read| read.requires_openai_auth && read.account.is_none())
}
