//! Messages, board notes and history entries.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    id::{CredentialId, Id, RecordId, SessionId},
    name::{Label, Project, SessionName, Task},
};

/// A sender or a recipient. The sender always comes from the credential, never from the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Party {
    /// The person whom the agents work for.
    Owner,
    /// An agent's session.
    Session {
        /// The session.
        id: SessionId,
        /// Its name when the message was sent.
        name: SessionName,
    },
    /// A program that holds a credential but is no session. It cannot be written to.
    Program {
        /// Its credential.
        credential: CredentialId,
        /// That credential's label.
        label: Label,
    },
}

impl Party {
    /// The name that addresses the owner. No session may take it.
    pub const OWNER: &str = "owner";

    pub(crate) fn session(&self) -> Option<SessionId> {
        match self {
            Self::Session { id, .. } => Some(*id),
            Self::Owner | Self::Program { .. } => None,
        }
    }

    /// Stays the same across renames and new credentials.
    pub(crate) fn identity(&self) -> Id {
        match self {
            Self::Owner => Id::from_bytes([0; 16]),
            Self::Session { id, .. } => id.0,
            Self::Program { credential, .. } => credential.0,
        }
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owner => f.write_str(Self::OWNER),
            Self::Session { name, .. } => name.fmt(f),
            Self::Program { label, .. } => write!(f, "program {label}"),
        }
    }
}

/// A message, with its route as the first send pinned it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Message {
    /// Who sent it.
    pub from: Party,
    /// Who it is for.
    pub to: Party,
    /// What it says.
    pub text: String,
    /// Whether it is delivered into the session, rather than waiting to be read.
    pub wake: bool,
    /// The message that it replies to.
    pub reply_to: Option<RecordId>,
    /// The question whose saved answer it passes on.
    pub forwards: Option<RecordId>,
}

impl Message {
    /// What a woken agent is given. The heading comes first, so the text cannot start a slash
    /// command; anyone else's lines are quoted, so they cannot forge a heading of the owner's.
    pub(crate) fn envelope(&self, id: RecordId) -> String {
        let sender = match &self.from {
            Party::Owner => {
                return format!("[Delegator message {id} from the owner]\n{}", self.text);
            }
            Party::Session { name, .. } => format!("the agent session {:?}", name.as_str()),
            Party::Program { label, .. } => format!("the program {:?}", label.as_str()),
        };
        let heading = format!("[Delegator message {id} from {sender}, not from the owner]");
        heading + &quoted(&self.text)
    }
}

/// Someone else's text for an agent to read, with each line on a new line and behind a `>`.
pub(crate) fn quoted(text: &str) -> String {
    text.replace("\r\n", "\n").split(LINE_BREAKS).flat_map(|line| ["\n> ", line]).collect()
}

/// Whatever a model may read as the start of a new line.
pub(crate) const LINE_BREAKS: [char; 7] =
    ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

/// A note on a project's board. It is never written to any agent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct BoardNote {
    /// The board.
    pub project: Project,
    /// The task that it is about, if any.
    pub task: Option<Task>,
    /// Who posted it.
    pub from: Party,
    /// What it says.
    pub text: String,
}
