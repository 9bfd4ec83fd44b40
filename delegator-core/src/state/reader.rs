//! The one way that rules read state. On a partial state, a miss asks for a lookup instead of
//! passing for absence, which is why deciding on part of the state equals deciding on all of it.

use std::cell::RefCell;

use super::{
    State,
    lookup::{Fetched, Long},
};
use crate::{
    event::Entry,
    id::{CredentialId, Id, IdPrefix, LaunchId, RecordId, SessionId},
    key::Key,
    model::{
        authority::Credential,
        launch::Launch,
        record::{Record, Transport},
        refusal::Refusal,
        session::{Generation, Session},
    },
    name::Person,
    state::lookup::{Halt, Lookup, Span},
};

#[derive(Clone, Copy)]
pub(crate) struct StateReader<'a> {
    /// Scans of it may rely on open things alone: only those are sure to be in memory.
    pub(crate) state: &'a State,
    /// What has been looked up; none if the state is whole.
    fetched: Option<&'a Fetched>,
    /// Where to list every lookup that is known to be needed, for a caller who can make them at once.
    wanted: Option<&'a RefCell<Vec<Lookup>>>,
}

impl<'a> StateReader<'a> {
    pub(crate) fn whole(state: &'a State) -> Self {
        Self { state, fetched: None, wanted: None }
    }

    pub(super) fn partial(state: &'a State, fetched: &'a Fetched) -> Self {
        Self { state, fetched: Some(fetched), wanted: None }
    }

    pub(crate) fn listing_needs_in(self, wanted: &'a RefCell<Vec<Lookup>>) -> Self {
        Self { wanted: Some(wanted), ..self }
    }

    /// Has all of these looked up together, before a rule goes on to read them one by one.
    pub(crate) fn gather(self, ids: impl IntoIterator<Item = Id>) -> Result<(), Halt> {
        self.together(ids.into_iter().map(|id| self.exists(id).err()))
    }

    /// The same for listings.
    pub(crate) fn gather_listings(self, keys: &[Key], span: Span) -> Result<(), Halt> {
        self.together(keys.iter().map(|key| self.listing(*key, span).err()))
    }

    fn together(self, halts: impl Iterator<Item = Option<Halt>>) -> Result<(), Halt> {
        let mut needs = halts.filter_map(|halt| match halt? {
            Halt::Needs(lookup) => Some(lookup),
            Halt::Refused(_) => None,
        });
        let Some(first) = needs.next() else { return Ok(()) };
        self.wanted.inspect(|wanted| wanted.borrow_mut().extend(needs));
        Err(Halt::Needs(first))
    }

    /// The person whose a credential is, also once it is revoked.
    pub(crate) fn person_of(self, id: Option<CredentialId>) -> Result<Option<Person>, Halt> {
        let Some(id) = id else { return Ok(None) };
        self.exists(id.0)?;
        Ok(self.state.credential(id).and_then(|credential| credential.person.clone()))
    }

    /// Whether anything has this id. Afterwards it is in memory if it exists.
    pub(crate) fn exists(self, id: Id) -> Result<bool, Halt> {
        if self.state.holds(id) {
            return Ok(true);
        }
        self.confirm_absent(Key::Subject(id)).map(|()| false)
    }

    fn confirm_absent(self, key: Key) -> Result<(), Halt> {
        let Some(fetched) = self.fetched.filter(|fetched| !fetched.keys.contains(&key)) else {
            return Ok(());
        };
        let (key, span) = match key {
            Key::Subject(id) => match fetched.long.get(&id) {
                None => (key, Span::FIRST_LOOK),
                Some(Long::Outline(_)) => (Key::outline(SessionId(id)), Span::ALL),
                Some(Long::Whole) => (key, Span::ALL),
            },
            _ => (key, Span::ALL),
        };
        Err(Halt::Needs(Lookup::Filed { key, span }))
    }

    fn found<T>(self, id: Id, held: Option<&'a T>) -> Result<&'a T, Halt> {
        if let Some(held) = held {
            return Ok(held);
        }
        self.exists(id)?;
        Err(Refusal::UnknownId { id: id.to_string() }.into())
    }

    pub(crate) fn record(self, id: RecordId) -> Result<&'a Record, Halt> {
        self.found(id.0, self.state.record(id))
    }

    pub(crate) fn session(self, id: SessionId) -> Result<&'a Session, Halt> {
        self.found(id.0, self.state.session(id))
    }

    pub(crate) fn launch(self, id: LaunchId) -> Result<&'a Launch, Halt> {
        self.found(id.0, self.state.launch(id))
    }

    pub(crate) fn credential(self, id: CredentialId) -> Result<&'a Credential, Halt> {
        self.found(id.0, self.state.credential(id))
    }

    pub(crate) fn generation(
        self,
        transport: Transport,
    ) -> Result<(&'a Session, &'a Generation), Halt> {
        let session = self.session(transport.session)?;
        let unknown =
            || Refusal::UnknownId { id: format!("{}/{}", transport.session, transport.generation) };
        Ok((session, session.generation(transport.generation).ok_or_else(unknown)?))
    }

    /// The first entry that the command with this id caused.
    pub(crate) fn request(self, id: Id) -> Result<Option<&'a Entry>, Halt> {
        match self.state.requests.get(&id) {
            Some(entry) => Ok(Some(entry)),
            None => self.confirm_absent(Key::Request(id)).map(|()| None),
        }
    }

    pub(crate) fn listing(self, key: Key, span: Span) -> Result<&'a [Entry], Halt> {
        let listing = self.fetched.and_then(|fetched| fetched.listings.get(&(key, span)));
        listing.map(Vec::as_slice).ok_or(Halt::Needs(Lookup::Filed { key, span }))
    }

    pub(crate) fn starting_with(self, prefix: &IdPrefix, limit: usize) -> Result<&'a [Id], Halt> {
        let ids =
            self.fetched.and_then(|fetched| fetched.prefixes.get(&(prefix.first(), prefix.last())));
        ids.map(Vec::as_slice)
            .ok_or_else(|| Halt::Needs(Lookup::Prefix { prefix: prefix.clone(), limit }))
    }
}
