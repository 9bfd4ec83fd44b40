//! Sessions and their generations.

use serde::{Deserialize, Serialize};

use crate::{
    id::{CredentialId, Id, LaunchId, SessionId},
    model::{
        authority::Scopes,
        message::Party,
        record::Transport,
        refusal::Refusal,
        stop::{EndCause, Manner, Stop, TurnOutcome},
        terminal::TerminalRoute,
    },
    name::{Device, NativeSession, Project, Provider, SessionName, Task},
    time::Timestamp,
};

/// Where a session runs, and what it is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Profile {
    /// Its project.
    pub project: Project,
    /// Its task, if any.
    pub task: Option<Task>,
    /// The kind of agent.
    pub provider: Provider,
    /// The machine.
    pub device: Device,
    /// The working folder.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub folder: String,
    /// The provider's sandbox or permission mode, if one was named.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub mode: Option<String>,
}

/// A process, named so that a reused pid is never mistaken for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// When it started, in the operating system's own units.
    pub started: u64,
    /// The boot and pid namespace in which the other two mean anything.
    #[cfg_attr(feature = "schema", schemars(length(max = crate::limits::NOTE_BYTES_MAX)))]
    pub realm: String,
}

super::words! {
    /// Where one run of a native process stands.
    Liveness, "a generation state" {
        /// Its bridge is connected.
        Live = "live",
        /// Its bridge stopped answering and may return. Answers wait for it.
        Unreachable = "unreachable",
        /// The owner ended it or revoked its grant. It takes no new claims, but still gives evidence.
        Fenced = "fenced",
        /// The native process is gone.
        Ended = "ended",
    }
}

super::words! {
    /// What an agent was last seen doing. No status makes a question or a permission (R7).
    Status, "a status" {
        /// Between turns.
        Idle = "idle",
        /// In a turn.
        Working = "working",
        /// It shows a prompt that only its own terminal can answer.
        Waiting = "waiting",
        /// An observed agent has exited.
        Exited = "exited",
    }
}

impl Status {
    pub(crate) fn is_in_turn(self) -> bool {
        matches!(self, Self::Working | Self::Waiting)
    }
}

/// What a generation was started with.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Charter {
    /// The identity receipt and grant that it used up.
    pub launch: LaunchId,
    /// What the grant listed.
    pub scopes: Scopes,
    /// The credential that started it; none for the host.
    pub starter: Option<CredentialId>,
    /// The credential that only its bridge holds, so no other process inherits a claim (R3).
    pub bridge: CredentialId,
    /// The credential that its agent sends mail with.
    pub agent: CredentialId,
    /// The bridge's process, if it gave one.
    pub process: Option<Process>,
}

/// How a generation ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[expect(clippy::exhaustive_structs, reason = "released this way")]
pub struct Ending {
    /// Whether the process was seen to be gone. If not, this is only the owner's word.
    pub proved: bool,
    /// What happened, in words.
    pub detail: String,
}

/// One run of one native process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Generation {
    /// Its number in the session, from 1.
    pub number: u32,
    /// What it was started with.
    pub charter: Charter,
    /// Where it stands.
    pub liveness: Liveness,
    /// The agent's process, once it has started.
    pub agent_process: Option<Process>,
    /// How often the owner has asked to interrupt it.
    pub interrupts: u32,
    /// How it ended.
    pub ending: Option<Ending>,
    /// When that was recorded.
    pub ended_at: Option<Timestamp>,
    /// What its bridge said of itself; none for one of the first release.
    #[serde(default)]
    pub(crate) manner: Option<Manner>,
    /// Whether its agent has named its session, and so takes messages.
    #[serde(default)]
    pub(crate) is_ready: bool,
    /// The log position of the owner's last request to interrupt it.
    #[serde(default)]
    pub(crate) interrupted_seq: u64,
    /// The route to its agent's terminal UI, while one is open.
    #[serde(default)]
    pub(crate) terminal: Option<TerminalRoute>,
    /// The same, if one ever was.
    #[serde(default)]
    pub(crate) had_terminal: Option<TerminalRoute>,
    /// Whether it was fenced only so that the next can take its place.
    #[serde(default)]
    pub(crate) hands_over: bool,
}

impl Generation {
    pub(crate) fn takes_deliveries(&self) -> bool {
        matches!(self.liveness, Liveness::Live | Liveness::Unreachable)
    }
}

/// An agent's conversation, across every process that has run it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Session {
    /// Its id.
    pub id: SessionId,
    /// Its name.
    pub name: SessionName,
    /// Where it runs.
    pub profile: Profile,
    /// The provider's own id for it.
    pub native: Option<NativeSession>,
    /// Where the provider keeps its history, on its device.
    pub history: Option<String>,
    /// Whether it only reports, with no bridge to answer through.
    pub observed: bool,
    /// An observed agent's process, if its report named one.
    pub observed_process: Option<Process>,
    /// What it was last seen doing.
    pub status: Status,
    /// When it was last seen.
    pub active_at: Timestamp,
    /// Its generations, oldest first.
    pub generations: Vec<Generation>,
    /// Lines of output that were too long to read, and so were skipped.
    pub gaps: u32,
    /// Texts of its agent that were not captured, because the ledger was out of reach for too long.
    #[serde(default)]
    pub skipped_texts: u64,
    /// The log position at which it was last opened, which orders sessions by age.
    #[serde(default)]
    pub seq: u64,
    /// The profile with which an agent last named its session, and so is known to have taken.
    #[serde(default)]
    pub(crate) taken_profile: Option<Profile>,
    /// The identity receipt of the last generation whose agent got that far.
    #[serde(default)]
    pub(crate) taken_launch: Option<LaunchId>,
    /// When agents last woke it, newest last.
    pub(crate) wakes: Vec<Timestamp>,
    pub(crate) wakes_unattended: u32,
    #[serde(default)]
    pub(crate) progress: Progress,
}

/// How a session's work is going.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Progress {
    /// It may not be due yet: `State::stop_of` says.
    pub(crate) stop: Option<Stop>,
    /// The stop from which it was resumed, until it has ended a turn since or that is dismissed.
    pub(crate) resumed_from: Option<Stop>,
    /// How its last turn ended, until it works again.
    pub(crate) last_turn: Option<TurnOutcome>,
    /// The provider's id for the last turn that ended.
    pub(crate) last_turn_id: Option<String>,
    /// The position of the entry that ended its last turn; 0 if it has had none since it opened.
    pub(crate) last_turn_seq: u64,
    /// Whether its last turn proposed a plan. That outlasts the stop, and the generation too.
    pub(crate) proposes_plan: bool,
    pub(crate) retrying: Option<String>,
    /// Why it closed; none while it is open, or if a hub of the first release closed it.
    pub(crate) cause: Option<EndCause>,
    pub(crate) has_worked: bool,
    /// Whether it ever closed in mid-turn with no bridge to tell the rest.
    pub(crate) was_cut_off: bool,
    pub(crate) was_observed: bool,
    pub(crate) left_plan_mode: bool,
    pub(crate) first_prompt: Option<String>,
    pub(crate) branch: Option<String>,
    /// The position at which its terminal last moved on to another conversation; 0 if it never has.
    pub(crate) switched_seq: u64,
    /// While it shows a prompt in its terminal: whether that came in the middle of its work.
    pub(crate) waits_in_turn: bool,
}

impl Session {
    /// The id under which an agent that only reports is listed.
    pub fn observed_id(device: &Device, provider: &Provider, native: &NativeSession) -> SessionId {
        let parts = ["observed", device.as_str(), provider.as_str(), native.as_str()];
        SessionId(Id::derive(&parts.map(str::as_bytes)))
    }

    /// The id under which it is listed if another project has a session under the first.
    pub(crate) fn observed_id_in(project: &Project, first: SessionId) -> SessionId {
        SessionId(Id::derive(&[b"observed in", project.as_str().as_bytes(), first.0.as_bytes()]))
    }

    /// Whether this is the conversation that an agent with this profile calls `native`.
    ///
    /// Within a project, the provider's id decides. Agents of two projects may both call their session
    /// `1`, so across projects only an id as long as a UUID does, on the same device.
    pub(crate) fn is_conversation(&self, profile: &Profile, native: &NativeSession) -> bool {
        const UNIQUE_ID_BYTES_MIN: usize = 32;
        let own = &self.profile;
        let is_unique =
            own.device == profile.device && native.as_str().len() >= UNIQUE_ID_BYTES_MIN;
        own.provider == profile.provider
            && self.native.as_ref() == Some(native)
            && (own.project == profile.project || is_unique)
    }

    pub(crate) fn party(&self) -> Party {
        Party::Session { id: self.id, name: self.name.clone() }
    }

    /// Its generation that has not ended, if there is one.
    pub fn running(&self) -> Option<&Generation> {
        self.generations.last().filter(|generation| generation.liveness != Liveness::Ended)
    }

    /// The route to its agent's terminal UI, while a bridge has one open.
    pub(crate) fn terminal(&self) -> Option<TerminalRoute> {
        self.running()?.terminal
    }

    /// Whether an agent may still be running it.
    pub fn is_open(&self) -> bool {
        self.running().is_some() || (self.observed && self.status != Status::Exited)
    }

    /// Whether its agent is gone and was Delegator's own. An observed one has to be adopted.
    pub(crate) fn can_be_resumed(&self) -> bool {
        !self.is_open() && !self.observed
    }

    /// Whether it stays in memory: it is open, or its end still wants its owner.
    pub(crate) fn is_kept(&self) -> bool {
        self.is_open() || self.progress.stop.is_some()
    }

    /// The stop of its last turn, if that failed and the owner has not dismissed it.
    pub(crate) fn unheeded_failure(&self) -> Option<&Stop> {
        self.progress.stop.as_ref().filter(|_| self.progress.last_turn == Some(TurnOutcome::Failed))
    }

    /// Whether a generation runs whose agent has yet to become ready.
    pub(crate) fn is_starting(&self) -> bool {
        let has_shown_life = self.status == Status::Working || self.progress.last_turn.is_some();
        self.running().is_some_and(|generation| !generation.is_ready) && !has_shown_life
    }

    /// Refuses if this generation of it has been fenced or has ended.
    pub(crate) fn require_unfenced(&self, generation: &Generation) -> Result<(), Refusal> {
        if generation.takes_deliveries() { Ok(()) } else { Err(self.ended()) }
    }

    /// The generation that a bridge holds for it now, or why there is none.
    pub(crate) fn require_running(&self) -> Result<(&Generation, Transport), Refusal> {
        match self.running() {
            Some(generation) => {
                Ok((generation, Transport { session: self.id, generation: generation.number }))
            }
            None if self.is_open() => Err(Refusal::SessionObserved { name: self.name.clone() }),
            None => Err(self.ended()),
        }
    }

    /// The generation that a message or an interrupt would reach now, or why none would.
    pub(crate) fn require_deliverable(&self) -> Result<Transport, Refusal> {
        let (generation, transport) = self.require_running()?;
        self.require_unfenced(generation).map(|()| transport)
    }

    pub(crate) fn ended(&self) -> Refusal {
        Refusal::SessionEnded { name: self.name.clone(), session: self.id }
    }

    /// The generation with this number.
    pub fn generation(&self, number: u32) -> Option<&Generation> {
        self.generations.get((number as usize).checked_sub(1)?)
    }
}
