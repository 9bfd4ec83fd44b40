//! The headings under which a store files entries.

use crate::{
    event::{Entry, Event, RecordChange, SessionChange},
    id::{Id, SessionId},
    model::record::Body,
    name::{Project, SessionName, Task},
};

/// A heading under which a store files entries, so that they are found without a scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Key {
    /// Every entry about one record, session, launch or credential.
    Subject(Id),
    /// The first entry that one command caused.
    Request(Id),
    /// A listing, such as one project's board.
    Topic(Id),
}

impl Key {
    /// A kind byte and the id. These bytes are stable, and subjects sort by id.
    pub fn to_bytes(self) -> [u8; 17] {
        let (kind, id) = match self {
            Self::Subject(id) => (b's', id),
            Self::Request(id) => (b'r', id),
            Self::Topic(id) => (b't', id),
        };
        let mut bytes = [kind; 17];
        bytes[1..].copy_from_slice(id.as_bytes());
        bytes
    }

    pub(crate) const REQUESTS: Self = Self::Topic(Id::from_bytes(*b"requests        "));
    pub(crate) const MESSAGES: Self = Self::Topic(Id::from_bytes(*b"messages        "));
    pub(crate) const SESSIONS: Self = Self::Topic(Id::from_bytes(*b"sessions        "));

    pub(crate) fn board(project: &Project, task: Option<&Task>) -> Self {
        let task = task.map_or("", Task::as_str);
        Self::Topic(Id::derive(&["board", project.as_str(), task].map(str::as_bytes)))
    }

    pub(crate) fn history(session: SessionId) -> Self {
        Self::Topic(session.0)
    }

    pub(crate) fn named(name: &SessionName) -> Self {
        Self::Topic(Id::derive(&[b"name", name.as_str().as_bytes()]))
    }

    pub(crate) fn gaps(session: SessionId) -> Self {
        Self::Topic(Id::derive(&[b"gaps", session.0.as_bytes()]))
    }

    /// What a session's timeline has beside its words, its gaps and its records.
    pub(crate) fn moments(session: SessionId) -> Self {
        Self::Topic(Id::derive(&[b"moments", session.0.as_bytes()]))
    }

    /// A session's own entries, less those that [pass](SessionChange::is_passing).
    pub(crate) fn outline(session: SessionId) -> Self {
        Self::Topic(Id::derive(&[b"outline", session.0.as_bytes()]))
    }

    /// The part of this listing that is in one project.
    pub(crate) fn in_project(self, project: &Project) -> Self {
        Self::Topic(Id::derive(&[&self.to_bytes(), b"in", project.as_str().as_bytes()]))
    }

    /// The part of this listing that one session or program asked, sent or was sent.
    pub(crate) fn of_party(self, party: Id) -> Self {
        Self::Topic(Id::derive(&[&self.to_bytes(), b"of", party.as_bytes()]))
    }
}

impl Entry {
    /// Every heading that a store must file this entry under.
    ///
    /// A release may add headings. A store that keeps an index on disk should therefore note the
    /// [`WireVersion`](crate::WireVersion) that filed it, and file the log again under another. Until
    /// it does, a listing by project or session finds older entries only among the latest of all.
    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        let mut topics = [None; 4];
        match &self.event {
            Event::Record { change: RecordChange::Opened(opening), .. } => {
                let all = match opening.body {
                    Body::Request { .. } => Key::REQUESTS,
                    Body::Message(_) => Key::MESSAGES,
                };
                let [one, other] = opening.parties().map(|party| Some(all.of_party(party?)));
                topics = [Some(all), Some(all.in_project(&opening.project)), one, other];
            }
            Event::Session { change: SessionChange::Opened { name, profile, .. }, .. } => {
                let [all, named] = [Key::SESSIONS, Key::named(name)];
                let project = &profile.project;
                topics = [all, all.in_project(project), named, named.in_project(project)].map(Some);
            }
            Event::Session {
                id,
                change: SessionChange::Gap { .. } | SessionChange::Skipped { .. },
            } => {
                topics[0] = Some(Key::gaps(*id));
            }
            Event::Posted(note) => {
                topics[0] = Some(Key::board(&note.project, None));
                topics[1] = note.task.as_ref().map(|task| Key::board(&note.project, Some(task)));
            }
            Event::Captured { session, .. } => topics[0] = Some(Key::history(*session)),
            Event::Happened { session: id, .. }
            | Event::Session {
                id,
                change:
                    SessionChange::Began(_)
                    | SessionChange::TurnEnded(_)
                    | SessionChange::Departed(_)
                    | SessionChange::Switched { .. },
            } => topics[0] = Some(Key::moments(*id)),
            _ => {}
        }
        let outline = match &self.event {
            Event::Session { id, change } if !change.is_passing() => Some(Key::outline(*id)),
            _ => None,
        };
        [self.event.subject().map(Key::Subject), self.request.map(Key::Request), outline]
            .into_iter()
            .chain(topics)
            .flatten()
    }
}
