//! The sans-IO contract between a bridge and one agent's protocol.

use delegator_core::{
    Call, CallEnd, Circumstance, Evidence, NativeRequest, NativeSession, RecordId, Reply,
    TerminalReply, TerminalRoute, TurnOutcome,
};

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

    /// Like [`message`](Self::message), and the agent leaves plan mode with it. By default it is a
    /// message like any other.
    ///
    /// # Errors
    ///
    /// As `message`.
    fn message_ending_plan_mode(
        &mut self,
        record: RecordId,
        text: &str,
    ) -> Result<Vec<Output>, Undeliverable> {
        self.message(record, text)
    }

    /// Whether it gives [`Output::Acted`] for everything that the agent does. By default it does not,
    /// and a search of the log then names the session as one of which it cannot be sure.
    fn reports_every_action(&self) -> bool {
        false
    }

    /// Interrupts the running turn, if there is one, and drops the messages that wait behind it.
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
    /// A turn failed. The session is still usable. It stands in the place of
    /// [`TurnEnded`](Self::TurnEnded).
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
    /// A turn of the main thread ended, other than by failing. Give it before [`Idle`](Self::Idle), or
    /// the log says that nothing shows how the turn went (R14).
    TurnEnded(TurnOutcome),
    /// The main thread proposes this plan, and will wait for
    /// [`message_ending_plan_mode`](Codec::message_ending_plan_mode) to carry it out.
    ProposedPlan(String),
    /// The agent has left the plan mode that it was started in.
    LeftPlanMode,
    /// The agent cannot reach its model, for this reason, and is trying again; none once it has. Its
    /// next words, action or request say that too.
    Retrying(Option<String>),
    /// An action began or ended, whether or not the agent asked first.
    Acted(Box<Act>),
    /// The agent's terminal UI is open, by this route; none once it has been left.
    Terminal(Option<TerminalRoute>),
    /// A request was settled in the agent's own terminal. A reply that was written for it has lost, and
    /// none is written from now on (R15). Evidence about its action may follow.
    AnsweredInTerminal {
        /// The request's key.
        key: String,
        /// What shows that. Its fact is [`AnsweredInTerminal`](delegator_core::Fact::AnsweredInTerminal).
        evidence: Evidence,
        /// The reply that was given there.
        reply: TerminalReply,
    },
    /// The agent shows a prompt about this, which only its terminal can answer; none once it does not.
    AskedInTerminal(Option<String>),
    /// The agent was given this prompt in its terminal.
    Prompted(String),
    /// The terminal has moved on to another conversation, to which messages go from now on (R4).
    Switched {
        /// The provider's id for it.
        native: NativeSession,
        /// Where the provider keeps its history, if the codec knows.
        history: Option<String>,
    },
}

/// The start or the end of an action, for the session's timeline. It moves no receipt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Act {
    /// The action. The bridge masks it and cuts it to size.
    pub call: Call,
    /// What came of it; none as it begins. Give the whole output: the bridge keeps its end.
    pub end: Option<CallEnd>,
    /// Whether the agent asked first.
    pub asked: AskedBy,
}

impl Act {
    /// An action that has begun.
    pub fn began(call: Call) -> Self {
        Self { call, end: None, asked: AskedBy::Unknown }
    }

    /// An action that has ended.
    pub fn ended(call: Call, end: CallEnd, asked: AskedBy) -> Self {
        Self { call, end: Some(end), asked }
    }
}

/// The request by which an agent asked to take an action.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AskedBy {
    /// The codec cannot tell whether there was one.
    Unknown,
    /// There was none.
    Nothing,
    /// The request with this key.
    Request(String),
    /// Only its terminal was asked, and someone decided there.
    Terminal {
        /// Whether they allowed it, rather than denied it.
        allowed: bool,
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
