//! A user's machine with one real agent on it, whose only model is a script.

use std::{
    env, fs,
    ops::Deref,
    path::{Path, PathBuf},
    process::Command,
};

use delegator_adapters::scripted_model::{Sandbox, ScriptedModel, Step};
use serde_json::Value;

use crate::support::{Running, World, eventually, id, stages};

/// Words that no script holds, so that finding them in a model request proves a delivery.
pub(crate) const ANSWER: &str = "the owner's own words";
pub(crate) const FIVE_STAGES: [&str; 5] =
    ["pending", "answered", "submitted", "native_acknowledged", "completed"];

pub(crate) struct Rig {
    pub(crate) world: World,
    pub(crate) sandbox: Sandbox,
    pub(crate) model: ScriptedModel,
    /// `codex`, `claude`, `gemini` or `opencode`, which is also its session's name.
    pub(crate) agent: &'static str,
}

impl Rig {
    pub(crate) fn new(agent: &'static str) -> Self {
        let model = ScriptedModel::start().unwrap();
        let sandbox = Sandbox::new(if agent == "gemini" { "acp" } else { agent }, &model).unwrap();
        let mut world = World::new();
        (world.env, world.folder) = (sandbox.env(), sandbox.folder().into());
        Self { world, sandbox, model, agent }
    }

    pub(crate) fn executable(&self) -> String {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let agents = root.join(env::var_os("DELEGATOR_AGENTS").unwrap_or(".agents".into()));
        let path = match cfg!(windows) {
            true => agents.join(format!("windows/node_modules/.bin/{}.cmd", self.agent)),
            false => agents.join("node_modules/.bin").join(self.agent),
        };
        assert!(
            path.exists(),
            "there is no {}: run .ci/install-agents, or set DELEGATOR_AGENTS",
            path.display()
        );
        path.to_str().unwrap().into()
    }

    /// The real agent under another version number, with its output passed through `filter`.
    pub(crate) fn next_version(&self, filter: &str) -> String {
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 99.0.0\n'{}' \"$@\" | {filter}\n",
            self.executable()
        );
        self.script("next-version", &script)
    }

    /// Makes an executable file, and gives its path.
    pub(crate) fn script(&self, name: &str, script: &str) -> String {
        let path = self.path(name);
        fs::write(&path, script).unwrap();
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
        path.to_str().unwrap().into()
    }

    /// The agent with no bridge, as its user would run it.
    pub(crate) fn by_itself(&self) -> Command {
        let mut command = Command::new(self.executable());
        command.env_clear().envs(self.env.clone()).current_dir(&self.folder);
        command
    }

    /// `delegator run` in another terminal. The executable and the name have defaults.
    pub(crate) fn run(&self, flags: &[&str]) -> Running {
        let (executable, agent_args) = (self.executable(), self.sandbox.args());
        let mut args = [&["run", provider(self.agent)], flags].concat();
        for default in [["--exe", &executable], ["--name", self.agent]] {
            if !flags.contains(&default[0]) {
                args.extend(default);
            }
        }
        args.push("--");
        args.extend(agent_args.iter().map(String::as_str));
        self.start(&args)
    }

    /// Runs one turn, in which the model takes these steps.
    pub(crate) fn turn(&self, steps: impl IntoIterator<Item = Step>) -> Running {
        self.turn_with(&[], steps)
    }

    pub(crate) fn turn_with(
        &self,
        flags: &[&str],
        steps: impl IntoIterator<Item = Step>,
    ) -> Running {
        self.model.play(steps);
        self.ready(&[&["Begin.", "--once"], flags].concat())
    }

    /// Starts a session that stays up, once it is ready.
    pub(crate) fn ready(&self, flags: &[&str]) -> Running {
        let running = self.run(flags);
        running.event("ready");
        running
    }

    /// Continues a session by its id alone, once it is ready.
    pub(crate) fn resume(&self, session: &Value, flags: &[&str]) -> Running {
        let session = id(session);
        let running =
            self.start(&[&["run", provider(self.agent), "--resume", &session], flags].concat());
        running.event("ready");
        running
    }

    /// The agent's session, once it has this value under this key.
    #[track_caller]
    pub(crate) fn session_with(&self, key: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        eventually(&format!("a session whose {key} is {value}"), || {
            Some(self.session(self.agent)).filter(|session| session[key] == value)
        })
    }

    /// Sends a wake message from the owner, and gives its id.
    pub(crate) fn wake(&self, text: &str) -> String {
        id(&self.json(&["messages", "send", "--to", self.agent, "--wake", "--", text]))
    }

    /// Replies with a command such as `["permissions", "allow"]`, and expects all five receipts.
    #[track_caller]
    pub(crate) fn complete(&self, command: [&str; 2], id: &str, rest: &[&str]) -> Value {
        self.json(&[&command[..], &[id], rest].concat());
        let record = self.reach(id, "completed");
        assert_eq!(stages(&record), FIVE_STAGES, "{record:#}");
        record
    }

    #[track_caller]
    pub(crate) fn answer(&self, id: &str, values: &[&str]) -> Value {
        self.complete(["questions", "answer"], id, values)
    }

    #[track_caller]
    pub(crate) fn allow(&self, id: &str) -> Value {
        self.complete(["permissions", "allow"], id, &[])
    }

    /// What the model was given as the result of a call, once it has been.
    #[track_caller]
    pub(crate) fn result_of(&self, call: &str) -> String {
        eventually(&format!("the result of {call}"), || self.model.result_of(call))
    }

    /// Whether any model request so far has held this text.
    pub(crate) fn model_got(&self, text: &str) -> bool {
        self.model.requests().iter().any(|request| request.count(text) > 0)
    }

    /// Whether the agent last told its model that it is in plan mode.
    pub(crate) fn is_planning(&self) -> bool {
        let request = self.model.requests().pop().unwrap().body().to_string();
        let (enters, leaves) = match self.agent {
            "codex" => ("# Plan Mode", "# Collaboration Mode: Default"),
            _ => ("Plan mode is active", "Exited Plan Mode"),
        };
        request.rfind(enters) > request.rfind(leaves)
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn codex_config(&self) -> PathBuf {
        self.sandbox.home().join(".codex/config.toml")
    }

    pub(crate) fn edit_codex_config(&self, edit: impl FnOnce(String) -> String) {
        let path = self.codex_config();
        fs::write(&path, edit(fs::read_to_string(&path).unwrap())).unwrap();
    }

    pub(crate) fn set_claude_settings(&self, settings: &Value) {
        let folder = self.sandbox.home().join(".claude");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("settings.json"), settings.to_string()).unwrap();
    }
}

impl Deref for Rig {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

fn provider(agent: &str) -> &str {
    if matches!(agent, "gemini" | "opencode") { "acp" } else { agent }
}

pub(crate) fn ask(call: &str) -> Step {
    Step::ask(call, "Which database?", &["Postgres", "SQLite"])
}

/// The evidence on a record's receipt of this stage.
#[track_caller]
pub(crate) fn evidence<'a>(record: &'a Value, stage: &str) -> &'a Value {
    let mut receipts = record["receipts"].as_array().unwrap().iter();
    &receipts.find(|receipt| receipt["stage"] == stage).unwrap()["evidence"]
}

#[track_caller]
pub(crate) fn assert_holds(whole: impl ToString, part: &str) {
    let whole = whole.to_string();
    assert!(whole.contains(part), "{part:?} is not in: {whole}");
}
