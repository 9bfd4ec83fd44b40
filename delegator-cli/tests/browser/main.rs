//! The inbox page in headless Chromium. It needs `chromium` and `chromedriver` on PATH, and the
//! agents that `.ci/install-agents` installs.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../native/rig.rs"]
mod rig;
#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../cli/scripts.rs"]
mod scripts;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/web.rs"]
mod web;

mod agents;
mod chromium;
mod forms;
mod logins;
mod permissions;
mod queue;
mod sections;
mod stops;
mod text;
