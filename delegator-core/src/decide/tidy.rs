//! Closing what time has made useless, so that it is neither listed nor kept in memory (R12).

use super::{Decided, Deciding};
use crate::{
    event::{CredentialChange, Event, LaunchChange},
    model::{authority::Credential, launch::LaunchStage},
};

impl Deciding<'_> {
    pub(super) fn tidy(&mut self) -> Decided {
        self.access.require_administrator()?;
        let (state, now) = (self.reader.state, self.now);
        let has_expired = |credential: &Credential| {
            credential.expired || credential.terms.expires.is_some_and(|at| at <= now)
        };
        for launch in state.open_launches() {
            let presenter = launch.presenter.map(|id| self.reader.credential(id)).transpose()?;
            // A bridge that was there would have begun as soon as it had its start signal.
            let was_never_used = launch.stage == LaunchStage::Started
                && launch.grant.as_ref().is_some_and(|grant| grant.expires <= now);
            if was_never_used || presenter.is_some_and(has_expired) {
                self.events.push(Event::Launch { id: launch.id, change: LaunchChange::Revoked });
            }
        }
        for Credential { id, .. } in state.open_credentials().filter(|open| has_expired(open)) {
            self.events.push(Event::Credential { id: *id, change: CredentialChange::Expired });
        }
        Ok(None)
    }
}
