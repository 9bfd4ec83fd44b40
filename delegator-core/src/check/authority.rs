//! Who wrote an entry, and whether they could (R8).

use std::{collections::HashMap, sync::Arc};

use super::{
    Checked,
    Rule::{R2, R8, R10},
    ensure,
    sessions::Sessions,
};
use crate::{
    event::{CredentialChange, Entry, Event, LaunchChange, RecordChange, SessionChange},
    id::{CredentialId, SessionId},
    model::{
        authority::{Scope, Terms},
        message::Party,
        session::Liveness,
    },
    name::Project,
    time::Timestamp,
};

#[derive(Clone, Debug, Default)]
pub(super) struct Authority {
    /// Each credential's terms, and whether it is revoked.
    credentials: HashMap<CredentialId, (Arc<Terms>, bool)>,
}

/// The author of one entry. The host has neither a credential nor terms.
pub(super) struct Author {
    pub(super) credential: Option<CredentialId>,
    terms: Option<Arc<Terms>>,
}

impl Authority {
    pub(super) fn author(&self, entry: &Entry) -> Checked<Author> {
        let credential = entry.by.credential;
        let Some(id) = credential else { return Ok(Author { credential, terms: None }) };
        let (terms, revoked) =
            self.credentials.get(&id).ok_or((R8, "its author's credential was never issued"))?;
        ensure(!revoked || winds_down(&entry.event), R8, "its author's credential was revoked")?;
        let is_fresh = terms.expires.is_none_or(|expires| entry.at < expires);
        ensure(is_fresh, R8, "its author's credential had expired")?;
        Ok(Author { credential, terms: Some(terms.clone()) })
    }

    pub(super) fn check(
        &mut self,
        sessions: &Sessions,
        author: &Author,
        at: Timestamp,
        id: CredentialId,
        change: &CredentialChange,
    ) -> Checked {
        let held = self.credentials.get_mut(&id);
        match change {
            CredentialChange::Issued(terms) => {
                ensure(held.is_none(), R10, "a credential was issued twice")?;
                self.credentials.insert(id, (Arc::new(terms.clone()), false));
                let is_agent_owner =
                    terms.session.is_some() && terms.scopes.contains(&Scope::Owner);
                ensure(!is_agent_owner, R8, "a session was given `owner`")?;
                author.covers(terms.project.as_ref())?;
                let home = terms.session.map(|session| sessions.project_of(session)).transpose()?;
                let is_at_home = home.is_none() || home == terms.project.as_ref();
                ensure(is_at_home, R8, "a session's credential works outside its project")?;
                match sessions.granted(terms.session, id) {
                    Some(granted) => ensure(
                        terms.scopes.is_subset(granted),
                        R8,
                        "a generation was given more than its grant lists",
                    ),
                    None => author.needs(Scope::Owner),
                }
            }
            CredentialChange::Expired => {
                let (terms, revoked) = held.ok_or((R2, "the credential was never saved"))?;
                *revoked = true;
                let is_due = terms.expires.is_some_and(|expires| expires <= at);
                ensure(is_due, R8, "a credential was closed as expired before its time")?;
                author.needs(Scope::Owner)
            }
            CredentialChange::MarkedAsLogin => {
                let (terms, _) = held.ok_or((R2, "the credential was never saved"))?;
                author.covers(terms.project.as_ref())?;
                author.needs(Scope::Owner)
            }
            CredentialChange::Revoked => {
                let (terms, revoked) = held.ok_or((R2, "the credential was never saved"))?;
                *revoked = true;
                author.covers(terms.project.as_ref())?;
                // Ending a generation retires its credentials, whoever reports the end.
                if terms.session.is_some() && author.has(Scope::Bridge) {
                    return Ok(());
                }
                author.needs(Scope::Owner)
            }
        }
    }
}

/// What a fenced bridge may still record, and what follows when an owner revokes their own token.
fn winds_down(event: &Event) -> bool {
    matches!(
        event,
        Event::Record {
            change: RecordChange::Observed { .. }
                | RecordChange::RepliedInTerminal(_)
                | RecordChange::Moved(Some(_)),
            ..
        } | Event::Session {
            change: SessionChange::Ended { .. }
                | SessionChange::Reverted(_)
                | SessionChange::Departed(_)
                | SessionChange::Became(Liveness::Fenced),
            ..
        } | Event::Launch { change: LaunchChange::Revoked, .. }
            | Event::Credential { change: CredentialChange::Revoked, .. }
    )
}

impl Author {
    pub(super) fn has(&self, scope: Scope) -> bool {
        self.terms.as_ref().is_none_or(|terms| terms.scopes.contains(&scope))
    }

    pub(super) fn needs(&self, scope: Scope) -> Checked {
        ensure(self.has(scope), R8, "its author lacks the scope for it")
    }

    pub(super) fn works_in(&self, project: &Project) -> Checked {
        self.covers(Some(project))
    }

    /// `None` stands for every project at once.
    pub(super) fn covers(&self, project: Option<&Project>) -> Checked {
        let own = self.terms.as_ref().and_then(|terms| terms.project.as_ref());
        ensure(own.is_none() || own == project, R8, "its author works in another project")
    }

    pub(super) fn session(&self) -> Option<SessionId> {
        self.terms.as_ref()?.session
    }

    pub(super) fn acts_for(&self, session: SessionId) -> Checked {
        let holds = self.session().is_none_or(|own| own == session);
        ensure(holds, R8, "its author acts as another session")
    }

    pub(super) fn is(&self, party: &Party) -> Checked {
        let holds = match party {
            Party::Owner => self.has(Scope::Owner),
            Party::Session { id, .. } => self.session() == Some(*id),
            Party::Program { credential, .. } => self.credential == Some(*credential),
        };
        ensure(holds, R8, "its author speaks as someone else")
    }
}
