//! Stand-ins for testing a program that embeds Delegator.

pub use crate::provider::scripted;
