//! The hub over HTTP: who gets in, its logins, settings and notifications, and a bridge elsewhere.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

#[allow(dead_code, reason = "each suite uses its own share")]
#[path = "../cli/scripts.rs"]
mod scripts;
#[path = "../support/push.rs"]
mod stand_in;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/web.rs"]
mod web;

mod api;
mod guard;
mod limits;
mod logins;
#[cfg(unix)]
mod notify;
mod operating;
mod people;
mod pushes;
#[cfg(unix)]
mod remote;
mod settings;
mod starts;
