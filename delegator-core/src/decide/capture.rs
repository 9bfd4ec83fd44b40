//! Capturing a session's history: its prompts, its agent's words and its actions. None of it makes a
//! question or a permission (R7), or moves a receipt.

use super::{Decided, Deciding, check_short, check_text};
use crate::{
    command::progress::{Acting, Asked, Prompting},
    event::{Event, SessionChange},
    id::SessionId,
    limits::{OUTPUT_BYTES_MAX, TEXT_BYTES_MAX, TITLE_BYTES_MAX, start_of},
    model::{
        authority::Scope,
        moment::{CallEnd, Moment, Ruling},
        permission::{Action, ActionOutcome},
        record::{Kind, Reply},
        refusal::{Refusal, within_limit},
        session::Session,
        stage::Stage,
    },
    state::lookup::Halt,
};

impl<'a> Deciding<'a> {
    pub(super) fn capture(&mut self, id: SessionId, thread: Option<&str>, text: &str) -> Decided {
        self.captured_session(id)?;
        check_short([thread])?;
        check_text("the history entry", text, TEXT_BYTES_MAX)?;
        self.events.push(Event::Captured {
            session: id,
            thread: thread.map(Into::into),
            text: text.into(),
        });
        Ok(None)
    }

    pub(super) fn capture_prompt(&mut self, Prompting { session, text }: &Prompting) -> Decided {
        let is_first = self.captured_session(*session)?.progress.first_prompt.is_none();
        check_text("the prompt", text, TEXT_BYTES_MAX)?;
        self.happened(*session, Moment::Prompt(text.clone()));
        if is_first {
            let start = start_of(text.trim(), TITLE_BYTES_MAX);
            self.change_session(*session, SessionChange::Titled(start));
        }
        Ok(None)
    }

    pub(super) fn capture_action(&mut self, acting: &Acting) -> Decided {
        let Acting { session, mut call, end, asked } = acting.clone();
        self.captured_session(session)?;
        let detail = end.as_ref().map(|end| end.detail.as_str());
        check_short([Some(call.id.as_str()), call.thread.as_deref(), detail])?;
        // A file counts even if it has no name, so that no list of them is free.
        let files = if let Action::Files(files) = &call.action { files.len() } else { 0 };
        let bytes: usize = call.action.texts_mut().iter().map(|text| text.len()).sum();
        within_limit("the action, in bytes,", bytes.max(files), TEXT_BYTES_MAX)?;
        let moment = match end {
            None => Moment::Action(call),
            Some(end) => {
                within_limit("the output, in bytes,", end.output.len(), OUTPUT_BYTES_MAX)?;
                Moment::Result { ruling: self.ruling(session, asked, &end)?, call, end }
            }
        };
        self.happened(session, moment);
        Ok(None)
    }

    /// A bridge says only whether its agent asked. Who replied comes from the permission's own trail.
    fn ruling(&self, session: SessionId, asked: Asked, end: &CallEnd) -> Result<Ruling, Halt> {
        let id = match asked {
            Asked::By(id) => id,
            Asked::No if end.outcome == ActionOutcome::Ran => return Ok(Ruling::Provider),
            Asked::No | Asked::Unknown => return Ok(Ruling::Unknown),
            Asked::InTerminal { allowed } => return Ok(Ruling::Terminal { record: None, allowed }),
        };
        self.reader.exists(id.0)?;
        let asked = self.reader.state.record(id).filter(|record| {
            record.session() == Some(session) && record.kind() == Kind::Permission
        });
        if let Some(reply) = asked.and_then(|record| record.in_terminal.as_ref()) {
            return Ok(Ruling::Terminal { record: Some(id), allowed: reply.allows() });
        }
        let session = self.reader.state.session(session);
        let written = asked.filter(|record| {
            // Where a terminal could have replied too, only an acknowledgement shows who did (R15).
            let was_alone =
                record.generation_in(session).is_some_and(|run| run.had_terminal.is_none());
            record.claim.is_some()
                && record.stage != Stage::NotDelivered
                && (was_alone || record.has_reached(Stage::NativeAcknowledged))
        });
        let ruling = written.and_then(|record| {
            let allowed = match record.reply.as_ref()? {
                Reply::Allow { .. } => true,
                Reply::Deny { .. } => false,
                Reply::Answer(_) | Reply::Decline => return None,
            };
            let reply = record.receipts.iter().rfind(|line| line.stage == Stage::Answered)?;
            Some(Ruling::Person { record: id, by: reply.by.clone(), allowed })
        });
        Ok(ruling.unwrap_or(Ruling::Unknown))
    }

    fn captured_session(&self, id: SessionId) -> Result<&'a Session, Halt> {
        self.access.require(Scope::History)?;
        self.access.as_session(Some(id))?;
        let session = self.reader.session(id)?;
        self.access.within(Some(&session.profile.project))?;
        if !session.observed && self.access.own_channel().is_err() {
            return Err(Refusal::NotOwningChannel.into());
        }
        Ok(session)
    }

    fn happened(&mut self, session: SessionId, moment: Moment) {
        self.events.push(Event::Happened { session, moment: Box::new(moment) });
    }
}
