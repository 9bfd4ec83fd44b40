//! The last release and this build, side by side. `.ci/upgrade` builds the release and runs these.
//!
//! They use only what the release promised, so a failure here is mended in the product, not in the test.

// Only /proc says which executable a hub runs.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../native/rig.rs"]
mod rig;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/web.rs"]
mod web;

mod bridges;
mod builds;
mod commands;
mod data_folder;
mod scripts;
