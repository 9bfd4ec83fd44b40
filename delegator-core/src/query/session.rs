//! A session as people and programs are shown it.

use serde::{Deserialize, Serialize};

use crate::{
    id::{LaunchId, SessionId},
    limits::QUIET_AFTER,
    model::{
        authority::{Scope, Scopes},
        record::Transport,
        session::{Ending, Liveness, Process, Profile, Session, Status},
        stage::Stage,
        stop::{EndCause, TurnOutcome},
        terminal::TerminalRoute,
        words,
    },
    name::{NativeSession, SessionName},
    offer::session::{SessionOffer, offers},
    query::stop::StopView,
    state::State,
    time::Timestamp,
};

words! {
    /// Where a session's work stands. Dismissing a stop does not change it.
    Doing, "a state of work" {
        /// Its agent is not ready yet.
        Starting = "starting",
        /// It is in a turn, or a reply or a message is on its way to it.
        Working = "working",
        /// It cannot reach its model, and is trying again.
        Retrying = "retrying",
        /// Its turn waits for the owner's reply.
        Asking = "asking",
        /// It shows a prompt in its own terminal.
        InTerminal = "in_terminal",
        /// It is ready, and no turn is known to have ended since it started or last worked.
        Idle = "idle",
        /// Its last turn ended.
        Finished = "finished",
        /// Its last turn failed or was cut short, or it could not go on.
        Failed = "failed",
        /// It is gone, and nobody asked for that.
        Lost = "lost",
        /// It has ended.
        Ended = "ended",
    }
}

words! {
    /// A reason why the log cannot know everything that a session's agent did.
    BlindSpot, "a blind spot" {
        /// It ran without the `history` scope.
        NoHistory = "no_history",
        /// It ran with no bridge, and only reported.
        Observed = "observed",
        /// Its bridge was not told of every action, or is of a release that records none.
        UnreportedActions = "unreported_actions",
        /// Some of its output was too long to read or to keep, or could not be recorded.
        Gap = "gap",
        /// It was lost or out of reach in the middle of a turn, so its last actions may be missing.
        CutOff = "cut_off",
    }
}

impl BlindSpot {
    /// It in words, to follow a session's name.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoHistory => "it ran without the `history` scope",
            Self::Observed => "it was only observed, so its actions were not recorded",
            Self::UnreportedActions => "its bridge was not told of every action",
            Self::Gap => "its timeline has a gap",
            Self::CutOff => "it was cut off in mid-turn, so its last actions may be missing",
        }
    }
}

/// A session as it stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionView {
    /// Its id.
    pub id: SessionId,
    /// Its name.
    pub name: SessionName,
    /// Where it runs.
    #[serde(flatten)]
    pub profile: Profile,
    /// Whether an agent may still be running it.
    pub open: bool,
    /// Whether it only reports. An observed session is never answerable.
    pub observed: bool,
    /// Its latest generation's number; none if it is observed.
    pub generation: Option<u32>,
    /// Where that generation stands.
    pub state: Option<Liveness>,
    /// How that generation ended.
    pub ending: Option<Ending>,
    /// That generation's identity receipt and grant.
    pub launch: Option<LaunchId>,
    /// What that generation was granted.
    pub scopes: Scopes,
    /// What it was last seen doing.
    pub status: Status,
    /// When it was last seen.
    pub active_at: Timestamp,
    /// Whether it is in a turn, asks nothing, and has been silent for five minutes.
    pub quiet: bool,
    /// How many of its requests await the owner.
    pub pending: usize,
    /// Lines of output that were too long to read.
    pub gaps: u32,
    /// The provider's own id for it.
    pub native: Option<NativeSession>,
    /// Where the provider keeps its history.
    pub history: Option<String>,
    /// Its bridge's process.
    pub bridge_process: Option<Process>,
    /// Its agent's process.
    pub agent_process: Option<Process>,
    /// Texts of its agent that could not be captured.
    #[serde(default)]
    pub skipped_texts: u64,
    /// The log position at which it was last opened, by which listings are paged.
    #[serde(default)]
    pub seq: u64,
    /// The identity receipt of its last generation whose agent took its settings and became ready.
    #[serde(default)]
    pub ready_launch: Option<LaunchId>,
    /// Where its work stands, in a word; none from a hub of the first release.
    #[serde(default)]
    pub doing: Option<Doing>,
    /// Its stop, if it has one.
    #[serde(default)]
    pub stop: Option<Box<StopView>>,
    /// Why its agent cannot reach its model, while it tries again.
    #[serde(default)]
    pub retrying: Option<String>,
    /// How its last turn ended, until it works again.
    #[serde(default)]
    pub last_turn: Option<TurnOutcome>,
    /// Why it closed, if it has and the log says.
    #[serde(default)]
    pub end_cause: Option<EndCause>,
    /// The start of its first prompt, if that was captured and the caller may read history.
    #[serde(default)]
    pub first_prompt: Option<String>,
    /// The git branch on which its folder was last seen.
    #[serde(default)]
    pub branch: Option<String>,
    /// Whether it has ever had a turn.
    #[serde(default)]
    pub has_worked: bool,
    /// Whether its agent has left the plan mode that it was last started in.
    #[serde(default)]
    pub left_plan_mode: bool,
    /// Whether its last turn proposed a plan, which it waits to be told to carry out.
    #[serde(default)]
    pub proposes_plan: bool,
    /// Why its timeline may lack something that its agent did.
    #[serde(default)]
    pub blind_spots: Vec<BlindSpot>,
    /// The route to its agent's terminal UI, while its bridge has one open.
    #[serde(default)]
    pub terminal: Option<TerminalRoute>,
    /// What its owner can do about it now; none from a hub of the first release.
    #[serde(default)]
    pub offers: Vec<SessionOffer>,
}

impl SessionView {
    pub(crate) fn new(state: &State, session: &Session, now: Timestamp) -> Self {
        let latest = session.generations.last().filter(|_| !session.observed);
        let progress = &session.progress;
        let open = state.open_of(Some(session.id));
        let pending = open.filter(|record| record.stage == Stage::Pending).count();
        let silent =
            session.status == Status::Working && now.since(session.active_at) >= QUIET_AFTER;
        Self {
            id: session.id,
            name: session.name.clone(),
            profile: session.profile.clone(),
            open: session.is_open(),
            observed: session.observed,
            generation: latest.map(|generation| generation.number),
            state: latest.map(|generation| generation.liveness),
            ending: latest.and_then(|generation| generation.ending.clone()),
            launch: latest.map(|generation| generation.charter.launch),
            scopes: latest.map(|generation| generation.charter.scopes.clone()).unwrap_or_default(),
            status: if session.is_open() { session.status } else { Status::Exited },
            active_at: session.active_at,
            quiet: silent && pending == 0 && session.running().is_some(),
            pending,
            gaps: session.gaps,
            skipped_texts: session.skipped_texts,
            seq: session.seq,
            ready_launch: session.taken_launch.filter(|_| !session.observed),
            doing: Some(doing(state, session, pending)),
            stop: StopView::of(state, session).map(Box::new),
            retrying: progress.retrying.clone().filter(|_| session.is_open()),
            last_turn: progress.last_turn,
            end_cause: progress.cause,
            first_prompt: progress.first_prompt.clone(),
            branch: progress.branch.clone(),
            has_worked: progress.has_worked,
            left_plan_mode: progress.left_plan_mode,
            proposes_plan: progress.proposes_plan,
            blind_spots: blind_spots(session),
            terminal: session.terminal(),
            offers: offers(state, session),
            native: session.native.clone(),
            history: session.history.clone(),
            bridge_process: latest.and_then(|generation| generation.charter.process.clone()),
            agent_process: latest
                .map_or(&session.observed_process, |generation| &generation.agent_process)
                .clone(),
        }
    }

    /// Whether its work has come to an end, and if so, whether its last turn is known to have finished.
    /// One that is starting, is at work, asks something, or has yet to be given a turn has not.
    pub fn has_finished(&self) -> Option<bool> {
        match self.doing {
            _ if self.pending > 0 => None,
            Some(Doing::Failed | Doing::Lost) => Some(false),
            Some(Doing::Finished | Doing::Ended) => {
                Some(self.last_turn == Some(TurnOutcome::Finished))
            }
            _ => None,
        }
    }

    pub(crate) fn withhold_words(&mut self) {
        self.first_prompt = None;
        self.retrying = None;
        self.stop = None;
    }

    /// Its latest generation, unless it is observed.
    pub fn transport(&self) -> Option<Transport> {
        self.generation.map(|generation| Transport { session: self.id, generation })
    }
}

fn doing(state: &State, session: &Session, pending: usize) -> Doing {
    let progress = &session.progress;
    if !session.is_open() {
        return match progress.cause {
            Some(EndCause::Lost) => Doing::Lost,
            Some(EndCause::Failed) => Doing::Failed,
            Some(EndCause::Asked) | None => Doing::Ended,
        };
    }
    match (session.status, progress.last_turn) {
        (Status::Waiting, _) => Doing::InTerminal,
        (Status::Working, _) | (_, None) if pending > 0 => Doing::Asking,
        _ if progress.retrying.is_some() => Doing::Retrying,
        _ if session.is_starting() => Doing::Starting,
        _ if !state.is_at_rest(session) => Doing::Working,
        (_, None) => Doing::Idle,
        (_, Some(TurnOutcome::Finished | TurnOutcome::Unknown)) => Doing::Finished,
        (_, Some(TurnOutcome::Failed | TurnOutcome::Interrupted)) => Doing::Failed,
    }
}

fn blind_spots(session: &Session) -> Vec<BlindSpot> {
    // An agent is given nothing to do until it is ready.
    let ran = || session.generations.iter().filter(|generation| generation.is_ready);
    let with_history = || ran().filter(|run| run.charter.scopes.contains(&Scope::History));
    let is_away = session.running().is_some_and(|run| run.liveness == Liveness::Unreachable);
    let has = |spot: &BlindSpot| match spot {
        BlindSpot::NoHistory => with_history().count() < ran().count(),
        BlindSpot::Observed => session.progress.was_observed,
        BlindSpot::UnreportedActions => {
            with_history().any(|run| !run.manner.is_some_and(|manner| manner.sees_every_action))
        }
        BlindSpot::Gap => session.gaps > 0 || session.skipped_texts > 0,
        BlindSpot::CutOff => {
            session.progress.was_cut_off || (is_away && session.status == Status::Working)
        }
    };
    BlindSpot::ALL.iter().copied().filter(has).collect()
}
