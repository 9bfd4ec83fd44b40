//! The owner's watchers of single records, such as an open page or a command that waits.
//!
//! The ledger wakes only the watchers that a commit may concern. A record's view also shows its
//! session, so it can change with no event of its own, even after the record has closed.

use delegator_core::{Query, RecordId, Rule::R12, testing::Scenario};

use super::{
    hub::{Hub, Watch},
    truth::demand,
    world::World,
};

const WATCHERS_MAX: usize = 2;

pub(super) struct Watcher {
    record: RecordId,
    /// The fingerprint of the view that it sleeps on.
    known: String,
    watch: Watch,
}

fn fingerprint_now(hub: &mut Hub, id: RecordId) -> String {
    hub.read(Scenario::owner(), Query::Record { id }).fingerprint()
}

impl World {
    /// The owner begins to watch some record, in place of an earlier one if there are enough.
    pub(super) fn watch_a_record(&mut self) {
        if self.watchers.len() == WATCHERS_MAX {
            let watcher = self.watchers.remove(0);
            self.end_watch(watcher);
        }
        let Some(hub) = &mut self.hub else { return };
        let records = self.saved.state.records().map(|record| record.id);
        let Some(id) = self.dice.pick(records) else { return };
        let known = fingerprint_now(hub, id);
        let mut watch = hub.watch(Scenario::owner(), Query::Record { id }, Some(known.clone()));
        assert!(hub.run(&mut watch).is_none(), "a watcher was given the view that it knew");
        self.watchers.push(Watcher { record: id, known, watch });
    }

    /// A watcher must have been given a new view, or else still know the present one.
    fn end_watch(&mut self, mut watcher: Watcher) {
        let hub = self.hub.as_mut().expect("watchers end with their hub");
        if let Some(view) = hub.run(&mut watcher.watch) {
            let is_new = view.unwrap().fingerprint() != watcher.known;
            assert!(is_new, "a watcher was given the view that it knew");
            self.reached.insert("watcher woken");
        } else {
            let is_unchanged = fingerprint_now(hub, watcher.record) == watcher.known;
            demand(is_unchanged, R12, "a watcher sleeps on a record whose view has changed");
        }
    }
}
