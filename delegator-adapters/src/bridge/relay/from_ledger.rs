//! What the relay does with the ledger's word: claim, and only then write, once (R2, R3).
//! The races on the way are told at `delegator_core::WriteGuard`.

use delegator_core::{
    Ask, ClaimId, Command, Evidence, Fact, Kind, Liveness, Outcome, Payload, Prompting, RecordId,
    Refusal, Reply, Skipping, Source, Stage, View, Witness, Work,
};

use super::{Job, Phase, Relay, history::text_bytes, tracked::Tracked};
use crate::{
    bridge::{BridgeError, Notice},
    link::LinkError,
    provider::{Failure, Output, Undeliverable},
};

const INTERRUPTED: &str = "the session was interrupted while this waited";

impl Relay {
    pub(crate) fn work(&mut self, work: Work) {
        if !matches!(work.state, Liveness::Live | Liveness::Unreachable) {
            self.end();
        }
        if work.interrupts > self.interrupts {
            self.interrupts = work.interrupts;
            self.interrupt();
        }
        self.work = Some(work);
        self.advance();
    }

    /// An interrupt drops the messages that wait behind its turn. Each is claimed, and recorded as not
    /// written, so that it can be forwarded.
    pub(super) fn drop_waiting_messages(&mut self) {
        self.tracker.drop_messages(INTERRUPTED);
        for ready in self.work.iter_mut().flat_map(|work| &mut work.ready) {
            ready.is_interrupted |= ready.kind == Kind::Message;
        }
        self.claim_ready();
    }

    pub(super) fn claim_ready(&mut self) {
        for ready in self.work.iter().flat_map(|work| work.ready.iter().chain(&work.contested)) {
            if ready.kind == Kind::Message {
                // One at a time, because writing one may leave the agent unable to take the next.
                let must_wait = self.prompt.is_some()
                    || self.awaits_given_prompt()
                    || !self.codec.accepts_messages()
                    || self.tracker.is_claiming_message();
                if must_wait && !ready.is_interrupted {
                    continue;
                }
                if self.tracker.by_record(ready.record).is_none() {
                    self.tracker.track(ready.record, ready.record.to_string(), None);
                }
            }
            if let Some(tracked) = self.tracker.by_record(ready.record)
                && let Some(claim) = tracked.guard.claim(ready, || ClaimId(self.outbox.mint()))
            {
                tracked.dropped = ready.is_interrupted.then_some(INTERRUPTED);
                self.outbox.send(Command::Claim { record: ready.record, claim });
            }
        }
    }

    /// The definite result of the first job. After a transient error, send it again instead.
    pub(crate) fn job_done(&mut self, result: Result<Outcome, LinkError>) {
        let Some(Job::Send(request)) = self.outbox.take_first() else { return };
        let (payload, refusal) = match result {
            Ok(outcome) => {
                self.show(outcome.view);
                (outcome.payload, None)
            }
            Err(error) => (None, Some(error)),
        };
        match (request.command, refusal) {
            (Command::Bind { .. }, None) if self.phase == Phase::Binding => {
                self.phase = Phase::Running;
                self.notice(Notice::Ready);
            }
            // A fenced bridge learns that from its work, and has not failed.
            (Command::Switch(_), Some(LinkError::Refused(Refusal::SessionEnded { .. }))) => {
                self.end()
            }
            (Command::Bind { .. } | Command::Switch(_), Some(LinkError::Refused(refusal))) => {
                self.stop(Some(refusal.into()))
            }
            (Command::Bind { .. } | Command::Switch(_), Some(error)) => {
                self.stop(Some(Failure::Other(error.to_string()).into()))
            }
            (Command::Ask { record, native, .. }, refusal) => {
                self.ask_done(record, &native, refusal)
            }
            (Command::AskPermission(asking), refusal) => {
                // The id is this bridge's own, so a conflict is with its own first try, which a hub that
                // has since been upgraded saved in its older form.
                let refusal = refusal.filter(|error| *error != Refusal::IdConflict.into());
                self.ask_done(asking.record, &asking.native, refusal)
            }
            (Command::Claim { record, .. }, None) => self.write_once(record, payload),
            (Command::Claim { record, .. }, Some(refusal)) => self.claim_refused(record, &refusal),
            // A piece that is all white space is refused, and nobody misses it.
            (
                Command::Capture { .. } | Command::CapturePrompt(_),
                Some(LinkError::Refused(Refusal::Blank { .. })),
            ) => {}
            // A hub of the first release cannot read these. Its log then never says that this bridge
            // sees every action, so a search does not count on it.
            (
                Command::Tell(_) | Command::CapturePrompt(_) | Command::CaptureAction(_),
                Some(LinkError::Rejected(_)),
            ) => {}
            (
                Command::Capture { text, .. } | Command::CapturePrompt(Prompting { text, .. }),
                Some(_),
            ) => self.not_captured(text.len()),
            (Command::CaptureAction(mut acting), Some(_)) => {
                self.not_captured(text_bytes(&mut acting))
            }
            (Command::ExitWithCause(_), Some(error)) => {
                self.failure.get_or_insert(BridgeError::Unrecorded(error));
            }
            (_, Some(error)) => tracing::warn!(%error, "the ledger refused a bridge's report"),
            (_, None) => {}
        }
        self.advance();
    }

    fn not_captured(&mut self, bytes: usize) {
        self.outbox.send_next(Command::SkipHistory(Skipping::new(1, bytes as u64)));
    }

    /// What the provider's history showed, for the first job.
    pub(crate) fn history_read(&mut self, mut findings: Vec<Evidence>) {
        let Some(Job::ReadHistory { record, then }) = self.outbox.take_first() else { return };
        if findings.iter().all(|finding| finding.fact != then.fact) {
            findings.push(then);
        }
        for mut evidence in findings.into_iter().rev() {
            self.secrets.hide_in_excerpt(&mut evidence.detail);
            self.outbox.send_next(Command::Observe { record, evidence });
        }
    }

    fn show(&mut self, view: View) {
        let View::Record(record) = view else { return };
        // A hub of the first release gives no positions, and so no line that a log could be asked for.
        let lines = record.receipts.iter().chain(&record.remarks).filter(|line| line.seq > 0);
        let seen = lines.map(|line| Witness::new(record.id, line)).chain(self.witness);
        self.witness = seen.max_by_key(|witness| witness.seq);
        if let Some(tracked) = self.tracker.by_record(record.id) {
            if !record.open || (record.stage == Stage::Uncertain && tracked.guard.is_used()) {
                tracked.finish();
            }
            if tracked.stage.replace(record.stage) == Some(record.stage) {
                return;
            }
        }
        if matches!(record.stage, Stage::Withdrawn | Stage::NotDelivered) {
            self.release_agent(record.id);
        }
        self.notice(Notice::Record(record));
    }

    /// A record has closed with nothing written. A codec may have closed it with any evidence of an
    /// end while its agent still waits, and no reply can come now, so the agent is told (R12).
    fn release_agent(&mut self, record: RecordId) {
        let Some(key) = self.tracker.by_record(record).map(|tracked| tracked.key.clone()) else {
            return;
        };
        let may_wait =
            |latest: &mut Tracked| latest.record == record && !latest.is_message && !latest.is_gone;
        if self.phase == Phase::Running && self.tracker.by_key(&key).is_some_and(may_wait) {
            self.refuse_natively(&key, "The request was closed with no reply.");
        }
    }

    /// No agent is left waiting on a request that the owner will never be shown (R12).
    fn ask_done(
        &mut self,
        record: RecordId,
        native: &delegator_core::NativeRequest,
        refusal: Option<LinkError>,
    ) {
        let is_latest =
            self.tracker.by_key(&native.key).is_some_and(|latest| latest.record == record);
        let Some(tracked) = self.tracker.by_record(record).filter(|_| is_latest) else { return };
        if let Some(refusal) = refusal {
            tracked.finish();
            self.refuse(native, &refusal.to_string());
        } else if tracked.stage == Some(Stage::Refused) {
            self.refuse_natively(
                &native.key,
                "This session may not ask for permissions, so it was not allowed.",
            );
        }
    }

    fn write_once(&mut self, record: RecordId, payload: Option<Payload>) {
        match self.encode(record, payload) {
            Ok(outputs) => self.carry_out(outputs),
            Err(Undeliverable(why)) => self.not_written(record, &why),
        }
    }

    fn encode(
        &mut self,
        record: RecordId,
        payload: Option<Payload>,
    ) -> Result<Vec<Output>, Undeliverable> {
        let undeliverable = |why: &str| Err(Undeliverable(why.into()));
        let Some(tracked) = self.tracker.by_record(record) else {
            return undeliverable("the bridge no longer holds the request");
        };
        if !tracked.guard.take_write() || tracked.is_finished {
            return undeliverable("the request ended just before the write");
        }
        if self.phase != Phase::Running {
            return undeliverable("the agent was stopping");
        }
        if let Some(why) = tracked.dropped {
            return undeliverable(why);
        }
        self.terminal.typed_at = None;
        match payload {
            Some(Payload::Message(text)) => self.codec.message(record, &text),
            Some(Payload::MessageEndingPlanMode(text)) => {
                self.codec.message_ending_plan_mode(record, &text)
            }
            Some(Payload::Reply(mut reply)) => {
                if let (Some(Ask::Question(question)), Reply::Answer(answer)) =
                    (tracked.request.as_ref().map(|request| &request.ask), &mut reply)
                {
                    self.secrets.restore_labels(question, answer);
                    self.secrets.learn(question, answer);
                }
                let key = tracked.key.clone();
                tracked.is_gone = true;
                // The record is about to close, so a request that is still alive must not wait on it (R12).
                self.codec.reply(&key, record, &reply).inspect_err(|_| {
                    self.refuse_natively(&key, "The reply could not be delivered.")
                })
            }
            _ => {
                let key = tracked.key.clone();
                self.refuse_natively(&key, "The answer was lost.");
                undeliverable("the secret that was kept beside the log is gone")
            }
        }
    }

    fn claim_refused(&mut self, record: RecordId, refusal: &LinkError) {
        let Some(tracked) = self.tracker.by_record(record) else { return };
        tracked.guard.claim_refused();
        if tracked.is_message {
            tracked.finish();
        }
        // An earlier try of this claim may have been saved, and its reply lost.
        if matches!(
            refusal,
            LinkError::Refused(Refusal::SessionEnded { .. } | Refusal::CredentialRevoked)
        ) {
            self.not_written(record, "the generation was ended before the write");
        }
    }

    fn not_written(&mut self, record: RecordId, why: &str) {
        let evidence = Evidence::direct(Fact::NotWritten, why).seen_in(Source::Bridge);
        self.outbox.send_next(Command::Observe { record, evidence });
    }
}
