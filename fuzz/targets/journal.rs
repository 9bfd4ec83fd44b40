//! The readers of a journal, of one frame and of an export, and the import, on any bytes.
#![no_main]

use delegator_fuzz::{seed, stories};
use delegator_store::testing::fuzz;

/// It has erased texts, which the stories' logs lack.
const EXPORT: &str = include_str!("../../delegator-store/tests/formats/2/export.jsonl");

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    let journals =
        stories().zip(1..).map(|(story, count)| fuzz::mixed_journal_of(&story.log()[..4 * count]));
    let exports = [1, 12, 40]
        .map(|count| EXPORT.split_inclusive('\n').take(count).collect::<String>().into_bytes());
    journals.chain(exports).chain(
        stories().flat_map(|story| story.log().iter().map(fuzz::frame_seed).collect::<Vec<_>>()),
    )
}

libfuzzer_sys::fuzz_target!(
    init: seed(seeds()),
    |input: &[u8]| {
        fuzz::journal(input);
        fuzz::frame(input);
        fuzz::export(input);
    }
);
