//! Codex's own terminal UI, which reaches the bridge's app-server through a proxy.
//!
//! ```text
//! app-server ⇄ proxy ⇄ terminal UI
//!                ⇅
//!              codec
//! ```

pub(crate) mod arguments;
pub(super) mod async_replies;
mod frame;
pub(super) mod news;
pub(crate) mod proxy;
pub(super) mod replies;
#[cfg(test)]
mod tests;
mod threads;
