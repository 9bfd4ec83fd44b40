//! Reading: each query shows only what its caller may see.

pub(crate) mod counts;
mod find;
pub(crate) mod history;
mod inbox;
mod interest;
pub(crate) mod launch;
pub(crate) mod listing;
pub(crate) mod permission;
mod powers;
pub(crate) mod record;
pub(crate) mod revocation;
pub(crate) mod search;
pub(crate) mod session;
pub(crate) mod stop;
pub(crate) mod timeline;
pub(crate) mod view;

use serde::{Deserialize, Serialize};

use crate::{
    access::Access,
    command::arguments::{Revoking, RevokingPerson},
    id::{CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId},
    key::Key,
    limits::{PAGE_ITEMS_MAX, escaped_bytes},
    model::{
        authority::{Caller, Scope},
        launch::Launch,
        message::Message,
        record::{Body, Record},
        refusal::Refusal,
        session::Session,
        stage::Stage,
    },
    name::{Project, RequestKey, Task},
    query::{
        counts::Counts,
        launch::LaunchView,
        listing::{Listed, Listing},
        record::RecordView,
        search::Search,
        session::SessionView,
        timeline::Timeline,
        view::{NoteView, Page, View, Work},
    },
    state::{
        lookup::{Halt, Span},
        reader::StateReader,
    },
    time::Timestamp,
};

/// Something to read. Each variant names the [`View`] that it gives.
///
/// `owner`, `answer`, `decide` and `audit` read everything in their project. `message` reads its own mail,
/// the board and the list of sessions. `bridge` reads what it presented, started or claimed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Query {
    /// [`View::Inbox`]: what needs the owner, oldest first.
    Inbox,
    /// [`View::Records`]: every open record, oldest first.
    Open,
    /// [`View::Records`]: the caller's unacknowledged mail, oldest first. Its text is empty until
    /// [`Command::Read`](crate::Command::Read) gives it.
    Mail,
    /// [`View::Page`]: the latest records, open or closed.
    Recent {
        /// Messages, rather than questions and permissions.
        #[serde(default)]
        messages: bool,
        /// An earlier page's cursor.
        before: Option<u64>,
    },
    /// [`View::Record`].
    Record {
        /// The record's id.
        id: RecordId,
    },
    /// [`View::Trail`].
    Trail {
        /// The record's id.
        id: RecordId,
    },
    /// [`View::Record`]: the record that the caller's command with this id made or changed.
    Sent {
        /// The caller's id for that command.
        key: RequestKey,
    },
    /// The view of the one thing whose id starts like this.
    Find {
        /// The start of its id.
        prefix: IdPrefix,
        /// Its kind, if known.
        among: Option<Subject>,
    },
    /// [`View::Sessions`]: the open sessions, by project and name.
    Sessions {
        /// Adds the latest ended ones.
        #[serde(default)]
        ended: bool,
    },
    /// [`View::Session`]: by name, or by the start of its id.
    Session {
        /// The name or the id.
        name: String,
        /// The project to look in first.
        project: Option<Project>,
    },
    /// [`View::History`]: what a session's agent has said.
    History {
        /// The session.
        session: SessionId,
        /// Gives the entries after this position. With none, the latest.
        after: Option<u64>,
    },
    /// [`View::Board`]: the latest notes, oldest first.
    Board {
        /// The board.
        project: Project,
        /// Only those about this task.
        task: Option<Task>,
        /// Only those before this position.
        before: Option<u64>,
    },
    /// [`View::Launches`]: waiting bridges, and the grants of running ones.
    Launches,
    /// [`View::Credentials`]: those that have not been revoked.
    Credentials,
    /// [`View::Credential`]: the caller's own. The host gets [`View::Done`].
    Caller,
    /// [`View::Done`], if the caller may read the whole log: `audit`, in every project.
    Audit,
    /// [`View::Done`], if the caller may act on the ledger as a whole: `owner`, in every project.
    Administer,
    /// [`View::Done`], if the caller may present an identity receipt in this project.
    Presenter {
        /// The project.
        project: Project,
    },
    /// [`View::Work`]: what the calling bridge has to do.
    Work,
    /// One page of a listing, for one project or session. [`Listed`](crate::Listed) names the view.
    List(Listing),
    /// [`View::Timeline`]: one page of all that a session was told, said and did.
    Timeline(Timeline),
    /// [`View::Revocation`]: what revoking a credential would end, and what it would leave.
    Revocation(Revoking),
    /// [`View::Page`]: past requests or messages that fit. It is for those who read everything.
    Search(Search),
    /// [`View::Done`], if a command that the caller gave under this id has saved anything. It settles a
    /// command whose reply was lost, and unlike a retry it cannot carry that command out.
    Saved(Saving),
    /// [`View::Revocation`]: what revoking all of a person's credentials would end.
    RevocationOfPerson(RevokingPerson),
    /// [`View::Counts`]. It needs `metrics`, `audit` or `owner`, in every project.
    Counts,
    /// [`View::Done`], if the caller may reply to some requests: `owner`, `answer` or `decide`.
    Replier,
}

/// The command that [`Query::Saved`] asks about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Saving {
    /// The caller's id for it.
    pub key: RequestKey,
}

impl Saving {
    /// The command that was given under this id.
    pub fn new(key: RequestKey) -> Self {
        Self { key }
    }
}

/// The kinds of thing that have an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// A question, permission or message.
    Record,
    /// A session.
    Session,
    /// An identity receipt and its grant.
    Launch,
    /// A credential.
    Credential,
}

struct Reading<'a> {
    reader: StateReader<'a>,
    access: Access<'a>,
    now: Timestamp,
}

pub(crate) fn answer(
    reader: StateReader<'_>,
    caller: &Caller,
    query: &Query,
    now: Timestamp,
) -> Result<View, Halt> {
    // A fenced bridge must still be able to learn that it is.
    let access = Access::establish(reader, caller, now, *query == Query::Work)?;
    let reading = Reading { reader, access, now };
    let Reading { access, .. } = &reading;
    let mut view = match query {
        Query::List(listing) => reading.list(listing)?,
        Query::Inbox => reading.list(&Listing::of(Listed::Inbox))?,
        Query::Open => {
            reading.require_any(&[Scope::Message, Scope::Bridge])?;
            View::Records(reading.readable(reader.state.open_records())?)
        }
        Query::Mail => {
            access.require(Scope::Message)?;
            let me = access.party()?.identity();
            let is_mine = |record: &&Record| {
                record.message().is_some_and(|message| !message.wake && message.to.identity() == me)
            };
            View::Records(reading.readable(reader.state.open_records().filter(is_mine))?)
        }
        Query::Recent { messages, before } => {
            let what = if *messages { Listed::Messages } else { Listed::Requests };
            reading.list(&Listing { before: *before, ..Listing::of(what) })?
        }
        Query::Record { id } => reading.exactly(id.0, Subject::Record)?,
        Query::Trail { id } => {
            reading.exactly(id.0, Subject::Record)?;
            View::Trail(Box::new(reader.record(*id)?.clone()))
        }
        Query::Sent { key } => {
            match reader.request(access.request_id(key))?.and_then(|first| first.event.subject()) {
                Some(id) => reading.exactly(id, Subject::Record)?,
                None => return Err(Refusal::UnknownId { id: key.to_string() }.into()),
            }
        }
        Query::Saved(Saving { key }) => match reader.request(access.request_id(key))? {
            Some(_) => View::Done,
            None => return Err(Refusal::UnknownId { id: key.to_string() }.into()),
        },
        Query::Search(search) => View::Page(reading.search(search)?),
        Query::Find { prefix, among } => reading.find(prefix, *among)?,
        Query::Sessions { ended: true } => reading.list(&Listing::of(Listed::Sessions))?,
        Query::Sessions { ended: false } => reading.list(&Listing::of(Listed::OpenSessions))?,
        Query::Session { name, project } => reading.find_session(name, project.as_ref())?,
        Query::History { session, after } => View::History(reading.history(*session, *after)?),
        Query::Timeline(timeline) => View::Timeline(reading.timeline(timeline)?),
        Query::Revocation(revoking) => {
            View::Revocation(Box::new(reading.revocation(revoking.credential)?))
        }
        Query::RevocationOfPerson(revoking) => {
            View::Revocation(Box::new(reading.revocation_of_person(&revoking.person)?))
        }
        Query::Counts => {
            access
                .require(Scope::Owner)
                .or(access.require(Scope::Audit))
                .or(access.require(Scope::Metrics))?;
            access.within(None)?;
            View::Counts(Box::new(Counts::of(reader.state)))
        }
        Query::Replier => access.require_replier(None).map(|()| View::Done)?,
        Query::Board { project, task, before } => {
            View::Board(reading.board(project, task.as_ref(), *before)?)
        }
        Query::Launches => View::Launches(reading.launches()?),
        Query::Credentials => {
            access.require(Scope::Owner)?;
            let visible = reader
                .state
                .open_credentials()
                .filter(|credential| access.within(credential.terms.project.as_ref()).is_ok());
            let mut credentials: Vec<_> = visible.cloned().collect();
            credentials.sort_by_key(|credential| credential.issued_at);
            View::Credentials(credentials)
        }
        Query::Caller => access
            .credential
            .map_or(View::Done, |credential| View::Credential(Box::new(credential.clone()))),
        Query::Audit => {
            access.require(Scope::Audit)?;
            access.within(None)?;
            View::Done
        }
        Query::Administer => access.require_administrator().map(|()| View::Done)?,
        Query::Presenter { project } => access.require_starter(project).map(|()| View::Done)?,
        Query::Work => {
            let channel = access.own_channel()?;
            View::Work(Work::new(reader.state, channel.transport, channel.generation))
        }
    };
    reading.withhold_unread(&mut view)?;
    view.keep_offers_within(access.powers());
    Ok(view)
}

/// The view of whatever has this id, with no check of who is looking.
pub(crate) fn subject(reader: StateReader<'_>, id: Id, now: Timestamp) -> Result<View, Halt> {
    reader.exists(id)?;
    let state = reader.state;
    Ok(if let Some(record) = state.record(RecordId(id)) {
        View::Record(Box::new(RecordView::new(reader, record)?))
    } else if let Some(session) = state.session(SessionId(id)) {
        View::Session(Box::new(SessionView::new(state, session, now)))
    } else if let Some(launch) = state.launch(LaunchId(id)) {
        View::Launch(Box::new(LaunchView::new(launch, now)))
    } else {
        View::Credential(Box::new(reader.credential(CredentialId(id))?.clone()))
    })
}

fn latest(before: Option<u64>) -> Span {
    Span { before: before.unwrap_or(u64::MAX), limit: PAGE_ITEMS_MAX, newest: true, ..Span::ALL }
}

impl<'a> Reading<'a> {
    /// Passes those who read everything, and those with one of these scopes.
    fn require_any(&self, scopes: &[Scope]) -> Result<(), Refusal> {
        if self.access.reads_everything() || scopes.iter().any(|scope| self.access.has(*scope)) {
            return Ok(());
        }
        Err(Refusal::MissingScope { scope: scopes.first().copied().unwrap_or(Scope::Owner) })
    }

    fn readable(&self, records: impl Iterator<Item = &'a Record>) -> Result<Vec<RecordView>, Halt> {
        // Views are costly and a lookup starts the query again, so all lookups come first.
        let mut readable = Vec::new();
        for record in records {
            readable.extend(self.access.may_read(record)?.then_some(record));
        }
        self.reader.gather(readable.iter().filter_map(|record| Some(record.session()?.0)))?;
        readable.into_iter().map(|record| RecordView::new(self.reader, record)).collect()
    }

    /// A recipient sees a message's text only once it is read or claimed, so cancel keeps its word (R11).
    fn withhold_unread(&self, view: &mut View) -> Result<(), Halt> {
        if self.access.reads_everything() {
            return Ok(());
        }
        view.withhold_words();
        let me = self.access.party()?.identity();
        // It gives the size that the text would have in a tool's result, if it withholds the text.
        let withhold = |stage, read_bytes, message: Option<&mut Message>| {
            let unread =
                matches!(stage, Stage::Saved | Stage::Cancelled | Stage::Stale) && read_bytes == 0;
            let message = message.filter(|message| unread && message.from.identity() != me)?;
            Some(escaped_bytes(&std::mem::take(&mut message.text)))
        };
        let withhold_from = |record: &mut RecordView| {
            record.withheld_bytes =
                withhold(record.stage, record.read_bytes, record.message.as_mut());
        };
        match view {
            View::Record(record) => withhold_from(record),
            View::Records(records) | View::Page(Page { records, .. }) => {
                records.iter_mut().for_each(withhold_from)
            }
            View::Trail(record) => {
                if let Body::Message(message) = &mut record.opening.body {
                    withhold(record.stage, record.read_bytes, Some(message));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn board(
        &self,
        project: &Project,
        task: Option<&Task>,
        before: Option<u64>,
    ) -> Result<Vec<NoteView>, Halt> {
        self.require_any(&[Scope::Message])?;
        self.access.within(Some(project))?;
        let notes = self.reader.listing(Key::board(project, task), latest(before))?;
        self.reader.gather(notes.iter().filter_map(|note| Some(note.by.credential?.0)))?;
        notes.iter().filter_map(|note| NoteView::new(self.reader, note).transpose()).collect()
    }

    fn may_read_launch(&self, launch: &Launch) -> bool {
        self.access.sees(&launch.identity.profile.project)
            && (self.access.reads_everything() || launch.presenter == self.access.actor.credential)
    }

    fn launches(&self) -> Result<Vec<LaunchView>, Halt> {
        self.require_any(&[Scope::Bridge])?;
        let state = self.reader.state;
        let running = || state.open_sessions().filter_map(Session::running);
        self.reader.gather(running().map(|generation| generation.charter.launch.0))?;
        let in_use = running().map(|generation| self.reader.launch(generation.charter.launch));
        let mut launches =
            state.open_launches().map(Ok).chain(in_use).collect::<Result<Vec<_>, _>>()?;
        launches.retain(|launch| self.may_read_launch(launch));
        launches.sort_by_key(|launch| launch.created_at);
        Ok(launches.into_iter().map(|launch| LaunchView::new(launch, self.now)).collect())
    }
}
