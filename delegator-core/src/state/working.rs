//! The part of the state that open work needs, so that memory does not follow history.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{State, facts::Facts};
use crate::{
    Caller, CredentialChange, CredentialId, Decision, Entry, Event, Id, IdPrefix, Key, LaunchId,
    Outcome, Query, RecordId, Refusal, Request, SessionChange, SessionId, Timestamp, View,
};

/// Why a [`WorkingSet`] gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "released this way")]
pub enum Halt {
    /// The command or query is refused.
    Refused(Refusal),
    /// Supply this from the store, and call again.
    Needs(Lookup),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Something to read from the store.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "released this way")]
pub enum Lookup {
    /// The entries filed under a key, in log order. Pass them to [`WorkingSet::supply`].
    Filed {
        /// The key.
        key: Key,
        /// Which of them.
        span: Span,
    },
    /// The distinct subjects whose id has a prefix. Pass them to [`WorkingSet::supply_ids`].
    Prefix {
        /// The prefix.
        prefix: IdPrefix,
        /// The most to give.
        limit: usize,
    },
}

/// A stretch of the entries filed under one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Span {
    /// Only positions above this.
    pub after: u64,
    /// Only positions below this.
    pub before: u64,
    /// The most to give.
    pub limit: usize,
    /// Whether the limit keeps the newest, rather than the oldest.
    pub newest: bool,
}

impl Span {
    /// Every entry.
    pub const ALL: Self = Self { after: 0, before: u64::MAX, limit: usize::MAX, newest: false };
}

/// What some entries may have changed, so that waiters on anything else can sleep on.
#[derive(Clone, Debug, Default)]
pub struct Touched {
    ids: Vec<Id>,
    /// A revocation can end anybody's right to read.
    everything: bool,
}

impl Touched {
    /// Whether a view with this [`interest`](View::interest) may have changed.
    pub fn concerns(&self, interest: Option<Id>) -> bool {
        self.everything || interest.is_none_or(|id| self.ids.contains(&id))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Fetched {
    pub(super) keys: BTreeSet<Key>,
    pub(super) listings: BTreeMap<(Key, Span), Vec<Entry>>,
    pub(super) prefixes: BTreeMap<(Id, Id), Vec<Id>>,
}

/// The open records, sessions, launches and credentials, plus whatever was last looked up.
///
/// Call a method, supply what it [needs](Halt::Needs), and call it again. [`trim`](Self::trim) only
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

    fn facts(&self) -> Facts<'_> {
        Facts::partial(&self.state, &self.fetched)
    }

    /// Decides exactly as [`State::decide`] would on the whole log.
    ///
    /// # Errors
    ///
    /// The refusal, or what must be supplied first.
    pub fn decide(
        &self,
        caller: &Caller,
        request: &Request,
        now: Timestamp,
    ) -> Result<Decision, Halt> {
        crate::decide::decide(self.facts(), caller, request, now)
    }

    /// Folds in an entry that [`decide`](Self::decide) gave, before the next trim.
    pub fn apply(&mut self, entry: &Entry) {
        self.changed.extend(entry.event.subject());
        self.state.apply(entry);
    }

    /// What to tell the caller, once a decision's entries are applied.
    ///
    /// # Errors
    ///
    /// What must be supplied first.
    pub fn outcome(&self, decision: &Decision, now: Timestamp) -> Result<Outcome, Halt> {
        decision.outcome(self.facts(), now)
    }

    /// Answers a query, showing only what the caller may see.
    ///
    /// # Errors
    ///
    /// The refusal, or what must be supplied first.
    pub fn query(&self, caller: &Caller, query: &Query, now: Timestamp) -> Result<View, Halt> {
        crate::query::answer(self.facts(), caller, query, now)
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
        let mut touched = Touched::default();
        for Entry { event, .. } in entries {
            touched.ids.extend(event.subject());
            match event {
                Event::Record { id, .. } => touched
                    .ids
                    .extend(self.state.record(*id).and_then(|record| Some(record.session()?.0))),
                Event::Captured { session, .. } => touched.ids.push(session.0),
                Event::Credential { change: CredentialChange::Revoked, .. } => {
                    touched.everything = true
                }
                _ => {}
            }
        }
        touched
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
