//! The hub's protocol, and its client. The server is in `hub`.

#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "client")]
mod hubs;
pub(crate) mod wire;
