//! A question, permission or message, with its whole trail.

use serde::{Deserialize, Serialize};

use crate::{
    id::{ClaimId, Id, RecordId, SessionId},
    model::{
        authority::NamedActor,
        circumstance::Circumstance,
        erasure::Erasure,
        evidence::{Evidence, Fact, Source},
        message::{Message, Party},
        permission::{ActionOutcome, ActionResult, Permission, Reach},
        question::{Answer, Question, Route},
        receipt::Receipt,
        refusal::Refusal,
        session::{Generation, Session},
        stage::Stage,
        terminal::{TerminalReply, TerminalRoute},
    },
    name::{Project, Task},
};

/// One run of one native process: the only channel that a reply may take (R4).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Transport {
    /// The session.
    pub session: SessionId,
    /// The generation's number, from 1.
    pub generation: u32,
}

/// What an agent asks of its owner.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ask {
    /// A form to fill in.
    Question(Question),
    /// An action to allow or deny.
    Permission(Permission),
    /// A request that the bridge could not carry, and so turned down.
    Unsupported {
        /// The native method.
        method: String,
        /// Why it could not be carried.
        reason: String,
    },
}

impl Ask {
    /// Every piece of free text in it, for measuring and for scrubbing.
    #[doc(hidden)]
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Question(question) => question.texts_mut(),
            Self::Permission(permission) => permission.texts_mut(),
            Self::Unsupported { method, reason } => vec![method, reason],
        }
    }

    /// Its texts, and then those of the circumstances that came with it.
    pub(crate) fn texts_with<'a>(
        &'a mut self,
        circumstances: &'a mut [Circumstance],
    ) -> impl Iterator<Item = &'a mut String> {
        let beside = circumstances.iter_mut().flat_map(Circumstance::texts_mut);
        self.texts_mut().into_iter().chain(beside)
    }
}

/// An [`Ask`], with where it came from inside the provider.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct NativeRequest {
    /// The codec's key for it: unique in its generation, and enough to find it in history.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub key: String,
    /// The sub-agent that asked; none for the main thread.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub thread: Option<String>,
    /// What is asked.
    pub ask: Ask,
}

impl NativeRequest {
    /// The `thread` of a conversation that runs in the same agent beside the session's own, and is no
    /// sub-agent: one that its terminal has left, or a side conversation.
    pub const OTHER_CONVERSATION: &str = "another conversation";

    /// A request of the main thread.
    pub fn new(key: impl Into<String>, ask: Ask) -> Self {
        Self { key: key.into(), thread: None, ask }
    }
}

/// The owner's reply. Answers and permission decisions never stand in for each other (R6).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reply {
    /// Answers a question.
    Answer(Answer),
    /// Tells the agent that no answer is coming.
    Decline,
    /// Allows a permission.
    Allow {
        /// An index into the permission's choices.
        choice: u32,
        /// That choice's reach.
        reach: Reach,
    },
    /// Denies a permission.
    Deny {
        /// The owner's reason, for the agent and the log.
        reason: Option<String>,
    },
}

super::words! {
    /// The three kinds of record. An unsupported request counts as a question.
    Kind, "a kind" {
        /// A form to fill in.
        Question = "question",
        /// An action to allow or deny.
        Permission = "permission",
        /// Mail, or a wake message.
        Message = "message",
    }
}

/// What a record is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Body {
    /// An agent's request.
    Request {
        /// The request.
        native: NativeRequest,
        /// Counts from 1, and rises when the agent changes a request that is still open.
        revision: u32,
        /// The agent's last words before it asked, if history may be captured.
        context: Option<String>,
    },
    /// A message.
    Message(Message),
}

/// Everything about a record that never changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Opening {
    /// Its project.
    pub project: Project,
    /// Its task, if any.
    pub task: Option<Task>,
    /// The only channel that may carry its delivery; none for mail that waits to be read.
    pub transport: Option<Transport>,
    /// What it is about.
    pub body: Body,
}

impl Opening {
    /// As [`Record::session`].
    pub(crate) fn session(&self) -> Option<SessionId> {
        let party = || match &self.body {
            Body::Message(message) => message.to.session().or(message.from.session()),
            Body::Request { .. } => None,
        };
        self.transport.map(|transport| transport.session).or_else(party)
    }

    /// The session that asks, or the sender and the recipient. The owner is left out, and none is
    /// given twice.
    pub(crate) fn parties(&self) -> [Option<Id>; 2] {
        let Body::Message(message) = &self.body else {
            return [self.transport.map(|transport| transport.session.0), None];
        };
        let [from, to] = [&message.from, &message.to]
            .map(|party| (*party != Party::Owner).then(|| party.identity()));
        [from, to.filter(|_| to != from)]
    }
}

impl Body {
    /// The size of its text. It changes nothing: the texts are listed once, for masking them too.
    pub(crate) fn text_bytes(&mut self, circumstances: &mut [Circumstance]) -> usize {
        let own = match self {
            Self::Request { native, context, .. } => {
                native.ask.texts_mut().into_iter().chain(context).collect()
            }
            Self::Message(message) => vec![&mut message.text],
        };
        let beside = circumstances.iter_mut().flat_map(Circumstance::texts_mut);
        own.iter().map(|text| text.len()).chain(beside.map(|text| text.len())).sum()
    }
}

/// A question, permission or message, as its events leave it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Record {
    /// Its id.
    pub id: RecordId,
    /// The log position of its first event, which orders records by age.
    pub seq: u64,
    /// What never changes.
    pub opening: Opening,
    /// Where it stands.
    pub stage: Stage,
    /// Whether anything is still awaited.
    pub open: bool,
    /// The saved reply, with any secret concealed.
    pub reply: Option<Reply>,
    /// The one claim that may write it (R3).
    pub claim: Option<ClaimId>,
    /// Whether a permission's action happened.
    pub outcome: ActionOutcome,
    /// Whether the owner asked to cancel after the claim, which undoes nothing (R11).
    pub cancel_requested: bool,
    /// The message that passed its answer on.
    pub forwarded_as: Option<RecordId>,
    /// Each stage that it has reached, in order.
    pub receipts: Vec<Receipt>,
    /// What was recorded about it without changing its stage, in order.
    pub remarks: Vec<Receipt>,
    /// What the provider said about a permission's action (R13).
    #[serde(default)]
    pub circumstances: Vec<Circumstance>,
    /// How much of a long message its recipient was given in parts, before the last one.
    #[serde(default)]
    pub read_bytes: usize,
    /// Whether a cancel, rather than a reply, is the last thing that its owner did to it.
    #[serde(default)]
    pub(crate) just_cancelled: bool,
    /// Whether this message takes its agent out of plan mode.
    #[serde(default)]
    pub(crate) ends_plan_mode: bool,
    /// The reply that settled it in the agent's own terminal, with any secret concealed (R15).
    #[serde(default)]
    pub in_terminal: Option<TerminalReply>,
}

impl Record {
    /// Which of the three kinds it is.
    pub fn kind(&self) -> Kind {
        match self.ask() {
            Some(Ask::Question(_) | Ask::Unsupported { .. }) => Kind::Question,
            Some(Ask::Permission(_)) => Kind::Permission,
            None => Kind::Message,
        }
    }

    /// The agent's request, unless this is a message.
    pub fn native(&self) -> Option<&NativeRequest> {
        match &self.opening.body {
            Body::Request { native, .. } => Some(native),
            Body::Message(_) => None,
        }
    }

    /// What the agent asks, unless this is a message.
    pub fn ask(&self) -> Option<&Ask> {
        self.native().map(|native| &native.ask)
    }

    /// The form, if this is a question.
    pub fn question(&self) -> Option<&Question> {
        match self.ask() {
            Some(Ask::Question(question)) => Some(question),
            _ => None,
        }
    }

    /// The message, if this is one.
    pub fn message(&self) -> Option<&Message> {
        match &self.opening.body {
            Body::Message(message) => Some(message),
            Body::Request { .. } => None,
        }
    }

    /// Whether any of its receipts has this stage.
    pub fn has_reached(&self, stage: Stage) -> bool {
        self.receipts.iter().any(|receipt| receipt.stage == stage)
    }

    /// How a permission's action ended, with the provider's words or exit status. Where the provider
    /// reported both, the failure counts, so that none is ever hidden.
    pub fn result(&self) -> Option<(ActionResult, &str)> {
        let reported = |fact| {
            let mut evidence = self.trail().filter_map(|line| line.evidence.as_ref());
            let found = evidence.find(|seen| seen.fact == fact && seen.source != Source::Bridge);
            found.map(|seen| seen.detail.as_str())
        };
        let failed = reported(Fact::Failed).map(|words| (ActionResult::Failed, words));
        let succeeded = || reported(Fact::Succeeded).map(|words| (ActionResult::Succeeded, words));
        failed.or_else(succeeded).filter(|_| self.kind() == Kind::Permission)
    }

    /// Whether it was settled in the agent's own terminal, even if the reply given there is not known.
    pub fn was_answered_in_terminal(&self) -> bool {
        let mut evidence = self.trail().filter_map(|line| line.evidence.as_ref());
        evidence.any(|seen| seen.fact == Fact::AnsweredInTerminal)
    }

    /// Who gave its saved reply, unless the terminal's came first and so is the one that counts (R15).
    pub(crate) fn replier(&self) -> Option<NamedActor> {
        self.reply_that_counts()?;
        Some(self.receipts.iter().rfind(|receipt| receipt.stage == Stage::Answered)?.author())
    }

    /// The owner's reply, unless the terminal's came first and so is the one that counts (R15).
    pub(crate) fn reply_that_counts(&self) -> Option<&Reply> {
        self.reply.as_ref().filter(|_| !self.was_answered_in_terminal())
    }

    /// Whether a terminal could have replied before this generation's bridge did, with nothing in the
    /// provider's history to tell the two apart. A message names itself there.
    pub(crate) fn history_hides_winner(&self, generation: &Generation) -> bool {
        let is_message = self.message().is_some()
            || self.question().is_some_and(|question| question.route == Route::Message);
        generation.had_terminal == Some(TerminalRoute::Proxy) && !is_message
    }

    /// Its receipts, and then its remarks.
    pub(crate) fn trail(&self) -> impl Iterator<Item = &Receipt> {
        self.receipts.iter().chain(&self.remarks)
    }

    /// Whether it is in its owner's inbox.
    pub(crate) fn needs_owner(&self) -> bool {
        let is_owners_mail = || self.message().is_some_and(|message| message.to == Party::Owner);
        self.open && (matches!(self.stage, Stage::Pending | Stage::Uncertain) || is_owners_mail())
    }

    /// Whether it is on its way to an agent, which will then have work to do. That agent's last turn ended
    /// at this position.
    pub(crate) fn brings_work(&self, last_turn_seq: u64) -> bool {
        match self.stage {
            _ if !self.open || self.opening.transport.is_none() => false,
            // A message waits for the turn's end. A reply does not, so one that a turn has outlived may
            // never be heard of again, and must not hide the stop.
            Stage::Submitted if self.kind() != Kind::Message => {
                self.receipts.last().is_some_and(|claimed| claimed.seq > last_turn_seq)
            }
            Stage::Saved | Stage::Answered | Stage::Submitted => true,
            // An allowed command may run on in the background long after its turn.
            Stage::NativeAcknowledged => self.kind() == Kind::Message,
            _ => false,
        }
    }

    /// Whether a secret answer is kept beside the log for it. None is once it closes.
    pub fn holds_secret(&self) -> bool {
        self.open
            && matches!(self.reply, Some(Reply::Answer(_)))
            && self.question().is_some_and(Question::has_secret)
    }

    /// The refusal that says where it stands and, if its last receipt does, why.
    pub(crate) fn wrong_stage(&self) -> Refusal {
        let why = self.receipts.last().and_then(|last| {
            last.note.clone().or(last.evidence.as_ref().map(|evidence| evidence.detail.clone()))
        });
        Refusal::WrongStage { kind: self.kind(), stage: self.stage, why }
    }

    /// A finding from the provider's history, for no more than it is worth.
    ///
    /// A request that quoted an earlier secret is stored with that secret masked, so it differs from
    /// the provider's own copy, as does one whose text was erased. A mismatch between the two then shows
    /// nothing about the delivery.
    pub fn discount(&self, mut finding: Evidence) -> Evidence {
        let is_masked = |mut ask: Ask| {
            let mut texts = ask.texts_mut().into_iter();
            texts.any(|text| text.contains(Answer::SECRET) || text == Erasure::MARKER)
        };
        let is_mismatch = match finding.fact {
            Fact::Discarded => {
                self.ask().cloned().is_some_and(is_masked) || self.has_erased_words()
            }
            Fact::Absent => self.has_erased_words(),
            _ => false,
        };
        if is_mismatch && finding.source == Source::History {
            finding.fact = Fact::Inconclusive;
        }
        finding
    }

    /// Whether it was opened for this request. Once some of that is erased, only its key can tell (R16).
    pub(crate) fn is_of(&self, native: &NativeRequest, circumstances: &[Circumstance]) -> bool {
        let Some(own) = self.native().filter(|own| own.key == native.key) else { return false };
        let has_erased_text = || {
            let (mut ask, mut beside) = (own.ask.clone(), self.circumstances.clone());
            ask.texts_with(&mut beside).any(|text| text == Erasure::MARKER)
        };
        (own == native && self.circumstances == circumstances) || has_erased_text()
    }

    /// Whether any of what it would tell its agent has been erased: a message's text, or a reply's.
    pub(crate) fn has_erased_words(&self) -> bool {
        let is_erased = |text: &String| text == Erasure::MARKER;
        let in_reply = match &self.reply {
            Some(Reply::Answer(answer)) => {
                answer.clone().texts_mut().into_iter().any(|text| is_erased(text))
            }
            Some(Reply::Deny { reason }) => reason.as_ref().is_some_and(is_erased),
            _ => false,
        };
        in_reply || self.message().is_some_and(|message| is_erased(&message.text))
    }

    /// Whether it waits for its bridge's claim.
    pub(crate) fn is_claimable(&self) -> bool {
        self.is_unclaimed_and_unread() && self.opening.transport.is_some()
    }

    /// Whether it is a saved reply or message that nothing has taken yet, so that it can still be
    /// taken back (R11).
    pub(crate) fn is_unclaimed_and_unread(&self) -> bool {
        matches!(self.stage, Stage::Answered | Stage::Saved) && self.read_bytes == 0
    }

    /// The generation that carries it, given its [`session`](Self::session).
    pub(crate) fn generation_in<'a>(&self, session: Option<&'a Session>) -> Option<&'a Generation> {
        session?.generation(self.opening.transport?.generation)
    }

    /// Whether its claim may be retried, because nothing shows that the write happened.
    pub(crate) fn is_unconfirmed(&self) -> bool {
        self.claim.is_some() && self.open && !self.has_reached(Stage::NativeAcknowledged)
    }

    /// Whether a claim that was meant for a cancelled reply may have taken this one.
    pub(crate) fn is_contested(&self) -> bool {
        let replies = self.receipts.iter().filter(|receipt| receipt.stage == Stage::Answered);
        self.is_unconfirmed() && replies.count() > 1
    }

    pub(crate) fn revision(&self) -> u32 {
        match self.opening.body {
            Body::Request { revision, .. } => revision,
            Body::Message(_) => 1,
        }
    }

    /// The session that it belongs to: the one that asked, receives, or wrote to the owner.
    pub fn session(&self) -> Option<SessionId> {
        self.opening.session()
    }
}
