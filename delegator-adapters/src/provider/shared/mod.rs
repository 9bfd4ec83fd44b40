//! What the built-in codecs have in common.

// Each provider uses its own share of these.
#![cfg_attr(not(all(feature = "acp", feature = "terminal", unix)), allow(dead_code))]

pub(super) mod actions;
pub(super) mod activity;
pub(super) mod choices;
pub(super) mod diff;
pub(super) mod excerpt;
pub(super) mod files;
pub(super) mod form;
pub(crate) mod frame;
pub(super) mod handshake;
pub(super) mod history;
pub(super) mod limits;
pub(super) mod messages;
pub(super) mod outputs;
pub(super) mod parse;
pub(super) mod reasons;
pub(crate) mod recent;
pub(super) mod requests;
pub(super) mod rpc;
