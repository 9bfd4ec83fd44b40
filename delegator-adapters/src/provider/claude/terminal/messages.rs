//! Messages to a terminal session. Its inbox socket says nothing back, so the transcript is the only evidence.

use std::time::Duration;

use delegator_core::{Evidence, Fact, RecordId, Source, Timestamp};

use super::frames::Order;
use crate::provider::{
    claude::ids,
    shared::{outputs::Outputs, recent::Recent},
};

/// How long an idle Claude may take to save a message. The user's settings can have it hold or drop one.
const ROW_WAIT: Duration = Duration::from_secs(3);

/// By key.
#[derive(Default)]
pub(super) struct Messages(Recent<Sent>);

struct Sent {
    heading: String,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// With no row yet, though Claude has been idle since this time.
    Awaited(Option<Timestamp>),
    /// It has been called uncertain. A row may still come.
    Overdue,
    Accepted,
}

impl Messages {
    pub(super) fn send(&mut self, record: RecordId, session: &str, text: &str, out: &mut Outputs) {
        let key = record.to_string();
        self.0.insert(
            &key,
            Sent { heading: ids::heading(record), progress: Progress::Awaited(None) },
        );
        Order::Message { key, session: session.into(), text: text.into() }.give(out);
    }

    pub(super) fn any_awaited(&self) -> bool {
        self.0.values().any(|sent| matches!(sent.progress, Progress::Awaited(_)))
    }

    pub(super) fn unsent(&mut self, key: &str, why: String, out: &mut Outputs) {
        let evidence = Evidence::direct(Fact::NotWritten, why).seen_in(Source::Bridge);
        out.evidence(key, self.0.remove(key).map(|_| evidence));
    }

    /// A row with a prompt from a peer.
    pub(super) fn prompted(&mut self, prompt: &str, row: &str, out: &mut Outputs) {
        let is_it = |(_, sent): &(&String, &mut Sent)| {
            sent.progress != Progress::Accepted && ids::heads(&sent.heading, prompt)
        };
        if let Some((key, sent)) = self.0.iter_mut().find(is_it) {
            sent.progress = Progress::Accepted;
            out.direct(key, Fact::Accepted, format!("row {row} holds it, as a peer's message"));
        }
    }

    pub(super) fn pass_time(&mut self, is_in_turn: bool, now: Timestamp, out: &mut Outputs) {
        for (key, sent) in self.0.iter_mut() {
            match &mut sent.progress {
                Progress::Awaited(since) if is_in_turn => *since = None,
                Progress::Awaited(since) => {
                    if now.since(*since.get_or_insert(now)) >= ROW_WAIT {
                        sent.progress = Progress::Overdue;
                        out.direct(key, Fact::Aborted, "the transcript has no row for it yet; Claude may hold it, or have dropped it");
                    }
                }
                Progress::Overdue | Progress::Accepted => {}
            }
        }
    }

    pub(super) fn turn_ended(&mut self, end: &Evidence, out: &mut Outputs) {
        for (key, _) in self.0.iter().filter(|(_, sent)| sent.progress == Progress::Accepted) {
            out.evidence(key, [end.clone()]);
        }
        self.0.retain(|sent| sent.progress != Progress::Accepted);
    }
}
