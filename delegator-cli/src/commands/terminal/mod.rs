//! `codex`, `claude` and `attach`: an agent in its own terminal UI.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "elsewhere.rs")]
mod platform;

use delegator_core::Project;
pub(super) use platform::{attach, run};

use super::settings::Flags;

#[derive(clap::Args)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) struct Args {
    /// The first message
    prompt: Option<String>,
    #[command(flatten)]
    flags: Flags,
    /// Further arguments, as the agent's own command takes them
    #[arg(last = true, value_name = "AGENT_ARGS")]
    args: Vec<String>,
}

#[derive(clap::Args)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) struct AttachArgs {
    /// The session's name or id
    name: String,
    /// Its project [default: the current one, and then any]
    #[arg(long, value_name = "P")]
    project: Option<Project>,
}
