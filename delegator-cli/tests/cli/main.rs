//! The `delegator` command as a user runs it, with the scripted agent.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[path = "../support/mod.rs"]
mod support;
#[path = "../support/web.rs"]
mod web;

mod authority;
mod bridges;
mod contract;
mod demo;
mod erasing;
mod faults;
mod free_text;
#[cfg(target_os = "linux")]
mod full_disk;
mod history;
mod hooks;
#[cfg(target_os = "linux")]
mod live_queue;
mod log;
mod mail;
#[cfg(target_os = "linux")]
mod process;
mod proofs;
#[cfg(target_os = "linux")]
#[path = "../support/pty.rs"]
mod pty;
mod questions;
mod replaying;
mod restore;
mod revoking;
mod routing;
mod scripts;
mod shown;
mod stops;
#[cfg(target_os = "linux")]
mod terminal;
mod timeline;
#[cfg(unix)]
mod versions;
#[cfg(windows)]
mod windows;
mod worktrees;
