//! The outside of Delegator: agents' protocols, the bridge, the hub and MCP.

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
