//! What a bridge has yet to record, in order, each under an id that every retry keeps (R10).

use std::{collections::VecDeque, mem::discriminant};

use delegator_core::{
    Command, Evidence, Id, LaunchId, News, RecordId, Request, RequestKey, Skipping,
};

use super::lines::LINE_BYTES_MAX;

/// Past this, what no receipt rests on is dropped rather than queued for an absent ledger.
const BACKLOG_MAX: usize = 10_000;
/// Past this, history waits apart, so that a talkative agent delays no question or claim.
const HISTORY_IN_LINE_MAX: usize = 16;
/// Past this, the agent's output is left unread while the ledger catches up, so that none is lost.
const HISTORY_BEHIND_BYTES: usize = 16 * 1024 * 1024;
/// Past this, which only a ledger that is out of reach lets happen, a gap takes the place of history.
const HISTORY_WAITING_BYTES_MAX: usize = HISTORY_BEHIND_BYTES + 2 * LINE_BYTES_MAX;
/// Once history no longer fits, the end of the queue holds a gap and the latest status of each kind.
/// This is more than there are of those.
const OVERFLOW_MAX: usize = 12;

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
}

impl Outbox {
    pub(super) fn new(launch: LaunchId) -> Self {
        Self { launch, minted: 0, jobs: VecDeque::new(), later: VecDeque::new(), later_bytes: 0 }
    }

    /// An id that no other generation mints, drawn without randomness so that a run can be replayed.
    pub(super) fn mint(&mut self) -> Id {
        self.minted += 1;
        Id::derive(&[b"bridge", self.launch.0.as_bytes(), &self.minted.to_be_bytes()])
    }

    fn job(&mut self, command: Command) -> Job {
        // An ask and a claim carry their own ids.
        let keyed = !matches!(
            command,
            Command::Ask { .. } | Command::AskPermission(_) | Command::Claim { .. }
        );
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

    /// Queues a piece of history, or a gap in it, behind the history before it.
    pub(super) fn capture(&mut self, command: Command, text_bytes: usize) {
        let bytes = text_bytes + size_of::<Command>();
        if self.later.is_empty() && self.jobs.len() < HISTORY_IN_LINE_MAX {
            self.send(command);
        } else if self.later_bytes + bytes <= HISTORY_WAITING_BYTES_MAX {
            self.later_bytes += bytes;
            self.later.push_back((command, bytes));
        } else {
            self.skip(text_bytes);
        }
    }

    /// Queues a status behind the history before it, so that a turn never ends before its last words.
    /// It is never dropped, except for a later one of its kind (R14).
    pub(super) fn status(&mut self, command: Command, text_bytes: usize) {
        if self.later.is_empty() && self.jobs.len() < BACKLOG_MAX {
            return self.send(command);
        }
        let bytes = text_bytes + size_of::<Command>();
        if self.later_bytes + bytes > HISTORY_WAITING_BYTES_MAX
            && let Some(at) = self.in_overflow(|queued| is_same_kind(queued, &command))
            && let Some((outdated, its_bytes)) = self.later.remove(at)
        {
            self.later_bytes -= its_bytes;
            if matches!(outdated, Command::Tell(told) if matches!(told.news, News::TurnEnded(_))) {
                self.skip(0);
            }
        }
        self.later_bytes += bytes;
        self.later.push_back((command, bytes));
    }

    fn skip(&mut self, bytes: usize) {
        let gap = self.in_overflow(|queued| matches!(queued, Command::SkipHistory(_)));
        if let Some((Command::SkipHistory(skipped), _)) = gap.map(|at| &mut self.later[at]) {
            skipped.texts += 1;
            skipped.bytes += bytes as u64;
        } else {
            self.later.push_back((Command::SkipHistory(Skipping::new(1, bytes as u64)), 0));
        }
    }

    fn in_overflow(&self, suits: impl Fn(&Command) -> bool) -> Option<usize> {
        (0..self.later.len()).rev().take(OVERFLOW_MAX).find(|at| suits(&self.later[*at].0))
    }

    pub(super) fn is_behind(&self) -> bool {
        self.later_bytes >= HISTORY_BEHIND_BYTES
    }

    /// Sends this after everything else, even what is queued later.
    pub(super) fn send_last(&mut self, command: Command) {
        self.later.push_back((command, 0));
        self.refill();
    }

    /// Only between jobs, once their results have queued whatever follows from them.
    pub(super) fn refill(&mut self) {
        if self.jobs.is_empty()
            && let Some((command, bytes)) = self.later.pop_front()
        {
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

fn is_same_kind(one: &Command, other: &Command) -> bool {
    match (one, other) {
        (Command::Tell(one), Command::Tell(other)) => {
            discriminant(&one.news) == discriminant(&other.news)
        }
        _ => discriminant(one) == discriminant(other),
    }
}
