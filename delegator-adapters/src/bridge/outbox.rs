//! What a bridge has yet to record, in order, each under an id that every retry keeps (R10).

use std::collections::VecDeque;

use delegator_core::{Command, Evidence, Id, LaunchId, RecordId, Request, RequestKey};

/// Past this, what no receipt rests on is dropped rather than queued for an absent ledger.
const BACKLOG_MAX: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Errand {
    Send(Request),
    /// Read the provider's history for a record, and then record `then`.
    Consult {
        record: RecordId,
        then: Evidence,
    },
}

pub(super) struct Outbox {
    launch: LaunchId,
    minted: u64,
    errands: VecDeque<Errand>,
}

impl Outbox {
    pub(super) fn new(launch: LaunchId) -> Self {
        Self { launch, minted: 0, errands: VecDeque::new() }
    }

    /// An id that no other generation mints, drawn without randomness so that a run can be replayed.
    pub(super) fn mint(&mut self) -> Id {
        self.minted += 1;
        Id::derive(&[b"bridge", self.launch.0.as_bytes(), &self.minted.to_be_bytes()])
    }

    fn errand(&mut self, command: Command) -> Errand {
        // An ask and a claim carry their own ids.
        let keyed = !matches!(command, Command::Ask { .. } | Command::Claim { .. });
        self.minted += 1;
        Errand::Send(Request {
            id: keyed.then(|| RequestKey::lossy(&self.minted.to_string())),
            command,
        })
    }

    pub(super) fn send(&mut self, command: Command) {
        let errand = self.errand(command);
        self.errands.push_back(errand);
    }

    pub(super) fn send_if_room(&mut self, command: Command) {
        if self.errands.len() < BACKLOG_MAX {
            self.send(command);
        }
    }

    /// Only between errands: the first one must stay first while it is under way.
    pub(super) fn send_next(&mut self, command: Command) {
        let errand = self.errand(command);
        self.errands.push_front(errand);
    }

    pub(super) fn consult(&mut self, record: RecordId, then: Evidence) {
        self.errands.push_back(Errand::Consult { record, then });
    }

    pub(super) fn first(&self) -> Option<&Errand> {
        self.errands.front()
    }

    pub(super) fn take_first(&mut self) -> Option<Errand> {
        self.errands.pop_front()
    }
}
