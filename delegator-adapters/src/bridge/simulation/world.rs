//! Everything in one run, and whose turn it is next.

use std::{collections::BTreeSet, fmt, time::Duration};

use delegator_core::{Caller, Id, Timestamp, testing::Scenario};

use super::{
    clock::Clock, dice::Dice, disk::Disk, faults::Odds, hub::Hub, saved::Saved, station::Station,
    truth::Truth, watchers::Watcher, wire::Packet,
};

pub(super) struct World {
    pub(super) dice: Dice,
    pub(super) odds: Odds,
    pub(super) clock: Clock,
    /// None while the hub is down.
    pub(super) hub: Option<Hub>,
    /// When the hub last started or had an append fail, by the steady clock.
    pub(super) hub_untroubled_since: Timestamp,
    pub(super) disk: Disk,
    /// Where the log ended when the hub last kept a checkpoint.
    pub(super) checkpoint_position: Option<u64>,
    /// Requests on their way. They arrive in any order, however late.
    pub(super) wire: Vec<Packet>,
    /// Requests that are stuck somewhere, and reach the wire long after their senders gave up.
    pub(super) held_up: Vec<Packet>,
    pub(super) stations: Vec<Station>,
    pub(super) watchers: Vec<Watcher>,
    pub(super) saved: Saved,
    pub(super) truth: Truth,
    pub(super) reached: BTreeSet<&'static str>,
    /// Whether its owner erases. The runs of the rare seeds must stay as they are, so only some do.
    erases: bool,
    /// Who replies and sends messages.
    pub(super) owner: Caller,
    traces: bool,
    minted: u64,
}

impl World {
    pub(super) fn new(seed: u64, traces: bool) -> Self {
        let mut dice = Dice(seed);
        let mut world = Self {
            odds: Odds::draw(&mut dice),
            dice,
            clock: Clock::default(),
            hub: None,
            hub_untroubled_since: Timestamp::from_millis(0),
            disk: Disk::default(),
            checkpoint_position: None,
            wire: Vec::new(),
            held_up: Vec::new(),
            stations: Vec::new(),
            watchers: Vec::new(),
            saved: Saved::default(),
            truth: Truth::default(),
            reached: BTreeSet::new(),
            erases: seed % 4 == 1,
            owner: Scenario::owner(),
            traces,
            minted: 0,
        };
        world.start_hub();
        if seed % 4 == 2 {
            world.name_the_owner();
        }
        world.start_agent();
        world
    }

    /// Prints what happened, if this is the only run.
    pub(super) fn trace(&self, what: fmt::Arguments<'_>) {
        if self.traces {
            println!("{:4}s {what}", self.clock.steady().millis() / 1000);
        }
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
        if self.dice.one_in(16) {
            self.watch_a_record();
        }
        if self.erases && self.dice.one_in(40) {
            self.erase();
        }
        self.misfortune();
    }

    /// What bridges, agents and the hub do by themselves.
    pub(super) fn work(&mut self, calm: bool) {
        self.clock.advance(Duration::from_secs(1));
        self.note_open_work_queries();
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
        for _ in 0..self.dice.below(3) {
            self.serve();
        }
        self.supervise();
        self.check_liveness_is_recorded();
        if self.dice.one_in(4) {
            self.reap_elsewhere();
        }
    }
}
