//! The `delegator` command on the real Codex, Claude Code and Gemini CLI, with a scripted model.
//!
//! `.ci/install-agents` installs them. `DELEGATOR_AGENTS` names their folder, by default `.agents`.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

/// Makes a test of each function for each of these agents, as `FUNCTION::AGENT`.
macro_rules! on_agents {
    ($agents:tt: $($test:ident),+ $(,)?) => { $(on_agents!(@one $test $agents);)+ };
    (@one $test:ident [$($agent:ident),+]) => {
        mod $test {$(
            #[test]
            fn $agent() {
                super::$test(&crate::rig::Rig::new(stringify!($agent)));
            }
        )+}
    };
}

#[path = "../support/mod.rs"]
mod support;

mod checks;
mod embedding;
mod faults;
mod messages;
mod observed;
mod permissions;
mod questions;
mod resume;
mod rig;
mod sweep;
