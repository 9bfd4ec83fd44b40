//! The library as an embedder uses it, beside the real `delegator` program.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../cli/scripts.rs"]
mod scripts;
#[path = "../support/mod.rs"]
mod support;

mod failing_store;
mod futures_are_send;
mod installation;
mod presence;
mod stray_evidence;
mod unreadable_replies;
