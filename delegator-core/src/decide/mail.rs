//! Routed messages and the board.

use std::time::Duration;

use super::{Decided, Deciding, check_text, room::require_room_on_trail};
use crate::{
    command::arguments::ReadingPart,
    event::{Event, RecordChange, SessionChange},
    id::{Id, RecordId, SessionId},
    limits::{MAIL_WAITING_MAX, TEXT_BYTES_MAX, WAKES_PER_MINUTE_MAX, WAKES_UNATTENDED_MAX},
    model::{
        authority::Scope,
        message::{BoardNote, Message, Party},
        record::{Body, Kind, Opening, Record, Transport},
        refusal::{Refusal, within_limit},
        session::Session,
        stage::{Stage, Step},
    },
    name::{Project, SessionName, Task},
    state::lookup::Halt,
    time::Timestamp,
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
        let recipient = match self.correspondent(reply_to, address.name)? {
            Some(id) => Some(check_address(address, self.open_session(id)?)?),
            None => self.recipient(address)?,
        };
        let to = recipient.map_or(Party::Owner, Session::party);
        let message = Message {
            from: self.access.party()?,
            to,
            text: text.into(),
            wake,
            reply_to,
            forwards: None,
        };

        let session = recipient.map(|session| session.id).or(self.access.bound_session());
        let waiting = self.reader.state.open_of(session).filter_map(|record| record.message());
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
            Some(session) if wake => self.wake(id, session, message, false)?,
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
        let state = self.reader.state;
        if let Some(session) = state.open_session_named(address.project, &name) {
            return check_address(address, session).map(Some);
        }
        let is_namesake =
            |other: &&Session| other.name == name && self.access.sees(&other.profile.project);
        let elsewhere: Vec<_> = state.open_sessions().filter(is_namesake).take(2).collect();
        // Of several, none is named: the sender would be pointed at one by chance.
        Err(match elsewhere[..] {
            [only] => Refusal::WrongProject { name, project: only.profile.project.clone() },
            _ => Refusal::UnknownRecipient { project: address.project.clone(), name },
        })
    }

    /// The session that had this name in the message which is being replied to. A reply is for that
    /// very session, and never for a later one that has taken its name (R4).
    pub(super) fn correspondent(
        &self,
        reply_to: Option<RecordId>,
        to: &SessionName,
    ) -> Result<Option<SessionId>, Halt> {
        let earlier = reply_to.map(|id| self.reader.record(id)).transpose()?;
        let parties = earlier.and_then(Record::message).map(|earlier| [&earlier.from, &earlier.to]);
        Ok(parties.into_iter().flatten().find_map(|party| match party {
            Party::Session { id, name } if name == to => Some(*id),
            _ => None,
        }))
    }

    fn open_session(&self, id: SessionId) -> Result<&'a Session, Halt> {
        let session = self.reader.session(id)?;
        if session.is_open() { Ok(session) } else { Err(session.ended().into()) }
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
        ends_plan_mode: bool,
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
        if ends_plan_mode {
            self.change_record(id, RecordChange::EndsPlanMode, None)?;
        }
        self.change_session(session.id, SessionChange::Woken { by_owner });
        Ok(())
    }

    /// A rate alone would let two slow agents wake each other for ever, so there is a total too.
    fn check_wake_rate(&self, session: &Session) -> Result<(), Refusal> {
        // A time in the future is from a clock that has since been corrected.
        let is_recent =
            |at: &&Timestamp| **at <= self.now && self.now.since(**at) < Duration::from_secs(60);
        let recent = session.wakes.iter().filter(is_recent);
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
        self.open_record(id, opening, Vec::new(), Step::open(Stage::Saved))
    }

    /// Mail that waits to be read by the caller, or has been.
    fn own_mail(&self, id: RecordId) -> Result<(&'a Record, &'a Message), Halt> {
        self.access.require(Scope::Message)?;
        let record = self.reader.record(id)?;
        self.access.within(Some(&record.opening.project))?;
        let message = record
            .message()
            .ok_or(Refusal::WrongKind { is: record.kind(), needs: Kind::Message })?;
        if message.to.identity() != self.access.party()?.identity() {
            return Err(Refusal::NotRecipient.into());
        }
        if message.wake
            || matches!(record.stage, Stage::Cancelled | Stage::Stale | Stage::Abandoned)
        {
            return Err(record.wrong_stage().into());
        }
        Ok((record, message))
    }

    /// A message counts as read only once all of it has been given, part after part.
    pub(super) fn read_part(&mut self, part: &ReadingPart) -> Decided {
        let (record, message) = self.own_mail(part.record)?;
        let from = message.text.floor_char_boundary(part.from);
        if record.stage == Stage::Saved {
            within_limit("the start of the part, in bytes,", from, record.read_bytes)?;
        }
        let through = from + part.of(&message.text).len();
        if through == message.text.len() {
            return self.receive(record.id, Stage::Read);
        }
        if record.stage == Stage::Saved && through > record.read_bytes {
            require_room_on_trail(record, 1)?;
            self.change_record(record.id, RecordChange::PartRead(through as u64), None)?;
        }
        Ok(Some(record.id.0))
    }

    pub(super) fn receive(&mut self, id: RecordId, stage: Stage) -> Decided {
        let record = self.own_mail(id)?.0;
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

/// The session, if it is as its sender believes.
fn check_address<'a>(address: &Address<'_>, session: &'a Session) -> Result<&'a Session, Refusal> {
    let (name, profile) = (address.name.clone(), &session.profile);
    if profile.project != *address.project {
        return Err(Refusal::WrongProject { name, project: profile.project.clone() });
    }
    if let Some(task) = address.task.filter(|task| profile.task.as_ref() != Some(task)) {
        return Err(Refusal::WrongTask { name, task: task.clone() });
    }
    if address.session.is_some_and(|expected| expected != session.id) {
        return Err(Refusal::WrongSession { name });
    }
    Ok(session)
}
