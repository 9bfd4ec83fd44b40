//! The library's errors, with this command's own subcommands and flags as their next step.

use delegator_adapters::{
    Code, LinkError, Problem,
    bridge::BridgeError,
    home::HomeError,
    provider::{AgentError, Failure as AgentFailure},
    start::StartError,
};
use delegator_core::{Kind, Refusal, SessionName, Stage};
use delegator_store::{StoreError, proof::ProofError};

use crate::output::text;

/// What every command gives back.
pub(crate) type Done<T = ()> = Result<T, Failure>;

/// Why a command failed, as it is printed.
#[derive(Clone, Debug)]
pub(crate) struct Failure(pub(crate) Problem);

impl Failure {
    pub(crate) fn new(code: Code, message: impl ToString, hint: impl Into<String>) -> Self {
        Self(Problem::of(code, message, hint))
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = hint.into();
        self
    }

    /// That of a command which worked on `total` sessions, if any failed. JSON is one value, which is then
    /// the error, so its message gives every cause.
    pub(crate) fn of_some(failed: &[(&SessionName, Problem)], total: usize) -> Option<Self> {
        let mut problem = failed.first()?.1.clone();
        let causes = failed.iter().map(|(name, why)| format!("\n{name}: {}", why.message));
        problem.message =
            format!("{} of {total} failed{}", failed.len(), String::from_iter(causes));
        Some(Self(problem))
    }

    /// With no hint of ours, the library's stands.
    fn hinted(hint: Option<impl Into<String>>, error: impl Into<Problem>) -> Self {
        hint.into_iter().fold(Self(error.into()), Self::with_hint)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::hinted(after_refusal(&refusal), refusal)
    }
}

impl From<LinkError> for Failure {
    fn from(error: LinkError) -> Self {
        let hint = match error {
            LinkError::Refused(refusal) => return refusal.into(),
            LinkError::Unavailable(_) => Some(
                "Nothing was saved. If the hub is this machine's own, `delegator serve` runs it where you can see why. Otherwise check `--hub`, which takes all of a team's addresses, and for a private certificate authority set SSL_CERT_FILE.",
            ),
            _ => None,
        };
        Self::hinted(hint, error)
    }
}

impl From<StartError> for Failure {
    fn from(error: StartError) -> Self {
        let hint = match error {
            StartError::Link(error) => return error.into(),
            StartError::Agent(AgentError::NotFound { ref remedy, .. }) => Some(format!(
                "{}. `--exe PATH` names an executable, and its arguments go after `--`.",
                remedy.trim_end_matches('.')
            )),
            StartError::Agent(AgentError::Setting(_)) => {
                Some("Correct that flag or config key.".into())
            }
            _ => None,
        };
        Self::hinted(hint, error)
    }
}

impl From<BridgeError> for Failure {
    fn from(error: BridgeError) -> Self {
        let hint = match error {
            BridgeError::Refused(refusal) => return refusal.into(),
            BridgeError::Agent(AgentFailure::NotSignedIn(_)) => None,
            BridgeError::Agent(_) => {
                Some("Run the agent by itself in that folder, or `delegator doctor`.")
            }
            BridgeError::Exited { .. } => {
                Some("`delegator inbox` shows any delivery that this left uncertain.")
            }
            BridgeError::CutShort => {
                Some("`delegator sessions list --all` shows it, and `run --resume` continues it.")
            }
            BridgeError::Unrecorded(_) => {
                Some("`delegator inbox` shows what is left to reconcile.")
            }
            _ => None,
        };
        Self::hinted(hint, error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let hint = if error.database_fault().is_some() {
            None
        } else if error.is_corrupt() && error.seq() != Some(1) {
            Some(
                "Nothing was changed. `delegator log export` saves what precedes the damage; restore the rest from a backup.",
            )
        } else if error.is_format_1() {
            Some(
                "`delegator log rechain` stores the whole log in format 2, which changes every hash.",
            )
        } else if error.is_locked() {
            Some(
                "A program that embeds Delegator holds this data folder. Stop it, or use another `--home`.",
            )
        } else {
            None
        };
        Self::hinted(hint, error)
    }
}

impl From<ProofError> for Failure {
    fn from(error: ProofError) -> Self {
        Self(error.into())
    }
}

impl From<HomeError> for Failure {
    fn from(error: HomeError) -> Self {
        let hint = match error {
            HomeError::Store(error) => return error.into(),
            HomeError::Link(error) => return error.into(),
            HomeError::Start(error) => return error.into(),
            HomeError::NoHome => "Pass `--home DIR`, or set DELEGATOR_HOME.".into(),
            HomeError::NoToken => "Set DELEGATOR_TOKEN, or pass `--token-file`.".into(),
            HomeError::InvalidSettings { .. } => {
                "Correct it, or forget it with `delegator serve --reset`, and `--store URL` if it names a database.".into()
            }
            HomeError::HubRunning { .. } => "`delegator serve --stop` stops it.".into(),
            HomeError::CannotListen { ref settings, .. } => format!(
                "See `serve --listen`, `--public-url` and `--allow-plain-http`. `delegator serve --reset` forgets the settings in {}.",
                settings.display()
            ),
            HomeError::NoTerminal => "`delegator run` starts an agent without its UI.".into(),
            HomeError::NotAttachable { ref name, .. } => {
                format!(
                    "It is untouched. `delegator sessions log {} --follow` shows what it does.",
                    text::word(name)
                )
            }
            HomeError::OtherLog => "Nothing was changed. Name that database's own hubs with `--hub`, or have this folder's hub serve it: `delegator serve --store URL`.".into(),
            HomeError::HubIsElsewhere => "Name the team's hubs with `--hub`, and give a token. `delegator serve` would make this machine a standby.".into(),
            HomeError::BridgeDied => "Run it without `--detach` to see why.".into(),
            HomeError::NoLog { .. } => {
                "Check `--home`. The first `delegator run` starts one.".into()
            }
            HomeError::CheckFailed(_) => {
                "Install a tested version, or accept the risk with `run --allow-untested`.".into()
            }
            _ => return Self(error.into()),
        };
        Self::hinted(Some(hint), error)
    }
}

fn after_refusal(refusal: &Refusal) -> Option<String> {
    use Refusal::*;
    let hint = match refusal {
        UnknownCredential | CredentialRevoked | CredentialExpired { .. } => {
            "The owner issues a new one with `delegator credentials issue`."
        }
        MissingScope { scope } => {
            return Some(format!("The owner can issue a credential with `--scope {scope}`."));
        }
        OutsideProject { project } => {
            return Some(format!("Work in project {project}, or use a credential for the other."));
        }
        OutsideDevice(_) => {
            "Use this machine's own credential. DELEGATOR_DEVICE, or `device` in a config, sets the name that it goes by."
        }
        UnknownPerson(_) => {
            "A name has to match exactly. `delegator credentials list` shows them. Without `--dry-run`, any unused link in that name is now void."
        }
        UnknownId { .. } => "`delegator inbox` and the `list` commands show ids.",
        IdConflict => "Look the first one up with `delegator show`. New content needs a new id.",
        WrongKind { is: Kind::Permission, .. } => {
            "Use `delegator permissions allow` or `delegator permissions deny`."
        }
        WrongKind { is: Kind::Question, .. } => {
            "Use `delegator questions answer` or `delegator questions decline`."
        }
        WrongStage { stage: Stage::Answered, .. } => {
            "Until a bridge claims it, `delegator cancel` takes the saved reply back."
        }
        WrongStage { stage: Stage::Uncertain, .. } => {
            "`delegator reconcile` reads the agent's own history for it."
        }
        WrongStage { stage: Stage::Submitted | Stage::NativeAcknowledged, .. } => {
            "A bridge has claimed it, so it cannot be changed, nor reconciled unless it becomes uncertain. `delegator show` gives its receipts."
        }
        WrongKind { .. } | WrongStage { .. } | AlreadyClaimed | NotForwardable { .. } => {
            "`delegator show` gives its receipts."
        }
        WrongRevision { .. } => "Read it again with `delegator show`.",
        IncompleteAnswer { .. } | InvalidAnswer { .. } => {
            "It is still pending. `delegator show` lists its fields; `questions decline` gives no answer."
        }
        UnknownChoice { .. } | ChoiceNeeded => {
            "`delegator show` lists the choices and their reach. Pick one with `--choice N`."
        }
        NotEvidence => "Use `delegator reconcile`, or close it with `--abandon`.",
        WrongDevice { .. } => {
            "On that device, run `delegator questions bridge --config PATH --reconcile`."
        }
        UnknownSession { .. } => "`delegator sessions list --all` shows names and ids.",
        UnknownRecipient { .. } | WrongTask { .. } | WrongSession { .. } => {
            "`delegator sessions list` shows names, projects and tasks."
        }
        AmbiguousSession { .. } => {
            "Give its id from `delegator sessions list`, or work in its folder."
        }
        WrongProject { project, .. } => {
            return Some(format!("If you mean that one, pass `--project {project}`."));
        }
        NameTaken { .. } => "Choose another with `--name`.",
        SessionRunning { name } => {
            return Some(format!(
                "End it first: `delegator sessions end {name}`, with `--force` if you know that it is gone."
            ));
        }
        SessionEnded { session, .. } => {
            return Some(format!(
                "`delegator sessions resume {}` continues it.",
                session.0.short()
            ));
        }
        SessionObserved { .. } => {
            "Use its own terminal, or send mail without `--wake`. If it is gone, `sessions end --force` closes it."
        }
        AdoptionNeeded { .. } => {
            "Once its process is gone, pass `--adopt` to `delegator run PROVIDER --resume`."
        }
        NoRemoteInterrupt(refusal) => {
            return Some(format!(
                "Press Esc in its terminal, or end it: `delegator sessions end {}`.",
                text::word(&refusal.name)
            ));
        }
        NotIdle(refusal) => {
            let name = text::word(&refusal.name);
            return Some(format!(
                "It is untouched. Answer it in `delegator inbox`, or use `delegator sessions wait {name}` or `sessions interrupt {name}`."
            ));
        }
        NotErasable(refusal) if refusal.is_open => {
            "Nothing was erased. Close it first: `delegator inbox` and `delegator show` say how."
        }
        NoPlan(_) => "`delegator inbox` shows each plan that waits.",
        UncertainDelivery { record } => {
            let id = record.0.short();
            return Some(format!(
                "Run `delegator reconcile {id}`. If that proves nothing, `delegator reconcile {id} --abandon NOTE` closes it, and so does `sessions resume` with that flag."
            ));
        }
        IncompatibleExecutable { .. } => {
            "Check it with `delegator doctor`, or accept the risk with `--allow-untested` (`allow_untested` in a config)."
        }
        UnreviewedConfig { .. } => {
            "`delegator questions bridge --config ABSOLUTE_PATH --init` writes a private one that explains each key."
        }
        NoGrant | GrantExpired { .. } => {
            "`delegator grants issue RECEIPT --scope bridge` gives a waiting bridge a fresh grant."
        }
        NoStartSignal => "`delegator grants start RECEIPT` gives it.",
        _ => return None,
    };
    Some(hint.into())
}
