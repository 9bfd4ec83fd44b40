//! The I/O around an agent's own terminal UI. What its frames mean is for `provider` to say.
//!
//! ```text
//! Codex:   UI ⇄ door ⇄ proxy switchboard ⇄ app-server        Claude:   UI → hooks → door ⇄ hook switchboard
//!                            ⇅                                          ↘ transcript ↗          ⇅
//!                          bridge                                                             bridge
//! ```

pub(crate) mod door;
pub(crate) mod hook;
mod hook_switchboard;
pub(crate) mod kind;
pub(crate) mod proxy_switchboard;
pub(crate) mod screen;
pub(crate) mod sitting;
mod tail;
mod websocket;

/// How long a UI has to name its conversation, before its owner is told that it waits for them.
const START_WAIT: std::time::Duration = std::time::Duration::from_secs(10);
