//! Claude Code, through its stream-json channel.

mod actions;
mod codec;
mod control;
mod elicitation;
mod findings;
mod frames;
mod handshake;
mod history;
mod ids;
mod messages;
mod outcome;
mod permission;
mod question;
mod replies;
mod requests;
mod settings;
pub(crate) mod terminal;
mod translate;

use std::path::{Path, PathBuf};

use delegator_core::{Evidence, Provider, Record};

use super::{
    agent::{Agent, AgentError, HistoryPlace, Prepared, RunSettings},
    shared::{files::find_executable, history::from_history},
};

const TESTED_VERSION: &str = "2.1.358";
const REMEDY: &str = "install it with `npm install -g @anthropic-ai/claude-code`, or give its path";
/// The prompt tool turns questions on, and the replay flag makes Claude echo replies.
const CHANNEL: [&str; 9] = [
    "-p",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--permission-prompt-tool",
    "stdio",
    "--replay-user-messages",
];

/// Anthropic's Claude Code. [`RunSettings::mode`] names its permission mode.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Claude;

impl Agent for Claude {
    fn provider(&self) -> Provider {
        Provider::lossy("claude")
    }

    fn locate(&self, named: Option<&Path>) -> Result<PathBuf, AgentError> {
        find_executable(named.unwrap_or(Path::new("claude")), REMEDY)
    }

    fn is_tested(&self, version: &str) -> bool {
        version == TESTED_VERSION
    }

    fn prepare(&self, settings: &RunSettings) -> Result<Prepared, AgentError> {
        let (flag, session) = match &settings.resume {
            Some(session) => ("resume", session.to_string()),
            None => ("session-id", ids::session(settings.seed)),
        };
        let wanted = settings::Wanted::new(settings)?;
        let mut args: Vec<_> = CHANNEL.map(String::from).into();
        // With `=`, no value can pass for a flag, and no flag can swallow a later argument.
        args.push(format!("--{flag}={session}"));
        args.extend(wanted.arguments(settings));
        let mode_is_named = args.iter().any(|arg| arg.starts_with("--permission-mode"));
        let handshake = handshake::Handshake::new(wanted, mode_is_named, settings.resume.is_some());
        Ok(Prepared {
            args,
            env: vec![("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS".into(), "1".into())],
            codec: Box::new(codec::ClaudeCodec::new(session, handshake)),
        })
    }

    fn read_history(&self, record: &Record, place: &HistoryPlace) -> Vec<Evidence> {
        from_history(history::read(record, place))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(history::HOME_VARIABLE)
    }

    fn find_history(&self, place: &HistoryPlace) -> Option<Result<PathBuf, String>> {
        Some(history::find(place))
    }

    fn plan_is_a_mode(&self) -> bool {
        true
    }
}
