//! Stand-ins for testing a program that embeds Delegator.

pub mod scripted;
