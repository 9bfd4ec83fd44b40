//! What callers can ask for.

pub(crate) mod arguments;
pub(crate) mod progress;
pub(crate) mod terminal;

use serde::{Deserialize, Serialize};

use self::arguments::{
    Asking, Issuing, Presenting, ReadingPart, Revoking, RevokingPerson, Skipping, TakingBack,
    Witness,
};
use self::progress::{AboutStop, Acting, Exiting, Missing, Prompting, Reporting, Telling, Tidying};
use self::terminal::{Crediting, HandingOver, Switching};
use crate::{
    id::{ClaimId, CredentialId, LaunchId, RecordId, SessionId},
    model::{
        authority::{Scopes, Terms},
        erasure::Erasure,
        evidence::Evidence,
        launch::Identity,
        question::Answer,
        record::{NativeRequest, Transport},
        session::{Process, Profile, Status},
    },
    name::{Device, NativeSession, Project, RequestKey, SessionName, Task},
};

/// A command, with the id that makes it safe to send again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Request {
    /// The sender's own id for it. With one, a retry returns the first result, and other content
    /// under the same id is a conflict (R10). Sending a message needs one.
    pub id: Option<RequestKey>,
    /// What to do.
    pub command: Command,
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self { id: None, command }
    }
}

/// Something to do. Each variant names the scope that it needs.
///
/// Commands marked *own bridge* name no session: only the credential that [`Begin`](Self::Begin)
/// issued to a generation's bridge may give them, and they apply to that generation (R4).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Command {
    /// `owner` or `answer`: answers a question.
    Answer {
        /// The question.
        record: RecordId,
        /// The revision that the owner saw, if known.
        revision: Option<u32>,
        /// One entry for each field.
        answer: Answer,
    },
    /// `owner` or `answer`: tells the agent that no answer is coming.
    Decline {
        /// The question.
        record: RecordId,
    },
    /// `owner` or `decide`: allows a permission.
    Allow {
        /// The permission.
        record: RecordId,
        /// An index into its choices. With none, only a choice that reaches once will do.
        choice: Option<u32>,
    },
    /// `owner` or `decide`: denies a permission.
    Deny {
        /// The permission.
        record: RecordId,
        /// The reason, which is recorded, and passed on where the provider takes one.
        #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::NOTE_BYTES_MAX)))]
        reason: Option<String>,
    },
    /// `owner`: drops an unclaimed reply or message, declines a pending request, or, after the
    /// claim, records a wish that undoes nothing (R11). A second cancel in a row changes nothing.
    /// For a question `answer` will do, and for a permission `decide`.
    Cancel {
        /// The record.
        record: RecordId,
    },
    /// `owner`, or `bridge` for the credential that started the generation: records what the
    /// provider's own history shows.
    Reconcile {
        /// The record.
        record: RecordId,
        /// Where the history was read. It must be the session's device.
        device: Device,
        /// Whether the process had been proved gone before the history was read. If not, absence
        /// proves nothing, because the process may have saved more since.
        after_exit: bool,
        /// What it shows, in order.
        #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::LIST_ITEMS_MAX)))]
        findings: Vec<Evidence>,
    },
    /// `owner`: closes an Uncertain record of an ended generation, or mail that an ended session
    /// read and never acknowledged.
    Abandon {
        /// The record.
        record: RecordId,
        /// Why the owner gives up on it, for the log.
        #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::NOTE_BYTES_MAX)))]
        note: String,
    },
    /// `owner`: passes an undelivered answer, or the owner's undelivered message, to the session as a
    /// new message, once.
    Forward {
        /// The question or the message.
        record: RecordId,
    },
    /// `owner`: asks a session's bridge to interrupt its turn. Messages that wait behind that turn are
    /// dropped with it.
    Interrupt {
        /// The session.
        session: SessionId,
    },
    /// `owner`: fences a session's generation, so that its bridge stops the agent.
    End {
        /// The session.
        session: SessionId,
        /// Ends it at once, on the owner's word that the process is gone.
        force: bool,
    },

    /// `owner`: issues a credential.
    IssueCredential {
        /// The hash of a token that the caller drew at random.
        credential: CredentialId,
        /// What it allows.
        terms: Terms,
    },
    /// `owner`: revokes a credential, and fences the generations that it started. For a login of the
    /// inbox page it is [`RevokeWithDependents`](Self::RevokeWithDependents). A login needs no scope to revoke itself.
    RevokeCredential {
        /// The credential.
        credential: CredentialId,
    },
    /// `bridge`: shows what a bridge would start.
    Present {
        /// The identity receipt's id.
        launch: LaunchId,
        /// What would start.
        identity: Box<Identity>,
        /// With `owner` too: grants these scopes and gives the start signal at once.
        approve: Option<Scopes>,
    },
    /// `owner`: grants an identity receipt, for one use and ten minutes.
    Grant {
        /// The identity receipt.
        launch: LaunchId,
        /// What the generation may do. It must include `bridge`.
        scopes: Scopes,
    },
    /// `owner`: gives the start signal.
    Start {
        /// The identity receipt.
        launch: LaunchId,
    },
    /// `owner`: revokes a grant, and fences its generation. A waiting bridge may withdraw its own.
    RevokeGrant {
        /// The identity receipt.
        launch: LaunchId,
    },
    /// `bridge`: checks all five start conditions, uses the grant up and begins a generation.
    Begin {
        /// The identity receipt.
        launch: LaunchId,
        /// What would start, measured again just now.
        identity: Box<Identity>,
        /// The hash of a fresh token for this bridge alone.
        bridge: CredentialId,
        /// The hash of a fresh token for the agent's mail.
        agent: CredentialId,
        /// The bridge's process, so that a hub on its machine notices its death.
        process: Option<Process>,
    },

    /// Own bridge: the agent's process started.
    Spawned {
        /// The process.
        process: Process,
    },
    /// Own bridge: the provider named its session. A resumed session must keep its name.
    Bind {
        /// The provider's id.
        native: NativeSession,
        /// Where the provider keeps its history.
        #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
        history: Option<String>,
    },
    /// Own bridge: the agent asks. Without `execute`, a permission is recorded as refused.
    Ask {
        /// The id that the bridge minted.
        record: RecordId,
        /// The request.
        native: Box<NativeRequest>,
        /// The agent's last words. They are kept only with `history`.
        #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::TEXT_BYTES_MAX)))]
        context: Option<String>,
    },
    /// Own bridge: claims the one write. A retry must use the same claim id (R3).
    Claim {
        /// The record.
        record: RecordId,
        /// The id that the bridge minted.
        claim: ClaimId,
    },
    /// Own bridge: records evidence.
    Observe {
        /// The record.
        record: RecordId,
        /// The evidence.
        evidence: Evidence,
    },
    /// Own bridge: the agent was seen working or idle.
    Activity {
        /// Whether it is in a turn.
        working: bool,
    },
    /// Own bridge: a line of output was too long to read.
    Gap {
        /// The line's length.
        bytes: u64,
    },
    /// Own bridge: the agent's process is gone.
    Exit {
        /// How it ended.
        detail: String,
    },
    /// The host alone: a generation's bridge connected or stopped answering.
    Presence {
        /// The generation.
        transport: Transport,
        /// Whether it is connected.
        reachable: bool,
    },
    /// `owner`, or `bridge` for the credential that started the generation: its bridge and its agent
    /// were both seen to be gone, on their own device.
    ProcessGone {
        /// The generation.
        transport: Transport,
        /// Where that was seen.
        device: Device,
    },

    /// `message`, and `wake` to wake: sends a message.
    Send {
        /// The recipient's project.
        project: Project,
        /// The recipient's task. With none, whichever it has is pinned.
        task: Option<Task>,
        /// A session's name, or `owner`.
        to: SessionName,
        /// The session that the sender expects to have that name.
        session: Option<SessionId>,
        /// What to say.
        #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::TEXT_BYTES_MAX)))]
        text: String,
        /// Whether to deliver it into the session.
        #[serde(default)]
        wake: bool,
        /// The message that it replies to.
        reply_to: Option<RecordId>,
    },
    /// `message`: the recipient has fetched its mail.
    Read {
        /// The message.
        record: RecordId,
    },
    /// `message`: the recipient has dealt with its mail.
    Acknowledge {
        /// The message.
        record: RecordId,
    },
    /// `message`: puts a note on a board.
    Post {
        /// The board.
        project: Project,
        /// The task that it is about.
        task: Option<Task>,
        /// What to say.
        #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::TEXT_BYTES_MAX)))]
        text: String,
    },
    /// `report`: registers an observed session, or updates its status.
    Report {
        /// Where it runs.
        profile: Box<Profile>,
        /// The provider's id for it.
        native: NativeSession,
        /// Where the provider keeps its history.
        #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
        history: Option<String>,
        /// What it is doing.
        status: Status,
        /// Its process, if known.
        process: Option<Process>,
    },
    /// `history`: captures a finished piece of an agent's text.
    Capture {
        /// Its session.
        session: SessionId,
        /// The sub-agent that said it.
        #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
        thread: Option<String>,
        /// What it said.
        #[cfg_attr(feature = "schema", schemars(length(min = 1, max = crate::limits::TEXT_BYTES_MAX)))]
        text: String,
    },

    /// Own bridge: [`Ask`](Self::Ask), for a permission that has circumstances (R13).
    AskPermission(Box<Asking>),
    /// `owner`: takes back one particular reply or message. Unlike [`Cancel`](Self::Cancel), it never
    /// declines a request, and never touches a later reply (R11). It takes the same scopes.
    TakeBack(TakingBack),
    /// `owner`: issues a credential as a login of the inbox page.
    IssueLogin(Issuing),
    /// `owner`: revokes a credential together with everything that it issued and granted, and all that
    /// those did in turn.
    RevokeWithDependents(Revoking),
    /// `bridge`: [`Present`](Self::Present), with how the agent would be run, for the owner to grant.
    PresentWithSettings(Box<Presenting>),
    /// `message`: the recipient has fetched a part of a message that is too long to be given whole. The
    /// message is read once the last part has been fetched.
    ReadPart(ReadingPart),
    /// Own bridge: some of what the agent said could not be captured.
    SkipHistory(Skipping),
    /// Own bridge: names the latest thing that it was told is saved. If the log lacks that, it has been
    /// restored from an older copy: the generation is fenced, and its open records become Uncertain.
    Attest(Witness),
    /// Own bridge: tells how the session's work is going. `News` converts into it.
    Tell(Box<Telling>),
    /// `report`: [`Report`](Self::Report), with news.
    ReportWithNews(Box<Reporting>),
    /// Own bridge: [`Exit`](Self::Exit), with its cause (R14).
    ExitWithCause(Exiting),
    /// `history`: captures a prompt.
    CapturePrompt(Prompting),
    /// `history`: captures the start or the end of an action.
    CaptureAction(Box<Acting>),
    /// `owner`: clears a session's stop. With no such stop, nothing changes.
    Dismiss(AboutStop),
    /// `owner`: has an agent leave plan mode, and carry out the plan that its last turn proposed.
    ImplementPlan(AboutStop),
    /// `owner`: an observed session's process was seen to be gone. In mid-turn, that makes it lost.
    ObservedGone(Missing),
    /// `owner`, in every project: closes the credentials that have expired, and the identity receipts
    /// that can no longer begin a generation.
    Tidy(Tidying),
    /// Own bridge: a request was settled in the agent's own terminal, by this reply (R15).
    CreditTerminal(Box<Crediting>),
    /// Own bridge: the agent's terminal has moved on to another conversation. Messages that still wait
    /// were meant for the earlier one, and are withdrawn (R4).
    Switch(Switching),
    /// `owner`: fences an idle session's generation, so that the next can run it in another process. Its
    /// mail is kept.
    HandOver(HandingOver),
    /// `owner`, in every project: erases texts that nothing open needs (R16). With no texts, it only
    /// checks that it could, and saves nothing.
    Erase(Erasure),
    /// `owner`: [`IssueCredential`](Self::IssueCredential), to a person or for a device.
    IssueTo(Issuing),
    /// `owner`, in every project: revokes every credential of one person's, with everything that any of
    /// theirs has ever issued and granted.
    RevokePerson(RevokingPerson),
}

/// The command that issues it: the plain [`Command::IssueCredential`], where that says it all.
impl From<Issuing> for Command {
    fn from(issuing: Issuing) -> Self {
        match issuing {
            Issuing { credential, terms, person: None, device: None } => {
                Self::IssueCredential { credential, terms }
            }
            _ => Self::IssueTo(issuing),
        }
    }
}

/// The command that records it: the plain [`Command::Ask`], where that says it all.
impl From<Asking> for Command {
    fn from(asking: Asking) -> Self {
        if !asking.circumstances.is_empty() {
            return Self::AskPermission(Box::new(asking));
        }
        let Asking { record, native, context, .. } = asking;
        Self::Ask { record, native: Box::new(native), context }
    }
}
