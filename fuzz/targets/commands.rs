//! Sequences of commands, messages included: whatever the core saves must pass the checker.
#![no_main]

use delegator_core::{State, testing::Scenario};
use delegator_fuzz::{seed, story_bytes};

/// Two hundred commands. Longer stories are slower, and reach nothing more.
const STORY_BYTES_MAX: usize = 4000;

libfuzzer_sys::fuzz_target!(
    init: seed((0..32).map(story_bytes)),
    |input: &[u8]| {
        let story = Scenario::improvise(&input[..input.len().min(STORY_BYTES_MAX)]);
        story.verify().unwrap();
        let mut replayed = State::default();
        story.log().iter().for_each(|entry| replayed.apply(entry));
        assert_eq!(&replayed, story.state());
    }
);
