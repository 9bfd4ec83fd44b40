//! A commit that is said not to affect a view leaves that view as it was.

use std::cell::Cell;

use delegator_core::{
    Interest, Listed, Listing, Query, WorkingSet,
    testing::{Attempt, commands, seeded},
};
use proptest::test_runner::TestRunner;

use crate::scene::*;

#[test]
fn no_watcher_sleeps_through_a_change_and_most_commits_wake_none() {
    let (woken, spared) = (Cell::new(0), Cell::new(0));
    let check = |story: Vec<Attempt>| {
        let mut set = WorkingSet::default();
        walk(&story, |moment| {
            let Ok((decision, _)) = moment.result else { return };
            let records =
                moment.before.records().take(6).map(|record| Query::Record { id: record.id });
            let queries: Vec<_> =
                records.chain([Query::Inbox, Query::List(Listing::of(Listed::Queue))]).collect();
            let look =
                |set: &WorkingSet, query| set.query(&owner(), query, moment.attempt.at).unwrap();
            let before: Vec<_> = queries.iter().map(|query| look(&set, query)).collect();
            decision.entries().iter().for_each(|entry| set.apply(entry));
            let touched = set.touches(decision.entries());
            for (query, before) in queries.iter().zip(before) {
                if touched.affects(&Interest::of(&before)) {
                    woken.set(woken.get() + 1);
                } else {
                    assert_eq!(look(&set, query), before, "{:?}", decision.entries());
                    spared.set(spared.get() + 1);
                }
            }
        });
        Ok(())
    };
    TestRunner::new(seeded(48)).run(&commands(160), check).unwrap();
    assert!(spared.get() > woken.get() && woken.get() > 0, "{spared:?}, {woken:?}");
}
