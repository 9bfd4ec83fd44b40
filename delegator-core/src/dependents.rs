//! What rests on a credential, and so may end with it. Deciding and the preview share this, so the
//! owner is told exactly what a revocation will do.

use crate::{
    id::CredentialId,
    model::{
        authority::Credential,
        launch::Launch,
        refusal::{Refusal, UnknownPerson},
        session::Session,
    },
    name::Person,
    state::{lookup::Halt, reader::StateReader},
};

#[derive(Default)]
pub(crate) struct Dependents<'a> {
    /// Not those of a generation: a fenced bridge must still be able to give its evidence.
    pub(crate) credentials: Vec<&'a Credential>,
    /// Identity receipts that could still begin a generation.
    pub(crate) launches: Vec<&'a Launch>,
    /// Sessions whose generation is not yet fenced.
    pub(crate) sessions: Vec<&'a Session>,
}

impl<'a> Dependents<'a> {
    /// What a plain revocation ends. A login is revoked when its device may be in other hands, so
    /// nothing that it did is to be trusted. Any other credential takes only its own bridges with it.
    pub(crate) fn ending_with(
        reader: StateReader<'a>,
        credential: &Credential,
    ) -> Result<Self, Halt> {
        if credential.login {
            return Self::all(reader, credential.id);
        }
        let id = Some(credential.id);
        let runs_on_it = |session: &&Session| {
            session.running().filter(|generation| generation.takes_deliveries()).is_some_and(
                |generation| {
                    [generation.charter.starter, Some(generation.charter.bridge)].contains(&id)
                },
            )
        };
        Ok(Self {
            credentials: Vec::new(),
            launches: reader
                .state
                .open_launches()
                .filter(|launch| launch.presenter == id)
                .collect(),
            sessions: reader.state.open_sessions().filter(runs_on_it).collect(),
        })
    }

    /// Everything that a credential issued, presented, granted or started, directly or through others.
    pub(crate) fn all(reader: StateReader<'a>, root: CredentialId) -> Result<Self, Halt> {
        Self::stemming_from(reader, |credential| credential.id == root)
    }

    /// A person's credentials, and all that rests on any that they have had. One that has expired may
    /// have started an agent that still runs.
    pub(crate) fn of_person(reader: StateReader<'a>, person: &Person) -> Result<Self, Halt> {
        let is_theirs = |credential: &Credential| credential.person.as_ref() == Some(person);
        let mut found = Self::stemming_from(reader, is_theirs)?;
        // Whatever they issued is theirs too, so this list holds the other.
        found.credentials = reader.state.open_credentials().filter(|it| is_theirs(it)).collect();
        if found.credentials.is_empty() && found.launches.is_empty() && found.sessions.is_empty() {
            return Err(Refusal::UnknownPerson(UnknownPerson { person: person.clone() }).into());
        }
        Ok(found)
    }

    fn stemming_from(
        reader: StateReader<'a>,
        is_root: impl Fn(&Credential) -> bool,
    ) -> Result<Self, Halt> {
        let stems = |id: Option<CredentialId>| {
            let mut line = lineage(reader, id)?.into_iter();
            Ok::<_, Halt>(line.any(|id| reader.state.credential(id).is_some_and(&is_root)))
        };
        reader.gather(
            reader.state.open_sessions().filter_map(|it| Some(it.running()?.charter.launch.0)),
        )?;
        let approved = |launch: &Launch| {
            Ok::<_, Halt>(
                stems(launch.presenter)? || stems(launch.granted_by)? || stems(launch.started_by)?,
            )
        };
        let mut found = Self::default();
        for credential in reader.state.open_credentials() {
            if stems(credential.issued_by)? && !is_of_a_generation(reader, credential) {
                found.credentials.push(credential);
            }
        }
        for launch in reader.state.open_launches() {
            found.launches.extend(approved(launch)?.then_some(launch));
        }
        for session in reader.state.open_sessions() {
            if let Some(generation) = session.running().filter(|run| run.takes_deliveries())
                && (reader.state.credential(generation.charter.bridge).is_some_and(&is_root)
                    || approved(reader.launch(generation.charter.launch)?)?)
            {
                found.sessions.push(session);
            }
        }
        Ok(found)
    }
}

/// A credential, its issuer, and so on. Revoked ones count, or revoking the middle of a line would
/// put its end out of reach.
pub(crate) fn lineage(
    reader: StateReader<'_>,
    mut next: Option<CredentialId>,
) -> Result<Vec<CredentialId>, Halt> {
    let mut line = Vec::new();
    // Only a log that breaks the rules has a circle.
    while let Some(id) = next.filter(|id| !line.contains(id)) {
        line.push(id);
        next = reader.credential(id)?.issued_by;
    }
    Ok(line)
}

fn is_of_a_generation(reader: StateReader<'_>, credential: &Credential) -> bool {
    let running = credential.terms.session.and_then(|id| reader.state.session(id)?.running());
    running.is_some_and(|run| [run.charter.bridge, run.charter.agent].contains(&credential.id))
}
