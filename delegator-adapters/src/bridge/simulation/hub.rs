//! The hub's process: the real `Ledger`, whose writer runs only when the simulation polls it.

use std::sync::mpsc;

use delegator_core::{Caller, Outcome, Query, Request, Rule, View};
use delegator_store::{Ledger, LedgerError};

use super::{
    clock::Clock, disk::Disk, supervisor::Supervisor, task::Task, truth::demand, world::World,
};

/// A query that the ledger answers once its view is not the one that the caller knows.
pub(super) type Watch = Task<Result<View, LedgerError>>;

/// Dropping it is a kill: the writer is never polled again, so it closes and checkpoints nothing.
pub(super) struct Hub {
    ledger: Ledger,
    writer: Task<()>,
    pub(super) supervisor: Supervisor,
}

impl Hub {
    fn open(disk: Disk, clock: Clock) -> Self {
        let (spawn, spawned) = mpsc::channel();
        let builder = Ledger::builder()
            .clock(move || clock.wall())
            .spawn_with(move |writer| spawn.send(writer).unwrap());
        // The first poll hands over the writer, and then waits for it to read the store.
        let mut opening = Task::new(builder.open(disk));
        opening.poll();
        let mut writer = Task::new(spawned.try_recv().unwrap());
        writer.poll();
        let ledger = opening.poll().expect("the writer has read the store").unwrap();
        Self { supervisor: Supervisor::new(&ledger), ledger, writer }
    }

    /// Runs a call and the writer in turn, until the call has its result or both are waiting.
    pub(super) fn run<T>(&mut self, call: &mut Task<T>) -> Option<T> {
        while call.is_woken() {
            if let Some(result) = call.poll() {
                return Some(result);
            }
            self.writer.poll();
        }
        None
    }

    /// Queues all the requests before the writer runs, so that they can share a commit. A request
    /// has no reply if the writer is stuck in an append.
    pub(super) fn execute(
        &mut self,
        requests: &[(Caller, Request)],
    ) -> Vec<Option<Result<Outcome, LedgerError>>> {
        let mut calls = Vec::new();
        for (caller, request) in requests.iter().cloned() {
            let ledger = self.ledger.clone();
            let mut call = Task::new(async move { ledger.execute(&caller, request).await });
            call.poll();
            calls.push(call);
        }
        self.writer.poll();
        calls.iter_mut().map(Task::poll).collect()
    }

    /// What a link does for `watch`. With no known fingerprint, the view is given at once.
    pub(super) fn watch(&self, caller: Caller, query: Query, known: Option<String>) -> Watch {
        let ledger = self.ledger.clone();
        Task::new(async move {
            match known {
                Some(known) => ledger.changed(&caller, query, &known).await,
                None => ledger.query(&caller, query).await,
            }
        })
    }

    pub(super) fn read(&mut self, caller: Caller, query: Query) -> View {
        let mut call = self.watch(caller, query, None);
        self.run(&mut call).expect("a plain query does not wait").unwrap()
    }

    fn close(&mut self) {
        let ledger = self.ledger.clone();
        let mut call = Task::new(async move { ledger.close().await });
        self.run(&mut call).expect("a close does not wait").unwrap();
    }
}

impl World {
    /// Starts the hub, unless it is running, from the log and whatever checkpoint is on its disk.
    pub(super) fn start_hub(&mut self) {
        if self.hub.is_some() {
            return;
        }
        self.trace(format_args!("the hub starts"));
        let hub = Hub::open(self.disk.reopen(), self.clock.clone());
        let is_whole = hub.ledger.head().seq == self.saved.state.head();
        demand(is_whole, Rule::R12, "the ledger opens at another position than was saved");
        self.saved.check_replay();
        self.hub = Some(hub);
        self.hub_untroubled_since = self.clock.steady();
        if let Some(position) = self.checkpoint_position {
            let is_old = position < self.saved.state.head();
            self.reached.extend(is_old.then_some("restarted from an old checkpoint"));
        }
        self.expect_running_bridges();
    }

    /// Stops the hub cleanly, which is when a log as short as these gets a checkpoint.
    pub(super) fn stop_hub(&mut self) {
        let Some(hub) = &mut self.hub else { return };
        hub.close();
        self.checkpoint_position = Some(self.saved.state.head());
        self.drop_hub();
    }

    /// The hub's process is gone, with every open query and most of the requests on their way.
    pub(super) fn drop_hub(&mut self) {
        self.hub = None;
        self.wire.retain(|_| self.dice.one_in(4));
        self.watchers.clear();
        for station in &mut self.stations {
            station.work_query.disconnect();
        }
    }
}
