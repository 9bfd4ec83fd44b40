//! What ran, and who allowed it: a log as one row for each action.

pub(crate) mod collector;
pub(crate) mod filter;
pub(crate) mod row;
