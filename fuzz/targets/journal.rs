//! The journal's reader and the export's, on any bytes.
#![no_main]

use delegator_fuzz::{seed, stories};
use delegator_store::testing::fuzz;

libfuzzer_sys::fuzz_target!(
    init: seed(stories().zip(1..).map(|(story, count)| fuzz::journal_of(&story.log()[..count]))),
    |input: &[u8]| {
        fuzz::journal(input);
        fuzz::export(input);
    }
);
