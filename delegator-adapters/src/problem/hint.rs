//! The next step after each refusal, in words that hold on the page, in an agent's tool and in any
//! program. The `delegator` command puts its own commands and flags in their place.

use delegator_core::{Bounded, Kind, Refusal, Stage};

pub(super) fn next_step(refusal: &Refusal) -> &'static str {
    use Refusal::*;
    match refusal {
        UnknownCredential | CredentialRevoked | CredentialExpired { .. } => {
            "The owner can issue a new credential."
        }
        MissingScope { .. } => "The owner can issue a credential with that scope.",
        OutsideProject { .. } => "Work in that project, or use a credential for the other.",
        OutsideSession | NotOwningChannel | HostOnly => "Use the credential that this belongs to.",
        OutsideDevice(_) => {
            "Use this machine's own credential, or correct the name that it goes by."
        }
        UnknownPerson(_) => {
            "A name has to match exactly. The list of credentials has each one's person."
        }
        InvalidTerms { .. } => {
            "Change the scopes, the project, the person, the device or the expiry."
        }
        UnknownId { .. } => "Take the id from the inbox, or from a listing.",
        AmbiguousId { .. } => "Give more of the id.",
        IdConflict => "Look the first one up. New content needs a new id.",
        MissingRequestId => "Give the request an `id`, and keep it for every retry.",
        TooLarge { .. } | AnswerTooLong { .. } => {
            "Nothing was saved. Put long text in a file, and give its path instead."
        }
        Blank { .. } => "Give some text.",
        WrongKind { is: Kind::Permission, .. } => "Allow it or deny it.",
        WrongKind { is: Kind::Question, .. } => "Answer it or decline it.",
        WrongStage { stage: Stage::Answered, .. } => {
            "Until a bridge claims it, the saved reply can be taken back."
        }
        WrongStage { stage: Stage::Uncertain, .. } => {
            "Reconciling reads the agent's own history for it."
        }
        WrongStage { stage: Stage::Submitted | Stage::NativeAcknowledged, .. } => {
            "A bridge has claimed it, so it cannot be changed, nor reconciled unless it becomes uncertain."
        }
        WrongKind { .. } | WrongStage { .. } | AlreadyClaimed | NotForwardable { .. } => {
            "Its receipts say where it stands."
        }
        WrongRevision { .. } => "Read it again.",
        IncompleteAnswer { .. } | InvalidAnswer { .. } => {
            "It is still pending. Correct the answer, or decline."
        }
        UnknownChoice { .. } | ChoiceNeeded => {
            "Pick one of its choices, each of which says how far it reaches."
        }
        NotEvidence => "Reconcile it, or abandon it.",
        WrongDevice { .. } => "Reconcile it on that device.",
        UnknownSession { .. } => "The list of sessions has their names and ids.",
        UnknownRecipient { .. } | WrongTask { .. } | WrongSession { .. } => {
            "The list of sessions has their names, projects and tasks."
        }
        AmbiguousSession { .. } => "Give its id, or its project.",
        WrongProject { .. } => "If you mean that one, name its project.",
        NameTaken { .. } => "Choose another name.",
        SessionRunning { .. } => "End it first, by force if you know that it is gone.",
        SessionEnded { .. } => "Resume it first.",
        SessionObserved { .. } => {
            "Use its own terminal, or send mail that does not wake it. If it is gone, end it by force."
        }
        AdoptionNeeded { .. } => "Once its process is gone, adopt it explicitly.",
        UncertainDelivery { .. } => "Reconcile that record. If that proves nothing, abandon it.",
        NotResumable { .. } => {
            "Resume it with its own agent, project and device, or start a new session."
        }
        WrongNativeSession { .. } => "Nothing was sent to it. Start a new session.",
        IncompatibleExecutable { .. } => {
            "Have it checked, or accept the risk with `allow_untested` in its config."
        }
        UnreviewedConfig { .. } => {
            "A config needs an absolute path, has to be private to you, and holds only known keys."
        }
        NoIdentityReceipt | IdentityChanged { .. } | GrantUsed | GrantRevoked => {
            "Start the bridge again, and review its new identity receipt."
        }
        NoGrant | GrantExpired { .. } => "Give the waiting bridge a fresh grant.",
        NoStartSignal => "Give the start signal.",
        NotRecipient => "Only a message's recipient reads and acknowledges it.",
        WakeLimit { .. } => "Nothing was saved. Send it without waking, or write to the owner.",
        MailboxFull { .. } => "Nothing was saved. Wait until the recipient has acknowledged some.",
        TooManyRequests(_) => "Nothing was saved. Ask again once some have closed.",
        NoPlan(_) => "The inbox shows each plan that waits.",
        NoRemoteInterrupt(_) => "Press Esc in its terminal, or end the session.",
        NotIdle(_) => "It is untouched. Answer it, wait for its turn to end, or interrupt it.",
        NotErasable(_) => "Nothing was erased. Put that right, and try again.",
        LimitReached(reached) => match reached.what {
            Bounded::OpenRecords | Bounded::BytesOfOpenRecords => {
                "Nothing was saved. Answer, acknowledge or cancel some of what is open."
            }
            Bounded::WaitingBridges => "Nothing was saved. Revoke the bridges that no longer wait.",
            Bounded::RunningSessions | Bounded::ObservedSessions => {
                "Nothing was saved. End some sessions, by force if they are gone."
            }
            Bounded::Credentials => "Nothing was saved. Revoke those that are unused.",
            Bounded::StopsOfEndedSessions => {
                "Nothing was saved. Resume or dismiss some of the sessions that were lost or failed."
            }
            Bounded::GenerationsOfOneSession => "Start a new session.",
            _ => "Nothing was saved. Ending its session, and then abandoning it, still closes it.",
        },
        _ => "Nothing was saved.",
    }
}
