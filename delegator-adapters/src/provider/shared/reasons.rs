//! Why a request is refused, or a reply is not written, in the same words for every agent.

use crate::provider::codec::Undeliverable;

/// Why a request over [`OPEN_MAX`](super::limits::OPEN_MAX) is refused.
pub(crate) const TOO_MANY: &str = "too many requests are open at once";
pub(crate) const NO_QUESTION: &str = "the request holds no question";
/// What an agent is told in place of an answer.
pub(crate) const DECLINED: &str = "The owner declined to answer.";

pub(crate) fn gone() -> Undeliverable {
    Undeliverable("the agent no longer waits for this reply".into())
}

pub(crate) fn wrong_kind() -> Undeliverable {
    Undeliverable("this kind of reply does not fit the agent's request".into())
}

pub(crate) fn not_now() -> Undeliverable {
    Undeliverable("the agent takes no message now".into())
}
