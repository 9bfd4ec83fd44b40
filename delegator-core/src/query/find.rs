//! Finding one thing by what a person typed. What the caller may not see does not exist.

use std::collections::BTreeMap;

use super::{Reading, Subject, latest, listing::opened_in, subject};
use crate::{
    id::{CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId},
    key::Key,
    limits::PAGE_ITEMS_MAX,
    model::{authority::Scope, refusal::Refusal, session::Session},
    name::{Project, SessionName},
    query::view::View,
    state::lookup::Halt,
};

/// A prefix that this many ids share is ambiguous whatever their kinds.
const CANDIDATES_MAX: usize = 32;
const MATCHES_SHOWN_MAX: usize = 5;

impl<'a> Reading<'a> {
    pub(super) fn exactly(&self, id: Id, kind: Subject) -> Result<View, Halt> {
        if self.visible_kind(id)? != Some(kind) {
            return Err(Refusal::UnknownId { id: id.to_string() }.into());
        }
        subject(self.reader, id, self.now)
    }

    pub(super) fn find(&self, prefix: &IdPrefix, among: Option<Subject>) -> Result<View, Halt> {
        let candidates = self.reader.starting_with(prefix, CANDIDATES_MAX)?;
        self.reader.gather(candidates.iter().copied())?;
        let mut matches = Vec::new();
        for id in candidates {
            if self.visible_kind(*id)?.is_some_and(|kind| among.is_none_or(|among| among == kind)) {
                matches.push(*id);
            }
        }
        match matches[..] {
            [] if candidates.len() < CANDIDATES_MAX => {
                Err(Refusal::UnknownId { id: prefix.to_string() }.into())
            }
            [id] if candidates.len() < CANDIDATES_MAX => subject(self.reader, id, self.now),
            _ => {
                matches.truncate(MATCHES_SHOWN_MAX);
                Err(Refusal::AmbiguousId { prefix: prefix.to_string(), matches }.into())
            }
        }
    }

    fn visible_kind(&self, id: Id) -> Result<Option<Subject>, Halt> {
        self.reader.exists(id)?;
        let (state, access) = (self.reader.state, &self.access);
        Ok(if let Some(record) = state.record(RecordId(id)) {
            access.may_read(record)?.then_some(Subject::Record)
        } else if let Some(session) = state.session(SessionId(id)) {
            access.may_list(session).then_some(Subject::Session)
        } else if let Some(launch) = state.launch(LaunchId(id)) {
            self.may_read_launch(launch).then_some(Subject::Launch)
        } else {
            let credential =
                state.credential(CredentialId(id)).filter(|_| access.has(Scope::Owner));
            credential
                .filter(|credential| access.within(credential.terms.project.as_ref()).is_ok())
                .map(|_| Subject::Credential)
        })
    }

    /// The one way in which a session is named. A name means the given project's session, open or else
    /// the latest; failing that, the only open one anywhere; failing that, the latest of the only project
    /// that has had one. What is no name may be the start of an id.
    pub(super) fn find_session(
        &self,
        reference: &str,
        project: Option<&Project>,
    ) -> Result<View, Halt> {
        self.require_any(&[Scope::Message, Scope::Bridge])?;
        let unknown = || Refusal::UnknownSession { name: reference.into() };
        let name: SessionName = reference.parse().map_err(|_| unknown())?;
        match self.namesakes(&name, self.access.project().or(project))?[..] {
            [only] => subject(self.reader, only.id.0, self.now),
            [] => self
                .find(&reference.parse().map_err(|_| unknown())?, Some(Subject::Session))
                .map_err(|halt| match halt {
                    Halt::Refused(Refusal::UnknownId { .. }) => unknown().into(),
                    other => other,
                }),
            _ => Err(Refusal::AmbiguousSession { name }.into()),
        }
    }

    /// The sessions that a name fits equally well.
    fn namesakes(
        &self,
        name: &SessionName,
        project: Option<&Project>,
    ) -> Result<Vec<&'a Session>, Halt> {
        let state = self.reader.state;
        if let Some(project) = project {
            let open =
                state.open_session_named(project, name).filter(|open| self.access.may_list(open));
            let own = match open {
                Some(open) => vec![open],
                None => self.latest_by_project(Key::named(name).in_project(project), name, 1)?,
            };
            if !own.is_empty() {
                return Ok(own);
            }
        }
        let latest = self.latest_by_project(Key::named(name), name, usize::MAX)?;
        // Only a store whose index is the first release's has the project's own session here.
        if let Some(own) = latest.iter().find(|found| Some(&found.profile.project) == project) {
            return Ok(vec![own]);
        }
        let is_namesake = |open: &&Session| open.name == *name && self.access.may_list(open);
        let open: Vec<_> = state.open_sessions().filter(is_namesake).collect();
        Ok(if open.is_empty() { latest } else { open })
    }

    /// For up to `most` projects, the latest session under this key that still has this name.
    fn latest_by_project(
        &self,
        key: Key,
        name: &SessionName,
        most: usize,
    ) -> Result<Vec<&'a Session>, Halt> {
        let (mut found, mut before) = (BTreeMap::new(), None);
        loop {
            let entries = self.reader.listing(key, latest(before))?;
            for (id, project) in entries.iter().rev().filter_map(opened_in) {
                if found.len() < most && self.access.sees(project) && !found.contains_key(project) {
                    let session = self.reader.session(id)?;
                    let is_as_filed = session.name == *name && session.profile.project == *project;
                    found.extend(
                        (is_as_filed && self.access.may_list(session))
                            .then_some((project, session)),
                    );
                }
            }
            if found.len() == most || entries.len() < PAGE_ITEMS_MAX {
                return Ok(found.into_values().collect());
            }
            before = entries.first().map(|entry| entry.seq);
        }
    }
}
