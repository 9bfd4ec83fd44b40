//! What the log holds. Postcard stores variants by position: append, never reorder.

use serde::{Deserialize, Serialize};

use crate::{
    id::{ClaimId, CredentialId, Id, LaunchId, RecordId, SessionId},
    model::{
        authority::{Actor, Terms},
        circumstance::Circumstance,
        erasure::{Erasure, Rechaining},
        evidence::Evidence,
        launch::{Grant, Identity, Setting},
        message::BoardNote,
        moment::Moment,
        permission::ActionOutcome,
        record::{Opening, Reply, Transport},
        session::{Charter, Ending, Liveness, Process, Profile, Status},
        stage::Step,
        stop::{Departure, Manner, TurnEnd},
        terminal::{TerminalReply, TerminalRoute},
    },
    name::{Device, NativeSession, Person, SessionName},
    time::Timestamp,
};

/// One event, with its place in the log, its time and its author.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Entry {
    /// Its position. The first entry is 1, and there are no gaps.
    pub seq: u64,
    /// When, by the ledger's clock.
    pub at: Timestamp,
    /// Who caused it.
    pub by: Actor,
    /// The sender's id for the command, on the first entry that the command caused (R10).
    pub request: Option<Id>,
    /// What happened.
    pub event: Event,
}

/// A fact about one subject. Each subject's state is a fold of its own events alone, which is what
/// lets a closed one be dropped from memory and read back on demand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// About a question, permission or message.
    Record {
        /// The record's id.
        id: RecordId,
        /// What happened.
        change: RecordChange,
        /// The stage that was decided, if it changed.
        step: Option<Step>,
    },
    /// About a session.
    Session {
        /// The session's id.
        id: SessionId,
        /// What happened.
        change: SessionChange,
    },
    /// About an identity receipt and its grant.
    Launch {
        /// The identity receipt's id.
        id: LaunchId,
        /// What happened.
        change: LaunchChange,
    },
    /// About a credential.
    Credential {
        /// The credential's id.
        id: CredentialId,
        /// What happened.
        change: CredentialChange,
    },
    /// A note was put on a board.
    Posted(BoardNote),
    /// An agent finished a piece of text.
    Captured {
        /// Its session.
        session: SessionId,
        /// The sub-agent that said it; none for the main thread.
        thread: Option<String>,
        /// What it said.
        text: String,
    },
    /// An agent was given a prompt, or acted.
    Happened {
        /// Its session.
        session: SessionId,
        /// What happened.
        moment: Box<Moment>,
    },
    /// The owner erased some earlier texts (R16).
    Erased(Box<Erasure>),
    /// Every entry before this one was chained anew, so that its texts can be erased.
    Rechained(Rechaining),
}

/// What can happen to a record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecordChange {
    /// An agent asked, or a message was sent.
    Opened(Box<Opening>),
    /// The owner replied. Any secret is concealed.
    Replied(Reply),
    /// The owner cancelled an unclaimed reply.
    ReplyDropped,
    /// The owning bridge claimed the one write.
    Claimed(ClaimId),
    /// Evidence arrived.
    Observed {
        /// The evidence.
        evidence: Evidence,
        /// What it shows about the action, if anything.
        outcome: Option<ActionOutcome>,
    },
    /// It moved for a reason that is not evidence, given in words.
    Moved(Option<String>),
    /// The owner asked to cancel after the claim.
    CancelRequested,
    /// Its answer was passed on as this message.
    Forwarded(RecordId),
    /// What the provider said about a permission's action. It follows `Opened` in the same commit.
    Described(Vec<Circumstance>),
    /// The refusal that precedes this in the same commit came from a cancel.
    DeclinedByCancel,
    /// Its bridge has seen entries that this log has lost, so it may have been replied to and written.
    Doubted,
    /// Its recipient was given this long message up to this byte, which is short of its end.
    PartRead(u64),
    /// Its agent is to leave plan mode with this message. It follows `Opened` in the same commit.
    EndsPlanMode,
    /// The reply that was given in the agent's own terminal. It follows the evidence of that in the
    /// same commit.
    RepliedInTerminal(TerminalReply),
    /// This entry's credential is this person's. It is among the last entries of each command by which
    /// they change a record, so that the record's own entries, and so its proof, name them (R15).
    ByPerson(Person),
}

/// What can happen to a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionChange {
    /// It was first seen, or opened again under this name and profile.
    Opened {
        /// Its name.
        name: SessionName,
        /// Where it runs.
        profile: Box<Profile>,
        /// Whether it only reports.
        observed: bool,
    },
    /// Its next generation began.
    Began(Box<Charter>),
    /// The generation's agent process started.
    Spawned(Process),
    /// The provider named it.
    Bound {
        /// The provider's id.
        native: NativeSession,
        /// Where the provider keeps its history.
        history: Option<String>,
    },
    /// It was seen doing something.
    Seen {
        /// What it was seen doing.
        status: Status,
        /// An observed agent's process.
        process: Option<Process>,
    },
    /// Its generation became live, unreachable or fenced.
    Became(Liveness),
    /// A generation ended, or one that the owner declared ended was proved so.
    Ended {
        /// The generation's number.
        generation: u32,
        /// How it ended, and whether that is proved.
        ending: Ending,
    },
    /// The owner asked to interrupt its turn.
    InterruptRequested,
    /// A line of output was too long to read, and was skipped.
    Gap {
        /// The line's length.
        bytes: u64,
    },
    /// A wake message was saved for it.
    Woken {
        /// Whether the owner sent it.
        by_owner: bool,
    },
    /// Some of what its agent said was not captured.
    Skipped {
        /// How many history entries that would have been.
        texts: u64,
        /// Their length.
        bytes: u64,
    },
    /// Its generation ended before the agent took its settings, so it has this earlier profile again.
    Reverted(Box<Profile>),
    /// Its generation's bridge said how it works.
    Announced(Manner),
    /// A turn ended.
    TurnEnded(TurnEnd),
    /// Its agent cannot reach its model, for this reason, and is trying again; none once it has.
    Retrying(Option<String>),
    /// What the prompt in its agent's own terminal is about.
    AskedInTerminal(String),
    /// Its folder was seen on this git branch, or on none.
    OnBranch(Option<String>),
    /// Its agent left plan mode.
    LeftPlanMode,
    /// The start of its first prompt. It follows that prompt in the same commit.
    Titled(String),
    /// The owner dismissed its stop.
    Dismissed {
        /// Whether the session had ended.
        ended: bool,
    },
    /// Why it closed. It follows the end in the same commit.
    Departed(Box<Departure>),
    /// It had ended, and its stop was the oldest of more than its project may keep.
    StopDisplaced,
    /// Its agent's terminal UI was opened by this route; none if it was left.
    Terminal(Option<TerminalRoute>),
    /// Its terminal moved on to another conversation, which is the session's own from here on (R4).
    Switched {
        /// The provider's id for that conversation.
        native: NativeSession,
        /// Where the provider keeps its history.
        history: Option<String>,
    },
    /// Its owner was typing in its terminal as its last turn ended.
    Attended,
    /// Its generation was fenced only so that the next can take its place. It follows that in the same
    /// commit.
    HandsOver,
}

impl SessionChange {
    /// Whether it comes with every turn, and leaves nothing that the next [`Departure`] does not repeat.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::Seen { status, .. } => *status != Status::Exited,
            Self::Dismissed { ended } => !ended,
            Self::TurnEnded(_)
            | Self::Retrying(_)
            | Self::AskedInTerminal(_)
            | Self::Attended
            | Self::Woken { .. } => true,
            _ => false,
        }
    }
}

/// What can happen to an identity receipt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LaunchChange {
    /// A bridge showed what it would start.
    Presented(Box<Identity>),
    /// The owner granted it.
    Granted(Grant),
    /// The owner gave the start signal.
    Started,
    /// It began this generation.
    Used(Transport),
    /// It was revoked.
    Revoked,
    /// How its agent would be run. It follows `Presented` in the same commit.
    Described(Vec<Setting>),
    /// Its bridge waits in this process. It follows `Described` in the same commit.
    HeldBy(Process),
}

/// What can happen to a credential.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CredentialChange {
    /// It was issued.
    Issued(Terms),
    /// It was revoked.
    Revoked,
    /// It is a login of the inbox page. It follows `Issued` in the same commit.
    MarkedAsLogin,
    /// Its time ran out. Unlike a revocation, this ends nothing that it started.
    Expired,
    /// It is this person's. It follows `Issued` in the same commit.
    HeldBy(Person),
    /// It works only for this device. It follows `Issued` in the same commit.
    BoundTo(Device),
}

impl Event {
    /// The record, session, launch or credential that it changes.
    pub fn subject(&self) -> Option<Id> {
        match self {
            Self::Record { id, .. } => Some(id.0),
            Self::Session { id, .. } => Some(id.0),
            Self::Launch { id, .. } => Some(id.0),
            Self::Credential { id, .. } => Some(id.0),
            Self::Posted(_)
            | Self::Captured { .. }
            | Self::Happened { .. }
            | Self::Erased(_)
            | Self::Rechained(_) => None,
        }
    }
}
