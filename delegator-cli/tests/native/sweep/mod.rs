//! SIGKILL of the bridge, the hub or the agent around a delivery, judged by what the model got.
//!
//! `DELEGATOR_KILLS` is the number of kills for each agent, and `DELEGATOR_KILLS_SEED` picks them.
//! With `--nocapture` it prints each kill and the totals.

mod bridge;
mod plan;
mod tally;
mod trial;

use std::{
    env,
    panic::{AssertUnwindSafe, catch_unwind},
};

use self::{bridge::Bridge, plan::Plan, tally::Tally};
use crate::{rig::Rig, ui};

/// The first strikes a fresh session, and the others what recovery has left of it.
const KILLS_PER_SESSION: usize = 3;

#[test]
fn codex() {
    sweep("codex", false, 6);
}

#[test]
fn claude() {
    sweep("claude", false, 6);
}

#[test]
fn gemini() {
    sweep("gemini", false, 2);
}

#[test]
fn codex_in_its_terminal() {
    ui::offline(|| sweep("codex", true, 3));
}

#[test]
fn claude_in_its_terminal() {
    ui::offline(|| sweep("claude", true, 3));
}

fn sweep(agent: &'static str, has_ui: bool, default_kills: u64) {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().expect(name));
    let seed = number("DELEGATOR_KILLS_SEED", 1);
    let plans: Vec<_> = (0..number("DELEGATOR_KILLS", default_kills))
        .map(|number| Plan::draw(agent, seed, number))
        .collect();

    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    for plans in plans.chunks(KILLS_PER_SESSION) {
        let mut live = None;
        for plan in plans {
            // One failure must not hide the rest of a long run.
            let result = catch_unwind(AssertUnwindSafe(|| {
                let (run, rig) = live.get_or_insert_with(|| {
                    let rig = if has_ui { ui::rig(agent) } else { Rig::new(agent) };
                    (Bridge::start(&rig, has_ui), rig)
                });
                trial::run(rig, run, plan)
            }));
            if let Ok(result) = result {
                println!("{agent} {plan:?}: {result:?}");
                tally.add(plan, &result);
            } else {
                println!("{agent} {plan:?}: FAILED");
                failed.push(plan);
                live = None;
            }
        }
    }
    println!("{agent}, seed {seed}, {} kills, {} failed\n{tally}", plans.len(), failed.len());
    assert!(failed.is_empty(), "with seed {seed}: {failed:#?}");
}
