//! The bridge's side of the delivery machine: ask, claim, and give evidence (R3, R4, R5, R7).

use super::{Decided, Deciding, check_short, room::require_at_most};
use crate::{
    access::OwnChannel,
    decide::Payload,
    event::{RecordChange, SessionChange},
    id::{ClaimId, RecordId},
    limits::{
        BRIDGE_EVIDENCE_MAX, CIRCUMSTANCES_MAX, LIST_ITEMS_MAX, REQUEST_BYTES_MAX, TEXT_BYTES_MAX,
        shortened,
    },
    model::{
        authority::Scope,
        circumstance::Circumstance,
        evidence::{Evidence, Fact, Source},
        question::FieldKind,
        receipt::Receipt,
        record::{Ask, Body, Kind, NativeRequest, Opening, Record, Reply, Transport},
        refusal::{Bounded, Refusal, within_limit},
        session::{Generation, Liveness},
        stage::{Stage, Step},
    },
    reconcile::{Delivery, judge},
    state::lookup::Halt,
    write_guard::check_room_for_request,
};

impl<'a> Deciding<'a> {
    pub(super) fn ask(
        &mut self,
        id: RecordId,
        native: &NativeRequest,
        context: Option<&str>,
        circumstances: &[Circumstance],
    ) -> Decided {
        let OwnChannel { session, generation, transport } = self.access.own_channel()?;
        if self.reader.exists(id.0)? {
            let same = self.reader.state.record(id).is_some_and(|old| {
                old.opening.transport == Some(transport) && old.is_of(native, circumstances)
            });
            return if same { Ok(Some(id.0)) } else { Err(Refusal::IdConflict.into()) };
        }
        session.require_unfenced(generation)?;
        let native = checked(native.clone(), circumstances)?;
        within_limit("the context, in bytes,", context.map_or(0, str::len), TEXT_BYTES_MAX)?;

        let mut unclaimed = self.reader.state.open_on(transport).filter(|old| old.claim.is_none());
        let earlier = unclaimed.find(|old| old.native().is_some_and(|old| old.key == native.key));
        let revision = earlier.map_or(1, |earlier| earlier.revision().saturating_add(1));
        let step = match native.ask {
            Ask::Unsupported { .. } => Step::closed(Stage::Refused),
            Ask::Question(_) | Ask::Permission(_) => {
                self.require_room(transport)?;
                Step::open(Stage::Pending)
            }
        };
        let unrelayable =
            matches!(native.ask, Ask::Permission(_)) && !self.access.has(Scope::Execute);
        let context = context.filter(|_| self.keeps_last_words()).map(Into::into);
        let opening = Opening {
            project: session.profile.project.clone(),
            task: session.profile.task.clone(),
            transport: Some(transport),
            body: Body::Request { native, revision, context },
        };
        self.open_record(id, opening, circumstances.to_vec(), step)?;
        if unrelayable {
            self.move_record(
                id,
                Step::closed(Stage::Refused),
                "its bridge was not granted the `execute` scope",
            );
        }
        if let Some(earlier) = earlier {
            self.move_record(
                earlier.id,
                Step::closed(Stage::Withdrawn),
                &format!("the agent changed it, and asks anew as {id}"),
            );
        }
        Ok(Some(id.0))
    }

    /// An Uncertain record takes no room: it waits for the owner, and no longer for the agent.
    fn require_room(&self, transport: Transport) -> Result<(), Refusal> {
        let open = self.reader.state.open_on(transport);
        let requests = open
            .filter(|record| record.kind() != Kind::Message && record.stage != Stage::Uncertain);
        check_room_for_request(requests.map(|record| record.claim.is_none()))
    }

    /// The claim's place in the whole sequence is told at [`WriteGuard`](crate::WriteGuard).
    pub(super) fn claim(&mut self, id: RecordId, claim: ClaimId) -> Decided {
        let (channel, record) = self.own_record(id)?;
        if record.claim.is_some_and(|held| held != claim) {
            return Err(Refusal::AlreadyClaimed.into());
        }
        channel.session.require_unfenced(channel.generation)?;
        if record.kind() == Kind::Permission {
            self.access.require(Scope::Execute)?;
        }
        // A claim whose reply was lost is still the bridge's, even if the silence made it Uncertain.
        let is_retry = record.is_unconfirmed();
        if !is_retry && !record.is_claimable() {
            return Err(record.wrong_stage().into());
        }
        self.payload = match (record.message(), &record.reply) {
            (Some(message), _) if record.ends_plan_mode => {
                Some(Payload::MessageEndingPlanMode(message.envelope(id)))
            }
            (Some(message), _) => Some(Payload::Message(message.envelope(id))),
            (None, _) if record.holds_secret() => Some(Payload::Concealed(id)),
            (None, reply) => reply.clone().map(Payload::Reply),
        };
        if !is_retry {
            self.change_record(id, RecordChange::Claimed(claim), Step::open(Stage::Submitted))?;
            // So that the next silence makes this delivery Uncertain too.
            if channel.generation.liveness == Liveness::Unreachable {
                self.change_session(channel.session.id, SessionChange::Became(Liveness::Live));
            }
        }
        Ok(Some(id.0))
    }

    pub(super) fn observe(&mut self, id: RecordId, evidence: &Evidence) -> Decided {
        let (channel, record) = self.own_record(id)?;
        // A bridge says this of any claim whose fate it never learnt.
        if evidence.fact == Fact::NotWritten && record.claim.is_none() {
            return Ok(Some(id.0));
        }
        let is_its_evidence = |line: &&Receipt| {
            line.evidence.is_some() && line.by.credential == self.access.actor.credential
        };
        let given = record.trail().filter(is_its_evidence).count();
        require_at_most(Bounded::PiecesOfEvidenceForOneRecord, given + 1, BRIDGE_EVIDENCE_MAX)?;
        self.record_evidence(
            record,
            delivery_of(record, channel.generation),
            std::slice::from_ref(evidence),
        )
    }

    /// Appends each piece of evidence with the stage that it leads to.
    pub(super) fn record_evidence(
        &mut self,
        record: &Record,
        mut delivery: Delivery,
        findings: &[Evidence],
    ) -> Decided {
        for evidence in findings {
            let evidence = as_recorded(record, evidence);
            if evidence.fact == Fact::AnsweredInTerminal {
                // Only a request can be, and not one that the agent has shown to have our reply (R15).
                let may_be = record.kind() != Kind::Message && !delivery.acknowledged;
                if !may_be || evidence.source == Source::Bridge {
                    return Err(Refusal::NotEvidence.into());
                }
                delivery.answered_in_terminal = true;
            }
            let verdict = judge(&delivery, &evidence);
            delivery = delivery.after(verdict);
            let outcome = verdict.outcome.filter(|_| record.kind() == Kind::Permission);
            self.change_record(
                record.id,
                RecordChange::Observed { evidence, outcome },
                verdict.step,
            )?;
        }
        Ok(Some(record.id.0))
    }

    pub(super) fn own_record(&self, id: RecordId) -> Result<(OwnChannel<'a>, &'a Record), Halt> {
        let channel = self.access.own_channel()?;
        let record = self.reader.record(id)?;
        if record.opening.transport != Some(channel.transport) {
            return Err(Refusal::NotOwningChannel.into());
        }
        Ok((channel, record))
    }
}

/// Where a record stands, for evidence that its bridge has seen itself.
pub(super) fn delivery_of(record: &Record, generation: &Generation) -> Delivery {
    Delivery {
        stage: record.stage,
        open: record.open,
        claimed: record.claim.is_some(),
        acknowledged: record.has_reached(Stage::NativeAcknowledged),
        denied: matches!(record.reply, Some(Reply::Deny { .. })),
        outcome: record.outcome,
        ended: generation.ending.is_some(),
        answered_in_terminal: record.was_answered_in_terminal(),
        ..Delivery::submitted()
    }
}

/// Evidence as the log holds it. Too long a detail is cut, since a refusal would lose the fact.
pub(super) fn as_recorded(record: &Record, evidence: &Evidence) -> Evidence {
    let Evidence { fact, basis, source, ref detail } = *evidence;
    record.discount(Evidence { fact, basis, source, detail: shortened(detail).into() })
}

/// A request is recorded whole or not at all: the owner must see exactly what they reply to.
fn checked(
    mut native: NativeRequest,
    circumstances: &[Circumstance],
) -> Result<NativeRequest, Refusal> {
    check_short([Some(native.key.as_str()), native.thread.as_deref()])?;
    if !circumstances.is_empty() && !matches!(native.ask, Ask::Permission(_)) {
        return Err(Refusal::WrongKind { is: Kind::Question, needs: Kind::Permission });
    }
    within_limit("the number of circumstances", circumstances.len(), CIRCUMSTANCES_MAX)?;
    let bytes = native.ask.texts_with(&mut circumstances.to_vec()).map(|text| text.len() + 1).sum();
    within_limit("the request, in bytes,", bytes, REQUEST_BYTES_MAX)?;
    match &native.ask {
        Ask::Question(question) => {
            within_limit("the number of fields", question.fields.len(), LIST_ITEMS_MAX)?;
            for field in &question.fields {
                within_limit("the number of options", field.options.len(), LIST_ITEMS_MAX)?;
                if matches!(field.kind, FieldKind::One | FieldKind::Many)
                    && field.options.is_empty()
                    && !field.free_text
                {
                    return Err(Refusal::Blank { what: "a field's list of options".into() });
                }
            }
        }
        Ask::Permission(permission) => {
            within_limit("the number of choices", permission.choices.len(), LIST_ITEMS_MAX)?
        }
        Ask::Unsupported { .. } => {}
    }
    Ok(native)
}
