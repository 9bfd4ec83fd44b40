//! Each codec against transcripts of the real agent, with every piece of evidence judged by core.
#![cfg(all(feature = "acp", feature = "claude", feature = "codex"))]

mod acp;
mod claude;
mod claude_permissions;
mod codex;
mod codex_actions;

mod conformance;
mod damage;
mod desk;
mod forms;
mod history;
mod keys;
mod malformed;
#[cfg(feature = "doctor")]
mod scripted_model;
mod transcript;
