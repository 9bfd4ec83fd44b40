//! A generation's life: live, unreachable, fenced, ended.

use super::{Decided, Deciding, check_short};
use crate::{
    access::OwnChannel,
    command::{arguments::Witness, progress::Exiting},
    event::{RecordChange, SessionChange},
    id::SessionId,
    limits::{UNFINISHED_MAX, shortened},
    model::{
        authority::Scope,
        record::{Record, Transport},
        refusal::Refusal,
        session::{Ending, Generation, Liveness, Process, Profile, Session, Status},
        stage::{Stage, Step},
        stop::{EndCause, StopReason, TurnEnd, TurnOutcome},
    },
    name::{Device, NativeSession},
    offer::session::check_interrupt,
    state::lookup::Halt,
    wire::first,
};

impl<'a> Deciding<'a> {
    pub(super) fn spawned(&mut self, process: &Process) -> Decided {
        check_short([Some(process.realm.as_str())])?;
        self.change_own_session(SessionChange::Spawned(process.clone()))
    }

    pub(super) fn activity(&mut self, working: bool) -> Decided {
        let status = if working { Status::Working } else { Status::Idle };
        self.change_own_session(SessionChange::Seen { status, process: None })?;
        // A bridge of the first release does not say how a turn ended. That it did must not be silent.
        let session = self.access.own_channel()?.session;
        let was_in_turn = session.status == Status::Working
            || (session.status == Status::Waiting && session.progress.waits_in_turn);
        if !working && was_in_turn && session.progress.last_turn.is_none() {
            let end = TurnEnd::new(TurnOutcome::Unknown, None);
            self.change_session(session.id, SessionChange::TurnEnded(end));
        }
        Ok(None)
    }

    pub(super) fn gap(&mut self, bytes: u64) -> Decided {
        self.change_own_session(SessionChange::Gap { bytes })
    }

    pub(super) fn skip_history(&mut self, texts: u64, bytes: u64) -> Decided {
        self.change_own_session(SessionChange::Skipped { texts, bytes })
    }

    /// A restored log may show as waiting what was since answered, written and carried out. To call
    /// that cancelled or stale would be false, and to deliver it again would break R3.
    pub(super) fn attest(&mut self, witness: &Witness) -> Decided {
        let OwnChannel { session, generation, transport } = self.access.own_channel()?;
        self.reader.exists(witness.record.0)?;
        let record = self.reader.state.record(witness.record);
        let mut trail = record.into_iter().flat_map(Record::trail);
        if trail.any(|line| (line.seq, line.at) == (witness.seq, witness.at)) {
            return Ok(None);
        }
        for record in self.reader.state.open_on(transport).filter(|open| open.claim.is_none()) {
            self.change_record(record.id, RecordChange::Doubted, Step::open(Stage::Uncertain))?;
        }
        self.mark_deliveries_uncertain(transport, "the log was restored from an older copy");
        self.fence(session.id, generation)?;
        Ok(Some(session.id.0))
    }

    pub(super) fn bind(&mut self, announced: &NativeSession, history: Option<&str>) -> Decided {
        let OwnChannel { session, generation, .. } = self.access.own_channel()?;
        check_short([history])?;
        if let Some(expected) = session.native.as_ref().filter(|expected| *expected != announced) {
            return Err(Refusal::WrongNativeSession {
                expected: expected.clone(),
                announced: announced.clone(),
            }
            .into());
        }
        session.require_unfenced(generation)?;
        self.require_sole_holder(session, announced)?;
        self.change_own_session(SessionChange::Bound {
            native: announced.clone(),
            history: history.map(Into::into),
        })
    }

    fn change_own_session(&mut self, change: SessionChange) -> Decided {
        let channel = self.access.own_channel()?;
        self.change_session(channel.session.id, change);
        Ok(None)
    }

    pub(super) fn exit(&mut self, exiting: &Exiting) -> Decided {
        self.close_generation(self.access.own_channel()?.transport, true, exiting)?;
        Ok(None)
    }

    pub(super) fn exit_without_cause(&mut self, detail: &str) -> Decided {
        let OwnChannel { session, transport, .. } = self.access.own_channel()?;
        let has_open = self.reader.state.open_on(transport).next().is_some();
        self.exit(&first::exiting(detail, has_open || session.status == Status::Working))
    }

    pub(super) fn process_gone(&mut self, transport: Transport, device: &Device) -> Decided {
        self.access.require(Scope::Bridge).or(self.access.require(Scope::Owner))?;
        self.generation_on_device(transport, device)?;
        let exiting = Exiting::new(EndCause::Lost, "its bridge died, and its agent is gone");
        self.close_generation(transport, true, &exiting)?;
        Ok(Some(transport.session.0))
    }

    /// A generation on the device from which the caller speaks for it.
    pub(super) fn generation_on_device(
        &self,
        transport: Transport,
        device: &Device,
    ) -> Result<(&'a Session, &'a Generation), Halt> {
        let (session, generation) = self.reader.generation(transport)?;
        self.access.within(Some(&session.profile.project))?;
        if !self.access.may_speak_for(generation) {
            return Err(Refusal::NotOwningChannel.into());
        }
        self.access.for_device(device)?;
        if *device != session.profile.device {
            return Err(Refusal::WrongDevice { device: session.profile.device.clone() }.into());
        }
        Ok((session, generation))
    }

    pub(super) fn presence(&mut self, transport: Transport, reachable: bool) -> Decided {
        if self.access.credential.is_some() {
            return Err(Refusal::HostOnly.into());
        }
        let liveness = self.reader.generation(transport)?.1.liveness;
        match (liveness, reachable) {
            (Liveness::Unreachable, true) => {
                self.change_session(transport.session, SessionChange::Became(Liveness::Live))
            }
            (Liveness::Live, false) => {
                self.change_session(transport.session, SessionChange::Became(Liveness::Unreachable))
            }
            _ => {}
        }
        // Whatever an unreachable bridge has had acknowledged since shows that it is on its way back.
        // To make that Uncertain again would say less than the evidence does.
        if !reachable && liveness != Liveness::Unreachable {
            self.mark_deliveries_uncertain(transport, "its bridge stopped answering");
        }
        Ok(None)
    }

    pub(super) fn interrupt(&mut self, id: SessionId) -> Decided {
        check_interrupt(self.owned_session(id)?)?;
        self.change_session(id, SessionChange::InterruptRequested);
        Ok(Some(id.0))
    }

    pub(super) fn end(&mut self, id: SessionId, force: bool) -> Decided {
        let session = self.owned_session(id)?;
        match session.require_running() {
            Ok((_, transport)) if force => {
                let exiting = Exiting::new(EndCause::Asked, "the owner declared it ended");
                self.close_generation(transport, false, &exiting)?
            }
            Ok((generation, _)) => self.fence(id, generation)?,
            Err(Refusal::SessionObserved { .. }) if force => self.close_observed(session, false),
            Err(refusal) => return Err(refusal.into()),
        }
        Ok(Some(id.0))
    }

    pub(super) fn owned_session(&self, id: SessionId) -> Result<&'a Session, Halt> {
        self.access.require(Scope::Owner)?;
        let session = self.reader.session(id)?;
        self.access.within(Some(&session.profile.project))?;
        Ok(session)
    }

    pub(super) fn fence(
        &mut self,
        session: SessionId,
        generation: &Generation,
    ) -> Result<(), Halt> {
        if generation.takes_deliveries() {
            self.change_session(session, SessionChange::Became(Liveness::Fenced));
            self.revoke(generation.charter.agent)?;
        }
        Ok(())
    }

    /// Ends a generation, or upgrades the owner's word to proof. Leaves no request waiting (R12).
    fn close_generation(
        &mut self,
        transport: Transport,
        proved: bool,
        exiting: &Exiting,
    ) -> Result<(), Halt> {
        let ending = Ending { proved, detail: shortened(&exiting.detail).into() };
        let (session, generation) = self.reader.generation(transport)?;
        if generation.ending.as_ref().is_some_and(|earlier| earlier.proved || !ending.proved) {
            return Ok(());
        }
        let why = format!("its generation ended: {}", ending.detail);
        self.change_session(
            transport.session,
            SessionChange::Ended { generation: transport.generation, ending },
        );
        for record in self.reader.state.open_on(transport).filter(|record| record.claim.is_none()) {
            self.move_record(record.id, Step::closed(Stage::Stale), &why);
        }
        self.mark_deliveries_uncertain(transport, &why);
        if generation.ending.is_none() {
            self.say_why_it_ended(session, generation, exiting);
        }
        // An agent may refuse the folder or the mode that it is resumed with. The session must not go
        // on showing a setting that no agent took, nor be resumed with it the next time.
        let is_untaken = |taken: &&Profile| {
            generation.ending.is_none()
                && **taken != session.profile
                && taken.project == session.profile.project
        };
        if let Some(taken) = session.taken_profile.as_ref().filter(is_untaken) {
            self.change_session(session.id, SessionChange::Reverted(Box::new(taken.clone())));
        }
        self.revoke(generation.charter.bridge)?;
        self.revoke(generation.charter.agent)
    }

    fn say_why_it_ended(&mut self, session: &Session, generation: &Generation, exiting: &Exiting) {
        let transport = Transport { session: session.id, generation: generation.number };
        let open = self.reader.state.open_on(transport).map(|record| record.id);
        let text = exiting.failure.as_ref().unwrap_or(&exiting.detail);
        let still_lost =
            session.progress.stop.as_ref().filter(|stop| stop.reason == StopReason::Lost);
        let (cause, text) = match exiting.cause {
            _ if generation.liveness == Liveness::Fenced => {
                (EndCause::Asked, exiting.detail.clone())
            }
            EndCause::Failed | EndCause::Lost if still_lost.is_some() => {
                (EndCause::Lost, format!("it could not be resumed: {text}"))
            }
            cause => (cause, text.clone()),
        };
        // What its last end left undelivered still waits, if it has not ended a turn since.
        let earlier = still_lost.or(session.progress.resumed_from.as_ref());
        let earlier = earlier.into_iter().flat_map(|stop| stop.unfinished.iter().copied());
        self.depart(session, cause, &text, open.chain(earlier).take(UNFINISHED_MAX).collect());
    }

    fn mark_deliveries_uncertain(&mut self, transport: Transport, why: &str) {
        for record in self
            .reader
            .state
            .open_on(transport)
            .filter(|record| record.claim.is_some() && record.stage != Stage::Uncertain)
        {
            self.move_record(record.id, Step::open(Stage::Uncertain), why);
        }
    }
}
