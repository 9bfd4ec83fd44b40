//! Applying a fact: no clock, no policy, and no way to fail (R12).

use super::{State, index::Filing};
use crate::{
    event::{CredentialChange, Entry, Event, LaunchChange, RecordChange},
    id::{ClaimId, CredentialId, LaunchId, RecordId},
    model::{
        authority::Credential,
        launch::{Launch, LaunchStage},
        permission::ActionOutcome,
        receipt::Receipt,
        record::{Ask, Body, Record},
        stage::{Stage, Step},
    },
};

impl State {
    /// Folds the next entry in. An entry about a subject that was never opened changes nothing.
    pub fn apply(&mut self, entry: &Entry) {
        self.advance(entry);
        if let Some(request) = entry.request {
            self.requests.insert(request, entry.clone());
        }
        self.fold(entry);
    }

    /// What every entry changes, whatever it is about.
    pub(super) fn advance(&mut self, entry: &Entry) {
        (self.head, self.head_at) = (entry.seq, Some(entry.at));
        self.last_words.follow(entry);
    }

    pub(crate) fn fold(&mut self, entry: &Entry) {
        match &entry.event {
            Event::Record { id, change, step } => self.fold_record(entry, *id, change, *step),
            Event::Session { id, change } => {
                self.sessions.get(id).inspect(|was| self.index.file_session(Filing::Out, was));
                self.fold_session(entry, *id, change);
                self.sessions.get(id).inspect(|is| self.index.file_session(Filing::In, is));
            }
            Event::Launch { id, change } => {
                self.launches.get(id).inspect(|was| self.index.file_launch(Filing::Out, was));
                self.fold_launch(entry, *id, change);
                self.launches.get(id).inspect(|is| self.index.file_launch(Filing::In, is));
            }
            Event::Credential { id, change } => self.fold_credential(entry, *id, change),
            Event::Posted(_)
            | Event::Captured { .. }
            | Event::Happened { .. }
            | Event::Erased(_)
            | Event::Rechained(_) => {}
        }
    }

    fn fold_record(
        &mut self,
        entry: &Entry,
        id: RecordId,
        change: &RecordChange,
        step: Option<Step>,
    ) {
        if let RecordChange::Opened(opening) = change {
            self.open.insert(entry.seq, id);
            self.records.insert(
                id,
                Record {
                    id,
                    seq: entry.seq,
                    opening: (**opening).clone(),
                    stage: Stage::Pending,
                    open: true,
                    reply: None,
                    claim: None,
                    outcome: ActionOutcome::Unknown,
                    cancel_requested: false,
                    forwarded_as: None,
                    receipts: Vec::with_capacity(5),
                    remarks: Vec::new(),
                    circumstances: Vec::new(),
                    read_bytes: 0,
                    just_cancelled: false,
                    ends_plan_mode: false,
                    in_terminal: None,
                },
            );
        }
        let Some(record) = self.records.get_mut(&id) else { return };
        let (mut evidence, mut note) = (None, None);
        match change {
            RecordChange::Opened(opening) => {
                self.index.file_record(Filing::In, record);
                if let Body::Request { native, .. } = &opening.body
                    && let Ask::Unsupported { reason, .. } = &native.ask
                {
                    note = Some(reason.clone());
                }
            }
            // These only add to the entry before them, and so are no line of the trail.
            RecordChange::Described(said) => {
                self.index.file_record(Filing::Out, record);
                record.circumstances.clone_from(said);
                return self.index.file_record(Filing::In, record);
            }
            RecordChange::DeclinedByCancel => return record.just_cancelled = true,
            RecordChange::EndsPlanMode => return record.ends_plan_mode = true,
            RecordChange::ByPerson(person) => {
                let trail = record.receipts.iter_mut().chain(&mut record.remarks);
                let own = trail.filter(|line| line.by.credential == entry.by.credential);
                return own.for_each(|line| line.person = Some(person.clone()));
            }
            RecordChange::RepliedInTerminal(reply) => {
                return record.in_terminal = Some(reply.clone());
            }
            RecordChange::Replied(reply) => {
                record.reply = Some(reply.clone());
                record.just_cancelled = false;
            }
            RecordChange::ReplyDropped => {
                record.reply = None;
                record.just_cancelled = true;
                note = Some("the reply was cancelled before any bridge claimed it".into());
            }
            RecordChange::Doubted => {
                // The claim that the log may have lost. No bridge holds this one, so none writes again.
                record.claim = Some(ClaimId(id.0));
                // The reply in this copy may since have been taken back, so it must be neither compared
                // with the provider's history nor forwarded.
                record.reply = None;
                note =
                    Some("the log was restored from a copy that lacks what its bridge did".into());
            }
            RecordChange::PartRead(bytes) => {
                record.read_bytes = usize::try_from(*bytes).unwrap_or(usize::MAX);
                note = Some(format!("its recipient has been given its first {bytes} bytes"));
            }
            RecordChange::Claimed(claim) => record.claim = Some(*claim),
            RecordChange::Observed { evidence: seen, outcome } => {
                record.outcome = outcome.unwrap_or(record.outcome);
                evidence = Some(seen.clone());
            }
            RecordChange::Moved(why) => note.clone_from(why),
            RecordChange::CancelRequested => {
                record.cancel_requested = true;
                note = Some("cancel was requested after the claim, and undoes nothing".into());
            }
            RecordChange::Forwarded(message) => {
                record.forwarded_as = Some(*message);
                note = Some(format!("forwarded as message {message}"));
            }
        }
        let Step { stage, open } = step.unwrap_or(Step { stage: record.stage, open: record.open });
        let is_new_stage = stage != record.stage || record.receipts.is_empty();
        let trail = if is_new_stage { &mut record.receipts } else { &mut record.remarks };
        trail.push(Receipt {
            stage,
            at: entry.at,
            by: entry.by.clone(),
            person: None,
            evidence,
            note,
            seq: entry.seq,
        });
        if !open {
            self.open.remove(&record.seq);
            self.index.file_record(Filing::Out, record);
        }
        record.stage = stage;
        record.open = open;
    }

    fn fold_launch(&mut self, entry: &Entry, id: LaunchId, change: &LaunchChange) {
        match (change, self.launches.get_mut(&id)) {
            (LaunchChange::Presented(identity), _) => {
                self.launches.insert(
                    id,
                    Launch {
                        id,
                        identity: (**identity).clone(),
                        presenter: entry.by.credential,
                        created_at: entry.at,
                        stage: LaunchStage::Waiting,
                        grant: None,
                        transport: None,
                        settings: None,
                        granted_by: None,
                        started_by: None,
                        process: None,
                        settings_seq: 0,
                    },
                );
            }
            (LaunchChange::Granted(grant), Some(launch)) => {
                launch.stage = LaunchStage::Granted;
                launch.grant = Some(grant.clone());
                launch.granted_by = entry.by.credential;
                launch.started_by = None;
            }
            (LaunchChange::Started, Some(launch)) => {
                launch.stage = LaunchStage::Started;
                launch.started_by = entry.by.credential;
            }
            (LaunchChange::Described(settings), Some(launch)) => {
                launch.settings = Some(settings.clone());
                launch.settings_seq = entry.seq;
            }
            (LaunchChange::HeldBy(process), Some(launch)) => launch.process = Some(process.clone()),
            (LaunchChange::Used(transport), Some(launch)) => {
                launch.stage = LaunchStage::Used;
                launch.transport = Some(*transport);
            }
            (LaunchChange::Revoked, Some(launch)) => launch.stage = LaunchStage::Revoked,
            (_, None) => {}
        }
    }

    fn fold_credential(&mut self, entry: &Entry, id: CredentialId, change: &CredentialChange) {
        match change {
            CredentialChange::Issued(terms) => {
                self.credentials.insert(
                    id,
                    Credential {
                        id,
                        terms: terms.clone(),
                        issued_at: entry.at,
                        revoked: false,
                        issued_by: entry.by.credential,
                        login: false,
                        expired: false,
                        person: None,
                        device: None,
                    },
                );
            }
            CredentialChange::MarkedAsLogin => {
                self.credentials.entry(id).and_modify(|credential| credential.login = true);
            }
            CredentialChange::HeldBy(person) => {
                self.credentials.entry(id).and_modify(|held| held.person = Some(person.clone()));
            }
            CredentialChange::BoundTo(device) => {
                self.credentials.entry(id).and_modify(|held| held.device = Some(device.clone()));
            }
            CredentialChange::Expired => {
                self.credentials.entry(id).and_modify(|credential| credential.expired = true);
            }
            CredentialChange::Revoked => {
                self.credentials.entry(id).and_modify(|credential| credential.revoked = true);
            }
        }
    }
}
