//! State: a fold over the log.

mod apply;
pub(crate) mod index;
mod last_words;
pub(crate) mod lookup;
pub(crate) mod reader;
mod sessions;
pub(crate) mod touched;
pub(crate) mod working;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::{index::OpenIndex, last_words::LastWords};
use crate::{
    event::Entry,
    id::{CredentialId, Id, LaunchId, RecordId, SessionId},
    model::{
        authority::Credential,
        launch::Launch,
        record::{Record, Transport},
        session::{Profile, Session},
    },
    name::{NativeSession, Project, SessionName},
    time::Timestamp,
};

/// Everything that a log says, held in memory. For a long log, see [`WorkingSet`](crate::WorkingSet).
///
/// Its serialized form is a disposable cache, valid for this release alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    head: u64,
    pub(crate) head_at: Option<Timestamp>,
    records: BTreeMap<RecordId, Record>,
    /// The open records, oldest first.
    open: BTreeMap<u64, RecordId>,
    sessions: BTreeMap<SessionId, Session>,
    launches: BTreeMap<LaunchId, Launch>,
    credentials: BTreeMap<CredentialId, Credential>,
    /// The first entry of each command that had an id.
    requests: BTreeMap<Id, Entry>,
    pub(crate) index: OpenIndex,
    pub(crate) last_words: LastWords,
}

impl State {
    /// The position of the last entry applied; 0 if there is none.
    pub fn head(&self) -> u64 {
        self.head
    }

    /// The record with this id.
    pub fn record(&self, id: RecordId) -> Option<&Record> {
        self.records.get(&id)
    }

    /// Every record, in id order.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.values()
    }

    /// The open records, oldest first.
    pub fn open_records(&self) -> impl Iterator<Item = &Record> {
        self.open.values().filter_map(|id| self.records.get(id))
    }

    /// The session with this id.
    pub fn session(&self, id: SessionId) -> Option<&Session> {
        self.sessions.get(&id)
    }

    /// Every session, in id order.
    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions.values()
    }

    /// The identity receipt with this id.
    pub fn launch(&self, id: LaunchId) -> Option<&Launch> {
        self.launches.get(&id)
    }

    /// The credential with this id.
    pub fn credential(&self, id: CredentialId) -> Option<&Credential> {
        self.credentials.get(&id)
    }

    pub(crate) fn open_sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions().filter(|session| session.is_open())
    }

    pub(crate) fn open_launches(&self) -> impl Iterator<Item = &Launch> {
        self.launches.values().filter(|launch| launch.is_open())
    }

    pub(crate) fn open_credentials(&self) -> impl Iterator<Item = &Credential> {
        self.credentials.values().filter(|credential| credential.is_open())
    }

    /// The open records that [belong to](Record::session) this session, or to none, oldest first.
    pub(crate) fn open_of(&self, session: Option<SessionId>) -> impl Iterator<Item = &Record> {
        self.index.records_of(session).filter_map(|seq| self.records.get(self.open.get(&seq)?))
    }

    pub(crate) fn open_on(&self, transport: Transport) -> impl Iterator<Item = &Record> {
        let of_session = self.open_of(Some(transport.session));
        of_session.filter(move |record| record.opening.transport == Some(transport))
    }

    pub(crate) fn open_session_named(
        &self,
        project: &Project,
        name: &SessionName,
    ) -> Option<&Session> {
        self.session(self.index.named(project, name)?)
    }

    /// The open sessions that [are this conversation](Session::is_conversation).
    pub(crate) fn holders_of<'a>(
        &'a self,
        profile: &Profile,
        native: &NativeSession,
    ) -> impl Iterator<Item = &'a Session> {
        let namesakes = self.index.with_native(native).filter_map(|id| self.session(id));
        namesakes.filter(move |session| session.is_conversation(profile, native))
    }

    fn holds(&self, id: Id) -> bool {
        self.records.contains_key(&RecordId(id))
            || self.sessions.contains_key(&SessionId(id))
            || self.launches.contains_key(&LaunchId(id))
            || self.credentials.contains_key(&CredentialId(id))
    }
}
