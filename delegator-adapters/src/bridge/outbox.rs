//! What a bridge has yet to record, in order, each under an id that every retry keeps (R10).

use std::collections::VecDeque;

use delegator_core::{Command, Evidence, Id, LaunchId, RecordId, Request, RequestKey};

/// Past this, what no receipt rests on is dropped rather than queued for an absent ledger.
const BACKLOG_MAX: usize = 10_000;
/// Past this, history waits apart, so that a talkative agent delays no question or claim.
const HISTORY_IN_LINE_MAX: usize = 16;
const HISTORY_WAITING_BYTES_MAX: usize = 16 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Job {
    Send(Request),
    /// Read the provider's history for a record, and then record `then`.
    ReadHistory {
        record: RecordId,
        then: Evidence,
    },
}

pub(super) struct Outbox {
    launch: LaunchId,
    minted: u64,
    jobs: VecDeque<Job>,
    /// What is sent only when there is nothing else, each with its size.
    later: VecDeque<(Command, usize)>,
    later_bytes: usize,
    /// History that there was no room for, and that is still to be recorded as a gap.
    dropped_bytes: u64,
}

impl Outbox {
    pub(super) fn new(launch: LaunchId) -> Self {
        Self {
            launch,
            minted: 0,
            jobs: VecDeque::new(),
            later: VecDeque::new(),
            later_bytes: 0,
            dropped_bytes: 0,
        }
    }

    /// An id that no other generation mints, drawn without randomness so that a run can be replayed.
    pub(super) fn mint(&mut self) -> Id {
        self.minted += 1;
        Id::derive(&[b"bridge", self.launch.0.as_bytes(), &self.minted.to_be_bytes()])
    }

    fn job(&mut self, command: Command) -> Job {
        // An ask and a claim carry their own ids.
        let keyed = !matches!(command, Command::Ask { .. } | Command::Claim { .. });
        self.minted += 1;
        Job::Send(Request {
            id: keyed.then(|| RequestKey::lossy(&self.minted.to_string())),
            command,
        })
    }

    pub(super) fn send(&mut self, command: Command) {
        let job = self.job(command);
        self.jobs.push_back(job);
    }

    pub(super) fn send_if_room(&mut self, command: Command) {
        if self.jobs.len() < BACKLOG_MAX {
            self.send(command);
        }
    }

    pub(super) fn capture(&mut self, command: Command, text_bytes: usize) {
        let bytes = text_bytes + size_of::<Command>();
        if self.later.is_empty() && self.jobs.len() < HISTORY_IN_LINE_MAX {
            self.send(command);
        } else if self.later_bytes + bytes <= HISTORY_WAITING_BYTES_MAX {
            self.later_bytes += bytes;
            self.later.push_back((command, bytes));
        } else {
            self.dropped_bytes += text_bytes as u64;
        }
    }

    /// Sends this after everything else, even what is queued later.
    pub(super) fn send_last(&mut self, command: Command) {
        self.later.push_back((command, 0));
        self.refill();
    }

    /// Only between jobs, once their results have queued whatever follows from them.
    pub(super) fn refill(&mut self) {
        if !self.jobs.is_empty() {
            return;
        }
        if let bytes @ 1.. = std::mem::take(&mut self.dropped_bytes) {
            self.send(Command::Gap { bytes });
        } else if let Some((command, bytes)) = self.later.pop_front() {
            self.later_bytes -= bytes;
            self.send(command);
        }
    }

    /// Only between jobs: the first one must stay first while it is under way.
    pub(super) fn send_next(&mut self, command: Command) {
        let job = self.job(command);
        self.jobs.push_front(job);
    }

    pub(super) fn read_history(&mut self, record: RecordId, then: Evidence) {
        self.jobs.push_back(Job::ReadHistory { record, then });
    }

    pub(super) fn first(&self) -> Option<&Job> {
        self.jobs.front()
    }

    pub(super) fn take_first(&mut self) -> Option<Job> {
        self.jobs.pop_front()
    }
}
