//! Any agent that speaks version 1 of the Agent Client Protocol on stdio.
//!
//! The protocol never acknowledges a response, so every acknowledgement here is inferred.

mod actions;
mod calls;
mod codec;
mod dialect;
mod ending;
mod findings;
mod frames;
mod handshake;
mod history;
mod permission;
mod prompt;
mod replay;
mod requests;
mod settings;
mod translate;

use std::path::{Path, PathBuf};

use delegator_core::{Evidence, Id, Provider, Record};

use super::{
    agent::{Agent, AgentError, HistoryPlace, Prepared, RunSettings},
    shared::{files::find_executable, history::from_history},
};

const REMEDY: &str = "give the agent's executable, and the arguments that make it speak ACP";

/// An ACP agent, such as the Gemini CLI or opencode. [`RunSettings::args`] must put it into ACP
/// mode, and [`RunSettings::mode`] names one of its session modes.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Acp;

impl Agent for Acp {
    fn provider(&self) -> Provider {
        Provider::lossy("acp")
    }

    fn locate(&self, named: Option<&Path>) -> Result<PathBuf, AgentError> {
        let unnamed =
            || AgentError::NotFound { name: "of an ACP agent".into(), remedy: REMEDY.into() };
        find_executable(named.ok_or_else(unnamed)?, REMEDY)
    }

    fn is_tested(&self, version: &str) -> bool {
        [dialect::GEMINI_VERSION, dialect::OPENCODE_VERSION].contains(&version)
    }

    fn prepare(&self, settings: &RunSettings) -> Result<Prepared, AgentError> {
        let mut settings = settings.clone();
        if settings.plan && settings.mode.get_or_insert_with(|| "plan".into()) != "plan" {
            let why = "planning is one of an ACP agent's modes, so it cannot go with another; name only one";
            return Err(AgentError::Setting(why.into()));
        }
        Ok(Prepared {
            args: settings.args.clone(),
            env: variables(settings.seed),
            codec: Box::new(codec::AcpCodec::new(settings)),
        })
    }

    fn read_history(&self, record: &Record, place: &HistoryPlace) -> Vec<Evidence> {
        from_history(history::read(record, place))
    }

    fn plan_is_a_mode(&self) -> bool {
        true
    }
}

/// Each closes a way around the bridge in one agent, and means nothing to the others.
fn variables(seed: Id) -> Vec<(String, String)> {
    let password = Id::derive(&[b"opencode", seed.as_bytes()]);
    vec![
        // Gemini would relaunch itself as a child that survives a kill, pipes and all.
        ("GEMINI_CLI_NO_RELAUNCH".into(), "true".into()),
        // opencode opens a local port on which anyone could allow a pending action.
        ("OPENCODE_SERVER_PASSWORD".into(), password.to_string()),
    ]
}
