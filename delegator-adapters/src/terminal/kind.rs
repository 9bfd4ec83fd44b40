//! The agents that have a terminal UI, and what each is started with.

use std::{path::Path, process::Command};

use delegator_core::{NativeSession, Provider};

use super::door::Place;
use crate::{
    config::Config,
    os::environment::Environment,
    provider::{
        agent::{AgentError, HistoryPlace, RunSettings},
        claude, codex,
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Codex,
    Claude,
}

impl Kind {
    pub(crate) fn of(provider: &Provider) -> Result<Self, AgentError> {
        match provider.as_str() {
            "codex" => Ok(Self::Codex),
            "claude" => Ok(Self::Claude),
            _ => Err(AgentError::Setting(format!(
                "only codex and claude can be opened in their terminal UI, not {provider}"
            ))),
        }
    }

    /// Takes a config's arguments as those of the UI. It keeps there only what also works without one.
    pub(crate) fn sort_arguments(self, config: &mut Config) -> Result<(), AgentError> {
        let sorted = match self {
            Self::Codex => codex::terminal::arguments::sort(&config.args),
            Self::Claude => claude::terminal::arguments::sort(&config.args),
        };
        let sorted = sorted.map_err(AgentError::Setting)?;
        // As it is for the agent itself, the last word counts.
        config.model = sorted.model.or(config.model.take());
        config.mode = sorted.mode.or(config.mode.take());
        config.args = sorted.lasting;
        config.terminal_args.extend(sorted.only_there);
        config.once = false;
        Ok(())
    }

    /// The UI, which reaches its bridge through this door. With none, it runs by itself.
    pub(crate) fn command(self, ui: &Ui<'_>, door: Option<&Place>) -> Result<Command, AgentError> {
        let Ui { executable, environment, settings, only_there, prompt } = *ui;
        let args = match self {
            Self::Codex => {
                let socket = door.map(Place::socket);
                codex::terminal::arguments::of_terminal(
                    settings,
                    only_there,
                    prompt,
                    socket.as_deref(),
                )
            }
            Self::Claude => {
                let folder = settings.folder.to_string_lossy();
                let place = HistoryPlace::of_files(
                    NativeSession::lossy("new"),
                    &folder,
                    environment.variables(),
                );
                let plugin = door.map(Place::plugin);
                claude::terminal::arguments::of_terminal(
                    settings,
                    only_there,
                    prompt,
                    plugin.as_deref(),
                    &place,
                )?
            }
        };
        let mut command = environment.command(executable);
        command.args(args).current_dir(&settings.folder);
        Ok(command)
    }
}

/// One start of a UI.
#[derive(Clone, Copy)]
pub(crate) struct Ui<'a> {
    pub(crate) executable: &'a Path,
    pub(crate) environment: &'a Environment,
    pub(crate) settings: &'a RunSettings,
    pub(crate) only_there: &'a [String],
    pub(crate) prompt: Option<&'a str>,
}
