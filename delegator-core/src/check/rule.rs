//! The rules, and what breaking one looks like.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($rule:ident = $name:literal,)*) => {
        /// One of Delegator's promises. It prints as its number, such as `R3`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = concat!($name, ".")] $rule,)*
        }

        impl Rule {
            /// Every rule, in order.
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            /// The rule in a few words.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }
        }
    };
}

rules! {
    R1 = "Saved, acknowledged and permitted are different facts",
    R2 = "Durable before effect",
    R3 = "At most one native write",
    R4 = "Only the owning channel",
    R5 = "Evidence or Uncertain",
    R6 = "An answer is not a permission",
    R7 = "No invented waits or answers",
    R8 = "Scopes do not imply each other",
    R9 = "One bridge per session",
    R10 = "A retry keeps its identity",
    R11 = "Cancel is honest",
    R12 = "Replay is exact, and nothing is stuck",
    R13 = "What is shown is what is asked",
    R14 = "No silent stop",
    R15 = "Whoever answered gets the credit",
    R16 = "Erasure hides text, never facts",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// A rule that a log breaks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("entry {seq} breaks {rule} ({}): {words}", rule.name())]
#[non_exhaustive]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// The position of the entry that shows it.
    pub seq: u64,
    /// What is wrong.
    pub words: String,
}
