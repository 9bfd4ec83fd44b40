//! Liveness: when a bridge that has gone quiet is looked for, and when it counts as unreachable.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    command::Command,
    event::{Entry, Event, LaunchChange},
    limits::ABSENCE_MAX,
    model::{authority::Channel, record::Transport, session::Liveness},
    query::session::SessionView,
    time::Timestamp,
};

/// How soon, and then how often, an absent bridge's process is looked at.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// How soon a look that failed is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// How often the generation of an unreachable bridge on another machine is read again.
const REREAD_EVERY: Duration = Duration::from_secs(60);
/// How long an observed session stays listed after its last report, if its process is gone.
const OBSERVED_KEPT: Duration = Duration::from_secs(10 * 60);

/// Which bridges are there, and what to record of those that are not.
///
/// A connected bridge always has a [`Query::Work`](crate::Query::Work) open, so only a bridge with
/// none is looked for. Tell this machine what happens, sleep until its
/// [`next_deadline`](Self::next_deadline), look at each generation that is
/// [`due`](Self::take_due), and carry out the commands that it gives, as the host. Its times are
/// compared only with each other, so take them from a clock that never jumps.
///
/// ```
/// use delegator_core::{Presence, Timestamp, testing::Scenario};
///
/// let transport = Scenario::default().start("builder").transport;
/// let mut presence = Presence::default();
/// presence.expect(transport, Timestamp::from_millis(0));
///
/// let deadline = presence.next_deadline().unwrap();
/// assert_eq!(presence.take_due(deadline), Some(transport));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Presence(BTreeMap<Transport, Bridge>);

#[derive(Clone, Copy, Debug)]
enum Bridge {
    Present {
        queries: usize,
        /// Set after a failure, which may have left its return unrecorded.
        look_at: Option<Timestamp>,
    },
    Absent {
        since: Timestamp,
        /// None while a look is under way.
        look_at: Option<Timestamp>,
    },
}

/// Where an absent bridge's process is, as seen from the ledger's machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Whereabouts {
    /// It is or was on this machine, where its death can be seen.
    Here,
    /// It is on another machine, or named no process.
    Elsewhere,
}

impl Bridge {
    fn absent(now: Timestamp) -> Self {
        Self::Absent { since: now, look_at: Some(now.after(LOOK_EVERY)) }
    }
}

impl Presence {
    /// A generation is running, so its bridge should show itself.
    pub fn expect(&mut self, transport: Transport, now: Timestamp) {
        self.0.entry(transport).or_insert(Bridge::absent(now));
    }

    /// An entry was saved. A generation that the ledger's own process began may be driven by bare
    /// commands, so its bridge is expected only once it has asked for work.
    pub fn saved(&mut self, entry: &Entry, now: Timestamp) {
        if let Event::Launch { change: LaunchChange::Used(transport), .. } = entry.event
            && entry.by.channel != Channel::Library
        {
            self.expect(transport, now);
        }
    }

    /// A bridge opened a query for work, and found its generation in this state.
    #[must_use]
    pub fn arrived(&mut self, transport: Transport, state: Liveness) -> Option<Command> {
        let earlier = match self.0.get(&transport) {
            Some(Bridge::Present { queries, .. }) => *queries,
            Some(Bridge::Absent { .. }) | None => 0,
        };
        self.0.insert(transport, Bridge::Present { queries: earlier + 1, look_at: None });
        (state == Liveness::Unreachable).then_some(Command::Presence { transport, reachable: true })
    }

    /// One of a bridge's queries for work was answered or dropped.
    pub fn left(&mut self, transport: Transport, now: Timestamp) {
        match self.0.get_mut(&transport) {
            Some(Bridge::Present { queries: queries @ 2.., .. }) => *queries -= 1,
            Some(bridge @ Bridge::Present { .. }) => *bridge = Bridge::absent(now),
            Some(Bridge::Absent { .. }) | None => {}
        }
    }

    /// When a generation is next due; none while every bridge is present and nothing has failed.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let look_at = |bridge: &Bridge| match bridge {
            Bridge::Absent { look_at, .. } | Bridge::Present { look_at, .. } => *look_at,
        };
        self.0.values().filter_map(look_at).min()
    }

    /// A generation to look at now. End it if its bridge is seen to have died, read its session, and
    /// then call [`looked`](Self::looked) or [`look_failed`](Self::look_failed).
    pub fn take_due(&mut self, now: Timestamp) -> Option<Transport> {
        self.0.iter_mut().find_map(|(transport, bridge)| match bridge {
            Bridge::Absent { look_at, .. } | Bridge::Present { look_at, .. } => {
                look_at.take_if(|at| *at <= now).map(|_| *transport)
            }
        })
    }

    /// What a look found. A bridge that has shown itself meanwhile is not judged absent, and is made
    /// live if the log still calls it unreachable.
    #[must_use]
    pub fn looked(
        &mut self,
        transport: Transport,
        session: &SessionView,
        whereabouts: Whereabouts,
        now: Timestamp,
    ) -> Option<Command> {
        if let Some(Bridge::Present { .. }) = self.0.get(&transport) {
            let is_unrecorded = session.transport() == Some(transport)
                && session.state == Some(Liveness::Unreachable);
            return is_unrecorded.then_some(Command::Presence { transport, reachable: true });
        }
        let Some(Bridge::Absent { since, look_at: look_at @ None }) = self.0.get_mut(&transport)
        else {
            return None;
        };
        let is_here = whereabouts == Whereabouts::Here;
        // The owner's word that a generation has ended can still be turned into proof, but only here.
        let is_over = session.transport() != Some(transport)
            || session.ending.as_ref().is_some_and(|ending| ending.proved || !is_here);
        if is_over {
            self.0.remove(&transport);
            return None;
        }
        let patience_left = ABSENCE_MAX.saturating_sub(now.since(*since));
        *look_at = Some(now.after(match patience_left {
            _ if is_here => LOOK_EVERY,
            Duration::ZERO => REREAD_EVERY,
            left => left,
        }));
        patience_left.is_zero().then_some(Command::Presence { transport, reachable: false })
    }

    /// A look failed, or a command that came of a look or of an arrival.
    pub fn look_failed(&mut self, transport: Transport, now: Timestamp) {
        if let Some(Bridge::Absent { look_at, .. } | Bridge::Present { look_at, .. }) =
            self.0.get_mut(&transport)
        {
            *look_at = Some(now.after(RETRY_AFTER));
        }
    }

    /// Whether an observed session should be closed if its process is gone: it is in mid-turn, or has
    /// long been silent. Some agents report no exit. `now` is by the ledger's clock.
    pub fn is_overdue(session: &SessionView, now: Timestamp) -> bool {
        // A time far in the future is from a clock that has since been corrected.
        let silence = now.since(session.active_at).max(session.active_at.since(now));
        session.observed && (session.status.is_in_turn() || silence > OBSERVED_KEPT)
    }
}
