//! Deciding on the working set equals deciding on the whole state.

use delegator_core::{
    Command, EndCause, Entry, Exiting, Halt, Key, Lookup, Query, Refusal, Session, State,
    WorkingSet,
    testing::{Attempt, commands, seeded},
};
use proptest::{prelude::*, sample::Index};

use crate::scene::{owner, resuming, started, stops};

/// The entries that a store would give for this lookup.
pub(crate) fn filed(log: &[Entry], lookup: &Lookup) -> Vec<Entry> {
    let Lookup::Filed { key, span } = *lookup else { return Vec::new() };
    let within = |entry: &&Entry| span.after < entry.seq && entry.seq < span.before;
    let is_filed = |entry: &&Entry| match key {
        // The same, but without deriving every topic of every entry.
        Key::Subject(id) => entry.event.subject() == Some(id),
        _ => entry.keys().any(|filed| filed == key),
    };
    let mut filed: Vec<_> = log.iter().filter(within).filter(is_filed).cloned().collect();
    filed.drain(..if span.newest { filed.len().saturating_sub(span.limit) } else { 0 });
    filed.truncate(span.limit);
    filed
}

fn supply(set: &mut WorkingSet, log: &[Entry], lookup: Lookup) {
    match lookup {
        Lookup::Filed { key, span } => set.supply(key, span, filed(log, &lookup)),
        Lookup::Prefix { prefix, limit } => {
            let ids = log.iter().filter_map(|entry| entry.event.subject());
            let ids: std::collections::BTreeSet<_> =
                ids.filter(|id| (prefix.first()..=prefix.last()).contains(id)).collect();
            set.supply_ids(&prefix, ids.into_iter().take(limit).collect());
        }
    }
}

pub(crate) fn resolve<T>(
    set: &mut WorkingSet,
    log: &[Entry],
    call: impl Fn(&WorkingSet) -> Result<T, Halt>,
) -> Result<T, Refusal> {
    for _ in 0..10_000 {
        match call(set) {
            Ok(value) => return Ok(value),
            Err(Halt::Refused(refusal)) => return Err(refusal),
            Err(Halt::Needs(lookup)) => supply(set, log, lookup),
        }
    }
    panic!("the lookups never end");
}

/// Starts from a checkpoint, as a ledger does.
pub(crate) fn caught_up(mut set: WorkingSet, log: &[Entry]) -> WorkingSet {
    log[set.state().head() as usize..].iter().for_each(|entry| set.catch_up(entry));
    while let Some(lookup) = set.unsettled() {
        supply(&mut set, log, lookup);
        set.trim();
    }
    set.trim();
    set
}

#[derive(Default)]
struct Pair {
    whole: State,
    set: WorkingSet,
    log: Vec<Entry>,
}

impl Pair {
    /// Plays on both, trimming after every `batch` commands, as group commit does.
    fn play(&mut self, story: &[Attempt], batch: usize) {
        let Self { whole, set, log } = self;
        for batch in story.chunks(batch) {
            let stored = log.len();
            for Attempt { caller, request, at, .. } in batch {
                let expected = whole.execute(caller, request.clone(), *at);
                let decision = resolve(set, &log[..stored], |set| set.decide(caller, request, *at));
                let result = decision.map(|decision| {
                    decision.entries().iter().for_each(|entry| set.apply(entry));
                    log.extend_from_slice(decision.entries());
                    let outcome = resolve(set, &log[..stored], |set| set.outcome(&decision, *at));
                    (decision, outcome.unwrap())
                });
                assert_eq!(result, expected, "{request:?}");
            }
            set.trim();
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn across_a_restart_from_any_checkpoint(
        story in commands(120),
        cuts in any::<[Index; 2]>(),
        batch in 1..5_usize,
    ) {
        let mut cuts = cuts.map(|cut| cut.index(story.len() + 1));
        cuts.sort_unstable();
        let mut pair = Pair::default();
        pair.play(&story[..cuts[0]], batch);
        let checkpoint = serde_json::to_string(&pair.set).unwrap();
        pair.play(&story[cuts[0]..cuts[1]], batch);

        let restarted = caught_up(serde_json::from_str(&checkpoint).unwrap(), &pair.log);
        assert_eq!(restarted.state(), pair.set.state());
        assert_eq!(caught_up(WorkingSet::default(), &pair.log).state(), pair.set.state());
        pair.set = restarted;
        pair.play(&story[cuts[1]..], batch);
    }

    #[test]
    fn queries_see_the_same(story in commands(80)) {
        let mut pair = Pair::default();
        pair.play(&story, 1);
        let mut whole = WorkingSet::default();
        pair.log.iter().for_each(|entry| whole.apply(entry));
        let last = story.last().unwrap();
        let mut queries = crate::json::queries();
        queries.extend(pair.whole.records().take(4).map(|record| Query::Record { id: record.id }));
        for query in &queries {
            for caller in [&owner(), &last.caller] {
                let [partial, whole] = [&mut pair.set, &mut whole]
                    .map(|set| resolve(set, &pair.log, |set| set.query(caller, query, last.at)));
                assert_eq!(partial, whole, "{query:?}");
                pair.set.trim();
            }
        }
    }

    #[test]
    fn memory_holds_open_things_and_stops_alone(story in commands(80)) {
        let mut pair = Pair::default();
        pair.play(&story, 3);
        assert!(pair.set.state().records().eq(pair.whole.records().filter(|record| record.open)));
        let stopped = stops(&pair.log, story.last().unwrap().at);
        let is_kept = |session: &&Session| {
            session.is_open() || stopped.iter().any(|stop| stop.session.id == session.id)
        };
        assert!(pair.set.state().sessions().eq(pair.whole.sessions().filter(is_kept)));
    }
}

#[test]
fn a_session_that_was_kept_for_its_stop_and_then_resumed_is_open_after_a_restart() {
    for cause in EndCause::ALL {
        let (mut scene, ada) = started();
        scene.given(&ada.bridge, Command::ExitWithCause(Exiting::new(*cause, "gone")));
        let checkpoint = caught_up(WorkingSet::default(), scene.log());
        scene.begin(resuming(&ada)).unwrap();
        let restarted = caught_up(checkpoint, scene.log());
        assert!(restarted.state().sessions().eq(scene.state().sessions()), "{cause}");
    }
}
