//! The ways out of Uncertain, none of which sends anything again (R3, R5).

use super::{Decided, Deciding, check_text, within_limit, wrong_stage};
use crate::{
    Device, Evidence, Id, Message, Party, Record, RecordChange, RecordId, Refusal, Reply, Scope,
    Source, Stage, Step,
    limits::{LIST_ITEMS_MAX, NOTE_BYTES_MAX},
};

impl Deciding<'_> {
    pub(super) fn reconcile(
        &mut self,
        id: RecordId,
        device: &Device,
        after_exit: bool,
        findings: &[Evidence],
    ) -> Decided {
        self.access.require(Scope::Bridge).or(self.access.require(Scope::Owner))?;
        let record = self.facts.record(id)?;
        self.access.within(Some(&record.opening.project))?;
        let transport = record.opening.transport.ok_or_else(|| wrong_stage(record))?;
        let generation = self.overseen(transport, device)?.1;
        if !matches!(record.stage, Stage::Uncertain | Stage::Abandoned) {
            return Err(wrong_stage(record));
        }
        within_limit("the number of findings", findings.len(), LIST_ITEMS_MAX)?;
        if findings.is_empty()
            || findings.iter().any(|finding| {
                finding.source != Source::History || finding.fact == crate::Fact::NotWritten
            })
        {
            return Err(Refusal::NotEvidence.into());
        }
        self.weigh(record, generation, after_exit, findings)
    }

    pub(super) fn abandon(&mut self, id: RecordId, note: &str) -> Decided {
        let record = self.owned_record(id)?;
        let session = self.facts.session(record.session().ok_or_else(|| wrong_stage(record))?)?;
        let may_yet_close = match (record.stage, record.opening.transport, record.message()) {
            (Stage::Uncertain, Some(transport), _) => {
                self.facts.generation(transport)?.1.ending.is_none()
            }
            // Only its recipient may acknowledge it, and it is too late to cancel (R12).
            (Stage::Read, _, Some(message)) if message.to != Party::Owner => session.is_open(),
            _ => return Err(wrong_stage(record)),
        };
        if may_yet_close {
            return Err(Refusal::SessionRunning { name: session.name.clone() }.into());
        }
        check_text("the note", note, NOTE_BYTES_MAX)?;
        self.move_record(id, Step::closed(Stage::Abandoned), note);
        Ok(Some(id.0))
    }

    pub(super) fn forward(&mut self, id: RecordId) -> Decided {
        let record = self.owned_record(id)?;
        if let Some(message) = record.forwarded_as {
            return Ok(Some(message.0));
        }
        let text = record
            .forwarding_text()
            .map_err(|reason| Refusal::NotForwardable { reason: reason.into() })?;
        let session = self.facts.session(record.session().ok_or_else(|| wrong_stage(record))?)?;
        let message_id = RecordId(Id::derive(&[b"forward", id.0.as_bytes()]));
        let to = Party::Session { id: session.id, name: session.name.clone() };
        let message = Message {
            from: Party::Owner,
            to,
            text,
            wake: true,
            reply_to: None,
            forwards: Some(id),
        };
        self.wake(message_id, session, message)?;
        self.change_record(id, RecordChange::Forwarded(message_id), None)?;
        Ok(Some(message_id.0))
    }
}

impl Record {
    /// What forwarding it would say, or why it cannot be forwarded.
    pub(crate) fn forwarding_text(&self) -> Result<String, &'static str> {
        let question = self.question().ok_or("only a question's answer can be")?;
        let Some(Reply::Answer(answer)) = &self.reply else { return Err("no answer was saved") };
        if question.has_secret() {
            return Err("the answer holds a secret");
        }
        let text = question.restate(Some(answer));
        match self.stage {
            Stage::Stale | Stage::NotDelivered => Ok(text),
            Stage::Abandoned => Ok(format!(
                "Possible duplicate: you may already have received this answer.\n\n{text}"
            )),
            _ => Err("only a stale, not delivered or abandoned answer can be"),
        }
    }
}
