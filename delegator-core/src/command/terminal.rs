//! What the commands carry that concern an agent's own terminal.

use serde::{Deserialize, Serialize};

use crate::{
    id::{RecordId, SessionId},
    model::{evidence::Evidence, terminal::TerminalReply},
    name::NativeSession,
};

/// A reply that was given in the agent's own terminal. A long text is cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Crediting {
    /// The question or permission.
    pub record: RecordId,
    /// What shows that it was settled there. Its fact is `answered_in_terminal`.
    pub evidence: Evidence,
    /// The reply.
    pub reply: TerminalReply,
}

impl Crediting {
    /// This reply to this request, on this evidence.
    pub fn new(record: RecordId, evidence: Evidence, reply: TerminalReply) -> Self {
        Self { record, evidence, reply }
    }
}

/// The conversation that a session's terminal has moved on to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Switching {
    /// The provider's id for it.
    pub native: NativeSession,
    /// Where the provider keeps its history.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub history: Option<String>,
}

impl Switching {
    /// The conversation with this id and history.
    pub fn new(native: NativeSession, history: Option<String>) -> Self {
        Self { native, history }
    }
}

/// A session whose agent is to make way for another process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HandingOver {
    /// The session.
    pub session: SessionId,
}

impl HandingOver {
    /// This session.
    pub fn new(session: SessionId) -> Self {
        Self { session }
    }
}
