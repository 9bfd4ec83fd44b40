//! What the owner can do about a session now.

use crate::{
    model::{
        refusal::{NoRemoteInterrupt, Refusal},
        session::{Liveness, Session, Status},
        stage::Stage,
        terminal::TerminalRoute,
        words,
    },
    state::State,
};

words! {
    /// Something that a session's owner can do about it now. Each names the command that does it.
    SessionOffer, "an offer" {
        /// Have a message delivered into it: `Send`, with `wake`.
        Wake = "wake",
        /// Leave mail for it to read: `Send`.
        Mail = "mail",
        /// Have it carry out the plan that it proposes: `ImplementPlan`.
        ImplementPlan = "implement_plan",
        /// Interrupt its turn: `Interrupt`.
        Interrupt = "interrupt",
        /// Have its bridge stop its agent: `End`.
        End = "end",
        /// Record the owner's word that it is gone, where no bridge answers for it: `End`, with `force`.
        ForceEnd = "force_end",
        /// Start its agent again, on its own machine.
        Resume = "resume",
        /// Start a new session with its settings, on its own machine.
        StartAnother = "start_another",
    }
}

pub(crate) fn offers(state: &State, session: &Session) -> Vec<SessionOffer> {
    let takes_messages = session.require_deliverable().is_ok();
    let is_live = session.running().is_some_and(|run| run.liveness == Liveness::Live);
    let is_asking = || state.open_of(Some(session.id)).any(|open| open.stage == Stage::Pending);
    let is_offered = |offer: &SessionOffer| match offer {
        SessionOffer::Wake | SessionOffer::End => takes_messages,
        SessionOffer::Mail => session.is_open(),
        SessionOffer::ImplementPlan => takes_messages && has_plan_waiting(state, session),
        // The rules take an interrupt at any time, because a turn may begin as it travels.
        SessionOffer::Interrupt => {
            check_interrupt(session).is_ok() && (!state.is_at_rest(session) || is_asking())
        }
        SessionOffer::ForceEnd => session.is_open() && !is_live,
        SessionOffer::Resume => session.can_be_resumed(),
        SessionOffer::StartAnother => !session.observed,
    };
    SessionOffer::ALL.iter().copied().filter(is_offered).collect()
}

/// A plan whose stop was dismissed, or gave way to a crash, still waits.
pub(crate) fn has_plan_waiting(state: &State, session: &Session) -> bool {
    session.progress.proposes_plan && state.is_at_rest(session)
}

pub(crate) fn check_interrupt(session: &Session) -> Result<(), Refusal> {
    session.require_deliverable()?;
    // A UI at its first screen, or one that runs no hooks, has given its bridge no channel at all.
    let has_no_channel =
        session.status == Status::Waiting && session.running().is_some_and(|run| !run.is_ready);
    if has_no_channel || session.terminal() == Some(TerminalRoute::Hooks) {
        return Err(Refusal::NoRemoteInterrupt(NoRemoteInterrupt::new(session.name.clone())));
    }
    Ok(())
}
