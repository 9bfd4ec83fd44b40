//! The ways out of Uncertain, none of which sends anything again (R3, R5).

use super::{Decided, Deciding, check_text, delivery::delivery_of, room::require_room_on_trail};
use crate::{
    event::RecordChange,
    id::{Id, RecordId},
    limits::{LIST_ITEMS_MAX, NOTE_BYTES_MAX},
    model::{
        authority::Scope,
        evidence::{Evidence, Fact, Source},
        message::{Message, Party},
        refusal::{Refusal, within_limit},
        stage::{Stage, Step},
    },
    name::Device,
    offer::record::{check_abandon, forwarding_text},
    reconcile::Delivery,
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
        let record = self.reader.record(id)?;
        self.access.within(Some(&record.opening.project))?;
        let transport = record.opening.transport.ok_or_else(|| record.wrong_stage())?;
        let generation = self.generation_on_device(transport, device)?.1;
        if !matches!(record.stage, Stage::Uncertain | Stage::Abandoned) {
            return Err(record.wrong_stage().into());
        }
        within_limit("the number of findings", findings.len(), LIST_ITEMS_MAX)?;
        require_room_on_trail(record, findings.len())?;
        if findings.is_empty()
            || findings.iter().any(|finding| {
                finding.source != Source::History || finding.fact == Fact::NotWritten
            })
        {
            return Err(Refusal::NotEvidence.into());
        }
        let delivery = Delivery {
            exited: after_exit && generation.ending.as_ref().is_some_and(|ending| ending.proved),
            winner_unknown: record.history_hides_winner(generation),
            ..delivery_of(record, generation)
        };
        self.record_evidence(record, delivery, findings)
    }

    pub(super) fn abandon(&mut self, id: RecordId, note: &str) -> Decided {
        let record = self.owned_record(id)?;
        check_abandon(record, self.session_of(record)?)?;
        check_text("the note", note, NOTE_BYTES_MAX)?;
        self.move_record(id, Step::closed(Stage::Abandoned), note);
        Ok(Some(id.0))
    }

    pub(super) fn forward(&mut self, id: RecordId) -> Decided {
        let record = self.owned_record(id)?;
        if let Some(message) = record.forwarded_as {
            return Ok(Some(message.0));
        }
        let session = self.session_of(record)?;
        let text = forwarding_text(record, session)?;
        let session = session.ok_or_else(|| record.wrong_stage())?;
        let message_id = RecordId(Id::derive(&[b"forward", id.0.as_bytes()]));
        let message = Message {
            from: Party::Owner,
            to: session.party(),
            text,
            wake: true,
            reply_to: None,
            forwards: Some(id),
        };
        self.wake(message_id, session, message, record.ends_plan_mode)?;
        self.change_record(id, RecordChange::Forwarded(message_id), None)?;
        Ok(Some(message_id.0))
    }
}
