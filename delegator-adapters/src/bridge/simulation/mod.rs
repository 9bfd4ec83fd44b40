//! A deterministic simulation: an owner, the real ledger, watches, presence and relays, and pretend
//! agents, with everything between them unreliable. It checks R1 to R16 against what the agents
//! truly received, then heals and demands that everything closes.
//!
//! Start at `world`, which says whose turn it is. The other files fall into four groups:
//!
//! - The hub: `hub`, its `disk`, its `supervisor`, and the `wire` that leads to it.
//! - Its clients: the `owner` and their `watchers`; each bridge's `station` and `work_query`; and
//!   the pretend `agent`, with its `protocol`.
//! - The checks: `commit`, `saved`, `truth`, `liveness`, `stops` and `heal`.
//! - Chance and time: `dice`, `faults`, `clock` and `task`.
//!
//! `DELEGATOR_SIM_RUNS` sets the number of runs, and `DELEGATOR_SIM_SEED` the first one's seed. A
//! single run prints all that happens in it.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as the test may")]

mod agent;
mod clock;
mod commit;
mod dice;
mod disk;
mod faults;
mod heal;
mod hub;
mod liveness;
mod owner;
mod protocol;
mod saved;
mod station;
mod stops;
mod supervisor;
mod task;
mod truth;
mod watchers;
mod wire;
mod work_query;
mod world;

use std::collections::BTreeMap;

use delegator_core::Stage;

use self::world::World;

const RUNS_BY_DEFAULT: u64 = 300;
/// What so few runs would miss. An ending session refuses a revised request, or one for a secret, and the
/// terminal answers it.
const RARE_SEEDS: [u64; 2] = [8426, 17738];

/// What the runs must reach between them, beside every stage, or they prove little.
const SITUATIONS: &[&str] = &[
    "agent killed",
    "bridge killed",
    "bridge killed between claim and write",
    "hub killed after saving",
    "hub killed before saving",
    "partition",
    "reply lost",
    "request lost",
    "request repeated",
    "retry recognised",
    "revoked",
    "resumed",
    "forwarded",
    "cancel before the claim",
    "cancel after the claim",
    "uncertain settled by history",
    "append failed",
    "append in doubt, and not saved",
    "append in doubt, and saved",
    "hub stopped",
    "restarted from an old checkpoint",
    "commit shared",
    "secret written",
    "watcher woken",
    "bridge unreachable",
    "bridge live again",
    "dead bridge ended by the hub",
    "stop after a finished turn",
    "stop after a failed turn",
    "stop after a death",
    "action allowed by a person",
    "action allowed by the provider",
    "answered in the terminal",
    "reply lost the race",
    "history hid the winner",
    "erased",
];

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().expect("the setting is a whole number"))
}

/// Names the seed of a run that panics.
struct Running(u64);

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("replay with DELEGATOR_SIM_SEED={} DELEGATOR_SIM_RUNS=1", self.0);
        }
    }
}

fn run(seed: u64, traces: bool) -> World {
    let _running = Running(seed);
    let mut world = World::new(seed, traces);
    for _ in 0..100 + world.dice.below(500) {
        world.step();
    }
    world.heal();
    world
}

#[test]
fn no_run_breaks_a_rule() {
    let first = setting("DELEGATOR_SIM_SEED").unwrap_or(0);
    let runs = setting("DELEGATOR_SIM_RUNS").unwrap_or(RUNS_BY_DEFAULT);
    let mut reached = BTreeMap::<_, u64>::new();
    let mut entries = 0;
    let mut writes = 0;
    let rare = RARE_SEEDS.into_iter().filter(|_| runs == RUNS_BY_DEFAULT);
    for seed in (first..).take(runs as usize).chain(rare) {
        let world = run(seed, runs == 1);
        entries += world.saved.log.len();
        writes += world.truth.writes();
        world.reached.into_iter().for_each(|what| *reached.entry(what).or_default() += 1);
    }
    println!("{runs} runs, {entries} entries, {writes} native writes. Runs that reached each:");
    reached.iter().for_each(|(what, runs)| println!("{runs:8} {what}"));
    for what in Stage::ALL.iter().map(|stage| stage.as_str()).chain(SITUATIONS.iter().copied()) {
        assert!(runs < RUNS_BY_DEFAULT || reached.contains_key(what), "no run reached: {what}");
    }
}

#[test]
fn one_seed_replays_a_run() {
    assert_eq!(run(7, false).saved.log, run(7, false).saved.log);
    assert_ne!(run(7, false).saved.log, run(8, false).saved.log);
}
