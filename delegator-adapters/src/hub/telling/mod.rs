//! Telling the owner of each new thing in their inbox, when they have no page open.

pub(super) mod command;
mod news;
mod notice;
#[cfg(feature = "push")]
pub(super) mod push;
