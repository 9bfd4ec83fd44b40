//! The inbox page in headless Chromium and Firefox. `.ci/page` installs those and axe, and runs this with
//! the agents that `.ci/install-agents` installs.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../native/rig.rs"]
mod rig;
#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../cli/scripts.rs"]
mod scripts;
#[path = "../support/push.rs"]
mod stand_in;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/web.rs"]
mod web;

mod access;
mod agents;
mod board;
mod clicks;
mod conversation;
mod drafts;
mod driver;
mod forms;
mod history;
mod keys;
mod logins;
mod people;
mod permissions;
mod pushes;
mod queue;
mod sections;
mod starts;
mod stops;
mod text;
