//! The `delegator` command on the real Codex, Claude Code, Gemini CLI and opencode, with a scripted model.
//!
//! `.ci/install-agents` installs them. `DELEGATOR_AGENTS` names their folder, by default `.agents`.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

/// As `on_agents`, for tests that start an agent's terminal UI, each in a network of its own.
macro_rules! in_terminals {
    ($agents:tt: $($test:ident),+ $(,)?) => { $(in_terminals!(@one $test $agents);)+ };
    (@one $test:ident [$($agent:ident),+]) => {
        mod $test {$(
            #[test]
            fn $agent() {
                crate::ui::offline(|| super::$test(&crate::ui::rig(stringify!($agent))));
            }
        )+}
    };
}

#[path = "../support/pty.rs"]
mod pty;
#[macro_use]
#[path = "../support/on_agents.rs"]
mod on_agents;
#[path = "../support/mod.rs"]
mod support;

mod acp_permissions;
mod checks;
mod claude_permissions;
mod claude_results;
mod claude_settings;
mod codex_permissions;
mod codex_results;
mod codex_settings;
mod embedding;
mod erasing;
mod faults;
mod mail_tools;
mod messages;
mod morning_after;
mod observed;
mod opencode;
mod permissions;
mod plans;
mod prompts;
mod questions;
mod resume;
mod rig;
mod secrets;
mod stops;
mod sweep;
mod terminal;
mod timeline;
mod ui;
