//! State: a fold over the log.

mod apply;
pub(crate) mod facts;
pub(crate) mod working;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::facts::Facts;
use crate::{
    Caller, Credential, CredentialId, Decision, Entry, Halt, Id, Launch, LaunchId, Outcome, Record,
    RecordId, Refusal, Request, Session, SessionId, Timestamp, Transport, Work,
};

/// Everything that a log says, held in memory. For a long log, see [`WorkingSet`](crate::WorkingSet).
///
/// Its serialized form is a disposable cache, valid for this release alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    head: u64,
    records: BTreeMap<RecordId, Record>,
    /// The open records, oldest first.
    open: BTreeMap<u64, RecordId>,
    sessions: BTreeMap<SessionId, Session>,
    launches: BTreeMap<LaunchId, Launch>,
    credentials: BTreeMap<CredentialId, Credential>,
    /// The first entry of each command that had an id.
    requests: BTreeMap<Id, Entry>,
}

impl State {
    /// Decides a command, and changes nothing. Make the decision's entries durable, then
    /// [`apply`](Self::apply) them, and only then act on them (R2).
    ///
    /// # Errors
    ///
    /// The [`Refusal`] that says why the command cannot be carried out.
    pub fn decide(
        &self,
        caller: &Caller,
        request: &Request,
        now: Timestamp,
    ) -> Result<Decision, Refusal> {
        whole(crate::decide::decide(Facts::whole(self), caller, request, now))
    }

    /// Decides a command and applies it at once, for tests and for state that needs no durability.
    ///
    /// # Errors
    ///
    /// As [`decide`](Self::decide).
    pub fn execute(
        &mut self,
        caller: &Caller,
        request: impl Into<Request>,
        now: Timestamp,
    ) -> Result<(Decision, Outcome), Refusal> {
        let decision = self.decide(caller, &request.into(), now)?;
        decision.entries().iter().for_each(|entry| self.apply(entry));
        let outcome = whole(decision.outcome(Facts::whole(self), now))?;
        Ok((decision, outcome))
    }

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

    /// What a generation's bridge has to do, if there is such a generation.
    pub fn work(&self, transport: Transport) -> Option<Work> {
        let generation = self.session(transport.session)?.generation(transport.generation)?;
        Some(Work::new(self, transport, generation))
    }

    pub(crate) fn open_sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions().filter(|session| session.is_open())
    }

    pub(crate) fn open_launches(&self) -> impl Iterator<Item = &Launch> {
        self.launches.values().filter(|launch| launch.is_open())
    }

    pub(crate) fn unrevoked_credentials(&self) -> impl Iterator<Item = &Credential> {
        self.credentials.values().filter(|credential| !credential.revoked)
    }

    pub(crate) fn open_on(&self, transport: Transport) -> impl Iterator<Item = &Record> {
        self.open_records().filter(move |record| record.opening.transport == Some(transport))
    }

    fn holds(&self, id: Id) -> bool {
        self.records.contains_key(&RecordId(id))
            || self.sessions.contains_key(&SessionId(id))
            || self.launches.contains_key(&LaunchId(id))
            || self.credentials.contains_key(&CredentialId(id))
    }
}

fn whole<T>(result: Result<T, Halt>) -> Result<T, Refusal> {
    result.map_err(|halt| match halt {
        Halt::Refused(refusal) => refusal,
        Halt::Needs(_) => unreachable!("deciding on the whole state looks nothing up"),
    })
}
