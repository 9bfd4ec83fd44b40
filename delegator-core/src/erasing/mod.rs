//! Finding what to erase (R16). Saving an erasure is a command, and carrying it out is a store's work.

pub(crate) mod selection;
pub(crate) mod selector;
mod sought;
mod texts;
mod traces;
