//! Which record each native key stands for, and whether it has had its one write (R3).

use std::collections::VecDeque;

use delegator_core::{ClaimId, NativeRequest, RecordId, Stage};

/// Requests of one agent that may wait for a reply at once. Further ones are refused natively.
const REQUESTS_WAITING_MAX: usize = 128;
/// The same, with those that have had their reply. Some stay open until a long turn ends.
const REQUESTS_OPEN_MAX: usize = 1024;
/// Settled records that are remembered, so that late evidence still finds them.
const SETTLED_KEPT: usize = 256;
/// Evidence recorded for one record. An agent that repeats itself cannot fill the log.
pub(super) const EVIDENCE_MAX: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Write {
    NotYet,
    Claiming,
    /// It ended while its claim was under way, so that claim must write nothing.
    Doomed,
    /// It was written, or given up for good. Nothing is ever written for it again.
    Spent,
}

pub(super) struct Tracked {
    pub(super) record: RecordId,
    pub(super) key: String,
    /// None for a message, and once it is settled.
    pub(super) request: Option<NativeRequest>,
    pub(super) is_message: bool,
    pub(super) write: Write,
    /// The same in every round, so that a try which arrives late is still this bridge's own.
    pub(super) claim: Option<ClaimId>,
    /// The last round that was claimed, so that an out-of-date list of work causes no second try.
    pub(super) round: Option<usize>,
    pub(super) stage: Option<Stage>,
    pub(super) settled: bool,
    pub(super) evidence: usize,
}

#[derive(Default)]
pub(super) struct Tracker(VecDeque<Tracked>);

impl Tracker {
    pub(super) fn track(&mut self, record: RecordId, key: String, request: Option<NativeRequest>) {
        if self.0.iter().filter(|tracked| tracked.settled).count() >= SETTLED_KEPT
            && let Some(oldest) = self.0.iter().position(|tracked| tracked.settled)
        {
            self.0.remove(oldest);
        }
        let is_message = request.is_none();
        self.0.push_back(Tracked {
            record,
            key,
            request,
            is_message,
            write: Write::NotYet,
            claim: None,
            round: None,
            stage: None,
            settled: false,
            evidence: 0,
        });
    }

    /// The latest record with this key.
    pub(super) fn by_key(&mut self, key: &str) -> Option<&mut Tracked> {
        self.0.iter_mut().rfind(|tracked| tracked.key == key)
    }

    pub(super) fn by_record(&mut self, record: RecordId) -> Option<&mut Tracked> {
        self.0.iter_mut().rfind(|tracked| tracked.record == record)
    }

    /// Why there is no room for another request, if there is none.
    pub(super) fn crowding(&self) -> Option<String> {
        let open = || self.0.iter().filter(|tracked| !tracked.settled && !tracked.is_message);
        if open().filter(|tracked| tracked.write != Write::Spent).count() >= REQUESTS_WAITING_MAX {
            return Some(format!("the agent already has {REQUESTS_WAITING_MAX} requests waiting"));
        }
        let is_full = open().count() >= REQUESTS_OPEN_MAX;
        is_full.then(|| format!("the agent already has {REQUESTS_OPEN_MAX} requests open"))
    }

    pub(super) fn is_claiming_message(&self) -> bool {
        self.0.iter().any(|tracked| tracked.is_message && tracked.write == Write::Claiming)
    }

    pub(super) fn awaits_anything(&self) -> bool {
        self.0.iter().any(|tracked| !tracked.settled)
    }
}

impl Tracked {
    pub(super) fn settle(&mut self) {
        (self.settled, self.request) = (true, None);
    }
}
