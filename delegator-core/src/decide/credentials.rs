//! Issuing and revoking credentials.

use super::{Decided, Deciding};
use crate::{
    command::arguments::Issuing,
    dependents::{Dependents, lineage},
    event::{CredentialChange, Event, LaunchChange},
    id::CredentialId,
    limits::ISSUERS_MAX,
    model::{
        authority::{Scope, Terms},
        refusal::Refusal,
    },
    name::Person,
    state::lookup::Halt,
};

pub(super) fn invalid_terms(reason: impl Into<String>) -> Halt {
    Refusal::InvalidTerms { reason: reason.into() }.into()
}

impl Deciding<'_> {
    pub(super) fn issue_credential(&mut self, issuing: &Issuing) -> Decided {
        let &Issuing { credential: id, ref terms, .. } = issuing;
        self.access.require(Scope::Owner)?;
        self.access.within(terms.project.as_ref())?;
        if terms.scopes.is_empty() {
            return Err(invalid_terms("a credential needs a scope"));
        }
        if let Some(session) = terms.session {
            if let Some(scope) = Scope::REPLYING.iter().find(|scope| terms.scopes.contains(scope)) {
                return Err(invalid_terms(format!("an agent's session never holds `{scope}`")));
            }
            if terms.project.as_ref() != Some(&self.reader.session(session)?.profile.project) {
                return Err(invalid_terms(
                    "a session's credential works only in that session's project",
                ));
            }
        }
        let issuer_expires = self.access.credential.and_then(|issuer| issuer.terms.expires);
        if issuer_expires.is_some_and(|limit| terms.expires.is_none_or(|expires| expires > limit)) {
            return Err(invalid_terms("a credential cannot outlast the one that issues it"));
        }
        if lineage(self.reader, self.access.actor.credential)?.len() >= ISSUERS_MAX {
            let reason =
                format!("a line of credentials that issue each other ends at {ISSUERS_MAX}");
            return Err(invalid_terms(reason));
        }
        self.require_room_for_credential(terms.project.as_ref())?;
        let bonds = self.bonds(issuing)?;
        self.issue(id, terms.clone())?;
        self.events
            .extend(bonds.into_iter().flatten().map(|change| Event::Credential { id, change }));
        Ok(Some(id.0))
    }

    /// The events that tie a new credential to its person and to its device.
    pub(super) fn bonds(
        &self,
        issuing: &Issuing,
    ) -> Result<[Option<CredentialChange>; 2], Refusal> {
        let (person, device) = match self.access.credential {
            Some(issuer) => (
                issuer.person_of_issue(issuing.person.as_ref())?,
                issuer.device_of_issue(issuing.device.as_ref())?,
            ),
            None => (issuing.person.clone(), issuing.device.clone()),
        };
        Ok([person.map(CredentialChange::HeldBy), device.map(CredentialChange::BoundTo)])
    }

    pub(super) fn issue_login(&mut self, login: &Issuing) -> Decided {
        let id = login.credential;
        self.issue_credential(login)?;
        self.events.push(Event::Credential { id, change: CredentialChange::MarkedAsLogin });
        Ok(Some(id.0))
    }

    pub(super) fn issue(&mut self, id: CredentialId, terms: Terms) -> Result<(), Halt> {
        self.require_unused(id.0)?;
        self.events.push(Event::Credential { id, change: CredentialChange::Issued(terms) });
        Ok(())
    }

    pub(super) fn revoke_credential(&mut self, id: CredentialId) -> Decided {
        let credential = self.access.revocable(id)?;
        self.revoke_along_with(id, Dependents::ending_with(self.reader, credential)?)
    }

    pub(super) fn revoke_with_dependents(&mut self, id: CredentialId) -> Decided {
        self.access.revocable(id)?;
        self.revoke_along_with(id, Dependents::all(self.reader, id)?)
    }

    pub(super) fn revoke_person(&mut self, person: &Person) -> Decided {
        self.access.require_administrator()?;
        self.end_all(Dependents::of_person(self.reader, person)?).map(|()| None)
    }

    fn revoke_along_with(&mut self, id: CredentialId, dependents: Dependents<'_>) -> Decided {
        self.revoke(id)?;
        self.end_all(dependents).map(|()| Some(id.0))
    }

    fn end_all(&mut self, dependents: Dependents<'_>) -> Result<(), Halt> {
        for credential in dependents.credentials {
            self.revoke(credential.id)?;
        }
        for launch in dependents.launches {
            self.events.push(Event::Launch { id: launch.id, change: LaunchChange::Revoked });
        }
        for session in dependents.sessions {
            self.fence(session.id, session.require_running()?.0)?;
        }
        Ok(())
    }

    pub(super) fn revoke(&mut self, id: CredentialId) -> Result<(), Halt> {
        if !self.reader.credential(id)?.revoked {
            self.events.push(Event::Credential { id, change: CredentialChange::Revoked });
        }
        Ok(())
    }
}
