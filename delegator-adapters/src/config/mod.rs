//! A bridge's settings, and the review of the file that holds them.

use std::path::{Path, PathBuf};

use delegator_core::{
    ConfigReview, Device, Id, LaunchId, Project, Provider, Refusal, Scope, Scopes, SessionName,
    Task,
};
use serde::{Deserialize, Serialize};

use crate::{
    os::{digest::sha256, environment::Environment, git, private},
    provider::agent::{Agent, RunSettings},
};

/// Everything about one run. In a file it is TOML, and [`Config::write_template`] explains each key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The kind of agent.
    pub provider: Provider,
    /// The absolute folder that it works in.
    pub folder: PathBuf,
    /// Its executable; none to look on `PATH`.
    pub executable: Option<PathBuf>,
    /// The folder of the agent's own settings and history, as `CODEX_HOME` or `CLAUDE_CONFIG_DIR` names
    /// it. Empty for the agent's usual one; none to leave it to the environment.
    pub agent_home: Option<PathBuf>,
    /// The project; none for [that of the folder](Self::project_of).
    pub project: Option<Project>,
    /// The task.
    pub task: Option<Task>,
    /// The session's name; none to name it after its provider.
    pub name: Option<SessionName>,
    /// This machine's name in the log; none for its host name.
    pub device: Option<Device>,
    /// The first message.
    pub prompt: Option<String>,
    /// Whether to stop when the first turn's work is done.
    #[serde(default)]
    pub once: bool,
    /// The model; none for the user's own default.
    pub model: Option<String>,
    /// The provider's sandbox or permission mode; none for the user's own default.
    pub mode: Option<String>,
    /// Whether turns run in the provider's plan mode.
    #[serde(default)]
    pub plan: bool,
    /// Further arguments for the executable.
    #[serde(default)]
    pub args: Vec<String>,
    /// Further arguments for this one start of its terminal UI. Resuming leaves them out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) terminal_args: Vec<String>,
    /// Whether `prompt` is in a file of its own, which is removed once the agent has begun. A config that
    /// is kept for resuming then holds no copy of it, which an erasure would have to destroy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) prompt_is_beside: bool,
    /// The scopes to ask for.
    #[serde(default = "Config::usual_scopes")]
    pub scopes: Scopes,
    /// The name or id of a session to continue.
    pub resume: Option<String>,
    /// Whether to take over a session that was only observed.
    #[serde(default)]
    pub adopt: bool,
    /// Whether to run a version that is neither tested nor checked.
    #[serde(default)]
    pub allow_untested: bool,
    /// The hub's address; none for the one on this machine.
    pub hub: Option<String>,
    /// A private file that holds the bridge's own token.
    pub token_file: Option<PathBuf>,
    /// Whether `hub` may be plain HTTP beyond loopback.
    #[serde(default)]
    pub allow_plain_http: bool,
}

impl Config {
    /// A commented config, with `{folder}` standing for a quoted path.
    const TEMPLATE: &str = include_str!("template.toml");

    /// A new session of this provider in this folder, with the user's own defaults.
    pub fn new(provider: Provider, folder: impl Into<PathBuf>) -> Self {
        Self {
            provider,
            folder: folder.into(),
            executable: None,
            agent_home: None,
            project: None,
            task: None,
            name: None,
            device: None,
            prompt: None,
            once: false,
            model: None,
            mode: None,
            plan: false,
            args: Vec::new(),
            terminal_args: Vec::new(),
            prompt_is_beside: false,
            scopes: Self::usual_scopes(),
            resume: None,
            adopt: false,
            allow_untested: false,
            hub: None,
            token_file: None,
            allow_plain_http: false,
        }
    }

    fn usual_scopes() -> Scopes {
        Scope::GRANTABLE.into()
    }

    /// The project that a folder is in: `DELEGATOR_PROJECT`, else what `git config delegator.project`
    /// says there, else its git root's name, else its own.
    pub fn project_of(folder: &Path) -> Project {
        project_in_environment()
            .map_or_else(|| Self::project_by_folder(folder), |name| Project::lossy(&name))
    }

    /// As [`project_of`](Self::project_of), whatever the environment says.
    pub(crate) fn project_by_folder(folder: &Path) -> Project {
        let root = git::root(folder).unwrap_or(folder);
        let name = || root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned();
        Project::lossy(&git::setting(folder, PROJECT_SETTING).unwrap_or_else(name))
    }

    /// Whether a new session would be in a linked git worktree, and in a project named after that
    /// alone. It would then not find the sessions of the repository's other worktrees.
    pub fn is_alone_in_worktree(&self) -> bool {
        self.project.is_none()
            && git::is_linked_worktree(&self.folder)
            && project_in_environment().is_none()
            && git::setting(&self.folder, PROJECT_SETTING).is_none()
    }

    /// What this agent is started with, on a machine that has this environment.
    pub(crate) fn environment(&self, agent: &dyn Agent, machines: Environment) -> Environment {
        match agent.home_variable().zip(self.agent_home.as_ref()) {
            Some((variable, home)) => machines.with(variable, home.as_os_str()),
            None => machines,
        }
    }

    /// The settings of a new session in this folder, with no mail tools.
    pub(crate) fn run_settings(&self, folder: impl Into<PathBuf>, seed: Id) -> RunSettings {
        let mut settings = RunSettings::new(folder, seed);
        settings.model.clone_from(&self.model);
        settings.mode.clone_from(&self.mode);
        settings.plan = self.plan;
        settings.args.clone_from(&self.args);
        settings
    }

    /// Writes the commented config for a folder to a new private file.
    ///
    /// # Errors
    ///
    /// If the file exists, or cannot be written.
    pub fn write_template(path: &Path, folder: &Path) -> std::io::Result<()> {
        private::create(
            path,
            &Self::TEMPLATE
                .replace("{folder}", &toml::Value::from(&*folder.to_string_lossy()).to_string()),
        )
    }

    /// Writes these settings to a new private file.
    ///
    /// # Errors
    ///
    /// If the file exists or cannot be written, or a path is not Unicode.
    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        private::create(path, &toml::to_string(self).map_err(std::io::Error::other)?)
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let config: Self = private::parse_toml(bytes)?;
        config.check().map(|()| config)
    }

    /// A relative path would mean something else in each folder that the bridge is started from.
    fn check(&self) -> Result<(), String> {
        let executable = self.executable.as_ref().filter(|path| path.components().count() > 1);
        for (key, path) in [
            ("folder", Some(&self.folder)),
            ("executable", executable),
            ("agent_home", self.agent_home.as_ref().filter(|path| !path.as_os_str().is_empty())),
            ("token_file", self.token_file.as_ref()),
        ] {
            if path.is_some_and(|path| !path.is_absolute()) {
                return Err(format!("`{key}` must be an absolute path"));
            }
        }
        match &self.prompt {
            Some(prompt) if prompt.trim().is_empty() => Err("`prompt` is blank".into()),
            _ => Ok(()),
        }
    }
}

const PROJECT_SETTING: &str = "delegator.project";

fn project_in_environment() -> Option<String> {
    let name = std::env::var_os("DELEGATOR_PROJECT")?.to_string_lossy().trim().to_owned();
    Some(name).filter(|name| !name.is_empty())
}

/// Settings that have passed review.
#[derive(Clone, Debug)]
pub struct Reviewed {
    pub(crate) config: Config,
    pub(crate) review: ConfigReview,
    /// The id of its identity receipt; none for a random one.
    pub(crate) launch: Option<LaunchId>,
}

impl Reviewed {
    /// Reads a config file that is absolute, the user's own, private, and has no unknown key.
    ///
    /// # Errors
    ///
    /// [`Refusal::UnreviewedConfig`], naming which of those it is not.
    pub fn file(path: &Path) -> Result<Self, Refusal> {
        let refuse = |why: String| Refusal::UnreviewedConfig {
            reason: format!("{}: {why}", path.display()),
        };
        if !path.is_absolute() {
            return Err(refuse("the path must be absolute".into()));
        }
        let bytes = private::read(path).map_err(|error| refuse(error.to_string()))?;
        let digest = sha256(&bytes[..]).map_err(|error| refuse(error.to_string()))?;
        let review = ConfigReview::Private { path: path.to_string_lossy().into_owned(), digest };
        let mut config = Config::parse(&bytes).map_err(refuse)?;
        if std::mem::take(&mut config.prompt_is_beside) {
            let prompt = private::read(&Self::prompt_file(path)).ok();
            config.prompt = prompt.and_then(|prompt| String::from_utf8(prompt).ok());
        }
        Ok(Self { config, review, launch: None })
    }

    /// Where the config in this file has its prompt, if that is beside it.
    pub(crate) fn prompt_file(config_file: &Path) -> PathBuf {
        config_file.with_extension("prompt")
    }

    /// Takes settings from the program that embeds the bridge.
    ///
    /// # Errors
    ///
    /// [`Refusal::UnreviewedConfig`], if a path is relative or the prompt is blank.
    pub fn embedded(config: Config) -> Result<Self, Refusal> {
        config.check().map_err(|reason| Refusal::UnreviewedConfig { reason })?;
        Ok(Self { config, review: ConfigReview::Embedded, launch: None })
    }

    /// Has its identity receipt take this id. The ledger takes each id once, so however often a start
    /// is tried under it, one agent starts at most.
    #[must_use]
    pub fn under_launch(self, launch: LaunchId) -> Self {
        Self { launch: Some(launch), ..self }
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The file that they were read from; none if they are embedded.
    pub fn path(&self) -> Option<&Path> {
        match &self.review {
            ConfigReview::Private { path, .. } => Some(Path::new(path)),
            _ => None,
        }
    }
}
