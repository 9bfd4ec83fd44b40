//! Finding one thing by what a person typed. What the caller may not see does not exist.

use super::{Reading, Subject, subject};
use crate::{
    event::Key,
    id::{CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId},
    model::{authority::Scope, refusal::Refusal, session::Session},
    name::{Project, SessionName},
    query::view::View,
    state::lookup::Halt,
};

/// A prefix that this many ids share is ambiguous whatever their kinds.
const CANDIDATES_MAX: usize = 32;
const MATCHES_SHOWN_MAX: usize = 5;

impl Reading<'_> {
    pub(super) fn exactly(&self, id: Id, kind: Subject) -> Result<View, Halt> {
        if self.visible_kind(id)? != Some(kind) {
            return Err(Refusal::UnknownId { id: id.to_string() }.into());
        }
        subject(self.reader, id, self.now)
    }

    pub(super) fn find(&self, prefix: &IdPrefix, among: Option<Subject>) -> Result<View, Halt> {
        let candidates = self.reader.starting_with(prefix, CANDIDATES_MAX)?;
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

    /// Prefers the given project, then an open session, then the latest.
    pub(super) fn find_session(
        &self,
        reference: &str,
        project: Option<&Project>,
    ) -> Result<View, Halt> {
        self.require_any(&[Scope::Message, Scope::Bridge])?;
        let unknown = || Refusal::UnknownSession { name: reference.into() };
        let name: SessionName = reference.parse().map_err(|_| unknown())?;
        let mut named = self.listed_sessions(Key::named(&name))?;
        named.extend(self.reader.state.open_sessions());
        named.retain(|session| session.name == name && self.access.may_list(session));
        let rank =
            |session: &Session| (Some(&session.profile.project) == project, session.is_open());
        let Some(best) = named.iter().max_by_key(|session| (rank(session), session.active_at))
        else {
            return self
                .find(&reference.parse().map_err(|_| unknown())?, Some(Subject::Session))
                .map_err(|halt| match halt {
                    Halt::Refused(Refusal::UnknownId { .. }) => unknown().into(),
                    other => other,
                });
        };
        if named
            .iter()
            .any(|other| rank(other) == rank(best) && other.profile.project != best.profile.project)
        {
            return Err(Refusal::AmbiguousSession { name }.into());
        }
        subject(self.reader, best.id.0, self.now)
    }
}
