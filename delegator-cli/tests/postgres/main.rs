//! Teams on a real PostgreSQL. Each test starts a server of its own. `.ci/postgres` installs that, and runs
//! this with the agents that `.ci/install-agents` installs.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[path = "../support/cluster.rs"]
mod cluster;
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

mod errors;
mod faults;
mod line;
mod logs;
mod standby;
mod store;
mod team;
