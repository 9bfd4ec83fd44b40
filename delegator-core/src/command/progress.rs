//! What the commands carry that tell how a session's work is going, and that deal with its stop.

use serde::{Deserialize, Serialize};

use crate::{
    id::{RecordId, SessionId, StopId},
    model::{
        moment::{Call, CallEnd},
        session::{Process, Profile, Status},
        stop::{EndCause, Manner, TurnEnd},
        terminal::TerminalRoute,
    },
    name::NativeSession,
};

/// Something that a bridge or a hook has learned about its session. A long text is cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum News {
    /// A bridge says how it works. From then on it must say how each turn ends.
    Announced(Manner),
    /// A turn ended. It is a stop once the session is idle.
    TurnEnded(TurnEnd),
    /// The agent cannot reach its model, for this reason, and is trying again; none once it has.
    Retrying(Option<String>),
    /// What the prompt in the agent's own terminal is about. It needs `history`. From a bridge, it also says
    /// what [`WaitsInTerminal`](Self::WaitsInTerminal) does.
    AskedInTerminal(String),
    /// The git branch of its folder; none if it has none.
    OnBranch(Option<String>),
    /// The agent has left plan mode.
    LeftPlanMode,
    /// A bridge's agent has its terminal UI open by this route; none once that has been left.
    Terminal(Option<TerminalRoute>),
    /// A bridge's agent shows a prompt that only its terminal can answer, until it is next seen working
    /// or idle.
    WaitsInTerminal,
    /// The owner was typing in the agent's terminal as its turn ended. It follows that news.
    Attended,
}

/// A bridge's news.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Telling {
    /// The news.
    pub news: News,
}

impl From<News> for super::Command {
    fn from(news: News) -> Self {
        Self::Tell(Box::new(Telling { news }))
    }
}

/// An observed session's status, with whatever else its hook was told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reporting {
    /// Where it runs.
    pub profile: Profile,
    /// The provider's id for it.
    pub native: NativeSession,
    /// Where the provider keeps its history.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub history: Option<String>,
    /// What it is doing.
    pub status: Status,
    /// Its process, if known.
    pub process: Option<Process>,
    /// What else is new.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NEWS_MAX)))]
    pub news: Vec<News>,
}

impl Reporting {
    /// A status with nothing beside it.
    pub fn new(profile: Profile, native: NativeSession, status: Status) -> Self {
        Self { profile, native, history: None, status, process: None, news: Vec::new() }
    }
}

/// How and why an agent's process ended. A long text is cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Exiting {
    /// Why it ended. For a generation that its owner has fenced, the cause is always that.
    pub cause: EndCause,
    /// How its process ended.
    pub detail: String,
    /// What went wrong, if that says more than `detail`.
    pub failure: Option<String>,
}

impl Exiting {
    /// An exit with no more to say.
    pub fn new(cause: EndCause, detail: impl Into<String>) -> Self {
        Self { cause, detail: detail.into(), failure: None }
    }
}

/// A prompt that an agent was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Prompting {
    /// Its session.
    pub session: SessionId,
    /// The prompt.
    #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::TEXT_BYTES_MAX)))]
    pub text: String,
}

impl Prompting {
    /// This prompt of this session.
    pub fn new(session: SessionId, text: impl Into<String>) -> Self {
        Self { session, text: text.into() }
    }
}

/// An action that has begun or ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Acting {
    /// Its session.
    pub session: SessionId,
    /// The action.
    pub call: Call,
    /// What came of it; none as it begins.
    pub end: Option<CallEnd>,
    /// Whether the agent asked first.
    pub asked: Asked,
}

impl Acting {
    /// An action that has begun.
    pub fn new(session: SessionId, call: Call) -> Self {
        Self { session, call, end: None, asked: Asked::Unknown }
    }
}

/// Whether an agent asked before it acted. Who replied, and how, is for the log to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Asked {
    /// Its bridge cannot tell.
    Unknown,
    /// It did not ask.
    No,
    /// It asked by this permission.
    By(RecordId),
    /// Only its own terminal was asked, and the provider says that someone decided there.
    InTerminal {
        /// Whether they allowed it, rather than denied it.
        allowed: bool,
    },
}

/// A session's stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AboutStop {
    /// The session.
    pub session: SessionId,
    /// The stop that the owner saw, so that no later one is meant; none for whichever it has.
    pub stop: Option<StopId>,
}

impl AboutStop {
    /// This stop of this session.
    pub fn new(session: SessionId, stop: Option<StopId>) -> Self {
        Self { session, stop }
    }
}

/// An observed session whose process is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Missing {
    /// The session.
    pub session: SessionId,
}

impl Missing {
    /// This session.
    pub fn new(session: SessionId) -> Self {
        Self { session }
    }
}

/// A look for things whose time has run out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tidying {}
