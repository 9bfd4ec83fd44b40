//! A stop as people and programs are shown it.

use serde::{Deserialize, Serialize};

use crate::{
    id::{RecordId, StopId},
    model::{
        session::Session,
        stop::{Stop, StopReason, TurnOutcome},
    },
    name::{Project, Task},
    offer::session::has_plan_waiting,
    query::record::SessionRef,
    state::State,
    time::Timestamp,
};

const RESUMED: &str = "is running again, and does nothing until you tell it to";

crate::model::words! {
    /// Something that a stop's owner can do about it now.
    StopOffer, "an offer" {
        /// Write to the session, which then works again: `Send`, with `wake`.
        Reply = "reply",
        /// Have it carry out the plan that it proposes: `ImplementPlan`.
        ImplementPlan = "implement_plan",
        /// Start its agent again, on its own machine.
        Resume = "resume",
        /// Take it out of the inbox: `Dismiss`.
        Dismiss = "dismiss",
    }
}

/// An agent that is no longer working, and may want its owner. It is never a question or a permission
/// (R7, R14). In JSON, its `kind` is `stop`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(transform = crate::schema::add_stop_kind))]
#[serde(tag = "kind", rename = "stop")]
#[non_exhaustive]
pub struct StopView {
    /// Its id. The session's next stop has another.
    pub id: StopId,
    /// Why the agent has stopped.
    pub reason: StopReason,
    /// What has happened, in Delegator's own words, to follow the session's name.
    pub headline: String,
    /// When it stopped.
    pub created_at: Timestamp,
    /// Its project.
    pub project: Project,
    /// Its task.
    pub task: Option<Task>,
    /// The session.
    pub session: SessionRef,
    /// The agent's last words or plan, the provider's error, how it was lost, or what its terminal asks.
    pub text: Option<String>,
    /// How its last turn ended; none if it was in the middle of one, or has had none.
    pub last_turn: Option<TurnOutcome>,
    /// Whether the text is a plan that it waits to carry out.
    pub proposes_plan: bool,
    /// For an ended session: the requests and messages that were still open.
    pub unfinished: Vec<RecordId>,
    /// Whether an ended session was in the middle of a turn.
    pub was_working: bool,
    /// What its owner can do about it now.
    pub offers: Vec<StopOffer>,
    /// Whether its owner was typing in the agent's own terminal as it came, and so needs no telling.
    #[serde(default)]
    pub attended: bool,
    /// Whether its owner knows of it already: they were typing, interrupted the turn, or resumed it.
    #[serde(default)]
    pub expected: bool,
    /// Whether its session has been resumed since, and waits to be given work. Only
    /// [`Listed::Queue`](crate::Listed::Queue) has such a stop.
    #[serde(default)]
    pub resumed: bool,
}

impl StopView {
    pub(crate) fn of(state: &State, session: &Session) -> Option<Self> {
        Some(Self::new(state, session, state.stop_of(session)?, false))
    }

    pub(super) fn in_queue(state: &State, session: &Session) -> Option<Self> {
        let resumed = || Some(Self::new(state, session, state.queued_stop_of(session)?, true));
        Self::of(state, session).or_else(resumed)
    }

    fn new(state: &State, session: &Session, stop: &Stop, resumed: bool) -> Self {
        let last_turn = session.progress.last_turn;
        let was_interrupted =
            stop.reason == StopReason::Failed && last_turn == Some(TurnOutcome::Interrupted);
        let takes_messages = session.require_deliverable().is_ok();
        let is_offered = |offer: &StopOffer| match offer {
            StopOffer::Reply => takes_messages && stop.reason != StopReason::InTerminal,
            StopOffer::ImplementPlan => {
                takes_messages
                    && (stop.proposes_plan || (resumed && has_plan_waiting(state, session)))
            }
            StopOffer::Resume => session.can_be_resumed(),
            StopOffer::Dismiss => true,
        };
        let generation = session.generations.last().filter(|_| !session.observed);
        Self {
            id: stop.id(session.id),
            reason: stop.reason,
            headline: if resumed { RESUMED } else { headline(stop, last_turn) }.into(),
            created_at: stop.at,
            project: session.profile.project.clone(),
            task: session.profile.task.clone(),
            session: SessionRef::new(session, generation),
            text: stop.text.clone(),
            last_turn,
            proposes_plan: stop.proposes_plan,
            unfinished: stop.unfinished.clone(),
            was_working: stop.was_working,
            attended: stop.attended,
            expected: stop.attended || was_interrupted || resumed,
            resumed,
            offers: StopOffer::ALL.iter().copied().filter(is_offered).collect(),
        }
    }

    /// Whether a turn failed, as at a rate limit, and its agent still runs, so that a message has it try
    /// again. A turn that its owner interrupted was meant to stop.
    pub fn can_try_again(&self) -> bool {
        self.reason == StopReason::Failed
            && self.last_turn == Some(TurnOutcome::Failed)
            && self.offers.contains(&StopOffer::Reply)
    }

    /// The line of its text that says most. Of last words that is the last, where a question would be.
    pub fn gist(&self) -> Option<&str> {
        let mut lines =
            self.text.as_deref()?.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_last_words = self.reason == StopReason::Finished && !self.proposes_plan;
        if is_last_words { lines.next_back() } else { lines.next() }
    }
}

fn headline(stop: &Stop, last_turn: Option<TurnOutcome>) -> &'static str {
    match (stop.reason, last_turn) {
        (StopReason::Finished, _) if stop.proposes_plan => "proposes a plan",
        (StopReason::Finished, Some(TurnOutcome::Unknown)) => {
            "ended its turn, with no word on how it went"
        }
        (StopReason::Finished, _) => "finished its turn",
        (StopReason::Failed, Some(TurnOutcome::Interrupted)) => "was interrupted",
        (StopReason::Failed, _) => "failed",
        (StopReason::Lost, _) if stop.was_working => "was lost in the middle of a turn",
        (StopReason::Lost, _) => "was lost",
        (StopReason::InTerminal, _) => "waits for you in its own terminal",
    }
}
