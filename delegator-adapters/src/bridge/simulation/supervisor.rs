//! The real `Presence`, fed as `hub/presence.rs` feeds it, but on the pretend clock.
//!
//! It learns of bridges only from the ledger's attendance and entries, and looks for one only once
//! its own deadline has come. Unlike the real supervisor, it finishes each look before the next input.

use delegator_core::{
    Caller, Channel, Command, Entry, Presence, Query, SessionView, Subject, Transport, Whereabouts,
};
use delegator_store::{Attendance, Ledger, LedgerError};
use futures::{FutureExt, StreamExt, stream::BoxStream};

use super::world::World;

pub(super) struct Supervisor {
    presence: Presence,
    attendance: BoxStream<'static, Attendance>,
    entries: BoxStream<'static, Result<Entry, LedgerError>>,
}

impl Supervisor {
    pub(super) fn new(ledger: &Ledger) -> Self {
        Self {
            presence: Presence::default(),
            attendance: ledger.attendance().boxed(),
            entries: ledger.subscribe(ledger.head().seq).boxed(),
        }
    }
}

fn as_hub() -> Caller {
    Caller::host("hub").via(Channel::Hub)
}

impl World {
    /// A hub that has just started expects the bridge of every open session to show itself.
    pub(super) fn expect_running_bridges(&mut self) {
        let hub = self.hub.as_mut().unwrap();
        let view = hub.read(as_hub(), Query::Sessions { ended: false });
        let sessions: Vec<SessionView> = view.try_into().unwrap();
        for transport in sessions.iter().filter_map(SessionView::transport) {
            hub.supervisor.presence.expect(transport, self.clock.steady());
        }
    }

    /// Handles every input that is ready, or as many as come before the hub is killed.
    pub(super) fn supervise(&mut self) {
        let now = self.clock.steady();
        while let Some(hub) = &mut self.hub {
            let Supervisor { presence, attendance, entries } = &mut hub.supervisor;
            // Arrivals come first, so that a bridge which is back is never judged absent.
            if let Some(Some(change)) = attendance.next().now_or_never() {
                if !change.arrived {
                    presence.left(change.transport, now);
                } else if let Some(command) = presence.arrived(change.transport, change.state) {
                    self.carry_out(change.transport, command);
                }
            } else if presence.next_deadline().is_some_and(|deadline| deadline <= now) {
                let transport = presence.take_due(now).expect("its deadline has come");
                self.look_at(transport);
            } else if let Some(Some(entry)) = entries.next().now_or_never() {
                presence.saved(&entry.unwrap(), now);
            } else {
                return;
            }
        }
    }

    /// Ends a generation whose bridge has died on the hub's machine, and reports what is left.
    fn look_at(&mut self, transport: Transport) {
        let mut session = self.read_session(transport);
        let station = self.stations.iter_mut().find(|station| station.transport == transport);
        let station = station.expect("every generation has a station");
        let whereabouts =
            if station.is_on_hubs_machine { Whereabouts::Here } else { Whereabouts::Elsewhere };
        let is_unproved = session.transport() == Some(transport)
            && session.ending.as_ref().is_none_or(|ending| !ending.proved);
        if station.is_on_hubs_machine && station.relay.is_none() && is_unproved {
            let process_gone = station.reap();
            if !self.carry_out(transport, process_gone) {
                return;
            }
            self.reached.insert("dead bridge ended by the hub");
            session = self.read_session(transport);
        }
        let presence = &mut self.hub.as_mut().unwrap().supervisor.presence;
        let now = self.clock.steady();
        if let Some(command) = presence.looked(transport, &session, whereabouts, now) {
            self.carry_out(transport, command);
        }
    }

    fn read_session(&mut self, transport: Transport) -> SessionView {
        let query =
            Query::Find { prefix: transport.session.0.into(), among: Some(Subject::Session) };
        self.hub.as_mut().unwrap().read(as_hub(), query).try_into().unwrap()
    }

    /// Says whether it succeeded. The hub's own commands meet the same faults of the disk as any.
    fn carry_out(&mut self, transport: Transport, command: Command) -> bool {
        let fault = self.draw_append_fault();
        let reply = self.commit_together(&[(as_hub(), command.into())], fault).remove(0);
        let Some(hub) = &mut self.hub else { return false };
        match reply {
            Some(Ok(_)) => true,
            Some(Err(LedgerError::Store(_))) => {
                hub.supervisor.presence.look_failed(transport, self.clock.steady());
                false
            }
            other => panic!("the hub's own command gave {other:?}"),
        }
    }
}
