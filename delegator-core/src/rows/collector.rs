//! Makes rows of a log in one pass. It holds only what is open and what has passed the filter.

use std::collections::{HashMap, HashSet};

use super::{
    filter::AuditFilter,
    row::{AuditRow, Place},
};
use crate::{
    event::{CredentialChange, Entry, Event, RecordChange, SessionChange},
    id::{CredentialId, RecordId, SessionId},
    limits::AUDIT_ROWS_MAX,
    model::{
        moment::{Call, Moment},
        permission::Action,
        record::{Ask, Body, Opening, Reply},
    },
    name::Person,
    query::{record::RecordView, timeline::TimelineEntry},
    time::Timestamp,
};

/// A result is matched with its start among this many, since some actions never get a result.
const CALLS_AT_ONCE_MAX: usize = 1024;

/// Collects the rows that pass a filter. [`take`](Self::take) each entry of a log, and then
/// [`finish`](Self::finish).
#[derive(Debug, Default)]
pub struct RowCollector {
    filter: AuditFilter,
    places: HashMap<SessionId, Place>,
    people: People,
    open: HashMap<RecordId, Pending>,
    /// Closed records that passed. Late evidence may still add to them.
    closed: HashMap<RecordId, Pending>,
    /// Each session's open permissions, and its actions that have no result yet.
    asking: HashMap<SessionId, Vec<(RecordId, Action)>>,
    started: HashMap<SessionId, Vec<Started>>,
    /// When each permission was last replied to.
    replied_at: HashMap<RecordId, Timestamp>,
    /// The rows of actions, each with its entries and the permission that it repeats.
    others: Vec<(AuditRow, Vec<Entry>, Option<RecordId>)>,
    erasures: Vec<Entry>,
    is_truncated: bool,
}

/// The rows that passed, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Collected {
    /// The rows.
    pub rows: Vec<AuditRow>,
    /// The entries that they were made of, in the log's order.
    pub entries: Vec<Entry>,
    /// Whether later rows were left out, to keep within [`AUDIT_ROWS_MAX`].
    pub is_truncated: bool,
}

/// Whose each credential is.
#[derive(Debug, Default)]
struct People(HashMap<CredentialId, Person>);

impl People {
    fn name(&self, mut row: AuditRow) -> AuditRow {
        if let Some(by) = &mut row.by {
            by.person = by.credential.and_then(|id| self.0.get(&id)).cloned();
        }
        row
    }
}

/// The entries of something whose row is not yet final.
#[derive(Debug)]
struct Pending {
    entries: Vec<Entry>,
    place: Option<Place>,
    is_wanted: bool,
}

#[derive(Debug)]
struct Started {
    call: Call,
    pending: Pending,
    /// The permission that was open for the same action.
    asked: Option<RecordId>,
}

impl RowCollector {
    /// One for this filter.
    pub fn new(filter: AuditFilter) -> Self {
        Self { filter, ..Self::default() }
    }

    /// Takes the next entry. A row is kept only if one of its entries `is_wanted`, as by a search.
    pub fn take(&mut self, entry: &Entry, is_wanted: bool) {
        match &entry.event {
            Event::Session { id, change: SessionChange::Opened { name, profile, .. } } => {
                let place = Place { id: *id, name: name.clone(), profile: (**profile).clone() };
                self.places.insert(*id, place);
            }
            Event::Credential { id, change: CredentialChange::HeldBy(person) } => {
                self.people.0.insert(*id, person.clone());
            }
            Event::Record { id, change, step } => {
                match change {
                    RecordChange::Opened(opening) => self.open(*id, opening),
                    RecordChange::Replied(Reply::Allow { .. } | Reply::Deny { .. })
                    | RecordChange::RepliedInTerminal(_) => {
                        self.replied_at.insert(*id, entry.at);
                    }
                    _ => {}
                }
                if let Some(pending) = self.open.get_mut(id).or(self.closed.get_mut(id)) {
                    pending.add(entry, is_wanted);
                }
                if step.is_some_and(|step| !step.open) {
                    self.close(*id);
                }
            }
            Event::Happened { session, moment } => self.act(entry, *session, moment, is_wanted),
            Event::Erased(_) if is_wanted => self.erasures.push(entry.clone()),
            _ => {}
        }
    }

    fn pending_in(&self, session: Option<SessionId>) -> Pending {
        let place = session.and_then(|session| self.places.get(&session)).cloned();
        Pending { entries: Vec::new(), place, is_wanted: false }
    }

    fn open(&mut self, id: RecordId, opening: &Opening) {
        self.open.insert(id, self.pending_in(opening.session()));
        if let (Body::Request { native, .. }, Some(session)) = (&opening.body, opening.session())
            && let Ask::Permission(permission) = &native.ask
        {
            let mut started = self.started.get_mut(&session).into_iter().flatten();
            if let Some(action) = started.rfind(|started| started.call.does(&permission.action)) {
                action.asked = Some(id);
            }
            self.asking.entry(session).or_default().push((id, permission.action.clone()));
        }
    }

    fn close(&mut self, id: RecordId) {
        let Some(pending) = self.open.remove(&id) else { return };
        if let Some(asking) = pending.place.as_ref().and_then(|at| self.asking.get_mut(&at.id)) {
            asking.retain(|(record, _)| *record != id);
        }
        if pending.row_of_record().is_some_and(|row| self.admits(&self.people.name(row))) {
            self.closed.insert(id, pending);
        }
    }

    fn act(&mut self, entry: &Entry, session: SessionId, moment: &Moment, is_wanted: bool) {
        let (Moment::Action(call) | Moment::Result { call, .. }) = moment else { return };
        let fresh = self.pending_in(Some(session));
        let started = self.started.entry(session).or_default();
        let mut latest = started.iter().enumerate().rev().take(CALLS_AT_ONCE_MAX);
        let mut action = match latest.find(|(_, started)| started.call.id == call.id) {
            Some((index, _)) => started.remove(index),
            None => {
                let mut asking = self.asking.get(&session).into_iter().flatten();
                let asked = asking.find(|(_, action)| call.does(action)).map(|(id, _)| *id);
                Started { call: call.clone(), pending: fresh, asked }
            }
        };
        action.pending.add(entry, is_wanted);
        match moment {
            Moment::Action(_) => started.push(action),
            _ => self.end(action),
        }
    }

    fn end(&mut self, Started { pending, asked, .. }: Started) {
        let Some(mut row) = pending.row_of_action().map(|row| self.people.name(row)) else {
            return;
        };
        let permission = row.record.or(asked);
        // It could not run before its reply, however long before that it was announced.
        row.at = permission.and_then(|id| self.replied_at.get(&id)).copied().unwrap_or(row.at);
        if self.admits(&row) {
            self.others.push((row, pending.entries, permission));
        }
    }

    fn admits(&mut self, row: &AuditRow) -> bool {
        let passes = self.filter.passes(row);
        let has_room = self.closed.len() + self.others.len() < AUDIT_ROWS_MAX;
        self.is_truncated |= passes && !has_room;
        passes && has_room
    }

    /// What it has collected. An action that a listed permission is about has no row of its own.
    pub fn finish(mut self) -> Collected {
        self.open.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.close(id));
        let unfinished: Vec<_> = self.started.drain().flat_map(|(_, started)| started).collect();
        unfinished.into_iter().for_each(|action| self.end(action));
        let listed: HashSet<_> = self.closed.keys().copied().collect();
        let mut collected = Collected { is_truncated: self.is_truncated, ..Collected::default() };
        for pending in self.closed.into_values() {
            collected.rows.extend(pending.row_of_record());
            collected.entries.extend(pending.entries);
        }
        for (row, entries, permission) in self.others {
            collected
                .rows
                .extend((!permission.is_some_and(|id| listed.contains(&id))).then_some(row));
            collected.entries.extend(entries);
        }
        collected.add_erasures(self.erasures, &self.filter, &self.people);
        collected.rows.sort_by_key(|row| (row.at, row.seq));
        collected.entries.sort_by_key(|entry| entry.seq);
        collected
    }
}

impl Collected {
    /// An erasure is in no project or session of its own. It counts as in one if it took from a listed row.
    fn add_erasures(&mut self, erasures: Vec<Entry>, filter: &AuditFilter, people: &People) {
        let listed: HashSet<_> = self.entries.iter().map(|entry| entry.seq).collect();
        let anywhere = AuditFilter { project: None, session: None, ..filter.clone() };
        for entry in erasures {
            let Event::Erased(erasure) = &entry.event else { continue };
            let row = people.name(AuditRow::of_erasure(&entry, erasure));
            if filter.passes(&row)
                || anywhere.passes(&row) && erasure.seqs().any(|seq| listed.contains(&seq))
            {
                self.rows.push(row);
                self.entries.push(entry);
            }
        }
    }
}

impl Pending {
    fn add(&mut self, entry: &Entry, is_wanted: bool) {
        self.entries.push(entry.clone());
        self.is_wanted |= is_wanted;
    }

    fn row_of_record(&self) -> Option<AuditRow> {
        let record = self.is_wanted.then(|| RecordView::of_entries(&self.entries))??;
        Some(AuditRow::of_record(record, self.place.as_ref()))
    }

    fn row_of_action(&self) -> Option<AuditRow> {
        let (_, latest) =
            self.entries.last().filter(|_| self.is_wanted).and_then(TimelineEntry::of)?;
        Some(AuditRow::of_action(self.entries.first()?, *latest.action?, self.place.as_ref()))
    }
}
