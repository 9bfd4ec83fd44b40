//! Why a command or query was turned down.

use serde::{Deserialize, Serialize};

use crate::{
    id::{Id, RecordId, SessionId},
    model::{authority::Scope, record::Kind, stage::Stage},
    name::{Device, NativeSession, Person, Project, SessionName, Task},
    time::Timestamp,
};

/// A refusal. Nothing was saved. In JSON, the variant's name is the error's `code`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it and its fields")]
pub enum Refusal {
    #[error("this token is not a credential here")]
    UnknownCredential,
    #[error("this credential has been revoked")]
    CredentialRevoked,
    #[error("this credential expired at {at}")]
    CredentialExpired { at: Timestamp },
    #[error("this needs the `{scope}` scope, which the credential lacks")]
    MissingScope { scope: Scope },
    #[error("the credential works only in project {project}")]
    OutsideProject { project: Project },
    #[error("the credential acts only as its own session")]
    OutsideSession,
    #[error("only the bridge of the generation that owns this channel may do that")]
    NotOwningChannel,
    #[error("only the program that holds the ledger may do that")]
    HostOnly,
    #[error("those terms cannot be given: {reason}")]
    InvalidTerms { reason: String },

    #[error("nothing here has the id {id}")]
    UnknownId { id: String },
    #[error("{prefix} is the start of several ids: {}", matches.iter().map(Id::to_string).collect::<Vec<_>>().join(", "))]
    AmbiguousId { prefix: String, matches: Vec<Id> },
    #[error("this id was already used for other content")]
    IdConflict,
    #[error("a message needs an id from its sender, so that a retry cannot send it twice")]
    MissingRequestId,
    #[error("{what} is {size}, over the limit of {limit}")]
    TooLarge { what: String, size: usize, limit: usize },
    #[error("{what} is blank")]
    Blank { what: String },

    #[error("this is a {is}, and that works only on a {needs}")]
    WrongKind { is: Kind, needs: Kind },
    #[error("this {kind} is {}{}", spaced(stage.as_str()), why.as_ref().map(|why| format!(": {why}")).unwrap_or_default())]
    WrongStage { kind: Kind, stage: Stage, why: Option<String> },
    #[error("the answer is for revision {given}, but the question is at revision {current}")]
    WrongRevision { given: u32, current: u32 },
    #[error("the question has {fields} field(s), and the answer covers {given}")]
    IncompleteAnswer { fields: usize, given: usize },
    #[error("field {field}: {reason}")]
    InvalidAnswer { field: usize, reason: String },
    #[error("the answer is {bytes} bytes, and this agent passes only {limit} to its model whole")]
    AnswerTooLong { bytes: usize, limit: usize },
    #[error("the agent offers no such choice; it has {choices}")]
    UnknownChoice { choices: usize },
    #[error("the agent offers no way to allow this only once")]
    ChoiceNeeded,
    #[error("another claim holds this delivery")]
    AlreadyClaimed,
    #[error("only what the provider's own history shows can settle a record")]
    NotEvidence,
    #[error("that session runs on {device}, so its history and processes are there")]
    WrongDevice { device: Device },
    #[error("this cannot be forwarded: {reason}")]
    NotForwardable { reason: String },

    #[error("no session is named {name}")]
    UnknownSession { name: String },
    #[error("sessions in several projects are named {name}")]
    AmbiguousSession { name: SessionName },
    #[error("the name {name} is taken in this project")]
    NameTaken { name: SessionName },
    #[error("session {name} is still running")]
    SessionRunning { name: SessionName },
    #[error("session {name} has been ended")]
    SessionEnded { name: SessionName, session: SessionId },
    #[error("session {name} is only observed, so nothing can be delivered into it")]
    SessionObserved { name: SessionName },
    #[error("session {name} is only observed, and is never taken over silently")]
    AdoptionNeeded { name: SessionName },
    #[error("the session's record {record} is still uncertain")]
    UncertainDelivery { record: RecordId },
    #[error("that session cannot be resumed: {reason}")]
    NotResumable { reason: String },
    #[error("the agent announced session {announced}, not {expected}")]
    WrongNativeSession { expected: NativeSession, announced: NativeSession },

    #[error(
        "compatible executable: version {version} is not tested and has not passed a check here"
    )]
    IncompatibleExecutable { version: String },
    #[error("private config: {reason}")]
    UnreviewedConfig { reason: String },
    #[error("identity receipt: this bridge has presented none")]
    NoIdentityReceipt,
    #[error("identity receipt: the {what} changed after the receipt was made")]
    IdentityChanged { what: String },
    #[error("fresh grant: the owner has issued none")]
    NoGrant,
    #[error("fresh grant: it expired at {at}")]
    GrantExpired { at: Timestamp },
    #[error("fresh grant: it has already been used")]
    GrantUsed,
    #[error("fresh grant: it has been revoked")]
    GrantRevoked,
    #[error("start signal: the owner has not given it")]
    NoStartSignal,

    #[error("no open session in project {project} is named {name}")]
    UnknownRecipient { project: Project, name: SessionName },
    #[error("{name} is in project {project}")]
    WrongProject { name: SessionName, project: Project },
    #[error("{name} is not working on task {task}")]
    WrongTask { name: SessionName, task: Task },
    #[error("the name {name} belongs to another session than the one given")]
    WrongSession { name: SessionName },
    #[error("that message was not sent to you")]
    NotRecipient,
    #[error("{name} has been woken too often: {limit}")]
    WakeLimit { name: SessionName, limit: String },
    #[error("{limit} of your messages to {name} are still unacknowledged")]
    MailboxFull { name: SessionName, limit: usize },
    #[error(transparent)]
    TooManyRequests(TooManyRequests),
    #[error(transparent)]
    LimitReached(LimitReached),
    #[error(transparent)]
    NoPlan(NoPlan),
    #[error(transparent)]
    NoRemoteInterrupt(NoRemoteInterrupt),
    #[error(transparent)]
    NotIdle(NotIdle),
    #[error(transparent)]
    NotErasable(NotErasable),
    #[error(transparent)]
    OutsideDevice(OutsideDevice),
    #[error(transparent)]
    UnknownPerson(UnknownPerson),
}

/// A credential that is bound to one device was used for another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("the credential works only for device {device}, and this is {given}")]
#[non_exhaustive]
pub struct OutsideDevice {
    /// The device that it is bound to.
    pub device: Device,
    /// The one that it was used for.
    pub given: Device,
}

/// Nothing that is open belongs to a person, or rests on a credential of theirs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("{person} has no credential here, and nothing rests on an earlier one")]
#[non_exhaustive]
pub struct UnknownPerson {
    /// The name that was given.
    pub person: Person,
}

/// Some text cannot be erased, or not yet (R16).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("it cannot be erased: {reason}")]
#[non_exhaustive]
pub struct NotErasable {
    /// Why not.
    pub reason: String,
    /// Whether it is only because what holds the text is still open.
    #[serde(default)]
    pub is_open: bool,
}

impl NotErasable {
    /// The refusal for this reason.
    pub fn refusal(reason: impl Into<String>) -> Refusal {
        Refusal::NotErasable(Self { reason: reason.into(), is_open: false })
    }

    pub(crate) fn while_open(reason: String) -> Refusal {
        Refusal::NotErasable(Self { reason, is_open: true })
    }
}

/// A session runs in a terminal UI that only its own keyboard can interrupt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("{name} runs in its own terminal, which takes no interrupt from elsewhere")]
#[non_exhaustive]
pub struct NoRemoteInterrupt {
    /// The session.
    pub name: SessionName,
}

impl NoRemoteInterrupt {
    /// The refusal for this session.
    pub fn new(name: SessionName) -> Self {
        Self { name }
    }
}

/// A session cannot be handed to another process now, because work or a request would be lost.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("{name} can be handed over only while it is idle, and {reason}")]
#[non_exhaustive]
pub struct NotIdle {
    /// The session.
    pub name: SessionName,
    /// What it is doing.
    pub reason: String,
}

impl NotIdle {
    /// The refusal for this session.
    pub fn new(name: SessionName, reason: impl Into<String>) -> Self {
        Self { name, reason: reason.into() }
    }
}

/// An agent has as many requests as one generation may have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("the agent already has {limit} requests {}", if *waiting { "waiting" } else { "open" })]
#[non_exhaustive]
pub struct TooManyRequests {
    /// The limit that it has reached.
    pub limit: usize,
    /// Whether that is the limit on requests that wait for a reply, rather than on all open ones.
    pub waiting: bool,
}

impl TooManyRequests {
    /// The refusal for this limit.
    pub fn new(limit: usize, waiting: bool) -> Self {
        Self { limit, waiting }
    }
}

super::words! {
    /// Something that the ledger keeps in memory, and so has only so much of.
    Bounded, "a bounded thing" {
        /// Open questions, permissions and messages.
        OpenRecords = "open_records",
        /// The text of those records.
        BytesOfOpenRecords = "bytes_of_open_records",
        /// Identity receipts that have not yet begun a generation.
        WaitingBridges = "waiting_bridges",
        /// Sessions that a bridge runs.
        RunningSessions = "running_sessions",
        /// Open sessions that only report.
        ObservedSessions = "observed_sessions",
        /// Credentials that have not been revoked.
        Credentials = "credentials",
        /// Generations of one session.
        GenerationsOfOneSession = "generations_of_one_session",
        /// A bridge's evidence about one record.
        PiecesOfEvidenceForOneRecord = "pieces_of_evidence_for_one_record",
        /// Receipts and remarks of one record.
        LinesOnOneTrail = "lines_on_one_trail",
        /// Ended sessions whose stops have not been dismissed.
        StopsOfEndedSessions = "stops_of_ended_sessions",
    }
}

/// There is no room for more of something. [`limits`](crate::limits) has the figures.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error(
    "the limit of {limit} {} is reached{}",
    spaced(what.as_str()),
    project.as_ref().map(|project| format!(" in project {project}")).unwrap_or_default()
)]
#[non_exhaustive]
pub struct LimitReached {
    /// What there is too much of.
    pub what: Bounded,
    /// The limit.
    pub limit: usize,
    /// The project, if the limit is that of one project.
    pub project: Option<Project>,
}

impl LimitReached {
    /// The refusal for a limit that is not one project's.
    pub fn new(what: Bounded, limit: usize) -> Self {
        Self { what, limit, project: None }
    }
}

/// A session has no plan that waits to be carried out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("{name} has no such plan waiting to be carried out")]
#[non_exhaustive]
pub struct NoPlan {
    /// The session.
    pub name: SessionName,
}

impl NoPlan {
    /// The refusal for this session.
    pub fn new(name: SessionName) -> Self {
        Self { name }
    }
}

pub(crate) fn within_limit(what: &str, size: usize, limit: usize) -> Result<(), Refusal> {
    if size > limit { Err(Refusal::TooLarge { what: what.into(), size, limit }) } else { Ok(()) }
}

/// A word of JSON's, such as `not_delivered`, as part of a sentence.
fn spaced(word: &str) -> String {
    word.replace('_', " ")
}
