//! Agents' protocols. A [`Codec`] translates frames; an [`Agent`] says how to start the program
//! behind one and how to read its history. Neither decides a stage. [`Providers`] holds the agents
//! that a program knows, its own among them.

#[cfg(feature = "acp")]
mod acp;
pub(crate) mod agent;
// What these two know of terminal UIs has no I/O, and so is built even where nothing calls it.
#[cfg(feature = "claude")]
#[cfg_attr(not(all(feature = "terminal", unix)), allow(dead_code))]
pub(crate) mod claude;
pub(crate) mod codec;
#[cfg(feature = "codex")]
#[cfg_attr(not(all(feature = "terminal", unix)), allow(dead_code))]
pub(crate) mod codex;
pub(crate) mod registry;
#[cfg(feature = "scripted")]
pub mod scripted;
#[cfg(any(feature = "acp", feature = "claude", feature = "codex"))]
pub(crate) mod shared;

#[cfg(feature = "acp")]
pub use acp::Acp;
pub use agent::{Agent, AgentError, HistoryPlace, McpServer, Prepared, RunSettings};
#[cfg(feature = "claude")]
pub use claude::Claude;
pub use codec::{Act, AskedBy, Codec, Failure, Output, Undeliverable};
#[cfg(feature = "codex")]
pub use codex::Codex;

pub use registry::Providers;
