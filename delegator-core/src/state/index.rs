//! Finds and counts open things without a scan, so that no command slows down as open work grows.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{
    id::{Id, SessionId},
    model::{launch::Launch, record::Record, session::Session},
    name::{NativeSession, Project, SessionName},
};

const FIRST: SessionId = SessionId(Id::from_bytes([0; 16]));
const LAST: SessionId = SessionId(Id::from_bytes([0xff; 16]));

/// Whatever changes a thing takes it out first, and puts it back afterwards. Closed things are ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OpenIndex {
    /// Each record's session, if it has one, and its position.
    records: BTreeSet<(Option<SessionId>, u64)>,
    names: BTreeSet<(Project, SessionName, SessionId)>,
    natives: BTreeSet<(NativeSession, SessionId)>,
    projects: BTreeMap<Project, Tally>,
    all: Tally,
}

/// How much is open, in one project or in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) records: usize,
    pub(crate) bytes: usize,
    pub(crate) launches: usize,
    pub(crate) running_sessions: usize,
    pub(crate) observed_sessions: usize,
    /// Ended sessions that are kept for their stops.
    pub(crate) stops: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Filing {
    In,
    Out,
}

impl Filing {
    fn member<T: Ord>(self, set: &mut BTreeSet<T>, member: T) {
        match self {
            Self::In => set.insert(member),
            Self::Out => set.remove(&member),
        };
    }

    fn amount(self, count: &mut usize, amount: usize) {
        *count = match self {
            Self::In => count.saturating_add(amount),
            Self::Out => count.saturating_sub(amount),
        };
    }
}

impl OpenIndex {
    pub(super) fn file_record(&mut self, filing: Filing, record: &mut Record) {
        if !record.open {
            return;
        }
        filing.member(&mut self.records, (record.session(), record.seq));
        let bytes = record.opening.body.text_bytes(&mut record.circumstances);
        self.count(&record.opening.project, |tally| {
            filing.amount(&mut tally.records, 1);
            filing.amount(&mut tally.bytes, bytes);
        });
    }

    pub(super) fn file_session(&mut self, filing: Filing, session: &Session) {
        let project = &session.profile.project;
        if !session.is_open() {
            let stops = usize::from(session.is_kept());
            return self.count(project, |tally| filing.amount(&mut tally.stops, stops));
        }
        filing.member(&mut self.names, (project.clone(), session.name.clone(), session.id));
        if let Some(native) = &session.native {
            filing.member(&mut self.natives, (native.clone(), session.id));
        }
        self.count(project, |tally| match session.observed {
            true => filing.amount(&mut tally.observed_sessions, 1),
            false => filing.amount(&mut tally.running_sessions, 1),
        });
    }

    pub(super) fn file_launch(&mut self, filing: Filing, launch: &Launch) {
        if launch.is_open() {
            let project = &launch.identity.profile.project;
            self.count(project, |tally| filing.amount(&mut tally.launches, 1));
        }
    }

    fn count(&mut self, project: &Project, change: impl Fn(&mut Tally)) {
        change(&mut self.all);
        let tally = self.projects.entry(project.clone()).or_default();
        change(tally);
        if *tally == Tally::default() {
            self.projects.remove(project);
        }
    }

    /// What is open in this project, and in all projects together.
    pub(crate) fn tallies(&self, project: &Project) -> [Tally; 2] {
        [self.projects.get(project).copied().unwrap_or_default(), self.all]
    }

    /// The positions of a session's open records, oldest first.
    pub(super) fn records_of(&self, session: Option<SessionId>) -> impl Iterator<Item = u64> {
        self.records.range((session, 0)..=(session, u64::MAX)).map(|(_, seq)| *seq)
    }

    pub(super) fn named(&self, project: &Project, name: &SessionName) -> Option<SessionId> {
        let bound = |id| (project.clone(), name.clone(), id);
        self.names.range(bound(FIRST)..=bound(LAST)).next().map(|(.., id)| *id)
    }

    pub(super) fn with_native(
        &self,
        native: &NativeSession,
    ) -> impl Iterator<Item = SessionId> + use<'_> {
        self.natives.range((native.clone(), FIRST)..=(native.clone(), LAST)).map(|(_, id)| *id)
    }
}
