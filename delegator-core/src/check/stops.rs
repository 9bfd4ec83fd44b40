//! No turn and no generation ends without the log saying so, and why (R14).
//!
//! The first release said neither, so only a generation whose bridge has announced itself is held to it.

use std::collections::HashMap;

use super::{Checked, Rule::R14, ensure};
use crate::{
    event::{Entry, Event, LaunchChange, RecordChange, SessionChange},
    id::{CredentialId, SessionId},
    model::{
        session::{Liveness, Status},
        stop::EndCause,
    },
};

#[derive(Clone, Debug, Default)]
pub(super) struct Stops {
    running: HashMap<SessionId, Run>,
    /// The number of the generation whose grant was last used.
    granted: u32,
    /// What the entries so far oblige the next one to say.
    owed: Option<(SessionId, Owed)>,
}

#[derive(Clone, Debug)]
struct Run {
    number: u32,
    bridge: CredentialId,
    is_announced: bool,
    is_fenced: bool,
    is_working: bool,
    /// Whether a turn's end has been recorded since it began to work.
    has_turn_end: bool,
}

#[derive(Clone, Copy, Debug)]
enum Owed {
    TurnEnd,
    /// `must_be_lost` if neither its owner nor its bridge brought the end about.
    Departure {
        must_be_lost: bool,
    },
}

impl Stops {
    pub(super) fn check(&mut self, entry: &Entry) -> Checked {
        let (id, change) = match &entry.event {
            Event::Record { change: RecordChange::Moved(_), .. } => return Ok(()),
            Event::Session { id, change } => (*id, change),
            Event::Launch { change: LaunchChange::Used(transport), .. } => {
                self.granted = transport.generation;
                return self.settle(None);
            }
            _ => return self.settle(None),
        };
        self.settle(Some((id, change)))?;
        if let SessionChange::Began(charter) = change {
            let number = self.granted;
            let (is_announced, is_fenced, is_working, has_turn_end) = Default::default();
            let run = Run {
                number,
                bridge: charter.bridge,
                is_announced,
                is_fenced,
                is_working,
                has_turn_end,
            };
            self.running.insert(id, run);
        }
        let Some(run) = self.running.get_mut(&id) else { return Ok(()) };
        match change {
            SessionChange::Announced(_) => run.is_announced = true,
            SessionChange::Became(liveness) => run.is_fenced = *liveness == Liveness::Fenced,
            SessionChange::TurnEnded(_) => run.has_turn_end = true,
            // A prompt in its terminal neither begins a turn nor ends one.
            SessionChange::Seen { status: Status::Waiting, .. } => {}
            SessionChange::Seen { status, .. } => {
                let was_working =
                    std::mem::replace(&mut run.is_working, *status == Status::Working);
                run.has_turn_end &= was_working || !run.is_working;
                if run.is_announced && was_working && !run.is_working && !run.has_turn_end {
                    self.owed = Some((id, Owed::TurnEnd));
                }
            }
            SessionChange::Departed(_) => {
                return Err((R14, "a session is said to have closed while its generation runs"));
            }
            // An earlier generation's end may be proved while a later one runs.
            SessionChange::Ended { generation, ending } if *generation == run.number => {
                let is_by_bridge = entry.by.credential == Some(run.bridge);
                let must_be_lost = ending.proved && !is_by_bridge && !run.is_fenced;
                self.owed = run.is_announced.then_some((id, Owed::Departure { must_be_lost }));
                self.running.remove(&id);
            }
            _ => {}
        }
        Ok(())
    }

    fn settle(&mut self, next: Option<(SessionId, &SessionChange)>) -> Checked {
        let Some((session, owed)) = self.owed.take() else { return Ok(()) };
        match (owed, next.filter(|(id, _)| *id == session).map(|(_, change)| change)) {
            (Owed::TurnEnd, Some(SessionChange::TurnEnded(_))) => Ok(()),
            (Owed::TurnEnd, _) => {
                Err((R14, "an agent fell idle, and no turn is said to have ended"))
            }
            (Owed::Departure { must_be_lost }, Some(SessionChange::Departed(departure))) => {
                let holds = !must_be_lost || departure.cause == EndCause::Lost;
                ensure(holds, R14, "a generation that nobody ended is not called lost")
            }
            (Owed::Departure { .. }, _) => Err((R14, "a generation ended, and nothing says why")),
        }
    }
}
