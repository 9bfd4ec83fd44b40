//! The requests that a codec follows, from the asking to the last evidence of their replies.

use delegator_core::Reply;
use serde_json::Value;

use super::{
    limits::OPEN_MAX,
    outputs::Outputs,
    reasons::{TOO_MANY, gone},
};
use crate::provider::codec::Undeliverable;

/// In the order of their arrival. `N` is what the codec keeps of a native request, and `P` what it
/// notes about the progress of a reply.
pub(crate) struct OpenRequests<N, P>(Vec<OpenRequest<N, P>>);

pub(crate) struct OpenRequest<N, P> {
    pub(crate) key: String,
    pub(crate) native: N,
    /// None while the request waits for its reply.
    pub(crate) written: Option<Written<P>>,
}

pub(crate) struct Written<P> {
    pub(crate) reply: Reply,
    /// Whether the agent is known to have taken it.
    pub(crate) accepted: bool,
    pub(crate) progress: P,
}

/// Whether a request is still followed after a frame.
pub(crate) enum Then {
    Keep,
    Forget,
}

impl<N, P> Default for OpenRequests<N, P> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<N, P> OpenRequests<N, P> {
    /// Gives the reason to refuse another request, if the table is full.
    pub(crate) fn check_room(&self) -> Result<(), String> {
        if self.0.len() < OPEN_MAX { Ok(()) } else { Err(TOO_MANY.into()) }
    }

    pub(crate) fn add(&mut self, key: String, native: N) {
        self.0.push(OpenRequest { key, native, written: None });
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &OpenRequest<N, P>> {
        self.0.iter()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut OpenRequest<N, P>> {
        self.0.iter_mut()
    }

    /// Writes the frame that `encode` makes of a reply. Every reply passes through here, and only a
    /// waiting request takes one, so none is written twice or for a request that is forgotten.
    pub(crate) fn reply(
        &mut self,
        key: &str,
        reply: &Reply,
        out: &mut Outputs,
        encode: impl FnOnce(&N) -> Result<(Value, P), Undeliverable>,
    ) -> Result<(), Undeliverable> {
        let index = self.waiting(key).ok_or_else(gone)?;
        let request = &mut self.0[index];
        let (frame, progress) = encode(&request.native)?;
        out.write(&frame);
        request.written = Some(Written { reply: reply.clone(), accepted: false, progress });
        Ok(())
    }

    /// Forgets a request that has had no reply, so that it can be refused.
    pub(crate) fn take_waiting(&mut self, key: &str) -> Option<N> {
        self.waiting(key).map(|index| self.0.remove(index).native)
    }

    /// Shows `see` each request that a frame concerns, and forgets those that it is done with.
    pub(crate) fn follow(
        &mut self,
        concerns: impl Fn(&N) -> bool,
        mut see: impl FnMut(&mut OpenRequest<N, P>) -> Then,
    ) {
        self.0
            .retain_mut(|request| !concerns(&request.native) || matches!(see(request), Then::Keep));
    }

    fn waiting(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|request| request.written.is_none() && request.key == key)
    }
}

impl<P> Written<P> {
    pub(crate) fn allowed(&self) -> bool {
        matches!(self.reply, Reply::Allow { .. })
    }
}
