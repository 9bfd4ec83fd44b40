//! What revoking a credential would do, to be shown before it is done.

use serde::{Deserialize, Serialize};

use super::Reading;
use crate::{
    dependents::Dependents,
    id::CredentialId,
    model::authority::Credential,
    name::Person,
    query::{launch::LaunchView, session::SessionView},
    state::lookup::Halt,
};

/// What rests on a credential.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Revocation {
    /// What [`RevokeCredential`](crate::Command::RevokeCredential) ends with it.
    pub ends: Affected,
    /// What else it issued or granted, which only
    /// [`RevokeWithDependents`](crate::Command::RevokeWithDependents) ends.
    pub leaves: Affected,
}

/// Some of the things that rest on a credential.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Affected {
    /// Credentials that it issued, or that those issued.
    pub credentials: Vec<Credential>,
    /// Bridges that have not yet begun.
    pub bridges: Vec<LaunchView>,
    /// Sessions whose agents are running.
    pub sessions: Vec<SessionView>,
}

impl Affected {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.credentials.is_empty() && self.bridges.is_empty() && self.sessions.is_empty()
    }
}

impl Reading<'_> {
    pub(super) fn revocation(&self, id: CredentialId) -> Result<Revocation, Halt> {
        let ends = Dependents::ending_with(self.reader, self.access.revocable(id)?)?;
        let mut leaves = Dependents::all(self.reader, id)?;
        leaves.credentials.retain(|left| ends.credentials.iter().all(|ended| ended.id != left.id));
        leaves.launches.retain(|left| ends.launches.iter().all(|ended| ended.id != left.id));
        leaves.sessions.retain(|left| ends.sessions.iter().all(|ended| ended.id != left.id));
        Ok(Revocation { ends: self.affected(ends), leaves: self.affected(leaves) })
    }

    pub(super) fn revocation_of_person(&self, person: &Person) -> Result<Revocation, Halt> {
        self.access.require_administrator()?;
        let ends = self.affected(Dependents::of_person(self.reader, person)?);
        Ok(Revocation { ends, leaves: self.affected(Dependents::default()) })
    }

    fn affected(&self, Dependents { credentials, launches, sessions }: Dependents<'_>) -> Affected {
        let session = |session| SessionView::new(self.reader.state, session, self.now);
        Affected {
            credentials: credentials.into_iter().cloned().collect(),
            bridges: launches.into_iter().map(|launch| LaunchView::new(launch, self.now)).collect(),
            sessions: sessions.into_iter().map(session).collect(),
        }
    }
}
