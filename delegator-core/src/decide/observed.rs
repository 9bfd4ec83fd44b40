//! Reports and history capture. Neither can make a question or a permission (R7).

use super::{Decided, Deciding, check_short, check_text};
use crate::{
    event::{Event, SessionChange},
    id::SessionId,
    limits::TEXT_BYTES_MAX,
    model::{
        authority::Scope,
        refusal::Refusal,
        session::{Process, Profile, Session, Status},
    },
    name::NativeSession,
};

impl Deciding<'_> {
    pub(super) fn report(
        &mut self,
        profile: &Profile,
        native: &NativeSession,
        history: Option<&str>,
        status: Status,
        process: Option<&Process>,
    ) -> Decided {
        self.access.require(Scope::Report)?;
        self.access.within(Some(&profile.project))?;
        check_short([
            Some(profile.folder.as_str()),
            profile.mode.as_deref(),
            history,
            process.map(|process| process.realm.as_str()),
        ])?;
        let id = Session::observed_id(&profile.device, &profile.provider, native);
        self.access.as_session(Some(id))?;
        let known = self.reader.exists(id.0)?.then(|| self.reader.session(id)).transpose()?;
        known.map_or(Ok(()), |session| self.access.within(Some(&session.profile.project)))?;
        // Hooks fire under a bridge too, and the bridge knows better.
        if known.is_some_and(|session| session.running().is_some())
            || self.require_sole_holder(id, &profile.provider, native).is_err()
        {
            return Ok(None);
        }
        self.change_session(id, SessionChange::Seen { status, process: process.cloned() });
        if known.is_none_or(|session| !session.is_open()) {
            let fresh = format!("{}-{}", profile.provider, &id.0.short()[..4]);
            let name = self
                .free_name(&profile.project, known.map_or(&fresh, |session| session.name.as_str()));
            let opened =
                SessionChange::Opened { name, profile: Box::new(profile.clone()), observed: true };
            let bound =
                SessionChange::Bound { native: native.clone(), history: history.map(Into::into) };
            self.events.splice(..0, [opened, bound].map(|change| Event::Session { id, change }));
        }
        Ok(Some(id.0))
    }

    pub(super) fn capture(&mut self, id: SessionId, thread: Option<&str>, text: &str) -> Decided {
        self.access.require(Scope::History)?;
        self.access.as_session(Some(id))?;
        let session = self.reader.session(id)?;
        self.access.within(Some(&session.profile.project))?;
        if !session.observed && self.access.own_channel().is_err() {
            return Err(Refusal::NotOwningChannel.into());
        }
        check_short([thread])?;
        check_text("the history entry", text, TEXT_BYTES_MAX)?;
        self.events.push(Event::Captured {
            session: id,
            thread: thread.map(Into::into),
            text: text.into(),
        });
        Ok(None)
    }
}
