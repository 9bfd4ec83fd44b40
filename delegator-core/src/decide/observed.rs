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
    state::lookup::Halt,
};

impl<'a> Deciding<'a> {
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
        let (id, known) = self.reported_session(profile, native, process)?;
        self.access.as_session(Some(id))?;
        // Hooks fire under a bridge too, and the bridge knows better.
        let mut holders = self.reader.state.holders_of(profile, native);
        if holders.any(|holder| holder.running().is_some()) {
            return Ok(None);
        }
        self.change_session(id, SessionChange::Seen { status, process: process.cloned() });
        if known.is_none_or(|session| !session.is_open()) {
            self.require_room_for_observed(&profile.project)?;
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

    /// The session that a report is about, and that session itself if it has reported before.
    ///
    /// A session stays in the project in which it began. A process that moves to another folder
    /// carries on as the same session; another that opens it in another project is a new one.
    fn reported_session(
        &self,
        profile: &Profile,
        native: &NativeSession,
        process: Option<&Process>,
    ) -> Result<(SessionId, Option<&'a Session>), Halt> {
        let is_reporting = |holder: &&Session| {
            let is_same_process = process.is_some() && holder.observed_process.as_ref() == process;
            holder.observed
                && holder.profile.device == profile.device
                && (holder.profile.project == profile.project || is_same_process)
                && self.access.sees(&holder.profile.project)
        };
        let holders = self.reader.state.holders_of(profile, native).filter(is_reporting);
        if let Some(open) = holders.max_by_key(|open| open.profile.project == profile.project) {
            return Ok((open.id, Some(open)));
        }
        let known =
            |id: SessionId| self.reader.exists(id.0)?.then(|| self.reader.session(id)).transpose();
        let first = Session::observed_id(&profile.device, &profile.provider, native);
        match known(first)? {
            Some(other) if other.profile.project != profile.project => {
                let own = Session::observed_id_in(&profile.project, first);
                Ok((own, known(own)?))
            }
            found => Ok((first, found)),
        }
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
