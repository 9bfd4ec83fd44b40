//! The event decoder, and all that an audit does with an entry that decodes.
#![no_main]

use std::sync::LazyLock;

use delegator_core::{Checker, Entry, RecordId, RowCollector, Selector, State};
use delegator_fuzz::{seed, stories};

/// A log's worth of subjects, for the entry to be about.
static BEFORE: LazyLock<(State, Checker)> = LazyLock::new(|| {
    let (story, mut checker) = (stories().next().unwrap(), Checker::default());
    story.log().iter().for_each(|entry| checker.check(entry).unwrap());
    (story.state().clone(), checker)
});

libfuzzer_sys::fuzz_target!(
    init: seed(stories().flat_map(|story| story.log().to_vec()).map(|entry| postcard::to_allocvec(&entry).unwrap())),
    |input: &[u8]| {
        let Some(entry) = delegator_store::testing::fuzz::entry(input) else { return };
        let json = serde_json::to_string(&entry).unwrap();
        assert_eq!(serde_json::from_str::<Entry>(&json).unwrap(), entry);
        entry.keys().for_each(drop);

        let (mut state, mut checker) = BEFORE.clone();
        let mut selector = entry.event.subject().map_or(Selector::text("some text").unwrap(), |id| Selector::record(RecordId(id)));
        let mut collector = RowCollector::default();
        for _ in 0..2 {
            let entry = Entry { seq: state.head() + 1, ..entry.clone() };
            let _ = checker.check(&entry);
            state.apply(&entry);
            selector.take(entry.clone(), true);
            collector.take(&entry, true);
        }
        drop((selector.finish(), collector.finish()));
    }
);
