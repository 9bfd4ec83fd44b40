//! Issuing and revoking credentials.

use super::{Decided, Deciding};
use crate::{
    dependents::{Dependents, lineage},
    event::{CredentialChange, Event, LaunchChange},
    id::CredentialId,
    limits::ISSUERS_MAX,
    model::{
        authority::{Scope, Terms},
        refusal::Refusal,
    },
    state::lookup::Halt,
};

pub(super) fn invalid_terms(reason: impl Into<String>) -> Halt {
    Refusal::InvalidTerms { reason: reason.into() }.into()
}

impl Deciding<'_> {
    pub(super) fn issue_credential(&mut self, id: CredentialId, terms: &Terms) -> Decided {
        self.access.require(Scope::Owner)?;
        self.access.within(terms.project.as_ref())?;
        if terms.scopes.is_empty() {
            return Err(invalid_terms("a credential needs a scope"));
        }
        if let Some(session) = terms.session {
            if terms.scopes.contains(&Scope::Owner) {
                return Err(invalid_terms("an agent's session never holds `owner`"));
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
        self.issue(id, terms.clone())?;
        Ok(Some(id.0))
    }

    pub(super) fn issue_login(&mut self, id: CredentialId, terms: &Terms) -> Decided {
        self.issue_credential(id, terms)?;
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

    fn revoke_along_with(&mut self, id: CredentialId, dependents: Dependents<'_>) -> Decided {
        self.revoke(id)?;
        for credential in dependents.credentials {
            self.revoke(credential.id)?;
        }
        for launch in dependents.launches {
            self.events.push(Event::Launch { id: launch.id, change: LaunchChange::Revoked });
        }
        for session in dependents.sessions {
            self.fence(session.id, session.require_running()?.0)?;
        }
        Ok(Some(id.0))
    }

    pub(super) fn revoke(&mut self, id: CredentialId) -> Result<(), Halt> {
        if !self.reader.credential(id)?.revoked {
            self.events.push(Event::Credential { id, change: CredentialChange::Revoked });
        }
        Ok(())
    }
}
