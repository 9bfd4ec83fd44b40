//! The outside of Delegator: agents' protocols, the bridge, the hub and MCP.
//!
//! This runs an agent inside your own program, with a durable ledger and no server:
//!
//! ```no_run
#![doc = include_str!("../examples/embedded_bridge.rs")]
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Call a ledger | a [`Link`]: [`Direct`] in this process, or `client::HubClient` |
//! | Start Codex, Claude Code or an ACP agent | [`start::Candidate`] |
//! | Bridge pipes that you own, in any protocol | [`provider::Codec`] and [`bridge::Bridge`] |
//! | Clean up after a crash | [`bridge::reap`] and [`bridge::reconcile`] |
//!
//! The features `codex`, `claude` and `acp` are on by default. `client`, `tls`, `hub`, `mcp`,
//! `doctor` and `testing` are not.

pub mod bridge;
#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "doctor")]
pub mod doctor;
pub mod hooks;
#[cfg(feature = "hub")]
pub mod hub;
mod link;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod mint;
pub mod os;
mod problem;
pub mod provider;
#[cfg(feature = "doctor")]
pub mod scripted_model;
pub mod start;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(any(feature = "client", feature = "hub"))]
mod wire;

pub use link::{Direct, Link, LinkError, Watched};
pub use problem::Problem;
