//! What queries and commands give back.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::{
    event::{Entry, Event},
    id::{Id, LaunchId, RecordId, SessionId},
    limits::QUIET_AFTER,
    model::{
        authority::{Actor, Credential, Scopes},
        message::BoardNote,
        record::{Kind, Record, Transport},
        session::{Ending, Generation, Liveness, Process, Profile, Session, Status},
        stage::Stage,
    },
    name::{NativeSession, SessionName},
    query::{
        history::HistoryEntry, launch::LaunchView, record::RecordView, revocation::Revocation,
    },
    state::State,
    time::Timestamp,
};

/// The result of a query, or the subject of a command. `try_into` gives the type inside.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum View {
    /// Nothing to show.
    Done,
    /// One record.
    Record(Box<RecordView>),
    /// One record as its events leave it, with what a history reader needs.
    Trail(Box<Record>),
    /// Several records.
    Records(Vec<RecordView>),
    /// A page of past records.
    Page(Page),
    /// What needs the owner.
    Inbox(Vec<InboxItem>),
    /// One session.
    Session(Box<SessionView>),
    /// Several sessions.
    Sessions(Vec<SessionView>),
    /// What an agent has said.
    History(Vec<HistoryEntry>),
    /// One board note.
    Note(Box<NoteView>),
    /// Board notes.
    Board(Vec<NoteView>),
    /// One identity receipt.
    Launch(Box<LaunchView>),
    /// Several identity receipts.
    Launches(Vec<LaunchView>),
    /// One credential.
    Credential(Box<Credential>),
    /// Several credentials.
    Credentials(Vec<Credential>),
    /// What a bridge has to do.
    Work(Work),
    /// What rests on a credential.
    Revocation(Box<Revocation>),
}

impl View {
    /// Changes when the view does. It compares only with others from the same program.
    pub fn fingerprint(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// The subject to give [`Touched::concerns`](crate::Touched::concerns), which says whether a
    /// commit may have changed this view; none if any event can.
    pub fn interest(&self) -> Option<Id> {
        match self {
            Self::Record(record) => Some(record.id.0),
            Self::Launch(launch) => Some(launch.id.0),
            Self::Work(work) => Some(work.transport.session.0),
            _ => None,
        }
    }
}

macro_rules! unwrap_views {
    ($($variant:ident($value:ident) => $inner:ty = $unwrapped:expr,)*) => {$(
        impl TryFrom<View> for $inner {
            type Error = View;

            fn try_from(view: View) -> Result<Self, View> {
                match view {
                    View::$variant($value) => Ok($unwrapped),
                    other => Err(other),
                }
            }
        }
    )*};
}

unwrap_views! {
    Record(one) => RecordView = *one,
    Trail(one) => Record = *one,
    Records(all) => Vec<RecordView> = all,
    Page(page) => Page = page,
    Inbox(all) => Vec<InboxItem> = all,
    Session(one) => SessionView = *one,
    Sessions(all) => Vec<SessionView> = all,
    History(all) => Vec<HistoryEntry> = all,
    Note(one) => NoteView = *one,
    Board(all) => Vec<NoteView> = all,
    Launch(one) => LaunchView = *one,
    Launches(all) => Vec<LaunchView> = all,
    Credential(one) => Credential = *one,
    Credentials(all) => Vec<Credential> = all,
    Work(work) => Work = work,
    Revocation(one) => Revocation = *one,
}

/// Some past records, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Page {
    /// The records.
    pub records: Vec<RecordView>,
    /// The cursor for the page before, if there may be one.
    pub earlier: Option<u64>,
}

/// Something that needs the owner. In JSON, `kind` tells them apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum InboxItem {
    /// A pending request, an Uncertain delivery, or mail.
    Record(Box<RecordView>),
    /// A bridge that waits for its grant or its start signal.
    Bridge(Box<LaunchView>),
}

impl InboxItem {
    /// When it began to wait.
    pub fn created_at(&self) -> Timestamp {
        match self {
            Self::Record(record) => record.created_at,
            Self::Bridge(launch) => launch.created_at,
        }
    }
}

/// A session as it stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionView {
    /// Its id.
    pub id: SessionId,
    /// Its name.
    pub name: SessionName,
    /// Where it runs.
    #[serde(flatten)]
    pub profile: Profile,
    /// Whether an agent may still be running it.
    pub open: bool,
    /// Whether it only reports. An observed session is never answerable.
    pub observed: bool,
    /// Its latest generation's number; none if it is observed.
    pub generation: Option<u32>,
    /// Where that generation stands.
    pub state: Option<Liveness>,
    /// How that generation ended.
    pub ending: Option<Ending>,
    /// That generation's identity receipt and grant.
    pub launch: Option<LaunchId>,
    /// What that generation was granted.
    pub scopes: Scopes,
    /// What it was last seen doing.
    pub status: Status,
    /// When it was last seen.
    pub active_at: Timestamp,
    /// Whether it is in a turn, asks nothing, and has been silent for five minutes.
    pub quiet: bool,
    /// How many of its requests await the owner.
    pub pending: usize,
    /// Lines of output that were too long to read.
    pub gaps: u32,
    /// The provider's own id for it.
    pub native: Option<NativeSession>,
    /// Where the provider keeps its history.
    pub history: Option<String>,
    /// Its bridge's process.
    pub bridge_process: Option<Process>,
    /// Its agent's process.
    pub agent_process: Option<Process>,
    /// Texts of its agent that could not be captured.
    #[serde(default)]
    pub skipped_texts: u64,
    /// The log position at which it was last opened, by which listings are paged.
    #[serde(default)]
    pub seq: u64,
    /// The identity receipt of its last generation whose agent took its settings and became ready.
    #[serde(default)]
    pub ready_launch: Option<LaunchId>,
}

impl SessionView {
    pub(crate) fn new(state: &State, session: &Session, now: Timestamp) -> Self {
        let latest = session.generations.last().filter(|_| !session.observed);
        let open = state.open_of(Some(session.id));
        let pending = open.filter(|record| record.stage == Stage::Pending).count();
        let silent =
            session.status == Status::Working && now.since(session.active_at) >= QUIET_AFTER;
        Self {
            id: session.id,
            name: session.name.clone(),
            profile: session.profile.clone(),
            open: session.is_open(),
            observed: session.observed,
            generation: latest.map(|generation| generation.number),
            state: latest.map(|generation| generation.liveness),
            ending: latest.and_then(|generation| generation.ending.clone()),
            launch: latest.map(|generation| generation.charter.launch),
            scopes: latest.map(|generation| generation.charter.scopes.clone()).unwrap_or_default(),
            status: if session.is_open() { session.status } else { Status::Exited },
            active_at: session.active_at,
            quiet: silent && pending == 0 && session.running().is_some(),
            pending,
            gaps: session.gaps,
            skipped_texts: session.skipped_texts,
            seq: session.seq,
            ready_launch: session.taken_launch.filter(|_| !session.observed),
            native: session.native.clone(),
            history: session.history.clone(),
            bridge_process: latest.and_then(|generation| generation.charter.process.clone()),
            agent_process: latest
                .map_or(&session.observed_process, |generation| &generation.agent_process)
                .clone(),
        }
    }

    /// Its latest generation, unless it is observed.
    pub fn transport(&self) -> Option<Transport> {
        self.generation.map(|generation| Transport { session: self.id, generation })
    }
}

/// A note on a board.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NoteView {
    /// Its position in the log.
    pub seq: u64,
    /// When it was posted.
    pub at: Timestamp,
    /// The credential that posted it.
    pub by: Actor,
    /// The note.
    #[serde(flatten)]
    pub note: BoardNote,
}

impl NoteView {
    pub(crate) fn new(entry: &Entry) -> Option<Self> {
        match &entry.event {
            Event::Posted(note) => Some(Self {
                seq: entry.seq,
                at: entry.at,
                by: entry.by.clone(),
                note: note.clone(),
            }),
            _ => None,
        }
    }
}

/// What a generation's bridge has to do. It is a state and not a message, so losing or repeating
/// one does no harm.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Work {
    /// The generation.
    pub transport: Transport,
    /// Where it stands. Once it is fenced or ended, the bridge stops its agent.
    pub state: Liveness,
    /// How often the owner has asked to interrupt it.
    pub interrupts: u32,
    /// The replies and messages that wait for a claim, oldest first.
    pub ready: Vec<Ready>,
    /// Replies that were cancelled, given anew, claimed, and not yet acknowledged. A bridge that has
    /// not written one claims it again, for the reason told at [`WriteGuard`](crate::WriteGuard).
    pub contested: Vec<Ready>,
}

/// A reply or message that waits for its bridge's claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ready {
    /// The record.
    pub record: RecordId,
    /// Its kind.
    pub kind: Kind,
    /// Rises when a reply is cancelled and given anew; see [`WriteGuard`](crate::WriteGuard).
    pub round: usize,
}

impl Work {
    pub(crate) fn new(state: &State, transport: Transport, generation: &Generation) -> Self {
        let listed = |suits: fn(&Record) -> bool| {
            let records = state
                .open_on(transport)
                .filter(|record| suits(record) && generation.takes_deliveries());
            records
                .map(|record| Ready {
                    record: record.id,
                    kind: record.kind(),
                    round: record.receipts.len(),
                })
                .collect()
        };
        Self {
            transport,
            state: generation.liveness,
            interrupts: generation.interrupts,
            ready: listed(Record::is_claimable),
            contested: listed(Record::is_contested),
        }
    }
}
