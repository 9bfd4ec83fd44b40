//! The owner's replies, and taking them back (R6, R11).

use super::{Decided, Deciding, check_text, room::require_room_on_trail};
use crate::{
    event::RecordChange,
    id::RecordId,
    limits::{NOTE_BYTES_MAX, start_of},
    model::{
        permission::{Permission, Reach},
        question::{Answer, Question},
        record::{Ask, Kind, Record, Reply},
        refusal::Refusal,
        stage::{Stage, Step},
        terminal::TerminalReply,
    },
    offer::record::check_reply,
    state::lookup::Halt,
};

/// How much of the first reply a refusal repeats.
const QUOTED_BYTES_MAX: usize = 400;

impl<'a> Deciding<'a> {
    pub(super) fn answer(
        &mut self,
        id: RecordId,
        revision: Option<u32>,
        answer: &Answer,
    ) -> Decided {
        let (record, question) = self.pending_question(id)?;
        if let Some(given) = revision.filter(|given| *given != record.revision()) {
            return Err(Refusal::WrongRevision { given, current: record.revision() }.into());
        }
        question.check(answer)?;
        if question.has_secret() {
            self.secret = Some((id, answer.clone()));
        }
        self.save(id, Reply::Answer(question.conceal(answer)))
    }

    pub(super) fn decline(&mut self, id: RecordId) -> Decided {
        self.pending_question(id)?;
        self.save(id, Reply::Decline)
    }

    pub(super) fn allow(&mut self, id: RecordId, choice: Option<u32>) -> Decided {
        let choices = &self.pending_permission(id)?.choices;
        let mut numbered = (0..).zip(choices);
        let (choice, chosen) = match choice {
            Some(wanted) => numbered
                .find(|(index, _)| *index == wanted)
                .ok_or(Refusal::UnknownChoice { choices: choices.len() })?,
            None => numbered
                .find(|(_, choice)| choice.reach == Reach::Once)
                .ok_or(Refusal::ChoiceNeeded)?,
        };
        self.save(id, Reply::Allow { choice, reach: chosen.reach })
    }

    pub(super) fn deny(&mut self, id: RecordId, reason: Option<&str>) -> Decided {
        self.pending_permission(id)?;
        reason.map_or(Ok(()), |reason| check_text("the reason", reason, NOTE_BYTES_MAX))?;
        self.save(id, Reply::Deny { reason: reason.map(Into::into) })
    }

    /// A cancel does one of two opposite things, so a second in a row would undo the first, or decline
    /// a request whose reply the owner only meant to take back. That is why it changes nothing.
    pub(super) fn cancel(&mut self, id: RecordId) -> Decided {
        let record = self.repliable(id)?;
        if !record.open {
            return Err(record.wrong_stage().into());
        }
        if record.just_cancelled {
            return Ok(Some(id.0));
        }
        match (record.stage, record.kind()) {
            (Stage::Pending, Kind::Permission) => self.deny(id, None)?,
            (Stage::Pending, _) => self.decline(id)?,
            _ => return self.withdraw(record),
        };
        self.change_record(id, RecordChange::DeclinedByCancel, None)
    }

    pub(super) fn take_back(&mut self, id: RecordId, receipt: u64) -> Decided {
        let record = self.repliable(id)?;
        let mut since = record.receipts.iter().skip_while(|line| line.seq != receipt);
        if !since.next().is_some_and(|named| matches!(named.stage, Stage::Answered | Stage::Saved))
        {
            return Err(Refusal::UnknownId { id: format!("{id}/{receipt}") }.into());
        }
        match since.next().map(|next| next.stage) {
            // It was taken back before. Whatever has happened since is another reply's story.
            Some(Stage::Pending | Stage::Cancelled) => Ok(Some(id.0)),
            _ if !record.open => Err(record.wrong_stage().into()),
            _ => self.withdraw(record),
        }
    }

    /// Takes an open record's reply or message back, or records that it is too late for that.
    fn withdraw(&mut self, record: &Record) -> Decided {
        let id = record.id;
        match (record.is_unclaimed_and_unread(), record.stage) {
            (true, Stage::Saved) => {
                self.change_record(id, RecordChange::Moved(None), Step::closed(Stage::Cancelled))
            }
            (true, _) => {
                require_room_on_trail(record, 1)?;
                self.change_record(id, RecordChange::ReplyDropped, Step::open(Stage::Pending))
            }
            (false, _) if record.cancel_requested => Ok(Some(id.0)),
            (false, _) => self.change_record(id, RecordChange::CancelRequested, None),
        }
    }

    fn save(&mut self, id: RecordId, reply: Reply) -> Decided {
        self.change_record(id, RecordChange::Replied(reply), Step::open(Stage::Answered))
    }

    fn pending_question(&self, id: RecordId) -> Result<(&'a Record, &'a Question), Halt> {
        let record = self.pending(id, Kind::Question)?;
        Ok((record, record.question().ok_or_else(|| record.wrong_stage())?))
    }

    fn pending_permission(&self, id: RecordId) -> Result<&'a Permission, Halt> {
        let record = self.pending(id, Kind::Permission)?;
        match record.ask() {
            Some(Ask::Permission(permission)) => Ok(permission),
            _ => Err(record.wrong_stage().into()),
        }
    }

    fn pending(&self, id: RecordId, needs: Kind) -> Result<&'a Record, Halt> {
        let record = self.repliable(id)?;
        if record.kind() != needs {
            return Err(Refusal::WrongKind { is: record.kind(), needs }.into());
        }
        check_reply(record, self.session_of(record)?).map_err(|late| too_late(record, late))?;
        Ok(record)
    }

    /// A record whose reply the caller may give or take back.
    fn repliable(&self, id: RecordId) -> Result<&'a Record, Halt> {
        self.access.require_replier(None)?;
        let record = self.reader.record(id)?;
        self.access.within(Some(&record.opening.project))?;
        self.access.require_replier(Some(record.kind()))?;
        Ok(record)
    }
}

/// Tells whoever replies second who was first, and what they said. A saved secret is concealed already.
fn too_late(record: &Record, refusal: Refusal) -> Refusal {
    if let (Refusal::WrongStage { kind, stage, .. }, Some(reply)) = (&refusal, &record.in_terminal)
    {
        let done = match reply {
            TerminalReply::Answer(_) => "answered",
            TerminalReply::Decline => "dismissed",
            TerminalReply::Allow { .. } => "allowed",
            TerminalReply::Deny { .. } => "denied",
        };
        let why = Some(format!("it was {done} in its own terminal first"));
        return Refusal::WrongStage { kind: *kind, stage: *stage, why };
    }
    let (Refusal::WrongStage { kind, stage, why }, Some(first), Some(reply)) =
        (&refusal, record.replier(), &record.reply)
    else {
        return refusal;
    };
    let quoted = |text: &str| format!("\"{}\"", start_of(text, QUOTED_BYTES_MAX));
    let said = match reply {
        Reply::Answer(Answer(fields)) => {
            let values: Vec<_> = fields.iter().map(|field| field.values.join(", ")).collect();
            format!("answered {}", quoted(&values.join("; ")))
        }
        Reply::Decline => "declined it".into(),
        Reply::Allow { reach: Reach::Once, .. } => "allowed it".into(),
        Reply::Allow { reach, .. } => format!("allowed it ({reach})"),
        Reply::Deny { reason: None } => "denied it".into(),
        Reply::Deny { reason: Some(reason) } => format!("denied it, saying {}", quoted(reason)),
    };
    // For a reply that is going well, that is only the evidence.
    let why =
        why.as_ref().filter(|_| !matches!(stage, Stage::NativeAcknowledged | Stage::Completed));
    let since = why.map(|why| format!("; {why}")).unwrap_or_default();
    let why = Some(format!("{first} was first, and {said}{since}"));
    Refusal::WrongStage { kind: *kind, stage: *stage, why }
}
