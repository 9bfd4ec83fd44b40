//! Everything that differs between operating systems: process trees and private files.

pub(crate) mod child;
pub mod private;
pub mod process;
#[cfg(feature = "hub")]
pub(crate) mod shell;

#[cfg(target_os = "linux")]
#[path = "linux.rs"]
mod table;
#[cfg(not(target_os = "linux"))]
#[path = "portable.rs"]
mod table;

use delegator_core::Device;

/// This machine's name in the log: its host name.
pub fn device() -> Device {
    Device::lossy(&gethostname::gethostname().to_string_lossy())
}
