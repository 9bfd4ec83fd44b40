//! Who wrote an entry, and whether they could (R8).

use std::{collections::HashMap, sync::Arc};

use super::{
    Checked,
    Rule::{R2, R8, R10, R15},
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
    name::{Device, Person, Project},
    time::Timestamp,
};

#[derive(Clone, Debug, Default)]
pub(super) struct Authority {
    /// What each credential allows, and whether it is revoked.
    credentials: HashMap<CredentialId, (Arc<Held>, bool)>,
    /// The credential that the last entries issued, and its issuer.
    issuing: Option<(CredentialId, Option<Arc<Held>>)>,
}

#[derive(Clone, Debug)]
struct Held {
    terms: Terms,
    person: Option<Person>,
    device: Option<Device>,
    is_login: bool,
}

/// The author of one entry. The host has neither a credential nor terms.
pub(super) struct Author {
    pub(super) credential: Option<CredentialId>,
    held: Option<Arc<Held>>,
}

impl Authority {
    pub(super) fn author(&self, entry: &Entry) -> Checked<Author> {
        let credential = entry.by.credential;
        let Some(id) = credential else { return Ok(Author { credential, held: None }) };
        let (held, revoked) =
            self.credentials.get(&id).ok_or((R8, "its author's credential was never issued"))?;
        ensure(!revoked || winds_down(&entry.event), R8, "its author's credential was revoked")?;
        let is_fresh = held.terms.expires.is_none_or(|expires| entry.at < expires);
        ensure(is_fresh, R8, "its author's credential had expired")?;
        Ok(Author { credential, held: Some(held.clone()) })
    }

    /// Once the entries that issue a credential are over, it must be bound as its issuer is.
    pub(super) fn finish_issuing(&mut self, next: &Event) -> Checked {
        use CredentialChange::{BoundTo, HeldBy};
        let goes_on = |(issued, _): &mut (CredentialId, _)| matches!(next, Event::Credential { id, change: HeldBy(_) | BoundTo(_) } if id == issued);
        let Some((id, Some(issuer))) = self.issuing.take_if(|issuing| !goes_on(issuing)) else {
            return Ok(());
        };
        let (held, _) = self.credentials.get(&id).ok_or((R2, "the credential was never saved"))?;
        let is_theirs = issuer.person.is_none() || held.person == issuer.person;
        ensure(is_theirs, R15, "a person issued a credential that is not their own")?;
        let is_bound = issuer.device.is_none() || held.device == issuer.device;
        ensure(is_bound, R8, "a device's credential issued one that works elsewhere")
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
        let late = (R15, "a credential was given a person or a device after it was issued");
        match change {
            CredentialChange::Issued(terms) => {
                ensure(held.is_none(), R10, "a credential was issued twice")?;
                let held =
                    Held { terms: terms.clone(), person: None, device: None, is_login: false };
                self.credentials.insert(id, (Arc::new(held), false));
                let replies = [Scope::Owner, Scope::Answer, Scope::Decide]
                    .iter()
                    .any(|scope| terms.scopes.contains(scope));
                ensure(
                    terms.session.is_none() || !replies,
                    R8,
                    "a session was given `owner`, `answer` or `decide`",
                )?;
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
                    None => {
                        self.issuing = Some((id, author.held.clone()));
                        author.needs(Scope::Owner)
                    }
                }
            }
            CredentialChange::HeldBy(person) => {
                let held = held.filter(|_| self.issuing.is_some()).ok_or(late)?;
                let is_first = Arc::make_mut(&mut held.0).person.replace(person.clone()).is_none();
                ensure(is_first, R15, "a credential was given to two people")?;
                author.needs(Scope::Owner)
            }
            CredentialChange::BoundTo(device) => {
                let held = held.filter(|_| self.issuing.is_some()).ok_or(late)?;
                Arc::make_mut(&mut held.0).device = Some(device.clone());
                author.needs(Scope::Owner)
            }
            CredentialChange::Expired => {
                let (held, revoked) = held.ok_or((R2, "the credential was never saved"))?;
                *revoked = true;
                let is_due = held.terms.expires.is_some_and(|expires| expires <= at);
                ensure(is_due, R8, "a credential was closed as expired before its time")?;
                author.needs(Scope::Owner)
            }
            CredentialChange::MarkedAsLogin => {
                let (held, _) = held.ok_or((R2, "the credential was never saved"))?;
                Arc::make_mut(held).is_login = true;
                author.covers(held.terms.project.as_ref())?;
                author.needs(Scope::Owner)
            }
            CredentialChange::Revoked => {
                let (held, revoked) = held.ok_or((R2, "the credential was never saved"))?;
                *revoked = true;
                author.covers(held.terms.project.as_ref())?;
                // Ending a generation retires its credentials, whoever reports the end.
                let is_retired = held.terms.session.is_some() && author.has(Scope::Bridge);
                let signs_out = held.is_login && author.credential == Some(id);
                if is_retired || signs_out {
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
                | RecordChange::ByPerson(_)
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
        self.held.as_ref().is_none_or(|held| held.terms.scopes.contains(&scope))
    }

    pub(super) fn person(&self) -> Option<&Person> {
        self.held.as_ref()?.person.as_ref()
    }

    pub(super) fn is_for(&self, device: &Device) -> Checked {
        let own = self.held.as_ref().and_then(|held| held.device.as_ref());
        ensure(own.is_none_or(|own| own == device), R8, "its author is bound to another device")
    }

    pub(super) fn needs(&self, scope: Scope) -> Checked {
        ensure(self.has(scope), R8, "its author lacks the scope for it")
    }

    pub(super) fn works_in(&self, project: &Project) -> Checked {
        self.covers(Some(project))
    }

    /// `None` stands for every project at once.
    pub(super) fn covers(&self, project: Option<&Project>) -> Checked {
        let own = self.held.as_ref().and_then(|held| held.terms.project.as_ref());
        ensure(own.is_none() || own == project, R8, "its author works in another project")
    }

    pub(super) fn session(&self) -> Option<SessionId> {
        self.held.as_ref()?.terms.session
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
