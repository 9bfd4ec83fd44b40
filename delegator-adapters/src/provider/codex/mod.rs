//! Codex, through `codex app-server`.

mod actions;
mod answers;
mod arguments;
mod calls;
mod codec;
mod ending;
mod findings;
mod frames;
mod handshake;
mod history;
mod home;
mod key;
mod launcher;
mod lookups;
mod messages;
mod requests;
mod running;
pub(crate) mod terminal;
mod threads;
mod translate;

use std::path::{Path, PathBuf};

use delegator_core::{Evidence, NativeSession, Provider, Record};

pub(crate) use self::handshake::Opener;
use super::{
    agent::{Agent, AgentError, HistoryPlace, Prepared, RunSettings},
    shared::{files::find_executable, history::from_history},
};

const TESTED_VERSION: &str = "0.177.3";
const REMEDY: &str = "install it with `npm install -g @openai/codex`, or give its path";

/// OpenAI's Codex CLI. [`RunSettings::mode`] names its sandbox.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Codex;

impl Agent for Codex {
    fn provider(&self) -> Provider {
        Provider::lossy("codex")
    }

    fn locate(&self, named: Option<&Path>) -> Result<PathBuf, AgentError> {
        let found = find_executable(named.unwrap_or(Path::new("codex")), REMEDY)?;
        Ok(launcher::native_binary(&found).unwrap_or(found))
    }

    fn is_tested(&self, version: &str) -> bool {
        version == TESTED_VERSION
    }

    fn prepare(&self, settings: &RunSettings) -> Result<Prepared, AgentError> {
        self.prepare_for(settings, Opener::Bridge)
    }

    fn read_history(&self, record: &Record, place: &HistoryPlace) -> Vec<Evidence> {
        from_history(history::read(record, place))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(home::HOME_VARIABLE)
    }

    fn find_history(&self, place: &HistoryPlace) -> Option<Result<PathBuf, String>> {
        Some(home::find(place))
    }

    fn is_in_use(&self, native: &NativeSession, history: &Path) -> Option<bool> {
        home::is_locked(native, history)
    }
}

impl Codex {
    pub(crate) fn prepare_for(
        self,
        settings: &RunSettings,
        opener: Opener,
    ) -> Result<Prepared, AgentError> {
        arguments::check(&settings.args).map_err(AgentError::Setting)?;
        let modes = handshake::SANDBOXES.map(|(mode, _)| mode);
        if let Some(mode) = settings.mode.as_deref().filter(|mode| !modes.contains(mode)) {
            let known = modes.join(", ");
            return Err(AgentError::Setting(format!(
                "Codex has no sandbox {mode:?}; choose one of: {known}"
            )));
        }
        Ok(Prepared {
            args: ["app-server".to_owned()].into_iter().chain(settings.args.clone()).collect(),
            env: Vec::new(),
            codec: Box::new(codec::CodexCodec::new(settings.clone(), opener)),
        })
    }
}
