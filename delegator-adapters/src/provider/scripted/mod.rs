//! A scripted agent, with a small protocol of its own and a codec for it. It has no model.
//!
//! Each message that it gets starts a turn. A message whose last line is a JSON array of [`Step`]s
//! is that turn's script; any other gets the demo's question.

mod codec;
mod frames;
mod program;

use std::path::{Path, PathBuf};

pub use codec::ScriptedCodec;
use delegator_core::{Evidence, Fact, Provider, Record, Source};
pub use program::{Step, serve};

use super::agent::{Agent, AgentError, HistoryPlace, Prepared, RunSettings};

/// Its name in the log.
pub const PROVIDER: &str = "scripted";
/// The argument under which its executable calls [`serve`], followed by the session's id.
pub const ARGUMENT: &str = "scripted-agent";

/// The scripted agent as a provider. Its executable is, unless another is named, this very program.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "it has no settings, like the other agents")]
pub struct Scripted;

impl Agent for Scripted {
    fn provider(&self) -> Provider {
        Provider::lossy(PROVIDER)
    }

    fn locate(&self, named: Option<&Path>) -> Result<PathBuf, AgentError> {
        let missing = |_| AgentError::NotFound {
            name: "of the scripted agent".into(),
            remedy: "Name a program that serves the scripted agent.".into(),
        };
        named.map_or_else(std::env::current_exe, crate::os::path::real).map_err(missing)
    }

    fn is_tested(&self, version: &str) -> bool {
        version == env!("CARGO_PKG_VERSION")
    }

    fn prepare(&self, settings: &RunSettings) -> Result<Prepared, AgentError> {
        let session =
            settings.resume.as_ref().map_or_else(|| settings.seed.to_string(), ToString::to_string);
        let args = [ARGUMENT.into(), session].into_iter().chain(settings.args.clone()).collect();
        Ok(Prepared { args, env: Vec::new(), codec: Box::<ScriptedCodec>::default() })
    }

    fn read_history(&self, _record: &Record, _place: &HistoryPlace) -> Vec<Evidence> {
        vec![
            Evidence::direct(Fact::Inconclusive, "the scripted agent keeps no history")
                .seen_in(Source::History),
        ]
    }
}
