//! What Claude writes, as types. Each names only the fields that Delegator reads.

pub(super) mod hooks;
pub(super) mod requests;
pub(super) mod responses;
pub(super) mod stream;
pub(super) mod tools;
pub(super) mod transcript;
