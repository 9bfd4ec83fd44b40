//! How to find, start and reconcile one kind of agent.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use delegator_core::{Evidence, Id, NativeSession, Provider, Record};

use super::codec::Codec;
use crate::problem::{Problem, code::Code};

/// One kind of agent program. Add yours to a [`Providers`](super::Providers).
pub trait Agent: Send + Sync {
    /// Its name in the log.
    fn provider(&self) -> Provider;

    /// The native executable: `named`, or else the usual name on `PATH`, looked through any launcher
    /// that would leave it running when killed.
    ///
    /// # Errors
    ///
    /// If there is no such executable.
    fn locate(&self, named: Option<&Path>) -> Result<PathBuf, AgentError>;

    /// Whether Delegator's own suite runs against this version, which is the first word of
    /// `--version`'s output that starts with a digit.
    fn is_tested(&self, version: &str) -> bool;

    /// The arguments, variables and codec for one run. It edits none of the user's files.
    ///
    /// # Errors
    ///
    /// If a setting means nothing to this agent.
    fn prepare(&self, settings: &RunSettings) -> Result<Prepared, AgentError>;

    /// What the provider's own history shows about a claimed record, in order, each marked
    /// [`Source::History`](delegator_core::Source::History). It blocks while it reads. History that
    /// is missing or unreadable is a finding too: an inconclusive one.
    fn read_history(&self, record: &Record, place: &HistoryPlace) -> Vec<Evidence>;

    /// The variable that names the folder of its settings and history. A session is resumed with the
    /// value that it was started with. By default it has none.
    fn home_variable(&self) -> Option<&'static str> {
        None
    }

    /// The file in which the agent itself would find a session, if it were started with that
    /// environment; or else why it would not. By default this cannot be told, which is none.
    fn find_history(&self, place: &HistoryPlace) -> Option<Result<PathBuf, String>> {
        let _ = place;
        None
    }

    /// Whether any process has this session open, whose history is in this file. By default this
    /// cannot be told, which is none.
    fn is_in_use(&self, native: &NativeSession, history: &Path) -> Option<bool> {
        let _ = (native, history);
        None
    }

    /// Whether plan mode is one of the values of [`RunSettings::mode`], and so excludes the others.
    fn plan_is_a_mode(&self) -> bool {
        false
    }
}

/// What the owner chose for one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunSettings {
    /// The absolute folder that the agent is started in.
    pub folder: PathBuf,
    /// Random and new for each run, for providers that let the client name a session.
    pub seed: Id,
    /// The model; none for the user's own default.
    pub model: Option<String>,
    /// The provider's sandbox or permission mode; none for the user's own default.
    pub mode: Option<String>,
    /// Whether turns run in the provider's plan mode.
    pub plan: bool,
    /// The provider's session to continue.
    pub resume: Option<NativeSession>,
    /// Delegator's own MCP server, to hand to the agent beside the user's.
    pub mcp: Option<McpServer>,
    /// Further arguments, passed as they are.
    pub args: Vec<String>,
}

impl RunSettings {
    /// A new session in this folder, with the user's own defaults.
    pub fn new(folder: impl Into<PathBuf>, seed: Id) -> Self {
        Self {
            folder: folder.into(),
            seed,
            model: None,
            mode: None,
            plan: false,
            resume: None,
            mcp: None,
            args: Vec::new(),
        }
    }
}

/// The arguments that a user gave for an agent's terminal UI, sorted by what becomes of them.
#[cfg(any(feature = "claude", feature = "codex"))]
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct TerminalArguments {
    /// Those that the session keeps, and that work without the UI too.
    pub(crate) lasting: Vec<String>,
    /// Those for this start of the UI alone.
    pub(crate) only_there: Vec<String>,
    /// The run's own settings, where an argument names one.
    pub(crate) model: Option<String>,
    pub(crate) mode: Option<String>,
}

/// A stdio MCP server, which agents know as `delegator`. Its arguments hold no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct McpServer {
    /// The program.
    pub command: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
}

/// Everything needed to start an agent and talk to it.
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Prepared {
    /// The executable's arguments.
    pub args: Vec<String>,
    /// Variables to add to its environment.
    pub env: Vec<(String, String)>,
    /// The codec for its pipes.
    pub codec: Box<dyn Codec>,
}

/// Where a session's history is. It has no `Debug`, because an environment holds keys.
#[derive(Clone)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct HistoryPlace {
    /// The provider's id for the session.
    pub native: NativeSession,
    /// What [`Output::Bound`](super::Output::Bound) gave.
    pub history: Option<String>,
    /// The session's folder.
    pub folder: PathBuf,
    /// The agent's executable, for providers that show history only through their protocol.
    pub executable: PathBuf,
    /// The run's further arguments, likewise.
    pub args: Vec<String>,
    /// The agent's whole environment.
    pub env: Vec<(OsString, OsString)>,
}

impl HistoryPlace {
    /// For a provider that keeps its history in files, and so needs no executable.
    pub(crate) fn of_files(
        native: NativeSession,
        folder: &str,
        env: Vec<(OsString, OsString)>,
    ) -> Self {
        let (history, executable, args) = Default::default();
        Self { native, history, folder: folder.into(), executable, args, env }
    }

    /// The folder that this variable names, or else the one of this name in the user's home.
    #[cfg(any(feature = "claude", feature = "codex"))]
    pub(super) fn home(&self, variable: &str, usual: &str) -> Result<PathBuf, String> {
        let named = |name: &str| {
            let found = self.env.iter().rfind(|(known, value)| {
                crate::os::environment::is_same_name(known, name) && !value.is_empty()
            });
            found.map(|(_, value)| self.folder.join(value))
        };
        let users = || named(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
        let home = named(variable).or_else(|| Some(users()?.join(usual)));
        home.ok_or_else(|| "the agent's environment names no home".into())
    }
}

/// Why an agent cannot be started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// There is no such executable.
    #[error("cannot find the executable {name}")]
    NotFound {
        /// What was looked for.
        name: String,
        /// How to get it.
        remedy: String,
    },
    /// A setting means nothing to this agent. The text names it, and what would do.
    #[error("{0}")]
    Setting(String),
}

impl From<AgentError> for Problem {
    fn from(error: AgentError) -> Self {
        match &error {
            AgentError::NotFound { remedy, .. } => {
                Self::of(Code::ExecutableNotFound, &error, remedy)
            }
            AgentError::Setting(_) => {
                Self::of(Code::InvalidSetting, &error, "Correct that setting.")
            }
        }
    }
}
