//! Transcripts with frames lost, repeated or damaged.

use delegator_adapters::provider::{Acp, Agent, Claude, Codex};
use delegator_core::{Reply, Stage};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::{
    desk::{ALLOW, answer},
    transcript::{Player, load},
};

/// Replaces the value that a walk of `path` ends at.
fn damage(value: &mut Value, path: &[Index], with: Value) {
    let children: Vec<_> = match value {
        Value::Array(values) => values.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    let count = children.len();
    match path.split_first().filter(|_| count > 0) {
        Some((step, rest)) => {
            damage(
                children.into_iter().nth(step.index(count)).expect("it is in range"),
                rest,
                with,
            );
        }
        None => *value = with,
    }
}

fn session(number: usize) -> (&'static dyn Agent, &'static str, Reply) {
    match number {
        0 => (&Codex, "question_plan", answer(&["Never echoed", "x"])),
        1 => (&Claude, "question_answered", answer(&["Never echoed"])),
        2 => (&Codex, "mcp_elicitation", ALLOW),
        3 => (&Codex, "file_change_accept", ALLOW),
        4 => (&Claude, "subagent_default", ALLOW),
        5 => (&Acp, "claude-elicitation", answer(&["Blue"])),
        _ => (&Acp, "opencode-permission-twice", ALLOW),
    }
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_damage_panics_or_completes_an_answer_that_was_not_echoed(
        number in 0..7_usize,
        faults in prop::collection::vec(
            (
                any::<Index>(),
                any::<bool>(),
                prop::collection::vec(any::<Index>(), 0..6),
                select(vec![Value::Null, json!(""), json!("a/b"), json!(-1), json!([]), json!([{}]), json!({}), json!(true)]),
            ),
            1..8,
        ),
    ) {
        let (agent, name, reply) = session(number);
        let mut frames = load(agent, name);
        for (at, repeat, path, with) in faults {
            let at = at.index(frames.len());
            match &mut frames[at] {
                (true, _) if repeat => frames.push(frames[at].clone()),
                (true, frame) => damage(frame, &path, with),
                (false, _) => {}
            }
        }
        let mut player = Player::new(agent, &[reply]);
        frames.iter().for_each(|(from_agent, frame)| player.step(*from_agent, frame));
        player.desk.with(|codec| codec.read("{\"torn"));
        if number < 2 {
            prop_assert!(player.desk.asked().iter().all(|slip| slip.delivery.stage != Stage::Completed));
        }
    }
}
