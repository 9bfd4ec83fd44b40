//! Everything that differs between operating systems: process trees and private files.

pub(crate) mod child;
pub(crate) mod digest;
pub(crate) mod environment;
pub(crate) mod git;
#[cfg(all(feature = "proofs", any(feature = "hub", feature = "home")))]
pub(crate) mod log_key;
#[cfg_attr(not(any(feature = "acp", feature = "claude", feature = "codex")), allow(dead_code))]
pub(crate) mod npm;
#[cfg(feature = "hub")]
pub(crate) mod open_files;
pub(crate) mod path;
// The `delegator` command and its tests share these two. They are no part of the promised API.
#[doc(hidden)]
pub mod private;
#[doc(hidden)]
pub mod process;
#[cfg(feature = "hub")]
pub(crate) mod shell;
pub(crate) mod spawn;

#[cfg(target_os = "linux")]
#[path = "linux.rs"]
mod table;
#[cfg(not(target_os = "linux"))]
#[path = "portable.rs"]
mod table;
#[cfg(test)]
mod tests;

use delegator_core::Device;

/// This machine's name in the log: `DELEGATOR_DEVICE`, or else its host name.
pub fn device() -> Device {
    Device::lossy(&std::env::var("DELEGATOR_DEVICE").unwrap_or_else(|_| host_name()))
}

fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
