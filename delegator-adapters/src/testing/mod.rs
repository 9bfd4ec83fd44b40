//! Stand-ins for testing a program that embeds Delegator.

pub mod conformance;
pub mod scripted;
