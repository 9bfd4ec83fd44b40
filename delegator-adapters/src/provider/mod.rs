//! Agents' protocols. A [`Codec`] translates frames; an [`Agent`] says how to start the program
//! behind one and how to read its history. Neither decides a stage.

#[cfg(feature = "acp")]
mod acp;
mod agent;
#[cfg(feature = "claude")]
mod claude;
mod codec;
#[cfg(feature = "codex")]
mod codex;
#[cfg(any(feature = "acp", feature = "claude", feature = "codex"))]
mod shared;

use std::sync::Arc;

#[cfg(feature = "acp")]
pub use acp::Acp;
pub use agent::{Agent, AgentError, HistoryPlace, McpServer, Prepared, RunSettings};
#[cfg(feature = "claude")]
pub use claude::Claude;
pub use codec::{Codec, Failure, Output, Undeliverable};
#[cfg(feature = "codex")]
pub use codex::Codex;

/// The built-in agent that the log calls `name`, if its cargo feature is on.
pub(crate) fn by_name(name: &str) -> Option<Arc<dyn Agent>> {
    match name {
        #[cfg(feature = "acp")]
        "acp" => Some(Arc::new(Acp)),
        #[cfg(feature = "claude")]
        "claude" => Some(Arc::new(Claude)),
        #[cfg(feature = "codex")]
        "codex" => Some(Arc::new(Codex)),
        _ => None,
    }
}
