//! Applying a fact: no clock, no policy, and no way to fail (R12).

use super::State;
use crate::{
    event::{CredentialChange, Entry, Event, LaunchChange, RecordChange, SessionChange},
    id::{CredentialId, LaunchId, RecordId, SessionId},
    limits::WAKES_PER_MINUTE_MAX,
    model::{
        authority::Credential,
        launch::{Launch, LaunchStage},
        permission::ActionOutcome,
        record::{Ask, Body, Receipt, Record},
        session::{Generation, Liveness, Session, Status},
        stage::{Stage, Step},
    },
};

impl State {
    /// Folds the next entry in. An entry about a subject that was never opened changes nothing.
    pub fn apply(&mut self, entry: &Entry) {
        self.head = entry.seq;
        if let Some(request) = entry.request {
            self.requests.insert(request, entry.clone());
        }
        self.fold(entry);
    }

    pub(super) fn fold(&mut self, entry: &Entry) {
        match &entry.event {
            Event::Record { id, change, step } => self.fold_record(entry, *id, change, *step),
            Event::Session { id, change } => self.fold_session(entry, *id, change),
            Event::Launch { id, change } => self.fold_launch(entry, *id, change),
            Event::Credential { id, change } => self.fold_credential(entry, *id, change),
            Event::Posted(_) | Event::Captured { .. } => {}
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
                },
            );
        }
        let Some(record) = self.records.get_mut(&id) else { return };
        let (mut evidence, mut note) = (None, None);
        match change {
            RecordChange::Opened(opening) => {
                if let Body::Request { native, .. } = &opening.body
                    && let Ask::Unsupported { reason, .. } = &native.ask
                {
                    note = Some(reason.clone());
                }
            }
            RecordChange::Replied(reply) => record.reply = Some(reply.clone()),
            RecordChange::ReplyDropped => {
                record.reply = None;
                note = Some("the reply was cancelled before any bridge claimed it".into());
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
        trail.push(Receipt { stage, at: entry.at, by: entry.by.clone(), evidence, note });
        record.stage = stage;
        record.open = open;
        if !open {
            self.open.remove(&record.seq);
        }
    }

    fn fold_session(&mut self, entry: &Entry, id: SessionId, change: &SessionChange) {
        if let SessionChange::Opened { name, profile, observed } = change {
            let earlier = self.sessions.remove(&id);
            let (native, history, generations, gaps) = earlier
                .map(|old| (old.native, old.history, old.generations, old.gaps))
                .unwrap_or_default();
            self.sessions.insert(
                id,
                Session {
                    id,
                    name: name.clone(),
                    profile: (**profile).clone(),
                    native,
                    history,
                    observed: *observed,
                    observed_process: None,
                    status: Status::Idle,
                    active_at: entry.at,
                    generations,
                    gaps,
                    wakes: Vec::new(),
                    wakes_unattended: 0,
                },
            );
        }
        let Some(session) = self.sessions.get_mut(&id) else { return };
        let number = u32::try_from(session.generations.len() + 1).unwrap_or(u32::MAX);
        match (change, session.generations.last_mut()) {
            (SessionChange::Began(charter), _) => session.generations.push(Generation {
                number,
                charter: (**charter).clone(),
                liveness: Liveness::Live,
                agent_process: None,
                interrupts: 0,
                ending: None,
                ended_at: None,
            }),
            (SessionChange::Spawned(process), Some(latest)) => {
                latest.agent_process = Some(process.clone())
            }
            (SessionChange::Became(liveness), Some(latest)) => latest.liveness = *liveness,
            (SessionChange::InterruptRequested, Some(latest)) => {
                latest.interrupts = latest.interrupts.saturating_add(1)
            }
            (SessionChange::Bound { native, history }, _) => {
                session.native = Some(native.clone());
                session.history = history.clone().or(session.history.take());
            }
            (SessionChange::Seen { status, process }, _) => {
                session.status = *status;
                session.active_at = entry.at;
                session.observed_process = process.clone().or(session.observed_process.take());
            }
            (SessionChange::Ended { generation, ending }, _) => {
                if let Some(ended) =
                    session.generations.iter_mut().find(|candidate| candidate.number == *generation)
                {
                    ended.liveness = Liveness::Ended;
                    ended.ending = Some(ending.clone());
                    ended.ended_at = Some(entry.at);
                }
            }
            (SessionChange::Gap { .. }, _) => session.gaps = session.gaps.saturating_add(1),
            (SessionChange::Woken { by_owner: true }, _) => session.wakes_unattended = 0,
            (SessionChange::Woken { by_owner: false }, _) => {
                session.wakes_unattended = session.wakes_unattended.saturating_add(1);
                session.wakes.push(entry.at);
                session.wakes.drain(..session.wakes.len().saturating_sub(WAKES_PER_MINUTE_MAX));
            }
            (SessionChange::Opened { .. }, _)
            | (
                SessionChange::Spawned(_)
                | SessionChange::Became(_)
                | SessionChange::InterruptRequested,
                None,
            ) => {}
        }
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
                    },
                );
            }
            (LaunchChange::Granted(grant), Some(launch)) => {
                launch.stage = LaunchStage::Granted;
                launch.grant = Some(grant.clone());
            }
            (LaunchChange::Started, Some(launch)) => launch.stage = LaunchStage::Started,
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
                    Credential { id, terms: terms.clone(), issued_at: entry.at, revoked: false },
                );
            }
            CredentialChange::Revoked => {
                self.credentials.entry(id).and_modify(|credential| credential.revoked = true);
            }
        }
    }
}
