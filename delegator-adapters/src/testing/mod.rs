//! For testing a program that embeds Delegator: a stand-in agent, and checks for a codec of your own.

pub mod conformance;

pub use crate::provider::scripted;
