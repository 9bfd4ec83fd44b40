//! What queries and commands give back.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::{
    event::{Entry, Event},
    id::{Id, RecordId},
    model::{
        authority::{Actor, Credential},
        message::BoardNote,
        record::{Kind, Record, Transport},
        session::{Generation, Liveness},
        stage::Stage,
        stop::StopReason,
    },
    name::Person,
    query::{
        counts::Counts, history::HistoryEntry, launch::LaunchView, record::RecordView,
        revocation::Revocation, session::SessionView, stop::StopView, timeline::TimelineEntry,
    },
    state::{State, lookup::Halt, reader::StateReader},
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
    /// A page of a session's timeline.
    Timeline(Vec<TimelineEntry>),
    /// How much is open.
    Counts(Box<Counts>),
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

    /// Whoever may list sessions, but not read their history, is shown none of their words.
    pub(crate) fn withhold_words(&mut self) {
        match self {
            Self::Session(session) => session.withhold_words(),
            Self::Sessions(sessions) => sessions.iter_mut().for_each(SessionView::withhold_words),
            _ => {}
        }
    }
}

/// A hub of the first release has only the agent's words to give.
impl TryFrom<View> for Vec<TimelineEntry> {
    type Error = View;

    fn try_from(view: View) -> Result<Self, View> {
        match view {
            View::Timeline(entries) => Ok(entries),
            View::History(said) => Ok(said.into_iter().map(Into::into).collect()),
            other => Err(other),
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
    Counts(one) => Counts = *one,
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
    /// An agent that has stopped. [`Listed::InboxWithStops`](crate::Listed::InboxWithStops) and
    /// [`Listed::Queue`](crate::Listed::Queue) have these.
    Stop(Box<StopView>),
}

crate::model::words! {
    /// Why an [`InboxItem`] needs the owner. They choose by these which ones notify them.
    Need, "a kind of notification" {
        /// A question is pending.
        Question = "question",
        /// A permission is pending.
        Permission = "permission",
        /// Mail has come.
        Message = "message",
        /// A delivery is Uncertain.
        Uncertain = "uncertain",
        /// A bridge waits for its grant or its start signal.
        Bridge = "bridge",
        /// An agent has finished its turn.
        Finished = "finished",
        /// An agent has failed.
        Failed = "failed",
        /// An agent was lost.
        Lost = "lost",
        /// An agent waits in its own terminal.
        InTerminal = "in_terminal",
    }
}

impl InboxItem {
    /// Why it needs the owner. A record that turns Uncertain needs them anew.
    pub fn need(&self) -> Need {
        match self {
            Self::Record(record) => match record.kind {
                _ if record.stage == Stage::Uncertain => Need::Uncertain,
                Kind::Question => Need::Question,
                Kind::Permission => Need::Permission,
                Kind::Message => Need::Message,
            },
            Self::Bridge(_) => Need::Bridge,
            Self::Stop(stop) => match stop.reason {
                StopReason::Finished => Need::Finished,
                StopReason::Failed => Need::Failed,
                StopReason::Lost => Need::Lost,
                StopReason::InTerminal => Need::InTerminal,
            },
        }
    }

    /// Whether there is something for the owner to do. [`Listed::Queue`](crate::Listed::Queue) also has the
    /// replies that are on their way.
    pub fn needs_owner(&self) -> bool {
        !matches!(self, Self::Record(record) if record.next.is_none())
    }

    /// Whether the owner brought it about or saw it come, and so needs no telling.
    pub fn is_expected(&self) -> bool {
        match self {
            // They took their reply back.
            Self::Record(record) => {
                record.stage == Stage::Pending && record.has_reached(Stage::Answered)
            }
            Self::Bridge(_) => false,
            Self::Stop(stop) => stop.expected,
        }
    }

    /// When it began to wait.
    pub fn created_at(&self) -> Timestamp {
        match self {
            Self::Record(record) => record.created_at,
            Self::Bridge(launch) => launch.created_at,
            Self::Stop(stop) => stop.created_at,
        }
    }

    /// Its id.
    pub fn id(&self) -> Id {
        match self {
            Self::Record(record) => record.id.0,
            Self::Bridge(launch) => launch.id.0,
            Self::Stop(stop) => stop.id.0,
        }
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
    /// Whose credential that is, if it is a person's.
    #[serde(default)]
    pub person: Option<Person>,
    /// The note.
    #[serde(flatten)]
    pub note: BoardNote,
}

impl NoteView {
    pub(crate) fn new(reader: StateReader<'_>, entry: &Entry) -> Result<Option<Self>, Halt> {
        let Entry { seq, at, by, event: Event::Posted(note), .. } = entry.clone() else {
            return Ok(None);
        };
        Ok(Some(Self { seq, at, person: reader.person_of(by.credential)?, by, note }))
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
    /// Whether it is a message that was still waiting when the owner interrupted, and so is dropped.
    #[serde(default)]
    pub is_interrupted: bool,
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
                    is_interrupted: record.kind() == Kind::Message
                        && record.seq < generation.interrupted_seq,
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
