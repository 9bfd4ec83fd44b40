//! Errors as people, scripts and agents are shown them: a code, the cause, and the next step.

use delegator_core::{Kind, Refusal, Stage};
use serde::{Deserialize, Serialize};

use crate::{
    LinkError,
    bridge::BridgeError,
    provider::{AgentError, Failure},
    start::StartError,
};

/// An error for showing. Its `code` is stable; its wording is not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "hub", derive(schemars::JsonSchema))]
#[error("{message}")]
#[non_exhaustive]
pub struct Problem {
    /// What kind of error it is, in `snake_case`.
    pub code: String,
    /// The cause.
    pub message: String,
    /// The next step.
    pub hint: String,
}

impl Problem {
    /// The code of an error after which the command may or may not have been saved.
    pub const OUTCOME_UNKNOWN: &str = "outcome_unknown";

    /// A problem with this code, cause and next step.
    pub fn new(code: &str, message: impl ToString, hint: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.to_string(), hint: hint.into() }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let json = serde_json::to_value(&refusal).unwrap_or_default();
        Self::new(json["code"].as_str().unwrap_or("refused"), &refusal, hint(&refusal))
    }
}

impl From<LinkError> for Problem {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::Refused(refusal) => refusal.into(),
            LinkError::Rejected(why) => Self::new(
                "rejected",
                why,
                "Nothing was saved. Correct the request, or the hub's address.",
            ),
            LinkError::Unavailable(why) => Self::new(
                "unavailable",
                why,
                "Nothing was saved. `delegator serve` runs the hub where you can see why.",
            ),
            LinkError::Unknown(why) => Self::new(
                Self::OUTCOME_UNKNOWN,
                why,
                "It may have been saved. Inspect it before you do anything else.",
            ),
        }
    }
}

impl From<AgentError> for Problem {
    fn from(error: AgentError) -> Self {
        match &error {
            AgentError::NotFound { remedy, .. } => {
                Self::new("executable_not_found", &error, remedy)
            }
            AgentError::Setting(_) => {
                Self::new("invalid_setting", &error, "Correct that flag or config key.")
            }
        }
    }
}

impl From<StartError> for Problem {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Link(error) => error.into(),
            StartError::Agent(error) => error.into(),
            StartError::Io { .. } => {
                Self::new("cannot_start", error, "Check that path and its permissions.")
            }
        }
    }
}

impl From<BridgeError> for Problem {
    fn from(error: BridgeError) -> Self {
        match &error {
            BridgeError::Agent(Failure::NotSignedIn(_)) => Self::new(
                "not_signed_in",
                &error,
                "Sign in with the agent's own command, such as `codex login` or `claude auth login`.",
            ),
            BridgeError::Agent(_) => Self::new(
                "agent_failed",
                &error,
                "Run the agent by itself in that folder, or `delegator doctor`.",
            ),
            BridgeError::Exited { stderr, .. } => {
                let message = if stderr.is_empty() {
                    error.to_string()
                } else {
                    format!("{error}. It said:\n{stderr}")
                };
                Self::new(
                    "agent_exited",
                    message,
                    "`delegator inbox` shows any delivery that this left uncertain.",
                )
            }
            BridgeError::CutShort => Self::new(
                "cut_short",
                &error,
                "`delegator sessions list --all` shows it, and `run --resume` continues it.",
            ),
            BridgeError::Refused(refusal) => refusal.clone().into(),
            BridgeError::Unrecorded(_) => Self::new(
                Self::OUTCOME_UNKNOWN,
                &error,
                "`delegator inbox` shows what is left to reconcile.",
            ),
        }
    }
}

fn hint(refusal: &Refusal) -> String {
    use Refusal::*;
    match refusal {
        UnknownCredential | CredentialRevoked | CredentialExpired { .. } => "The owner issues a new one with `delegator credentials issue`.",
        MissingScope { scope } => return format!("The owner can issue a credential with `--scope {scope}`."),
        OutsideProject { project } => return format!("Work in project {project}, or use a credential for the other."),
        OutsideSession | NotOwningChannel | HostOnly => "Use the credential that this belongs to.",
        InvalidTerms { .. } => "Change the scopes, the project or the expiry.",
        UnknownId { .. } => "`delegator inbox` and the `list` commands show ids.",
        AmbiguousId { .. } => "Give more of the id.",
        IdConflict => "Look the first one up with `delegator show`. New content needs a new id.",
        MissingRequestId => "Give the request an `id`, and keep it for every retry.",
        TooLarge { .. } | AnswerTooLong { .. } => "Nothing was saved. Put long text in a file, and give its path instead.",
        Blank { .. } => "Give some text.",
        WrongKind { is: Kind::Permission, .. } => "Use `delegator permissions allow` or `delegator permissions deny`.",
        WrongKind { is: Kind::Question, .. } => "Use `delegator questions answer` or `delegator questions decline`.",
        WrongStage { stage: Stage::Answered, .. } => "Until a bridge claims it, `delegator cancel` takes the saved reply back.",
        WrongStage { stage: Stage::Uncertain, .. } => "`delegator reconcile` reads the agent's own history for it.",
        WrongStage { stage: Stage::Submitted | Stage::NativeAcknowledged, .. } => "A bridge has claimed it, so it cannot be changed, nor reconciled unless it becomes uncertain. `delegator show` gives its receipts.",
        WrongKind { .. } | WrongStage { .. } | AlreadyClaimed | NotForwardable { .. } => "`delegator show` gives its receipts.",
        WrongRevision { .. } => "Read it again with `delegator show`.",
        IncompleteAnswer { .. } | InvalidAnswer { .. } => "It is still pending. `delegator show` lists its fields; `questions decline` gives no answer.",
        UnknownChoice { .. } | ChoiceNeeded => "`delegator show` lists the choices and their reach. Pick one with `--choice N`.",
        NotEvidence => "Use `delegator reconcile`, or close it with `--abandon`.",
        WrongDevice { .. } => "On that device, run `delegator questions bridge --config PATH --reconcile`.",
        UnknownSession { .. } => "`delegator sessions list --all` shows names and ids.",
        UnknownRecipient { .. } | WrongTask { .. } | WrongSession { .. } => "`delegator sessions list` shows names, projects and tasks.",
        AmbiguousSession { .. } => "Give its id from `delegator sessions list`, or work in its folder.",
        WrongProject { project, .. } => return format!("If you mean that one, pass `--project {project}`."),
        NameTaken { .. } => "Choose another with `--name`.",
        SessionRunning { name } => return format!("End it first: `delegator sessions end {name}`, with `--force` if you know that it is gone."),
        SessionEnded { session, .. } => return format!("`delegator run PROVIDER --resume {}` continues it.", session.0.short()),
        SessionObserved { .. } => "Use its own terminal, or send mail without `--wake`. If it is gone, `sessions end --force` closes it.",
        AdoptionNeeded { .. } => "Once its process is gone, pass `--adopt`.",
        UncertainDelivery { record } => {
            let id = record.0.short();
            return format!("Run `delegator reconcile {id}`. If that proves nothing, `delegator reconcile {id} --abandon NOTE` closes it.");
        }
        NotResumable { .. } => "Resume it with its own agent, project and device, or start a new session.",
        WrongNativeSession { .. } => "Nothing was sent to it. Start a new session.",
        IncompatibleExecutable { .. } => "Check it with `delegator doctor`, or accept the risk with `--allow-untested` (`allow_untested` in a config).",
        UnreviewedConfig { .. } => "`delegator questions bridge --config ABSOLUTE_PATH --init` writes a private one that explains each key.",
        NoIdentityReceipt | IdentityChanged { .. } | GrantUsed | GrantRevoked => "Start the bridge again, and review its new identity receipt.",
        NoGrant | GrantExpired { .. } => "`delegator grants issue RECEIPT --scope bridge` gives a waiting bridge a fresh grant.",
        NoStartSignal => "`delegator grants start RECEIPT` gives it.",
        NotRecipient => "Only a message's recipient reads and acknowledges it.",
        WakeLimit { .. } => "Nothing was saved. Send it without waking, or write to the owner.",
        MailboxFull { .. } => "Nothing was saved. Wait until the recipient has acknowledged some.",
        _ => "Nothing was saved.",
    }
    .into()
}
