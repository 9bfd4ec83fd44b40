//! What a seed decides about one kill.

use std::time::Duration;

use delegator_core::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Victim {
    Bridge,
    Agent,
    Hub,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delivery {
    Answer,
    Allow,
    Deny,
    Wake,
}

/// What the delay counts from. Unlike a delay alone, this keeps its aim on a busy machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    CommandStarted,
    Saved,
    Claimed,
    Acknowledged,
    ModelAsked,
    /// The same, but the model withholds its response until the kill, as a slow one would.
    ModelThinking,
}

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) number: u64,
    pub(super) victim: Victim,
    pub(super) delivery: Delivery,
    pub(super) after: Moment,
    pub(super) delay: Duration,
}

impl Plan {
    pub(super) fn draw(agent: &str, seed: u64, number: u64) -> Self {
        use {Delivery::*, Moment::*, Victim::*};
        let dice = Id::derive(&[agent.as_bytes(), &seed.to_be_bytes(), &number.to_be_bytes()]);
        let dice = dice.as_bytes();
        let deliveries: &[_] = match agent {
            "gemini" => &[Allow, Allow, Deny, Wake],
            _ => &[Answer, Answer, Answer, Answer, Answer, Allow, Deny, Wake],
        };
        // Each with the longest delay in milliseconds, which reaches past the next moment.
        let moments = [
            (CommandStarted, 30),
            (Saved, 2),
            (Saved, 8),
            (Claimed, 4),
            (Claimed, 30),
            (Acknowledged, 60),
            (ModelAsked, 150),
            (ModelThinking, 800),
        ];
        let (after, longest) = pick(&moments, dice[0]);
        Self {
            number,
            victim: pick(&[Bridge, Agent, Hub, Bridge, Agent], dice[1]),
            delivery: pick(deliveries, dice[2]),
            after,
            // Squared, so that short delays are the common ones.
            delay: Duration::from_micros(
                longest * 1000 * u64::from(dice[3]).pow(2) / 255_u64.pow(2),
            ),
        }
    }

    /// Words that reach the model through this delivery alone.
    pub(super) fn marker(&self) -> String {
        format!("marker-{}-end", self.number)
    }
}

fn pick<T: Copy>(choices: &[T], die: u8) -> T {
    choices[usize::from(die) % choices.len()]
}
