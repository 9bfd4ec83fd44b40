//! What Codex writes, as types. Each names only the fields that Delegator reads.

pub(super) mod items;
pub(super) mod notifications;
pub(super) mod requests;
pub(super) mod responses;
pub(super) mod rights;
pub(super) mod rollout;
