//! Agents' protocols. A [`Codec`] translates frames; an [`Agent`] says how to start the program
//! behind one and how to read its history. Neither decides a stage.

mod agent;
mod codec;

pub use agent::{Agent, AgentError, HistoryPlace, McpServer, Prepared, RunSettings};
pub use codec::{Codec, Failure, Output, Undeliverable};
