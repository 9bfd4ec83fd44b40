//! Questions, permissions and messages: which moves their history allows.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use super::{
    Checked,
    Rule::{R1, R2, R3, R4, R5, R6, R7, R8, R10, R11, R12, R13, R15},
    authority::Author,
    ensure, evidence,
    sessions::{Run, Sessions},
    terminal::Race,
};
use crate::{
    event::RecordChange,
    id::RecordId,
    model::{
        authority::Scope,
        message::{Message, Party},
        permission::Reach,
        question::{FieldKind, Route},
        record::{Ask, Body, Opening, Reply},
        session::Liveness,
        stage::{Stage, Step},
    },
};

#[derive(Clone, Debug, Default)]
pub(super) struct Records {
    open: HashMap<RecordId, (Standing, Form)>,
    /// By a 64-bit digest of the id, to halve the memory that follows history.
    closed: HashMap<u64, Standing>,
    /// The record that the last entry about any record opened, if it opened one.
    just_opened: Option<RecordId>,
    /// For each open message that a bridge carries: how often its terminal had changed conversation.
    meant_for: HashMap<RecordId, u32>,
}

/// All that is kept of a closed record.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    /// Its generation's position; [`NO_RUN`] for mail that waits to be read.
    run: u32,
    stage: Stage,
    pub(super) progress: Progress,
    forwarding: Forwarding,
    race: Race,
}

const NO_RUN: u32 = u32::MAX;

/// The furthest that a delivery has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Progress {
    Opened,
    Cancelled,
    Claimed,
    Acknowledged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Forwarding {
    Never,
    Possible,
    Done,
}

/// What a reply must fit.
#[derive(Clone, Debug)]
enum Form {
    Question {
        secret: bool,
    },
    Permission(Vec<Reach>),
    Message(Party),
    /// Unsupported or closed.
    Nothing,
}

fn digest(id: RecordId) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

impl Records {
    pub(super) fn is_open(&self, id: RecordId) -> bool {
        self.open.contains_key(&id)
    }

    pub(super) fn check(
        &mut self,
        sessions: &mut Sessions,
        author: &Author,
        id: RecordId,
        change: &RecordChange,
        step: Option<Step>,
    ) -> Checked {
        let is_opening = matches!(change, RecordChange::Opened(_));
        let follows_opening = self.just_opened == Some(id);
        self.just_opened = is_opening.then_some(id);
        let is_late = matches!(change, RecordChange::Described(_) | RecordChange::EndsPlanMode)
            && !follows_opening;
        ensure(!is_late, R13, "a request was described after the owner could have seen it")?;
        if let RecordChange::Opened(opening) = change {
            self.begin(sessions, author, id, opening, step)?;
        }
        let (standing, form, was_open) = match self.open.get_mut(&id) {
            Some((standing, form)) => (standing, &*form, true),
            None => {
                let closed = self.closed.get_mut(&digest(id));
                (closed.ok_or((R2, "the record was never saved"))?, &Form::Nothing, false)
            }
        };
        let is_orphaned =
            matches!(form, Form::Message(Party::Session { id, .. }) if sessions.has_closed(*id));
        let run = sessions.run(standing.run as usize);
        if let (RecordChange::Claimed(_), Some(run)) = (change, &run) {
            let is_same = self.meant_for.get(&id).is_none_or(|switches| *switches == run.switches);
            ensure(is_same, R4, "a message was claimed for another conversation than its own")?;
        }
        if is_orphaned && run.is_none() && matches!(change, RecordChange::Moved(Some(_))) {
            standing.close_orphaned_mail(author, step)?;
        } else if !is_opening {
            run.as_ref().map_or(Ok(()), |run| author.works_in(&run.project))?;
            standing.change(form, run.as_deref(), author, change, step)?;
        }
        let Some(Step { stage, open }) = step else { return Ok(()) };
        ensure(was_open || !open, R12, "a closed record was opened again")?;
        ensure(standing.stage != Stage::Completed, R12, "a completed record was moved")?;
        ensure(fits(stage, open), R12, "its stage and whether it is open disagree")?;
        if let Some(run) = run.filter(|_| was_open) {
            let is_stranded = open && run.liveness == Liveness::Ended && stage != Stage::Uncertain;
            ensure(!is_stranded, R12, "it was left waiting on a generation that had ended")?;
            run.open -= usize::from(!open);
            run.uncertain += usize::from(stage == Stage::Uncertain);
            run.uncertain -= usize::from(standing.stage == Stage::Uncertain);
        }
        standing.stage = stage;
        if stage == Stage::NativeAcknowledged {
            standing.progress = Progress::Acknowledged;
        }
        if !open && let Some((standing, _)) = self.open.remove(&id) {
            self.closed.insert(digest(id), standing);
            self.meant_for.remove(&id);
        }
        Ok(())
    }

    fn begin(
        &mut self,
        sessions: &mut Sessions,
        author: &Author,
        id: RecordId,
        opening: &Opening,
        step: Option<Step>,
    ) -> Checked {
        let is_new = !self.open.contains_key(&id) && !self.closed.contains_key(&digest(id));
        ensure(is_new, R10, "a record was saved twice")?;
        author.works_in(&opening.project)?;
        let position = opening.transport.map(|to| sessions.position(to)).transpose()?;
        let run = position.and_then(|position| sessions.run(position));
        run.as_ref().map_or(Ok(()), |run| run.takes_deliveries())?;
        let (stage, form) = match &opening.body {
            Body::Request { native, .. } => {
                let is_native = run.as_ref().is_some_and(|run| run.is_bridge(author));
                ensure(is_native, R7, "a request was made by someone other than its bridge")?;
                Form::of(&native.ask)
            }
            Body::Message(message) => {
                self.check_message(author, opening, message)?;
                (Stage::Saved, Form::Message(message.to.clone()))
            }
        };
        ensure(step.is_some_and(|step| step.stage == stage), R1, "it skipped its first stage")?;
        if let Some(run) = run {
            run.open += 1;
            self.meant_for.extend(matches!(form, Form::Message(_)).then_some((id, run.switches)));
        }
        let race = match &opening.body {
            Body::Request { native, .. } => match &native.ask {
                Ask::Question(question) if question.route == Route::Message => Race::OpenByMessage,
                _ => Race::Open,
            },
            Body::Message(_) => Race::Never,
        };
        let run = position.and_then(|position| u32::try_from(position).ok()).unwrap_or(NO_RUN);
        let is_owners =
            matches!(&opening.body, Body::Message(message) if message.from == Party::Owner);
        let forwarding = if is_owners { Forwarding::Possible } else { Forwarding::Never };
        let progress = Progress::Opened;
        self.open.insert(id, (Standing { run, stage, progress, forwarding, race }, form));
        Ok(())
    }

    fn check_message(&mut self, author: &Author, opening: &Opening, message: &Message) -> Checked {
        let recipient = match message.to {
            Party::Session { id, .. } if message.wake => Some(id),
            _ => None,
        };
        let is_routed = recipient == opening.transport.map(|transport| transport.session);
        ensure(is_routed, R4, "a message was routed to another channel than its recipient's")?;
        author.is(&message.from)?;
        let Some(question) = message.forwards else {
            author.needs(Scope::Message)?;
            return if message.wake { author.needs(Scope::Wake) } else { Ok(()) };
        };
        author.needs(Scope::Owner)?;
        let question = self.closed.get_mut(&digest(question)).filter(|question| {
            matches!(question.stage, Stage::Stale | Stage::NotDelivered | Stage::Abandoned)
        });
        let question = question.ok_or((R3, "it forwards an answer that may yet arrive, or did"))?;
        ensure(!question.race.is_lost(), R15, "it forwards an answer that lost to the terminal's")?;
        match std::mem::replace(&mut question.forwarding, Forwarding::Done) {
            Forwarding::Possible => Ok(()),
            Forwarding::Done => Err((R3, "an answer was forwarded twice")),
            Forwarding::Never => Err((R6, "it forwards a permission, a secret, or no answer")),
        }
    }
}

impl Form {
    fn of(ask: &Ask) -> (Stage, Self) {
        match ask {
            Ask::Question(question) => {
                let secret = question.fields.iter().any(|field| field.kind == FieldKind::Secret);
                (Stage::Pending, Self::Question { secret })
            }
            Ask::Permission(permission) => {
                let reaches = permission.choices.iter().map(|choice| choice.reach);
                (Stage::Pending, Self::Permission(reaches.collect()))
            }
            Ask::Unsupported { .. } => (Stage::Refused, Self::Nothing),
        }
    }

    fn may_be_replied_to_by(&self, author: &Author) -> Checked {
        match self {
            Self::Question { .. } if author.has(Scope::Answer) => Ok(()),
            Self::Permission(_) if author.has(Scope::Decide) => Ok(()),
            _ => author.needs(Scope::Owner),
        }
    }

    fn takes(&self, reply: &Reply) -> bool {
        match (self, reply) {
            (Self::Question { .. }, Reply::Answer(_) | Reply::Decline)
            | (Self::Permission(_), Reply::Deny { .. }) => true,
            (Self::Permission(reaches), Reply::Allow { choice, reach }) => {
                reaches.get(*choice as usize) == Some(reach)
            }
            _ => false,
        }
    }
}

impl Standing {
    fn change(
        &mut self,
        form: &Form,
        run: Option<&Run>,
        author: &Author,
        change: &RecordChange,
        step: Option<Step>,
    ) -> Checked {
        let stage = step.map(|step| step.stage);
        let channel = run.ok_or((R4, "mail that waits to be read has no channel"));
        match change {
            RecordChange::Opened(_) | RecordChange::ByPerson(_) => Ok(()),
            RecordChange::EndsPlanMode => {
                author.needs(Scope::Owner)?;
                let is_wake = matches!(form, Form::Message(_)) && run.is_some() && step.is_none();
                ensure(is_wake, R6, "plan mode was ended by something other than a message")
            }
            RecordChange::Described(_) => {
                let is_native = channel?.is_bridge(author);
                ensure(is_native, R13, "a request was described by someone other than its bridge")?;
                let is_permission = matches!(form, Form::Permission(_)) && step.is_none();
                ensure(is_permission, R13, "circumstances did more than describe a permission")
            }
            RecordChange::Replied(reply) => {
                form.may_be_replied_to_by(author)?;
                ensure(self.progress < Progress::Claimed, R3, "a claimed reply was replaced")?;
                ensure(
                    self.stage == Stage::Pending,
                    R4,
                    "it answers a request that is not waiting",
                )?;
                ensure(form.takes(reply), R6, "the reply is not one that the request takes")?;
                if matches!((form, reply), (Form::Question { secret: false }, Reply::Answer(_))) {
                    self.forwarding = Forwarding::Possible;
                }
                ensure(stage == Some(Stage::Answered), R1, "saving a reply did more than save it")
            }
            RecordChange::ReplyDropped => {
                form.may_be_replied_to_by(author)?;
                let is_unclaimed = self.stage == Stage::Answered && stage == Some(Stage::Pending);
                ensure(is_unclaimed, R11, "cancel took back what was not an unclaimed reply")?;
                self.progress = Progress::Cancelled;
                self.forwarding = Forwarding::Never;
                Ok(())
            }
            RecordChange::Claimed(_) => {
                self.claim(form, channel?, author)?;
                ensure(stage == Some(Stage::Submitted), R1, "a claim did more than submit")
            }
            RecordChange::Observed { evidence, outcome } => {
                let was_acknowledged = self.progress == Progress::Acknowledged;
                self.race.observe(channel?, author, evidence, step, was_acknowledged)?;
                evidence::check(*self, channel?, author, evidence, *outcome, step)
            }
            RecordChange::RepliedInTerminal(_) => {
                ensure(step.is_none(), R15, "recording the terminal's reply did more than that")?;
                self.race.credit(channel?, author, !matches!(form, Form::Nothing))
            }
            RecordChange::Moved(_) => {
                stage.map_or(Ok(()), |stage| self.moved(form, run, author, stage))
            }
            RecordChange::CancelRequested => {
                form.may_be_replied_to_by(author)?;
                let is_too_late = self.progress >= Progress::Claimed || self.stage == Stage::Read;
                ensure(is_too_late, R11, "cancel left an unclaimed delivery in place")?;
                ensure(step.is_none(), R11, "cancel claimed to undo a submission")
            }
            RecordChange::DeclinedByCancel => {
                form.may_be_replied_to_by(author)?;
                let is_reply = self.stage == Stage::Answered && step.is_none();
                ensure(is_reply, R11, "a cancel is said to have declined what has no reply")
            }
            RecordChange::Doubted => {
                ensure(channel?.is_bridge(author), R4, "it was doubted by another channel")?;
                ensure(
                    self.progress < Progress::Claimed,
                    R3,
                    "a claim was put in another's place",
                )?;
                self.progress = Progress::Claimed;
                self.forwarding = Forwarding::Never;
                ensure(stage == Some(Stage::Uncertain), R5, "a doubt settled something")
            }
            RecordChange::PartRead(_) => {
                let Form::Message(recipient) = form else { return Err((R1, "only mail is read")) };
                author.needs(Scope::Message)?;
                author.is(recipient)?;
                // From here on it is too late to cancel, as it is after a claim.
                self.progress = Progress::Claimed;
                let is_unread_mail = run.is_none() && self.stage == Stage::Saved;
                ensure(is_unread_mail && step.is_none(), R1, "a part of it passed for the whole")
            }
            RecordChange::Forwarded(_) => {
                let is_sent = self.forwarding == Forwarding::Done && step.is_none();
                ensure(is_sent, R1, "it is called forwarded, but no message carries it")
            }
        }
    }

    /// Mail whose recipient has ended closes as stale if none of it was read, and else as abandoned.
    fn close_orphaned_mail(&self, author: &Author, step: Option<Step>) -> Checked {
        let is_read = self.stage == Stage::Read || self.progress >= Progress::Claimed;
        match step.map(|step| step.stage) {
            Some(Stage::Stale) => ensure(!is_read, R5, "mail that was read is called stale"),
            Some(Stage::Abandoned) => ensure(is_read, R5, "unread mail was abandoned"),
            Some(Stage::Cancelled) if !is_read => author.needs(Scope::Owner),
            _ => Err((R1, "mail moved on after its recipient had ended")),
        }
    }

    fn claim(&mut self, form: &Form, run: &Run, author: &Author) -> Checked {
        ensure(self.progress < Progress::Claimed, R3, "it was claimed a second time")?;
        ensure(run.is_bridge(author), R4, "it was claimed by another channel")?;
        run.takes_deliveries()?;
        match self.stage {
            Stage::Answered | Stage::Saved => {}
            Stage::Pending if self.progress == Progress::Opened => {
                return Err((R2, "it was claimed before any reply was saved"));
            }
            Stage::Pending | Stage::Cancelled => {
                return Err((R11, "it was claimed after it was cancelled"));
            }
            _ => return Err((R4, "it was claimed after its request had ended")),
        }
        self.progress = Progress::Claimed;
        let may_relay = !matches!(form, Form::Permission(_)) || author.has(Scope::Execute);
        ensure(may_relay, R8, "a bridge without `execute` relayed a decision")
    }

    /// A move that rests on no evidence.
    fn moved(&self, form: &Form, run: Option<&Run>, author: &Author, to: Stage) -> Checked {
        let claimed = self.progress >= Progress::Claimed;
        let ended = run.is_some_and(|run| run.liveness == Liveness::Ended);
        match (to, form) {
            (Stage::NativeAcknowledged | Stage::Completed | Stage::NotDelivered, _) => {
                Err((R5, "it reached that stage with no evidence"))
            }
            (Stage::Pending | Stage::Answered | Stage::Saved, _) => {
                Err((R7, "a wait or an answer came from nowhere"))
            }
            (Stage::Submitted, _) => Err((R3, "it was submitted with no claim")),
            (_, Form::Nothing) => Err((R12, "a closed record was moved with no evidence")),
            (Stage::Uncertain, _) => ensure(claimed, R5, "it is Uncertain, but was never claimed"),
            (Stage::Stale, _) => {
                ensure(!claimed, R5, "a claimed delivery is called stale")?;
                ensure(ended, R7, "it went stale while its generation ran")
            }
            (Stage::Withdrawn | Stage::Refused, _) => {
                ensure(!claimed, R5, "a claimed delivery is called unsent")?;
                let is_native = run.is_some_and(|run| run.is_bridge(author));
                ensure(is_native, R7, "a request was ended by someone other than its bridge")
            }
            (Stage::Cancelled, _) => {
                author.needs(Scope::Owner)?;
                ensure(
                    self.stage == Stage::Saved && !claimed,
                    R11,
                    "it was cancelled after its claim or reading",
                )
            }
            (Stage::Abandoned, _) => {
                author.needs(Scope::Owner)?;
                let is_read = self.stage == Stage::Read || (self.stage == Stage::Saved && claimed);
                let is_beyond_proof = (self.stage == Stage::Uncertain && ended) || is_read;
                ensure(is_beyond_proof, R5, "it was abandoned while evidence could still come")
            }
            (Stage::Read | Stage::Acknowledged, Form::Message(recipient)) if run.is_none() => {
                author.needs(Scope::Message)?;
                author.is(recipient)?;
                let before = if to == Stage::Read { Stage::Saved } else { Stage::Read };
                ensure(self.stage == before, R1, "mail skipped a stage")
            }
            (Stage::Read | Stage::Acknowledged, _) => Err((R1, "only mail is read")),
        }
    }
}

fn fits(stage: Stage, open: bool) -> bool {
    use Stage::{Answered, NativeAcknowledged, Pending, Read, Saved, Submitted, Uncertain};
    stage == NativeAcknowledged
        || open == matches!(stage, Pending | Answered | Saved | Submitted | Uncertain | Read)
}
