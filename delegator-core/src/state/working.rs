//! The part of the state that open work needs, so that memory does not follow history.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{State, lookup::Fetched, reader::StateReader, touched::Touched};
use crate::{
    event::{Entry, Event, SessionChange},
    id::{CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId},
    key::Key,
    state::lookup::{Lookup, Span},
};

/// The open records, sessions, launches and credentials, plus whatever was last looked up.
///
/// Call a method, supply what it [needs](crate::Halt::Needs), and call it again. [`trim`](Self::trim) only
/// when the store holds every entry that has been applied. Its serialized form is a disposable
/// cache, valid for this release alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkingSet {
    state: State,
    /// Sessions that opened while catching up, which are read whole afterwards.
    reopened: BTreeSet<Id>,
    #[serde(skip)]
    fetched: Fetched,
    /// Subjects that may have closed since the last trim.
    #[serde(skip)]
    changed: Vec<Id>,
}

impl WorkingSet {
    /// What is in memory. Every open thing is; a closed one may not be.
    pub fn state(&self) -> &State {
        &self.state
    }

    pub(crate) fn reader(&self) -> StateReader<'_> {
        StateReader::partial(&self.state, &self.fetched)
    }

    /// Folds in an entry that [`decide`](Self::decide) gave, before the next trim.
    pub fn apply(&mut self, entry: &Entry) {
        self.changed.extend(entry.event.subject());
        self.state.apply(entry);
    }

    /// Supplies a [`Lookup::Filed`].
    pub fn supply(&mut self, key: Key, span: Span, entries: Vec<Entry>) {
        self.fetched.keys.insert(key);
        match key {
            Key::Subject(id) if self.state.holds(id) => {}
            Key::Subject(id) => {
                self.reopened.remove(&id);
                self.changed.push(id);
                entries.iter().for_each(|entry| self.state.fold(entry));
            }
            Key::Request(id) => {
                self.state.requests.extend(entries.into_iter().next().map(|entry| (id, entry)))
            }
            Key::Topic(_) => drop(self.fetched.listings.insert((key, span), entries)),
        }
    }

    /// Supplies a [`Lookup::Prefix`].
    pub fn supply_ids(&mut self, prefix: &IdPrefix, ids: Vec<Id>) {
        self.fetched.prefixes.insert((prefix.first(), prefix.last()), ids);
    }

    /// What applied entries may have changed. Ask before the next trim.
    pub fn touches(&self, entries: &[Entry]) -> Touched {
        Touched::by(entries, &self.state)
    }

    /// Forgets everything that is closed or was looked up.
    pub fn trim(&mut self) {
        self.fetched = Fetched::default();
        self.state.requests.clear();
        while let Some(id) = self.changed.pop() {
            self.drop_if_closed(id);
        }
    }

    fn drop_if_closed(&mut self, id: Id) {
        let state = &mut self.state;
        if let Some(record) = state.record(RecordId(id)) {
            if !record.open {
                state.records.remove(&RecordId(id));
            }
        } else if state.session(SessionId(id)).is_some_and(|session| !session.is_open()) {
            state.sessions.remove(&SessionId(id));
        } else if state.launch(LaunchId(id)).is_some_and(|launch| !launch.is_open()) {
            state.launches.remove(&LaunchId(id));
        } else if state.credential(CredentialId(id)).is_some_and(|credential| credential.revoked) {
            state.credentials.remove(&CredentialId(id));
        }
    }

    /// Folds in the next stored entry at start-up, dropping whatever it closes. After the last one,
    /// supply each of [`unsettled`](Self::unsettled) and trim.
    pub fn catch_up(&mut self, entry: &Entry) {
        self.state.head = entry.seq;
        let Some(id) = entry.event.subject() else { return };
        // Only a session can open again, and this one may have earlier generations in the store.
        if matches!(entry.event, Event::Session { change: SessionChange::Opened { .. }, .. })
            && !self.state.holds(id)
        {
            self.reopened.insert(id);
        } else {
            self.state.fold(entry);
            self.drop_if_closed(id);
        }
    }

    /// A lookup that catching up still needs.
    pub fn unsettled(&self) -> Option<Lookup> {
        self.reopened.first().map(|id| Lookup::Filed { key: Key::Subject(*id), span: Span::ALL })
    }
}
