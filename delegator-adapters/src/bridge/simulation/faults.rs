//! What goes wrong, and how the hub notices.

use std::time::Duration;

use delegator_core::{Caller, Command, testing};

use super::{dice::Dice, station::PATIENCE, world::World};

/// Each fault strikes once in so many chances; never, if 0. Every run has its own mix, because
/// some bugs hide behind faults that are always on.
#[derive(Clone, Copy, Default)]
pub(super) struct Odds {
    pub(super) loss: usize,
    pub(super) repeat: usize,
    pub(super) hub_death: usize,
    death: usize,
    partition: usize,
    /// How often the owner cancels, interrupts or ends something.
    pub(super) meddling: usize,
}

impl Odds {
    pub(super) fn draw(dice: &mut Dice) -> Self {
        let mut odds = |often: usize| [0, often, often * 5][dice.below(3)];
        Self {
            loss: odds(10),
            repeat: odds(6),
            hub_death: odds(40),
            death: odds(80),
            partition: odds(50),
            meddling: odds(3),
        }
    }
}

impl World {
    pub(super) fn fault(&mut self, odds: usize, what: &'static str) -> bool {
        let strikes = self.dice.one_in(odds);
        if strikes {
            self.reached.insert(what);
            if self.traces {
                println!("fault: {what}");
            }
        }
        strikes
    }

    pub(super) fn kill_hub(&mut self) {
        self.hub.is_down = true;
        self.hub.wire.retain(|_| self.dice.one_in(4));
    }

    pub(super) fn misfortune(&mut self) {
        if self.hub.is_down && self.dice.one_in(6) {
            self.hub.restart();
        }
        if !self.held_up.is_empty() && self.dice.one_in(12) {
            let late = self.held_up.swap_remove(self.dice.below(self.held_up.len()));
            self.hub.wire.push(late);
        }
        if self.fault(1000, "eight hours pass") {
            self.now = self.now.after(Duration::from_secs(8 * 3600));
        }
        for index in 0..self.stations.len() {
            self.strike(index);
        }
    }

    fn strike(&mut self, index: usize) {
        let station = &mut self.stations[index];
        station.link.is_cut &= !self.dice.one_in(25);
        if station.relay.is_none() {
            // An orphan reads what is in its pipe, and works on for a while.
            station.agent.is_alive &= !self.dice.one_in(10);
            return;
        }
        let may_write = matches!(&station.link.reply, Some(Ok(reply)) if reply.payload.is_some());
        let is_taking = !station.agent.input.is_empty();
        // The moments around a write are brief, and matter most.
        let death = self.odds.death / if may_write || is_taking { 6 } else { 1 };
        if self.fault(death * 2, "bridge killed") {
            self.stations[index].relay = None;
            self.reached.extend(may_write.then_some("bridge killed between claim and write"));
        } else if self.fault(death * 2, "agent killed") {
            let agent = &mut self.stations[index].agent;
            agent.is_alive = false;
            agent.output.truncate(self.dice.below(agent.output.len() + 1));
        } else if self.fault(self.odds.partition, "partition") {
            self.stations[index].link.is_cut = true;
        }
    }

    /// The hub looks for absent bridges. It can kill a dead one's agent only on its own machine.
    pub(super) fn supervise(&mut self) {
        let Some(index) = self.dice.pick(0..self.stations.len()).filter(|_| !self.hub.is_down)
        else {
            return;
        };
        let station = &mut self.stations[index];
        let (transport, is_here) = (station.transport, index % 2 == 0);
        let command = if station.relay.is_none() && (is_here || !station.agent.is_alive) {
            station.agent.is_alive = false;
            Command::ProcessGone { transport, device: testing::identity("").profile.device }
        } else if station.link.seen_at.is_none_or(|at| self.now.since(at) >= PATIENCE) {
            Command::Presence { transport, reachable: false }
        } else {
            return;
        };
        self.commit(&Caller::host("hub"), command).unwrap();
    }
}
