//! Authority: from a caller to what it may do and see (R4, R8).

use crate::{
    id::{CredentialId, Id, SessionId},
    model::{
        authority::{Actor, Caller, Credential, Proof, Scope},
        message::Party,
        record::{Kind, Record, Transport},
        refusal::Refusal,
        session::{Generation, Session},
    },
    name::{Device, Person, Project, RequestKey},
    state::{lookup::Halt, reader::StateReader},
    time::Timestamp,
};

pub(crate) struct Access<'a> {
    reader: StateReader<'a>,
    pub(crate) actor: Actor,
    /// None for the host, which may do anything anywhere.
    pub(crate) credential: Option<&'a Credential>,
}

/// Which of an owner's offers a caller can take up. Whoever only reads is shown them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Powers {
    All,
    Replying { answers: bool, decides: bool },
}

/// A generation, as its own bridge holds it. Only [`Access::own_channel`] makes one.
#[derive(Clone, Copy)]
pub(crate) struct OwnChannel<'a> {
    pub(crate) session: &'a Session,
    pub(crate) generation: &'a Generation,
    pub(crate) transport: Transport,
}

impl<'a> Access<'a> {
    /// Establishes the caller. `outlasts_revocation` is for what a fenced bridge may still do.
    pub(crate) fn establish(
        reader: StateReader<'a>,
        caller: &Caller,
        now: Timestamp,
        outlasts_revocation: bool,
    ) -> Result<Self, Halt> {
        let channel = caller.channel;
        let id = match &caller.proof {
            Proof::Host(label) => {
                return Ok(Self {
                    reader,
                    actor: Actor { label: label.clone(), channel, credential: None },
                    credential: None,
                });
            }
            Proof::Bearer(id) => *id,
        };
        reader.exists(id.0)?;
        let credential = reader.state.credential(id).ok_or(Refusal::UnknownCredential)?;
        if credential.revoked && !outlasts_revocation {
            return Err(Refusal::CredentialRevoked.into());
        }
        if let Some(at) = credential.terms.expires.filter(|at| *at <= now || credential.expired) {
            return Err(Refusal::CredentialExpired { at }.into());
        }
        let actor = Actor { label: credential.terms.label.clone(), channel, credential: Some(id) };
        Ok(Self { reader, actor, credential: Some(credential) })
    }

    pub(crate) fn has(&self, scope: Scope) -> bool {
        self.credential.is_none_or(|credential| credential.terms.scopes.contains(&scope))
    }

    pub(crate) fn require(&self, scope: Scope) -> Result<(), Refusal> {
        if self.has(scope) { Ok(()) } else { Err(Refusal::MissingScope { scope }) }
    }

    /// Whether the caller may reply to a record of this kind, and take a reply to it back.
    pub(crate) fn replies_to(&self, kind: Kind) -> bool {
        self.has(Scope::Owner) || self.has(scope_to_reply(kind))
    }

    /// The scope that it names is the narrow one only to a caller who holds the other narrow one. To
    /// anyone else it is `owner`, as in the first release.
    pub(crate) fn require_replier(&self, kind: Option<Kind>) -> Result<(), Refusal> {
        match kind {
            _ if !self.is_replier() => Err(Refusal::MissingScope { scope: Scope::Owner }),
            Some(kind) if !self.replies_to(kind) => self.require(scope_to_reply(kind)),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_replier(&self) -> bool {
        Scope::REPLYING.into_iter().any(|scope| self.has(scope))
    }

    pub(crate) fn powers(&self) -> Powers {
        if self.has(Scope::Owner) || !self.is_replier() {
            return Powers::All;
        }
        Powers::Replying {
            answers: self.replies_to(Kind::Question),
            decides: self.replies_to(Kind::Permission),
        }
    }

    pub(crate) fn person(&self) -> Option<&'a Person> {
        self.credential?.person.as_ref()
    }

    /// Checks that a credential which is bound to a device acts for that one.
    pub(crate) fn for_device(&self, given: &Device) -> Result<(), Refusal> {
        self.credential.map_or(Ok(()), |credential| credential.require_device(given))
    }

    pub(crate) fn bound_session(&self) -> Option<SessionId> {
        self.credential?.terms.session
    }

    /// Checks that the caller works in a project; `None` stands for all of them at once.
    pub(crate) fn within(&self, project: Option<&Project>) -> Result<(), Refusal> {
        match self.project() {
            Some(own) if Some(own) != project => {
                Err(Refusal::OutsideProject { project: own.clone() })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn sees(&self, project: &Project) -> bool {
        self.within(Some(project)).is_ok()
    }

    /// Checks that a credential bound to a session acts on that one; `None` stands for a new one.
    pub(crate) fn as_session(&self, session: Option<SessionId>) -> Result<(), Refusal> {
        match self.bound_session() {
            Some(own) if Some(own) != session => Err(Refusal::OutsideSession),
            _ => Ok(()),
        }
    }

    /// For what concerns the ledger as a whole.
    pub(crate) fn require_administrator(&self) -> Result<(), Refusal> {
        self.require(Scope::Owner)?;
        self.within(None)
    }

    pub(crate) fn require_starter(&self, project: &Project) -> Result<(), Refusal> {
        self.require(Scope::Bridge)?;
        self.as_session(None)?;
        self.within(Some(project))
    }

    /// A credential that the caller may revoke.
    pub(crate) fn revocable(&self, id: CredentialId) -> Result<&'a Credential, Halt> {
        // That is how a browser signs out.
        if let Some(own) = self.credential.filter(|own| own.login && own.id == id) {
            return Ok(own);
        }
        self.require(Scope::Owner)?;
        let credential = self.reader.credential(id)?;
        self.within(credential.terms.project.as_ref())?;
        Ok(credential)
    }

    /// The one project that the caller works in; none for all.
    pub(crate) fn project(&self) -> Option<&'a Project> {
        self.credential?.terms.project.as_ref()
    }

    pub(crate) fn own_channel(&self) -> Result<OwnChannel<'a>, Halt> {
        self.require(Scope::Bridge)?;
        let session =
            self.reader.session(self.bound_session().ok_or(Refusal::NotOwningChannel)?)?;
        let generation = session
            .generations
            .iter()
            .rfind(|generation| Some(generation.charter.bridge) == self.actor.credential);
        let generation = generation.ok_or(Refusal::NotOwningChannel)?;
        Ok(OwnChannel {
            session,
            generation,
            transport: Transport { session: session.id, generation: generation.number },
        })
    }

    /// Whether the caller may speak for what is on a generation's device.
    pub(crate) fn may_speak_for(&self, generation: &Generation) -> bool {
        let charter = &generation.charter;
        let runs_it = [charter.starter, Some(charter.bridge)].contains(&self.actor.credential);
        self.has(Scope::Owner) || (self.has(Scope::Bridge) && runs_it)
    }

    /// Who the caller is to other senders and recipients.
    pub(crate) fn party(&self) -> Result<Party, Halt> {
        Ok(match (self.bound_session(), self.actor.credential) {
            (Some(id), _) => self.reader.session(id)?.party(),
            (None, Some(credential)) if !self.has(Scope::Owner) => {
                Party::Program { credential, label: self.actor.label.clone() }
            }
            (None, _) => Party::Owner,
        })
    }

    /// A sender's key, made unique among senders (R10). An agent keeps its keys across generations.
    pub(crate) fn request_id(&self, key: &RequestKey) -> Id {
        let agent =
            self.bound_session().filter(|_| !self.has(Scope::Bridge)).map(|session| session.0);
        let sender = agent.or(self.actor.credential.map(|credential| credential.0));
        let sender =
            sender.as_ref().map_or(self.actor.label.as_str().as_bytes(), |id| id.as_bytes());
        Id::derive(&[b"request", sender, key.as_str().as_bytes()])
    }

    pub(crate) fn reads_everything(&self) -> bool {
        self.is_replier() || (self.has(Scope::Audit) && self.bound_session().is_none())
    }

    pub(crate) fn may_read(&self, record: &Record) -> Result<bool, Halt> {
        if !self.sees(&record.opening.project) {
            return Ok(false);
        }
        if self.reads_everything() {
            return Ok(true);
        }
        if let Some(message) = record.message().filter(|_| self.has(Scope::Message)) {
            let me = self.party()?.identity();
            if me == message.from.identity() || me == message.to.identity() {
                return Ok(true);
            }
        }
        // Reconciling on another device needs the record, but only once its bridge has claimed it.
        match record.opening.transport.filter(|_| record.claim.is_some()) {
            Some(transport) => Ok(self.may_speak_for(self.reader.generation(transport)?.1)),
            None => Ok(false),
        }
    }

    pub(crate) fn may_list(&self, session: &Session) -> bool {
        let started_it =
            session.generations.last().is_some_and(|generation| self.may_speak_for(generation));
        self.sees(&session.profile.project)
            && (self.reads_everything() || self.has(Scope::Message) || started_it)
    }
}

fn scope_to_reply(kind: Kind) -> Scope {
    match kind {
        Kind::Question => Scope::Answer,
        Kind::Permission => Scope::Decide,
        Kind::Message => Scope::Owner,
    }
}
