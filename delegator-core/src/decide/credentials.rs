//! Issuing and revoking credentials.

use super::{Decided, Deciding};
use crate::{
    event::{CredentialChange, Event, LaunchChange},
    id::CredentialId,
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
        self.issue(id, terms.clone())?;
        Ok(Some(id.0))
    }

    pub(super) fn issue(&mut self, id: CredentialId, terms: Terms) -> Result<(), Halt> {
        self.require_unused(id.0)?;
        self.events.push(Event::Credential { id, change: CredentialChange::Issued(terms) });
        Ok(())
    }

    pub(super) fn revoke_credential(&mut self, id: CredentialId) -> Decided {
        self.access.require(Scope::Owner)?;
        self.access.within(self.reader.credential(id)?.terms.project.as_ref())?;
        self.revoke(id)?;
        let state = self.reader.state;
        for launch in state.open_launches().filter(|launch| launch.presenter == Some(id)) {
            self.events.push(Event::Launch { id: launch.id, change: LaunchChange::Revoked });
        }
        for (session, generation) in
            state.open_sessions().filter_map(|session| Some((session.id, session.running()?)))
        {
            if generation.charter.starter == Some(id) || generation.charter.bridge == id {
                self.fence(session, generation)?;
            }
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
