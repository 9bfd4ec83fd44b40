//! The sans-IO contract between a bridge and one agent's protocol.

use delegator_core::{Circumstance, Evidence, NativeRequest, NativeSession, RecordId, Reply};

/// One agent's protocol, for one run of its process: frames in, observations out; replies in,
/// frames out. A frame is one line, without its line ending.
///
/// A bridge calls [`open`](Self::open) once, and then the others in any order. It carries out each
/// call's outputs in order before the next call. No frame may make a codec panic, or grow without
/// bound.
pub trait Codec: Send {
    /// Starts the handshake, which must lead to [`Output::Bound`] or [`Output::Failed`].
    /// By default the agent speaks first.
    fn open(&mut self) -> Vec<Output> {
        Vec::new()
    }

    /// Takes one frame from the agent.
    ///
    /// A request that the codec cannot carry gets its native refusal at once, and is reported as
    /// [`Ask::Unsupported`](delegator_core::Ask::Unsupported), so that the agent never hangs.
    fn read(&mut self, frame: &str) -> Vec<Output>;

    /// Encodes the owner's reply to the request with this key. `record` may serve as a native
    /// message id, where the reply travels as a message.
    ///
    /// # Errors
    ///
    /// If the request is no longer alive, or has had its reply. Nothing is then written.
    fn reply(
        &mut self,
        key: &str,
        record: RecordId,
        reply: &Reply,
    ) -> Result<Vec<Output>, Undeliverable>;

    /// Turns a live request down natively, allowing nothing, because it could not be recorded or
    /// relayed. It yields no evidence afterwards.
    fn refuse(&mut self, key: &str, reason: &str) -> Vec<Output>;

    /// Whether [`message`](Self::message) would work now. A bridge claims no message until it does.
    /// By default it never does.
    fn accepts_messages(&self) -> bool {
        false
    }

    /// Encodes plain text as a user's message. Its evidence has the key `record.to_string()`.
    ///
    /// # Errors
    ///
    /// If the agent takes no message now. Nothing is then written.
    fn message(&mut self, record: RecordId, text: &str) -> Result<Vec<Output>, Undeliverable> {
        let _ = (record, text);
        Err(Undeliverable("this agent takes no messages".into()))
    }

    /// Interrupts the running turn, if there is one.
    /// By default the protocol has no way to.
    fn interrupt(&mut self) -> Vec<Output> {
        Vec::new()
    }
}

/// Something that a codec asks its bridge to do or to record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// Write this frame, and a line ending, to the agent.
    Write(String),
    /// The handshake is done. It comes again if the agent later announces another session.
    Bound {
        /// The provider's id for the session.
        native: NativeSession,
        /// Where the provider keeps its history, if the codec knows.
        history: Option<String>,
    },
    /// The agent asks. Repeating an open key with the same content changes nothing; with other
    /// content it is the next revision.
    Asked(NativeRequest),
    /// Something was seen about a request or a message.
    Evidence {
        /// The request's or the message's key.
        key: String,
        /// What was seen.
        evidence: Evidence,
    },
    /// The stream cannot show whether a written reply was kept. Read the provider's history for it
    /// and record what that shows, and after that `then`.
    ConsultHistory {
        /// The request's key.
        key: String,
        /// How the turn ended.
        then: Evidence,
    },
    /// The agent finished a piece of text.
    Said {
        /// The sub-agent that said it; none for the main thread.
        thread: Option<String>,
        /// What it said.
        text: String,
    },
    /// The agent started to work.
    Working,
    /// The agent has no work left: its turn has ended, and so have its sub-agents.
    Idle,
    /// A turn failed. The session is still usable.
    TurnFailed(Failure),
    /// The session cannot go on. The bridge stops the agent.
    Failed(Failure),
    /// What the provider says about a permission's action, and what it withholds (R13). Give it just
    /// before that permission's [`Asked`](Self::Asked), in the same call.
    Circumstances {
        /// The request's key.
        key: String,
        /// What it says.
        circumstances: Vec<Circumstance>,
    },
}

/// Why a turn or a session failed, in the agent's own words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The agent has no working sign-in or key.
    #[error("the agent is not signed in: {0}")]
    NotSignedIn(String),
    /// Anything else.
    #[error("{0}")]
    Other(String),
}

/// Why a reply or message was not written, in words for the owner.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Undeliverable(pub String);
