//! Whether an agent's last words have been erased. Its bridge still has them, and would bring them back
//! into the log as the context of the next request, or as the words that the turn ends with (R16).

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    event::{Entry, Event, SessionChange},
    id::SessionId,
    model::session::Status,
};

/// For each open session whose agent has spoken: the position of its last words, or none if they are erased.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LastWords(BTreeMap<SessionId, Option<u64>>);

impl LastWords {
    /// Takes each entry of the log once, in order.
    pub(super) fn follow(&mut self, entry: &Entry) {
        match &entry.event {
            Event::Captured { session, thread: None, .. } => {
                self.0.insert(*session, Some(entry.seq));
            }
            Event::Session {
                id,
                change:
                    SessionChange::Began(_)
                    | SessionChange::Departed(_)
                    | SessionChange::Seen { status: Status::Exited, .. },
            } => {
                self.0.remove(id);
            }
            Event::Erased(erasure) => {
                for last in self.0.values_mut() {
                    last.take_if(|seq| !erasure.texts_of(*seq).is_empty());
                }
            }
            _ => {}
        }
    }

    pub(crate) fn are_erased(&self, session: SessionId) -> bool {
        self.0.get(&session) == Some(&None)
    }
}
