//! For testing what you build on the core: a fixture, examples, and [mod@proptest] strategies.
//!
//! ```
//! use delegator_core::{Answer, Command, Stage, testing::{self, Scenario}};
//!
//! let mut scenario = Scenario::default();
//! let agent = scenario.start("builder");
//! let record = scenario.ask(&agent, testing::question());
//!
//! scenario.when(&Scenario::owner(), Command::Answer { record, revision: None, answer: Answer::of(["Postgres"]) })?;
//!
//! assert_eq!(scenario.stages(record), [Stage::Pending, Stage::Answered]);
//! scenario.verify()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod examples;
mod improvise;
mod scenario;

pub use examples::{identity, permission, question, secret_question};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
pub use scenario::{Attempt, Running, Scenario};

use self::improvise::DICE_BYTES;
use crate::{
    command::Command,
    model::{
        evidence::{Basis, Evidence, Fact, Source},
        permission::ActionOutcome,
        stage::Stage,
    },
    reconcile::{Delivery, judge},
};

/// Settings for a property test that tries the same `cases` on every run, and writes no file.
/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` still override them inside `proptest!`.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Any fact, on any basis, from any source.
pub fn evidence() -> impl Strategy<Value = Evidence> {
    (select(Fact::ALL), select(Basis::ALL), select(Source::ALL)).prop_map(
        |(fact, basis, source)| Evidence { fact, basis, source, detail: "a frame".into() },
    )
}

/// A claimed delivery that some evidence, and perhaps its generation's end, has led to.
pub fn delivery() -> impl Strategy<Value = Delivery> {
    (vec(evidence(), 0..4), any::<bool>(), 0..3).prop_map(|(earlier, denied, end)| {
        let first = Delivery { denied, outcome: ActionOutcome::Unknown, ..Delivery::submitted() };
        let now = earlier.iter().fold(first, |now, evidence| now.after(judge(&now, evidence)));
        let stage = if now.open && end > 0 { Stage::Uncertain } else { now.stage };
        Delivery { stage, ended: end > 0, exited: end > 1, ..now }
    })
}

/// A story of up to `length` commands, after those that start its first agent. Most follow on from
/// the earlier ones; the rest come too early, too late, twice, or from the wrong caller.
pub fn commands(length: usize) -> impl Strategy<Value = Vec<Attempt>> {
    vec(any::<[u8; DICE_BYTES]>(), 0..=length)
        .prop_map(|dice| Scenario::improvise(dice.as_flattened()).attempts().to_vec())
}

/// Any kind of command, as some story would give it.
pub fn command() -> impl Strategy<Value = Command> {
    commands(12)
        .prop_filter_map("a story is never empty", |mut story| Some(story.pop()?.request.command))
}
