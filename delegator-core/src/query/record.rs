//! A record as people and programs are shown it. These shapes are JSON's, and are never stored.

use serde::{Deserialize, Serialize};

use crate::{
    event::Entry,
    id::{RecordId, SessionId},
    model::{
        authority::NamedActor,
        evidence::Source,
        message::{Message, Party},
        permission::ActionOutcome,
        question::{Answer, Question},
        receipt::Receipt,
        record::{Ask, Body, Kind, NativeRequest, Record, Reply},
        session::{Generation, Liveness, Session},
        stage::Stage,
        terminal::{TerminalReply, TerminalRoute},
    },
    name::{Device, Project, Provider, SessionName, Task},
    offer::record::{Offer, awaits_forwarding, offers},
    query::permission::PermissionView,
    state::{State, lookup::Halt, reader::StateReader},
    time::Timestamp,
};

/// A record, its receipts, and what can be done about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RecordView {
    /// Its id.
    pub id: RecordId,
    /// Which kind it is.
    pub kind: Kind,
    /// Where it stands.
    pub stage: Stage,
    /// Whether anything is still awaited.
    pub open: bool,
    /// When it was asked or sent.
    pub created_at: Timestamp,
    /// Its project.
    pub project: Project,
    /// Its task.
    pub task: Option<Task>,
    /// The session that asked, receives, or wrote to the owner.
    pub session: Option<SessionRef>,
    /// The sub-agent that asked; none for the main thread.
    pub thread: Option<String>,
    /// The agent's last words before it asked.
    pub context: Option<String>,
    /// The form and its answer, for a question.
    pub question: Option<QuestionView>,
    /// The action, decision and outcome, for a permission.
    pub permission: Option<PermissionView>,
    /// The route and text, for a message.
    pub message: Option<Message>,
    /// What the bridge could not carry, for such a request.
    pub unsupported: Option<Unsupported>,
    /// Each stage that it has reached, in order.
    pub receipts: Vec<Receipt>,
    /// What was recorded about it without changing its stage.
    pub remarks: Vec<Receipt>,
    /// Whether the owner asked to cancel after the claim.
    pub cancel_requested: bool,
    /// What is known and what is not, while it is Uncertain.
    pub uncertainty: Option<Uncertainty>,
    /// The owner's next step, if there is one.
    pub next: Option<Next>,
    /// What its owner can do about it now. None where the hub or its client speaks wire version 1,
    /// which has no offers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offers: Option<Vec<Offer>>,
    /// The log position of its first event, by which listings are paged.
    #[serde(default)]
    pub seq: u64,
    /// How much of a long message its recipient has been given, while that is not yet all of it.
    #[serde(default)]
    pub read_bytes: usize,
    /// While a message's text is withheld from its recipient: its size, once escaped for a tool's result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld_bytes: Option<usize>,
    /// The reply that settled it in the agent's own terminal. Any reply from the inbox was then not used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_terminal: Option<TerminalReply>,
    /// What was replied to a request, here or in its terminal. Its stage says whether that arrived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolution: Option<Resolution>,
    /// Who gave that reply, unless it was given in the terminal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved_by: Option<NamedActor>,
}

crate::model::words! {
    /// What was replied to a request.
    Resolution, "a resolution" {
        /// The question was answered.
        Answered = "answered",
        /// The question was declined.
        Declined = "declined",
        /// The action was allowed.
        Allowed = "allowed",
        /// The action was denied.
        Denied = "denied",
        /// It closed, and the log has no reply to it.
        NoReply = "no_reply",
    }
}

/// The session that a record belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionRef {
    /// Its id.
    pub id: SessionId,
    /// Its name.
    pub name: SessionName,
    /// The kind of agent.
    pub provider: Provider,
    /// The generation that carries the record; none for mail that waits to be read.
    pub generation: Option<u32>,
    /// Where that generation stands.
    pub state: Option<Liveness>,
    /// The machine.
    pub device: Device,
    /// The working folder.
    pub folder: String,
    /// The route to that generation's terminal UI, while one is open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terminal: Option<TerminalRoute>,
}

impl SessionRef {
    pub(super) fn new(session: &Session, generation: Option<&Generation>) -> Self {
        Self {
            id: session.id,
            name: session.name.clone(),
            provider: session.profile.provider.clone(),
            generation: generation.map(|generation| generation.number),
            state: generation.map(|generation| generation.liveness),
            device: session.profile.device.clone(),
            folder: session.profile.folder.clone(),
            terminal: generation.filter(|run| run.ending.is_none()).and_then(|run| run.terminal),
        }
    }
}

/// A question and its answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct QuestionView {
    /// The form.
    #[serde(flatten)]
    pub form: Question,
    /// Counts from 1.
    pub revision: u32,
    /// The saved answer, with any secret concealed.
    pub answer: Option<Answer>,
    /// Whether the owner declined to answer.
    pub declined: bool,
    /// The message that passed the answer on.
    pub forwarded_as: Option<RecordId>,
}

/// A request that a bridge could not carry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unsupported {
    /// The native method.
    pub method: String,
    /// Why the bridge could not carry it.
    pub reason: String,
}

/// What an Uncertain record does and does not establish, in words.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Uncertainty {
    /// What is known.
    pub known: String,
    /// What is not.
    pub unknown: String,
}

crate::model::words! {
    /// The owner's next step. It is never to send something again.
    Next, "a next step" {
        /// Answer the question, or decline.
        Answer = "answer",
        /// Allow or deny.
        Decide = "decide",
        /// Acknowledge the mail.
        Acknowledge = "acknowledge",
        /// Have the provider's history read.
        Reconcile = "reconcile",
        /// Wait for late evidence, or end the session so that history can say more.
        WaitOrEnd = "wait_or_end",
        /// Close it with delivery unknown.
        Abandon = "abandon",
        /// Resume the session if it has ended, and pass the answer or message on.
        Forward = "forward",
    }
}

impl RecordView {
    pub(crate) fn new(reader: StateReader<'_>, record: &Record) -> Result<Self, Halt> {
        let session = record.session().map(|id| reader.session(id)).transpose()?;
        Ok(Self::in_session(record, session))
    }

    /// A record as its own entries alone show it: with no session, and so with nothing to do next. None
    /// unless they start with its opening.
    pub fn of_entries(entries: &[Entry]) -> Option<Self> {
        let mut state = State::default();
        entries.iter().for_each(|entry| state.fold(entry));
        let record = state.record(RecordId(entries.first()?.event.subject()?))?;
        Some(Self { next: None, offers: None, uncertainty: None, ..Self::in_session(record, None) })
    }

    fn in_session(record: &Record, session: Option<&Session>) -> Self {
        let generation = record.generation_in(session);
        let mut view = Self {
            id: record.id,
            kind: record.kind(),
            stage: record.stage,
            open: record.open,
            created_at: record.receipts.first().map_or(Timestamp::from_millis(0), |first| first.at),
            project: record.opening.project.clone(),
            task: record.opening.task.clone(),
            session: session.map(|session| SessionRef::new(session, generation)),
            thread: None,
            context: None,
            question: None,
            permission: None,
            message: None,
            unsupported: None,
            receipts: record.receipts.clone(),
            remarks: record.remarks.clone(),
            cancel_requested: record.cancel_requested,
            uncertainty: (record.stage == Stage::Uncertain)
                .then(|| uncertainty(record, generation)),
            next: next(record, session),
            offers: Some(offers(record, session)),
            seq: record.seq,
            read_bytes: if record.stage == Stage::Saved { record.read_bytes } else { 0 },
            withheld_bytes: None,
            in_terminal: record.in_terminal.clone(),
            resolution: resolution(record),
            resolved_by: record.replier(),
        };
        match record.opening.body.clone() {
            Body::Message(content) => view.message = Some(content),
            Body::Request { native: NativeRequest { thread, ask, .. }, revision, context } => {
                view.thread = thread;
                view.context = context;
                view.set_ask(record, ask, revision);
            }
        }
        view
    }

    fn set_ask(&mut self, record: &Record, ask: Ask, revision: u32) {
        match ask {
            Ask::Question(form) => {
                let answer = match &record.reply {
                    Some(Reply::Answer(answer)) => Some(answer.clone()),
                    _ => None,
                };
                let declined = record.reply == Some(Reply::Decline);
                self.question = Some(QuestionView {
                    form,
                    revision,
                    answer,
                    declined,
                    forwarded_as: record.forwarded_as,
                });
            }
            Ask::Permission(request) => {
                let started_in = self.session.as_ref().map(|session| session.folder.as_str());
                self.permission = Some(PermissionView::new(record, request, started_in));
            }
            Ask::Unsupported { method, reason } => {
                self.unsupported = Some(Unsupported { method, reason })
            }
        }
    }

    /// Whether any of its receipts has this stage.
    pub fn has_reached(&self, stage: Stage) -> bool {
        self.receipts.iter().any(|receipt| receipt.stage == stage)
    }

    /// Whether this is among its [`offers`](Self::offers).
    pub fn is_offered(&self, offer: Offer) -> bool {
        self.offers.as_ref().is_some_and(|offers| offers.contains(&offer))
    }

    /// Whether waiting for this stage still makes sense: it has not been reached, and yet may be.
    pub fn awaits(&self, stage: Stage) -> bool {
        let is_mail = self.message.as_ref().is_some_and(|message| !message.wake);
        let claimed = self.has_reached(Stage::Submitted) || self.has_reached(Stage::Uncertain);
        let possible = match stage {
            Stage::Pending | Stage::Saved | Stage::Refused => false,
            Stage::Answered => self.kind != Kind::Message,
            Stage::Cancelled => self.stage == Stage::Saved && self.read_bytes == 0,
            Stage::Read | Stage::Acknowledged => is_mail,
            Stage::Stale | Stage::Withdrawn => !is_mail && !claimed,
            Stage::Submitted
            | Stage::NativeAcknowledged
            | Stage::Completed
            | Stage::Uncertain
            | Stage::NotDelivered
            | Stage::Abandoned => !is_mail,
        };
        self.open && possible && !self.has_reached(stage)
    }
}

fn resolution(record: &Record) -> Option<Resolution> {
    Some(match (&record.in_terminal, record.reply_that_counts()) {
        (Some(TerminalReply::Answer(_)), _) | (None, Some(Reply::Answer(_))) => {
            Resolution::Answered
        }
        (Some(TerminalReply::Decline), _) | (None, Some(Reply::Decline)) => Resolution::Declined,
        (Some(TerminalReply::Allow { .. }), _) | (None, Some(Reply::Allow { .. })) => {
            Resolution::Allowed
        }
        (Some(TerminalReply::Deny { .. }), _) | (None, Some(Reply::Deny { .. })) => {
            Resolution::Denied
        }
        (None, None) if record.open || record.kind() == Kind::Message => return None,
        (None, None) => Resolution::NoReply,
    })
}

fn uncertainty(record: &Record, generation: Option<&Generation>) -> Uncertainty {
    let what = match record.kind() {
        Kind::Question => "reply",
        Kind::Permission => "decision",
        Kind::Message => "message",
    };
    let (known, mut unknown) = if record.has_reached(Stage::NativeAcknowledged) {
        (
            format!("The agent accepted this {what}. It will never be written again."),
            match record.kind() {
                // An agent accepts a message into a queue, which goes when the agent does.
                Kind::Message => {
                    "Whether it reached the model, and whether the agent finished with it."
                }
                _ => "Whether the agent finished with it.",
            }
            .to_owned(),
        )
    } else if !record.has_reached(Stage::Submitted) {
        (
            "The log was restored from a copy that lacks what its bridge did. Nothing more will be written for it.".to_owned(),
            format!("Whether the agent was given a {what}, and which."),
        )
    } else {
        let known = format!(
            "The {what} is saved, and its bridge claimed the one write. It will never be written again."
        );
        let unknown = match generation.and_then(|generation| generation.had_terminal) {
            Some(_) if record.kind() != Kind::Message => {
                "Whether the agent received it, or was answered first in its own terminal."
            }
            _ => "Whether the agent received it.",
        };
        (known, unknown.to_owned())
    };
    if record.kind() == Kind::Permission && record.outcome == ActionOutcome::Unknown {
        unknown.push_str(" Whether the action ran.");
    }
    Uncertainty { known, unknown }
}

fn next(record: &Record, session: Option<&Session>) -> Option<Next> {
    let ended_at = record.generation_in(session).and_then(|generation| generation.ended_at);
    let history = |remark: &&Receipt| {
        remark.evidence.as_ref().is_some_and(|evidence| evidence.source == Source::History)
    };
    let reconciled_at = record.remarks.iter().rfind(history).map(|remark| remark.at);
    match record.stage {
        Stage::Pending if record.kind() == Kind::Permission => Some(Next::Decide),
        Stage::Pending => Some(Next::Answer),
        Stage::Saved | Stage::Read => {
            record.message().filter(|message| message.to == Party::Owner).map(|_| Next::Acknowledge)
        }
        // History can say more once the process is gone, so a reading from before then does not count.
        Stage::Uncertain => Some(match (reconciled_at, ended_at) {
            (Some(reconciled), Some(ended)) if reconciled >= ended => Next::Abandon,
            (Some(_), None) => Next::WaitOrEnd,
            _ => Next::Reconcile,
        }),
        Stage::Stale | Stage::NotDelivered | Stage::Abandoned => {
            awaits_forwarding(record, session).then_some(Next::Forward)
        }
        _ => None,
    }
}
