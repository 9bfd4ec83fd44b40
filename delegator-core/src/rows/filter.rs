//! Which rows an auditor wants.

use super::row::AuditRow;
use crate::{
    id::{IdPrefix, SessionId},
    limits::SESSION_ID_DIGITS_MIN,
    name::{Person, Project, SessionName},
    query::session::SessionView,
    time::Timestamp,
};

/// A row has to pass every part that is set. The default passes all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AuditFilter {
    /// At this time or later.
    pub since: Option<Timestamp>,
    /// Earlier than this time.
    pub before: Option<Timestamp>,
    /// In this project.
    pub project: Option<Project>,
    /// In any session that had this name, or whose id starts with these four or more digits.
    pub session: Option<SessionName>,
    /// Decided, answered, sent or erased by this person, or with a credential of nobody's that has this label.
    pub person: Option<Person>,
}

impl AuditFilter {
    /// Whether a row passes.
    pub fn passes(&self, row: &AuditRow) -> bool {
        let is_by =
            |person: &Person| row.by.as_ref().is_some_and(|by| by.name() == person.as_str());
        self.since.is_none_or(|since| since <= row.at)
            && self.before.is_none_or(|before| row.at < before)
            && self.is_place(row.project.as_ref(), row.session.zip(row.session_name.as_ref()))
            && self.person.as_ref().is_none_or(is_by)
    }

    /// Whether something that this session did, and the log lacks, might have passed.
    pub fn concerns(&self, session: &SessionView) -> bool {
        self.is_place(Some(&session.profile.project), Some((session.id, &session.name)))
            && (session.open || self.since.is_none_or(|since| since <= session.active_at))
    }

    fn is_place(
        &self,
        project: Option<&Project>,
        session: Option<(SessionId, &SessionName)>,
    ) -> bool {
        let is_meant = |typed: &SessionName| {
            let prefix = typed.as_str().parse::<IdPrefix>().ok();
            let prefix = prefix.filter(|_| typed.as_str().len() >= SESSION_ID_DIGITS_MIN);
            session.is_some_and(|(id, name)| {
                name == typed
                    || prefix.is_some_and(|prefix| (prefix.first()..=prefix.last()).contains(&id.0))
            })
        };
        (self.project.is_none() || self.project.as_ref() == project)
            && self.session.as_ref().is_none_or(is_meant)
    }
}
