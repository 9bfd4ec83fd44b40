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
mod faults;
mod log;
mod mail;
mod questions;
mod scripts;
#[cfg(target_os = "linux")]
mod terminal;
