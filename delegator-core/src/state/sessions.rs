//! Folding a session's events, and the stop that they leave it with (R14).

use super::State;
use crate::{
    event::{Entry, SessionChange},
    id::SessionId,
    limits::WAKES_PER_MINUTE_MAX,
    model::{
        record::Record,
        session::{Generation, Liveness, Progress, Session, Status},
        stop::{EndCause, Stop, StopReason, TurnOutcome},
        terminal::TerminalRoute,
    },
};

impl State {
    /// A session's stop, if it is due: the agent has no work, none is on its way to it, and it is not
    /// about to leave.
    pub(crate) fn stop_of<'a>(&self, session: &'a Session) -> Option<&'a Stop> {
        let stop = session.progress.stop.as_ref()?;
        let stays = |generation: &Generation| {
            generation.takes_deliveries() && !generation.manner.is_some_and(|manner| manner.once)
        };
        let waits = || self.is_at_rest(session) && session.running().is_none_or(stays);
        // A message waits behind a prompt in the terminal, and so brings no work.
        let is_prompting = session.running().is_some_and(Generation::takes_deliveries)
            && session.status == Status::Waiting;
        (!session.is_open() || is_prompting || waits()).then_some(stop)
    }

    /// Its stop, or else the one from which it was resumed, while it has been given no work since. A
    /// resumed agent does nothing until it is told to, which its owner must not be left to forget.
    pub(crate) fn queued_stop_of<'a>(&self, session: &'a Session) -> Option<&'a Stop> {
        let is_idle = |_: &&Stop| session.require_deliverable().is_ok() && self.is_at_rest(session);
        self.stop_of(session).or_else(|| session.progress.resumed_from.as_ref().filter(is_idle))
    }

    pub(crate) fn is_at_rest(&self, session: &Session) -> bool {
        let brings_work = |record: &Record| record.brings_work(session.progress.last_turn_seq);
        session.status != Status::Working
            && !session.is_starting()
            && !self.open_of(Some(session.id)).any(brings_work)
    }

    pub(super) fn fold_session(&mut self, entry: &Entry, id: SessionId, change: &SessionChange) {
        if let SessionChange::Opened { name, profile, observed } = change {
            let session = self.sessions.entry(id).or_insert_with(|| Session {
                id,
                name: name.clone(),
                profile: (**profile).clone(),
                native: None,
                history: None,
                observed: *observed,
                observed_process: None,
                status: Status::Idle,
                active_at: entry.at,
                generations: Vec::new(),
                gaps: 0,
                skipped_texts: 0,
                seq: entry.seq,
                taken_profile: None,
                taken_launch: None,
                wakes: Vec::new(),
                wakes_unattended: 0,
                progress: Progress::default(),
            });
            // One that opens again keeps its past, and starts afresh in everything else.
            session.name.clone_from(name);
            session.profile.clone_from(profile);
            session.observed = *observed;
            session.observed_process = None;
            session.status = Status::Idle;
            session.active_at = entry.at;
            session.seq = entry.seq;
            session.wakes.clear();
            session.wakes_unattended = 0;
        }
        let Some(session) = self.sessions.get_mut(&id) else { return };
        fold_progress(session, entry, change);
        let number = u32::try_from(session.generations.len() + 1).unwrap_or(u32::MAX);
        match (change, session.generations.last_mut()) {
            (SessionChange::Began(charter), _) => session.generations.push(Generation {
                number,
                charter: (**charter).clone(),
                liveness: Liveness::Live,
                agent_process: None,
                interrupts: 0,
                ending: None,
                ended_at: None,
                manner: None,
                is_ready: false,
                interrupted_seq: 0,
                terminal: None,
                had_terminal: None,
                hands_over: false,
            }),
            (SessionChange::Spawned(process), Some(latest)) => {
                latest.agent_process = Some(process.clone())
            }
            (SessionChange::Became(liveness), Some(latest)) => latest.liveness = *liveness,
            (SessionChange::InterruptRequested, Some(latest)) => {
                latest.interrupts = latest.interrupts.saturating_add(1);
                latest.interrupted_seq = entry.seq;
            }
            (SessionChange::Announced(manner), Some(latest)) => latest.manner = Some(*manner),
            (SessionChange::Terminal(route), Some(latest)) => {
                latest.terminal = *route;
                // A proxy is never forgotten, since it is what hides a winner from history.
                let proxy = latest.had_terminal.filter(|had| *had == TerminalRoute::Proxy);
                latest.had_terminal = proxy.or(*route).or(latest.had_terminal);
            }
            (SessionChange::HandsOver, Some(latest)) => latest.hands_over = true,
            (SessionChange::Switched { native, history }, _) => {
                session.native = Some(native.clone());
                session.history.clone_from(history);
            }
            (SessionChange::Departed(departure), _) => {
                session.status = departure.status;
                session.active_at = departure.active_at;
                session.observed_process.clone_from(&departure.observed_process);
                session.wakes.clear();
                session.wakes_unattended = 0;
                if session.observed {
                    session.status = Status::Exited;
                }
            }
            (SessionChange::Reverted(profile), _) => session.profile.clone_from(profile),
            (SessionChange::Bound { native, history }, latest) => {
                session.taken_launch = latest.as_ref().map(|latest| latest.charter.launch);
                if let Some(latest) = latest.filter(|latest| latest.ending.is_none()) {
                    latest.is_ready = true;
                }
                session.taken_profile = Some(session.profile.clone());
                session.native = Some(native.clone());
                session.history = history.clone().or(session.history.take());
            }
            (SessionChange::Seen { status, process }, _) => {
                session.status = *status;
                session.active_at = entry.at;
                session.observed_process = process.clone().or(session.observed_process.take());
            }
            (SessionChange::Ended { generation, ending }, _) => {
                if let Some(ended) =
                    session.generations.iter_mut().find(|candidate| candidate.number == *generation)
                {
                    ended.liveness = Liveness::Ended;
                    ended.ending = Some(ending.clone());
                    ended.ended_at = Some(entry.at);
                }
            }
            (SessionChange::Gap { .. }, _) => session.gaps = session.gaps.saturating_add(1),
            (SessionChange::Skipped { texts, .. }, _) => {
                session.skipped_texts = session.skipped_texts.saturating_add(*texts)
            }
            (SessionChange::Woken { by_owner: true }, _) => session.wakes_unattended = 0,
            (SessionChange::Woken { by_owner: false }, _) => {
                session.wakes_unattended = session.wakes_unattended.saturating_add(1);
                session.wakes.push(entry.at);
                session.wakes.drain(..session.wakes.len().saturating_sub(WAKES_PER_MINUTE_MAX));
            }
            _ => {}
        }
    }
}

/// It sees the session as it stood before the change.
fn fold_progress(session: &mut Session, entry: &Entry, change: &SessionChange) {
    let Session { progress, status: was, generations, .. } = session;
    let stop = |reason, text| Stop {
        seq: entry.seq,
        at: entry.at,
        reason,
        text,
        proposes_plan: false,
        unfinished: Vec::new(),
        was_working: false,
        attended: false,
    };
    let is_in_terminal = |stop: &mut Stop| stop.reason == StopReason::InTerminal;
    match change {
        SessionChange::Opened { observed: false, .. } => {
            progress.resumed_from.clone_from(&progress.stop)
        }
        SessionChange::Opened { observed: true, .. }
        | SessionChange::TurnEnded(_)
        | SessionChange::Departed(_)
        | SessionChange::Dismissed { .. }
        | SessionChange::Switched { .. } => progress.resumed_from = None,
        _ => {}
    }
    match change {
        // A lost session keeps its stop until it is ready again, so that a failed resume still shows it
        // as lost.
        SessionChange::Opened { observed, .. } => {
            progress.stop.take_if(|stop| *observed || stop.reason != StopReason::Lost);
            progress.was_observed |= observed;
            progress.left_plan_mode = false;
            progress.cause = None;
            progress.waits_in_turn = false;
            progress.last_turn_seq = 0;
            progress.last_turn = None;
            progress.retrying = None;
        }
        SessionChange::Bound { .. } => {
            progress.stop.take_if(|stop| stop.reason == StopReason::Lost);
        }
        SessionChange::Seen { status, .. } if status == was => {}
        SessionChange::Seen { status, .. } => {
            progress.retrying = None;
            progress.waits_in_turn = *was == Status::Working && *status == Status::Waiting;
            match status {
                Status::Working => {
                    progress.stop = None;
                    progress.last_turn = None;
                    progress.last_turn_id = None;
                    progress.has_worked = true;
                    progress.proposes_plan = false;
                }
                Status::Waiting => {
                    // A bridge's words for it come just before.
                    let is_told = |told: &mut Stop| {
                        is_in_terminal(told) && told.seq.checked_add(1) == Some(entry.seq)
                    };
                    let told = progress.stop.take_if(is_told);
                    progress.stop = told.or(Some(stop(StopReason::InTerminal, None)));
                    progress.last_turn = None;
                }
                Status::Idle => drop(progress.stop.take_if(is_in_terminal)),
                Status::Exited => progress.stop = None,
            }
        }
        SessionChange::TurnEnded(end) => {
            let reason = match end.outcome {
                TurnOutcome::Finished | TurnOutcome::Unknown => StopReason::Finished,
                TurnOutcome::Failed | TurnOutcome::Interrupted => StopReason::Failed,
            };
            // A sub-agent's prompt outlasts the main thread's turn.
            let runs = generations.last().is_some_and(|last| last.ending.is_none());
            if !(runs && *was == Status::Waiting) {
                progress.stop = Some(Stop {
                    proposes_plan: end.proposes_plan,
                    ..stop(reason, end.text.clone())
                });
            }
            progress.last_turn = Some(end.outcome);
            progress.last_turn_id.clone_from(&end.turn);
            progress.last_turn_seq = entry.seq;
            progress.proposes_plan = end.proposes_plan;
            progress.retrying = None;
            progress.has_worked = true;
        }
        SessionChange::AskedInTerminal(text) => match &mut progress.stop {
            Some(Stop { reason: StopReason::InTerminal, text: untold @ None, .. }) => {
                *untold = Some(text.clone())
            }
            other => *other = Some(stop(StopReason::InTerminal, Some(text.clone()))),
        },
        SessionChange::Ended { generation, .. } => {
            let latest = generations.last();
            if latest.is_some_and(|last| last.number == *generation && last.ending.is_none()) {
                progress.stop = None;
            }
        }
        SessionChange::Departed(departure) => {
            let reason = match departure.cause {
                EndCause::Asked => None,
                EndCause::Failed => Some(StopReason::Failed),
                EndCause::Lost => Some(StopReason::Lost),
            };
            progress.stop = reason.map(|reason| Stop {
                seq: departure.stopped_since.unwrap_or(entry.seq),
                unfinished: departure.unfinished.clone(),
                was_working: departure.status.is_in_turn() && departure.last_turn.is_none(),
                ..stop(reason, Some(departure.text.clone()))
            });
            let is_unproved = generations.last().and_then(|last| last.ending.as_ref());
            let is_unproved = is_unproved.is_some_and(|ending| !ending.proved);
            progress.was_cut_off |= departure.status == Status::Working
                && (departure.cause == EndCause::Lost || is_unproved);
            progress.cause = Some(departure.cause);
            progress.waits_in_turn = false;
            progress.last_turn = departure.last_turn;
            progress.has_worked = departure.has_worked;
            progress.proposes_plan = departure.proposes_plan;
            progress.last_turn_seq = 0;
            progress.last_turn_id = None;
            progress.retrying = None;
        }
        SessionChange::Dismissed { .. } | SessionChange::StopDisplaced => progress.stop = None,
        SessionChange::Attended => progress.stop.iter_mut().for_each(|stop| stop.attended = true),
        // What its turns have left belongs to the earlier conversation.
        SessionChange::Switched { .. } => {
            progress.stop.take_if(|stop| !is_in_terminal(stop));
            progress.switched_seq = entry.seq;
            progress.last_turn = None;
            progress.proposes_plan = false;
            progress.has_worked = false;
            progress.first_prompt = None;
        }
        SessionChange::Retrying(why) => progress.retrying.clone_from(why),
        SessionChange::OnBranch(branch) => progress.branch.clone_from(branch),
        SessionChange::Titled(start) => progress.first_prompt = Some(start.clone()),
        SessionChange::LeftPlanMode => progress.left_plan_mode = true,
        _ => {}
    }
}
