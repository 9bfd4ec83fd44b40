//! The codecs' request types against the schemas that the agents publish.
//!
//! `.ci/install-agents` installs those. `DELEGATOR_AGENTS` names their folder, by default `.agents`.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

mod acp;
mod claude;
mod codex;
mod compare;
mod installed;
mod shape;

// The types are private to the library, so their source is compiled here too. In a test they derive
// `JsonSchema`, which tells what each reads and requires from the same attributes that serde obeys.
#[allow(dead_code, unfulfilled_lint_expectations, reason = "only their schemas are used")]
#[path = "../../src/provider"]
mod provider {
    #[path = "acp/frames/requests.rs"]
    pub(crate) mod acp;
    #[path = "claude/frames/requests.rs"]
    pub(crate) mod claude;
    #[path = "codex/frames/requests.rs"]
    pub(crate) mod codex;

    pub(crate) mod shared {
        pub(crate) mod form {
            pub(crate) mod schema;
        }
        pub(crate) mod parse;
    }
}
