//! What an erasure would take, and what it would have to leave.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    id::{Id, SessionId},
    limits::ERASED_TEXTS_MAX,
    model::{
        erasure::{Erasure, ErasureTarget, TextPlace},
        words,
    },
    name::SessionName,
};

/// What a [`Selector`](crate::Selector) found in a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// What was asked for.
    pub target: ErasureTarget,
    /// The texts that can be erased now, in the log's order.
    pub texts: Vec<TextPlace>,
    /// What those texts belong to, oldest first.
    pub holders: Vec<Holder>,
    /// What is still open, and so has to keep the texts that were found in it (R13).
    pub open: Vec<Holder>,
    /// How many more were found in entries of format 1, whose hashes cover their texts.
    pub in_format_1: u64,
    /// The sessions that any of those belong to, each with the files of its provider's own history, as far
    /// as the log names them.
    pub sessions: BTreeMap<SessionId, Vec<String>>,
    /// For a session: the others that have had its name. Their texts are not among these.
    pub namesakes: Vec<SessionId>,
    /// For a session, or a time: the config files of that session's bridges, or of all earlier ones.
    pub configs: Vec<String>,
}

impl Selection {
    /// The erasures to command, one after another.
    pub fn erasures(&self, reason: &str) -> impl Iterator<Item = Erasure> {
        let parts = self.texts.chunks(ERASED_TEXTS_MAX);
        parts.map(move |texts| Erasure::new(self.target, reason, texts.into()))
    }
}

/// Something whose texts were found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Holder {
    /// What it is.
    pub kind: HolderKind,
    /// Its id; none for a note or an erasure.
    pub id: Option<Id>,
    /// The position of its first such text.
    pub seq: u64,
    /// The session that it is, or belongs to.
    pub session: Option<SessionName>,
    /// How many of its texts were found.
    pub texts: u64,
}

words! {
    /// What can have texts.
    HolderKind, "a holder of texts" {
        /// A question, with its answer.
        Question = "question",
        /// A permission, with its decision.
        Permission = "permission",
        /// A message.
        Message = "message",
        /// A session: its prompts, its agent's words and its actions.
        Session = "session",
        /// An identity receipt: an agent's arguments and first prompt.
        Bridge = "bridge",
        /// A note on a board.
        Note = "note",
        /// The reason for an earlier erasure.
        Erasure = "erasure",
    }
}
