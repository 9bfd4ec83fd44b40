//! The part of the state that open work needs, so that memory does not follow history.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    State,
    index::Filing,
    lookup::{Fetched, Long},
    reader::StateReader,
    touched::Touched,
};
use crate::{
    event::{Entry, Event, SessionChange},
    id::{CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId},
    key::Key,
    state::lookup::{Lookup, Span},
};

/// The open records, sessions, launches and credentials, the ended sessions that have a stop, and
/// whatever was last looked up.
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
        match key {
            Key::Subject(id) if span == Span::FIRST_LOOK && entries.len() == span.limit => {
                let long = match entries[0].event {
                    Event::Session { .. } => Long::Outline(entries[0].seq),
                    _ => Long::Whole,
                };
                self.fetched.long.insert(id, long);
            }
            Key::Subject(id) => self.restore(id, &entries),
            Key::Request(id) => {
                self.fetched.keys.insert(key);
                self.state.requests.extend(entries.into_iter().next().map(|entry| (id, entry)))
            }
            Key::Topic(_) => match self.awaiting_outline(key) {
                Some((id, first)) if is_whole_outline(&entries, first) => {
                    self.restore(id, &entries)
                }
                Some((id, _)) => drop(self.fetched.long.insert(id, Long::Whole)),
                None => drop(self.fetched.listings.insert((key, span), entries)),
            },
        }
    }

    fn restore(&mut self, id: Id, entries: &[Entry]) {
        self.fetched.keys.insert(Key::Subject(id));
        self.fetched.long.remove(&id);
        if !self.state.holds(id) {
            self.reopened.remove(&id);
            self.changed.push(id);
            entries.iter().for_each(|entry| self.state.fold(entry));
        }
    }

    /// The session whose outline has this key, and the position of its first entry.
    fn awaiting_outline(&self, key: Key) -> Option<(Id, u64)> {
        self.fetched.long.iter().find_map(|(id, long)| match long {
            Long::Outline(first) if Key::outline(SessionId(*id)) == key => Some((*id, *first)),
            _ => None,
        })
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
        } else if state.session(SessionId(id)).is_some_and(|session| !session.is_kept()) {
            state.sessions.remove(&SessionId(id));
        } else if state.launch(LaunchId(id)).is_some_and(|launch| !launch.is_open()) {
            state.launches.remove(&LaunchId(id));
        } else if state.credential(CredentialId(id)).is_some_and(|found| !found.is_open()) {
            state.credentials.remove(&CredentialId(id));
        }
    }

    /// Folds in the next stored entry at start-up, dropping whatever it closes. After the last one,
    /// supply each of [`unsettled`](Self::unsettled) and trim.
    pub fn catch_up(&mut self, entry: &Entry) {
        self.state.advance(entry);
        let Some(id) = entry.event.subject() else { return };
        // Only a session can come back into memory, by opening again or by leaving a stop, and this one
        // may have earlier generations in the store.
        let change =
            if let Event::Session { change, .. } = &entry.event { Some(change) } else { None };
        let is_opening = matches!(change, Some(SessionChange::Opened { .. }));
        let comes_back = is_opening || matches!(change, Some(SessionChange::Departed(_)));
        if comes_back && !self.state.holds(id) {
            self.reopened.insert(id);
            return;
        }
        self.state.fold(entry);
        // One that was kept for its stop has lost that, and is open only once its generation begins.
        if !is_opening {
            self.drop_if_closed(id);
        }
    }

    /// Forgets what it has of a session, because some of that session's texts have been erased from the
    /// store. Afterwards, supply each of [`unsettled`](Self::unsettled) and trim.
    ///
    /// Nothing else that stays in memory can be erased from.
    pub fn reread(&mut self, session: SessionId) {
        if let Some(held) = self.state.sessions.remove(&session) {
            self.state.index.file_session(Filing::Out, &held);
            self.reopened.insert(session.0);
        }
    }

    /// A lookup that catching up or rereading still needs.
    pub fn unsettled(&self) -> Option<Lookup> {
        self.all_unsettled().next()
    }

    /// Every such lookup, for a store that can make several at once.
    pub fn all_unsettled(&self) -> impl Iterator<Item = Lookup> {
        self.reopened.iter().map(|id| Lookup::Filed { key: Key::Subject(*id), span: Span::ALL })
    }
}

/// Whether these entries fold to what all of the session's would. They do not if the store's index
/// is older than outlines, or if a hub of the first release closed the session, with no departure.
fn is_whole_outline(entries: &[Entry], first: u64) -> bool {
    let has_departed = entries.iter().rev().find_map(|entry| match entry.event {
        Event::Session { change: SessionChange::Departed(_), .. } => Some(true),
        Event::Session { change: SessionChange::Opened { .. }, .. } => Some(false),
        _ => None,
    });
    entries.first().is_some_and(|entry| entry.seq == first) && has_departed == Some(true)
}
