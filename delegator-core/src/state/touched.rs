//! Which waiting queries a commit concerns, so that the others cost it nothing.

use std::collections::BTreeSet;

use super::State;
use crate::{
    event::{CredentialChange, Entry, Event, SessionChange},
    id::{Id, SessionId},
    model::{record::Record, session::Status},
};

/// What some entries may have changed, so that waiters on anything else can sleep on.
#[derive(Clone, Debug, Default)]
pub struct Touched {
    /// The entries' subjects, and the session of each record among them.
    ids: Vec<Id>,
    /// Sessions that opened, closed or changed their liveness. The view of each of their records,
    /// closed ones too, says where its session stands and offers actions that depend on it.
    standings: Vec<SessionId>,
    /// Whether something may have entered an inbox.
    needs_owner: bool,
    /// A revocation can end anybody's right to read, and an erasure can change any text.
    everything: bool,
}

/// What a view depends on. [`Interest::of`] gives it, and [`Touched::affects`] takes it.
#[derive(Clone, Debug, Default)]
pub struct Interest {
    pub(crate) subjects: BTreeSet<Id>,
    pub(crate) standings: BTreeSet<SessionId>,
    pub(crate) newcomers: Newcomers,
}

/// What a view may come to show that it does not show now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Newcomers {
    Nothing,
    WhatNeedsTheOwner,
    #[default]
    Anything,
}

impl Touched {
    /// For entries that have been applied to this state.
    pub(super) fn by(entries: &[Entry], state: &State) -> Self {
        let mut touched = Self::default();
        let has_stop =
            |id| state.session(id).is_some_and(|found| state.queued_stop_of(found).is_some());
        for Entry { event, .. } in entries {
            touched.ids.extend(event.subject());
            if let Event::Session { id, .. } = event {
                touched.needs_owner |= has_stop(*id);
            }
            match event {
                Event::Record { id, .. } => {
                    let record = state.record(*id);
                    let session = record.and_then(Record::session);
                    touched.ids.extend(session.map(|session| session.0));
                    touched.needs_owner |=
                        record.is_some_and(Record::needs_owner) || session.is_some_and(has_stop);
                }
                Event::Launch { .. } => touched.needs_owner = true,
                Event::Captured { session, .. } | Event::Happened { session, .. } => {
                    touched.ids.push(session.0)
                }
                Event::Credential { change: CredentialChange::Revoked, .. } | Event::Erased(_) => {
                    touched.everything = true
                }
                Event::Session {
                    id,
                    change:
                        SessionChange::Opened { .. }
                        | SessionChange::Became(_)
                        | SessionChange::Switched { .. }
                        | SessionChange::Terminal(_)
                        | SessionChange::Ended { .. }
                        | SessionChange::Seen { status: Status::Exited, .. },
                } => touched.standings.push(*id),
                _ => {}
            }
        }
        touched
    }

    /// Whether a view with this interest may have changed.
    pub fn affects(&self, interest: &Interest) -> bool {
        let has_newcomer = match interest.newcomers {
            Newcomers::Nothing => false,
            Newcomers::WhatNeedsTheOwner => self.needs_owner,
            Newcomers::Anything => true,
        };
        self.everything
            || has_newcomer
            || self.ids.iter().any(|id| interest.subjects.contains(id))
            || self.standings.iter().any(|id| interest.standings.contains(id))
    }

    /// Whether a view with this [`interest`](crate::View::interest) may have changed. It says yes far
    /// more often than [`affects`](Self::affects).
    pub fn concerns(&self, interest: Option<Id>) -> bool {
        self.everything
            || !self.standings.is_empty()
            || interest.is_none_or(|id| self.ids.contains(&id))
    }
}
