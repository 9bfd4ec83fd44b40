//! How a session's work is going: its turns, its close, and what its owner does about a stop (R14).

use super::{Decided, Deciding, check_short};
use crate::{
    access::OwnChannel,
    command::progress::{AboutStop, News},
    event::SessionChange,
    id::{Id, RecordId, SessionId},
    limits::{NOTE_BYTES_MAX, TITLE_BYTES_MAX, start_of},
    model::{
        authority::Scope,
        message::{Message, Party},
        refusal::{NoPlan, Refusal},
        session::{Session, Status},
        stage::{Stage, Step},
        stop::{Departure, EndCause, Stop, TurnOutcome},
    },
    offer::session::has_plan_waiting,
    state::lookup::Halt,
};

/// What Codex's own terminal says when its user accepts a plan.
const IMPLEMENT_PLAN: &str = "Implement the plan.";

impl<'a> Deciding<'a> {
    pub(super) fn tell(&mut self, news: &News) -> Decided {
        let session = self.access.own_channel()?.session;
        self.record_news(session.id, Some(session), news)?;
        // In one commit, so that no notification finds the stop without its words.
        if matches!(news, News::AskedInTerminal(_))
            && session.status != Status::Waiting
            && self.change_for(news).is_some()
        {
            self.record_news(session.id, Some(session), &News::WaitsInTerminal)?;
        }
        Ok(None)
    }

    /// `known` is the session, unless this very command opens it.
    pub(super) fn record_news(
        &mut self,
        id: SessionId,
        known: Option<&Session>,
        news: &News,
    ) -> Result<(), Halt> {
        let Some(change) = self.change_for(news) else { return Ok(()) };
        let progress = known.map(|session| &session.progress);
        let is_known = match &change {
            SessionChange::TurnEnded(end) => {
                check_short([end.turn.as_deref()])?;
                end.turn.is_some() && progress.is_some_and(|known| known.last_turn_id == end.turn)
            }
            SessionChange::OnBranch(branch) => {
                progress.and_then(|known| known.branch.as_ref()) == branch.as_ref()
            }
            SessionChange::AskedInTerminal(text) => {
                progress.and_then(|known| known.stop.as_ref()?.text.as_ref()) == Some(text)
                    && known.is_some_and(|session| session.status == Status::Waiting)
            }
            _ => false,
        };
        if !is_known {
            self.change_session(id, change);
        }
        Ok(())
    }

    /// News as the log would hold it. That a turn ended, and a provider's error, need no `history`.
    pub(super) fn change_for(&self, news: &News) -> Option<SessionChange> {
        let keeps_words = self.access.has(Scope::History);
        let cut = |text: &Option<String>, bytes| text.as_deref().map(|text| start_of(text, bytes));
        Some(match news {
            News::Announced(manner) => SessionChange::Announced(*manner),
            News::TurnEnded(end) => {
                let keeps_words =
                    if end.proposes_plan { keeps_words } else { self.keeps_last_words() };
                let mut end = end.as_kept(keeps_words);
                end.proposes_plan &= end.outcome == TurnOutcome::Finished;
                SessionChange::TurnEnded(end)
            }
            News::Retrying(why) => SessionChange::Retrying(cut(why, NOTE_BYTES_MAX)),
            News::AskedInTerminal(text) if keeps_words => {
                SessionChange::AskedInTerminal(start_of(text, NOTE_BYTES_MAX))
            }
            News::AskedInTerminal(_) => return None,
            News::OnBranch(branch) => SessionChange::OnBranch(cut(branch, TITLE_BYTES_MAX)),
            News::LeftPlanMode => SessionChange::LeftPlanMode,
            // Only a bridge knows these. An observed session's own status says that it waits.
            News::Terminal(_) | News::WaitsInTerminal | News::Attended
                if self.access.own_channel().is_err() =>
            {
                return None;
            }
            News::Terminal(route) => SessionChange::Terminal(*route),
            News::WaitsInTerminal => SessionChange::Seen { status: Status::Waiting, process: None },
            News::Attended => SessionChange::Attended,
        })
    }

    /// Whether the caller may repeat the last words of its agent. It may not once they are erased (R16).
    pub(super) fn keeps_last_words(&self) -> bool {
        let are_erased =
            |own: OwnChannel<'_>| self.reader.state.last_words.are_erased(own.session.id);
        self.access.has(Scope::History) && !self.access.own_channel().is_ok_and(are_erased)
    }

    /// Says why a session has closed. Only a session that still wants its owner keeps its mail.
    pub(super) fn depart(
        &mut self,
        session: &Session,
        cause: EndCause,
        text: &str,
        unfinished: Vec<RecordId>,
    ) {
        let departure = Departure {
            cause,
            text: start_of(text, NOTE_BYTES_MAX),
            unfinished,
            status: session.status,
            active_at: session.active_at,
            observed_process: session.observed_process.clone(),
            last_turn: session.progress.last_turn,
            has_worked: session.progress.has_worked,
            proposes_plan: session.progress.proposes_plan,
            stopped_since: session
                .unheeded_failure()
                .filter(|_| session.observed && cause == EndCause::Failed)
                .map(|stop| stop.seq),
        };
        self.change_session(session.id, SessionChange::Departed(Box::new(departure)));
        let hands_over = session.running().is_some_and(|generation| generation.hands_over);
        if cause == EndCause::Asked && !hands_over {
            self.close_mail(session.id);
        }
    }

    /// Only its recipient may read or acknowledge mail, so nothing else would ever close it (R12).
    pub(super) fn close_mail(&mut self, session: SessionId) {
        for record in self.reader.state.open_of(Some(session)) {
            if record.message().is_some_and(|mail| !mail.wake && mail.to != Party::Owner) {
                let (stage, why) = match record.is_unclaimed_and_unread() {
                    true => (Stage::Stale, "its recipient ended without reading it"),
                    false => (Stage::Abandoned, "its recipient ended without acknowledging it"),
                };
                self.move_record(record.id, Step::closed(stage), why);
            }
        }
    }

    pub(super) fn dismiss(&mut self, about: &AboutStop) -> Decided {
        let (session, stop) = self.stop_meant(about)?;
        if stop.is_some() {
            self.change_session(session.id, SessionChange::Dismissed { ended: !session.is_open() });
            if !session.is_open() {
                self.close_mail(session.id);
            }
        }
        Ok(Some(session.id.0))
    }

    pub(super) fn implement_plan(&mut self, about: &AboutStop, request: Option<Id>) -> Decided {
        let (session, stop) = self.stop_meant(about)?;
        self.access.require(Scope::Message)?;
        self.access.require(Scope::Wake)?;
        let is_meant = about.stop.is_none() || stop.is_some();
        if !(is_meant && has_plan_waiting(self.reader.state, session)) {
            return Err(Refusal::NoPlan(NoPlan::new(session.name.clone())).into());
        }
        let id = RecordId(request.ok_or(Refusal::MissingRequestId)?);
        let message = Message {
            from: Party::Owner,
            to: session.party(),
            text: IMPLEMENT_PLAN.into(),
            wake: true,
            reply_to: None,
            forwards: None,
        };
        self.wake(id, session, message, true)?;
        Ok(Some(id.0))
    }

    fn stop_meant(&self, about: &AboutStop) -> Result<(&'a Session, Option<&'a Stop>), Halt> {
        let session = self.owned_session(about.session)?;
        let is_meant = |stop: &&Stop| about.stop.is_none_or(|id| id == stop.id(session.id));
        Ok((session, self.reader.state.queued_stop_of(session).filter(is_meant)))
    }
}
