//! What an ACP agent writes, as types. Each names only the fields that Delegator reads.

pub(super) mod inputs;
pub(super) mod notifications;
pub(super) mod requests;
pub(super) mod responses;
