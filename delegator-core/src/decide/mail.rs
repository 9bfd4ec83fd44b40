//! Routed messages and the board.

use std::time::Duration;

use super::{Decided, Deciding, check_text};
use crate::{
    event::{Event, RecordChange, SessionChange},
    id::{Id, RecordId, SessionId},
    limits::{MAIL_WAITING_MAX, TEXT_BYTES_MAX, WAKES_PER_MINUTE_MAX, WAKES_UNATTENDED_MAX},
    model::{
        authority::Scope,
        message::{BoardNote, Message, Party},
        record::{Body, Kind, Opening, Transport},
        refusal::Refusal,
        session::Session,
        stage::{Stage, Step},
    },
    name::{Project, SessionName, Task},
    state::lookup::Halt,
};

/// Where a sender believes its recipient to be.
pub(super) struct Address<'a> {
    pub(super) project: &'a Project,
    pub(super) task: Option<&'a Task>,
    pub(super) name: &'a SessionName,
    pub(super) session: Option<SessionId>,
}

impl<'a> Deciding<'a> {
    pub(super) fn send(
        &mut self,
        request_id: Option<Id>,
        address: &Address<'_>,
        text: &str,
        wake: bool,
        reply_to: Option<RecordId>,
    ) -> Decided {
        self.access.require(Scope::Message)?;
        if wake {
            self.access.require(Scope::Wake)?;
        }
        self.access.within(Some(address.project))?;
        let id = RecordId(request_id.ok_or(Refusal::MissingRequestId)?);
        check_text("the message", text, TEXT_BYTES_MAX)?;
        if let Some(earlier) = reply_to {
            self.check_reply_to(earlier, address.project)?;
        }
        let recipient = self.recipient(address)?;
        let to = recipient.map_or(Party::Owner, |session| Party::Session {
            id: session.id,
            name: session.name.clone(),
        });
        let message = Message {
            from: self.access.party()?,
            to,
            text: text.into(),
            wake,
            reply_to,
            forwards: None,
        };

        let waiting = self.reader.state.open_records().filter_map(|record| record.message());
        let same_route = |other: &&Message| {
            other.from.identity() == message.from.identity()
                && other.to.identity() == message.to.identity()
        };
        if waiting.filter(same_route).count() >= MAIL_WAITING_MAX {
            return Err(Refusal::MailboxFull {
                name: address.name.clone(),
                limit: MAIL_WAITING_MAX,
            }
            .into());
        }
        match recipient {
            Some(session) if wake => self.wake(id, session, message)?,
            Some(session) => self.save_message(
                id,
                address.project,
                session.profile.task.as_ref(),
                None,
                message,
            )?,
            None => {
                let sender =
                    self.access.bound_session().map(|id| self.reader.session(id)).transpose()?;
                let task = sender.and_then(|sender| sender.profile.task.as_ref());
                // The owner has no session to wake: their inbox shows all mail at once.
                self.save_message(
                    id,
                    address.project,
                    address.task.or(task),
                    None,
                    Message { wake: false, ..message },
                )?;
            }
        }
        Ok(Some(id.0))
    }

    /// The open session at an address; none for the owner.
    fn recipient(&self, address: &Address<'_>) -> Result<Option<&'a Session>, Refusal> {
        let name = address.name.clone();
        if name.as_str() == Party::OWNER {
            return if address.session.is_some() {
                Err(Refusal::WrongSession { name })
            } else {
                Ok(None)
            };
        }
        let named =
            || self.reader.state.open_sessions().filter(|session| session.name == *address.name);
        let Some(session) = named().find(|session| session.profile.project == *address.project)
        else {
            return Err(match named().find(|session| self.access.sees(&session.profile.project)) {
                Some(elsewhere) => {
                    Refusal::WrongProject { name, project: elsewhere.profile.project.clone() }
                }
                None => Refusal::UnknownRecipient { project: address.project.clone(), name },
            });
        };
        if let Some(task) = address.task.filter(|task| session.profile.task.as_ref() != Some(task))
        {
            return Err(Refusal::WrongTask { name, task: task.clone() });
        }
        if address.session.is_some_and(|expected| expected != session.id) {
            return Err(Refusal::WrongSession { name });
        }
        Ok(Some(session))
    }

    fn check_reply_to(&self, id: RecordId, project: &Project) -> Result<(), Halt> {
        let earlier = self.reader.record(id)?;
        if earlier.opening.project != *project || !self.access.may_read(earlier)? {
            return Err(Refusal::UnknownId { id: id.to_string() }.into());
        }
        earlier
            .message()
            .map(drop)
            .ok_or(Refusal::WrongKind { is: earlier.kind(), needs: Kind::Message }.into())
    }

    /// Saves a message for delivery into the generation that runs now, and no other (R4).
    pub(super) fn wake(
        &mut self,
        id: RecordId,
        session: &Session,
        message: Message,
    ) -> Result<(), Halt> {
        let transport = session.require_deliverable()?;
        let by_owner = message.from == Party::Owner;
        if !by_owner {
            self.check_wake_rate(session)?;
        }
        self.save_message(
            id,
            &session.profile.project,
            session.profile.task.as_ref(),
            Some(transport),
            message,
        )?;
        self.change_session(session.id, SessionChange::Woken { by_owner });
        Ok(())
    }

    /// A rate alone would let two slow agents wake each other for ever, so there is a total too.
    fn check_wake_rate(&self, session: &Session) -> Result<(), Refusal> {
        let recent =
            session.wakes.iter().filter(|at| self.now.since(**at) < Duration::from_secs(60));
        let limit = if recent.count() >= WAKES_PER_MINUTE_MAX {
            format!("agents may wake it {WAKES_PER_MINUTE_MAX} times a minute")
        } else if session.wakes_unattended >= WAKES_UNATTENDED_MAX {
            format!("agents may wake it {WAKES_UNATTENDED_MAX} times before the owner does")
        } else {
            return Ok(());
        };
        Err(Refusal::WakeLimit { name: session.name.clone(), limit })
    }

    fn save_message(
        &mut self,
        id: RecordId,
        project: &Project,
        task: Option<&Task>,
        transport: Option<Transport>,
        message: Message,
    ) -> Result<(), Halt> {
        self.require_unused(id.0)?;
        let opening = Opening {
            project: project.clone(),
            task: task.cloned(),
            transport,
            body: Body::Message(message),
        };
        self.change_record(id, RecordChange::Opened(Box::new(opening)), Step::open(Stage::Saved))
            .map(drop)
    }

    pub(super) fn receive(&mut self, id: RecordId, stage: Stage) -> Decided {
        self.access.require(Scope::Message)?;
        let record = self.reader.record(id)?;
        self.access.within(Some(&record.opening.project))?;
        let message = record
            .message()
            .ok_or(Refusal::WrongKind { is: record.kind(), needs: Kind::Message })?;
        if message.to.identity() != self.access.party()?.identity() {
            return Err(Refusal::NotRecipient.into());
        }
        if message.wake || matches!(record.stage, Stage::Cancelled | Stage::Abandoned) {
            return Err(record.wrong_stage().into());
        }
        if record.stage == Stage::Saved {
            self.change_record(id, RecordChange::Moved(None), Step::open(Stage::Read))?;
        }
        if stage == Stage::Acknowledged && record.open {
            self.change_record(id, RecordChange::Moved(None), Step::closed(stage))?;
        }
        Ok(Some(id.0))
    }

    pub(super) fn post(&mut self, project: &Project, task: Option<&Task>, text: &str) -> Decided {
        self.access.require(Scope::Message)?;
        self.access.within(Some(project))?;
        check_text("the note", text, TEXT_BYTES_MAX)?;
        let note = BoardNote {
            project: project.clone(),
            task: task.cloned(),
            from: self.access.party()?,
            text: text.into(),
        };
        self.events.push(Event::Posted(note));
        Ok(None)
    }
}
