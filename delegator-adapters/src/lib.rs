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
//! | Work with the user's own hub and data folder, as the `delegator` command does | `home::Installation` |
//! | Open Codex or Claude Code in its own terminal UI, with the inbox beside it | `home::Installation::run_in_terminal` and `attach` |
//! | Call a ledger | a [`Link`]: [`Direct`] in this process, or `client::HubClient` |
//! | Start Codex, Claude Code or an ACP agent, recover from a crash, and resume | [`start::Machine`] |
//! | Add a kind of agent | [`provider::Agent`] and [`provider::Providers`] |
//! | Bridge pipes that you own, in any protocol | [`provider::Codec`] and [`bridge::Bridge`] |
//! | Let other programs reach your ledger | `hub::Hub` |
//! | Be one of a team's hubs, on PostgreSQL | `home::Installation::join_team` |
//!
//! The features `codex`, `claude` and `acp` are on by default. `home`, `client`, `tls`, `hub`, `push`,
//! `proofs`, `postgres`, `mcp`, `terminal`, `doctor`, `scripted` and `testing` are not.

pub mod bridge;
mod config;
#[cfg(feature = "doctor")]
pub mod doctor;
#[cfg(feature = "home")]
pub mod home;
#[cfg(any(feature = "client", feature = "hub"))]
mod http;
#[cfg(feature = "hub")]
pub mod hub;
mod inbound;
mod link;
pub mod os;
mod problem;
pub mod provider;
#[cfg(feature = "doctor")]
pub mod scripted_model;
pub mod start;
#[cfg(all(feature = "terminal", unix))]
mod terminal;
#[cfg(feature = "testing")]
pub mod testing;

#[cfg(feature = "client")]
pub use http::client;
pub use inbound::hooks;
#[cfg(feature = "mcp")]
pub use inbound::mcp;
pub use link::{Link, LinkError, Recipient, Watched, direct::Direct, mint};
pub use problem::{Problem, code::Code};
