//! What goes wrong, and how often.

use std::time::Duration;

use super::{dice::Dice, disk::AppendFault, world::World};

/// Each fault strikes once in so many chances; never, if 0. Every run has its own mix, because
/// some bugs hide behind faults that are always on.
#[derive(Clone, Copy, Default)]
pub(super) struct Odds {
    pub(super) loss: usize,
    pub(super) repeat: usize,
    hub_death: usize,
    hub_stop: usize,
    failed_append: usize,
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
            hub_death: odds(20),
            hub_stop: odds(100),
            failed_append: odds(15),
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
            self.note_fault(what);
        }
        strikes
    }

    pub(super) fn note_fault(&mut self, what: &'static str) {
        self.reached.insert(what);
        self.trace(format_args!("fault: {what}"));
    }

    /// What will go wrong with the hub's next append, if anything.
    pub(super) fn draw_append_fault(&mut self) -> Option<AppendFault> {
        if self.dice.one_in(self.odds.hub_death) {
            Some(AppendFault::HubKilled { is_saved: self.dice.one_in(2) })
        } else if !self.dice.one_in(self.odds.failed_append) {
            None
        } else if self.dice.one_in(3) {
            Some(AppendFault::Failed)
        } else {
            Some(AppendFault::OutcomeUnknown { is_saved: self.dice.one_in(2) })
        }
    }

    pub(super) fn misfortune(&mut self) {
        if self.hub.is_none() {
            if self.dice.one_in(6) {
                self.start_hub();
            }
        } else if self.fault(self.odds.hub_stop, "hub stopped") {
            self.stop_hub();
        }
        if !self.held_up.is_empty() && self.dice.one_in(12) {
            let late = self.held_up.swap_remove(self.dice.below(self.held_up.len()));
            self.wire.push(late);
        }
        if self.fault(1000, "eight hours pass") {
            self.clock.jump(Duration::from_secs(8 * 3600));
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
            self.stations[index].drop_bridge();
            self.reached.extend(may_write.then_some("bridge killed between claim and write"));
        } else if self.fault(death * 2, "agent killed") {
            let agent = &mut self.stations[index].agent;
            agent.is_alive = false;
            agent.output.truncate(self.dice.below(agent.output.len() + 1));
        } else if self.fault(self.odds.partition, "partition") {
            self.stations[index].link.is_cut = true;
            self.stations[index].work_query.disconnect();
        }
    }
}
