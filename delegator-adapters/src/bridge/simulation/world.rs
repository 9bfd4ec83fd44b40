//! Everything in one run, and whose turn it is next.

use std::{collections::BTreeSet, time::Duration};

use delegator_core::{Id, Timestamp};

use super::{
    dice::Dice,
    faults::Odds,
    hub::{Hub, Packet},
    station::Station,
    truth::Truth,
};

pub(super) struct World {
    pub(super) dice: Dice,
    pub(super) odds: Odds,
    pub(super) now: Timestamp,
    pub(super) hub: Hub,
    /// Requests that are stuck somewhere, and reach the wire long after their senders gave up.
    pub(super) held_up: Vec<Packet>,
    pub(super) stations: Vec<Station>,
    pub(super) truth: Truth,
    pub(super) reached: BTreeSet<&'static str>,
    pub(super) traces: bool,
    minted: u64,
}

impl World {
    pub(super) fn new(seed: u64, traces: bool) -> Self {
        let mut dice = Dice(seed);
        let mut world = Self {
            odds: Odds::draw(&mut dice),
            dice,
            now: Timestamp::from_millis(0),
            hub: Hub::default(),
            held_up: Vec::new(),
            stations: Vec::new(),
            truth: Truth::default(),
            reached: BTreeSet::new(),
            traces,
            minted: 0,
        };
        world.start_agent();
        world
    }

    pub(super) fn number(&mut self) -> u64 {
        self.minted += 1;
        self.minted
    }

    pub(super) fn mint(&mut self) -> Id {
        Id::derive(&[&self.number().to_be_bytes()])
    }

    /// One step: each party may do one thing, and anything may go wrong in between.
    pub(super) fn step(&mut self) {
        self.work(false);
        if self.dice.one_in(4) {
            self.act_as_owner();
        }
        self.misfortune();
    }

    /// What bridges, agents and the hub do by themselves.
    pub(super) fn work(&mut self, calm: bool) {
        self.now = self.now.after(Duration::from_secs(1));
        for index in 0..self.stations.len() {
            for _ in 0..self.dice.below(5) {
                self.drive(index);
            }
            if self.dice.one_in(3) {
                self.stations[index].agent.step(&mut self.dice, &mut self.truth, calm);
            }
            if !calm && self.stations[index].agent.is_alive && self.dice.one_in(48) {
                self.use_mail(index);
            }
        }
        for _ in 0..self.dice.below(4) {
            self.serve();
        }
        if self.dice.one_in(4) {
            self.supervise();
        }
    }
}
