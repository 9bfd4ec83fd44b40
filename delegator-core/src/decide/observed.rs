//! Reports from agents that no bridge owns. None can make a question or a permission (R7).

use super::{Decided, Deciding, check_short};
use crate::{
    command::progress::{News, Reporting},
    event::{Event, SessionChange},
    id::SessionId,
    limits::NEWS_MAX,
    model::{
        authority::Scope,
        refusal::within_limit,
        session::{Process, Profile, Session, Status},
        stop::{EndCause, TurnEnd, TurnOutcome},
    },
    name::NativeSession,
    state::lookup::Halt,
};

impl<'a> Deciding<'a> {
    pub(super) fn report(&mut self, reporting: &Reporting) -> Decided {
        let Reporting { profile, native, history, status, process, news } = reporting;
        let (history, status, process) = (history.as_deref(), *status, process.as_ref());
        within_limit("the number of pieces of news", news.len(), NEWS_MAX)?;
        self.access.require(Scope::Report)?;
        self.access.within(Some(&profile.project))?;
        self.access.for_device(&profile.device)?;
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
        let open = known.filter(|session| session.is_open());
        if open.is_none() {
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
        let fits_status = |news: &&News| match news {
            _ if status == Status::Exited => false,
            News::TurnEnded(_) => status == Status::Idle,
            News::AskedInTerminal(_) => status == Status::Waiting,
            News::Announced(_) => false,
            _ => true,
        };
        for news in news.iter().filter(fits_status) {
            self.record_news(id, known, news)?;
        }
        let was_in_turn = open.is_some_and(|open| open.status.is_in_turn());
        let says_how = news.iter().any(|news| matches!(news, News::TurnEnded(_)));
        if was_in_turn && status == Status::Idle && !says_how {
            self.change_session(
                id,
                SessionChange::TurnEnded(TurnEnd::new(TurnOutcome::Unknown, None)),
            );
        }
        if let Some(session) = open.filter(|_| status == Status::Exited) {
            self.leave_by_itself(session, "it was quit");
        }
        if known.is_none() {
            self.make_room_for_stop(&profile.project)?;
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

    /// Closes an observed session on the owner's word, or because its process is gone. Some agents report
    /// no exit, so one that is gone between turns is taken to have been quit.
    pub(super) fn close_observed(&mut self, session: &Session, is_missing: bool) {
        let exited = SessionChange::Seen { status: Status::Exited, process: None };
        self.change_session(session.id, exited);
        let (cause, text) = match (is_missing, session.status) {
            (true, status) if status.is_in_turn() => (EndCause::Lost, "its process is gone"),
            (true, _) => return self.leave_by_itself(session, "its process is gone"),
            (false, _) => (EndCause::Asked, "the owner declared it ended"),
        };
        self.depart(session, cause, text, Vec::new());
    }

    /// An agent that runs one turn exits as soon as that has failed, which must not hide the failure.
    fn leave_by_itself(&mut self, session: &Session, how: &str) {
        let (cause, text) = match session.unheeded_failure() {
            Some(stop) => (EndCause::Failed, stop.text.as_deref().unwrap_or(how)),
            None => (EndCause::Asked, how),
        };
        self.depart(session, cause, text, Vec::new());
    }

    pub(super) fn observed_gone(&mut self, id: SessionId) -> Decided {
        let session = self.owned_session(id)?;
        if session.observed && session.is_open() {
            self.close_observed(session, true);
        }
        Ok(Some(id.0))
    }
}
