//! The reply to a command.

use serde::{Deserialize, Serialize};

use crate::{
    decide::{Decision, Payload},
    id::RecordId,
    model::{question::Answer, record::Reply},
    query::{
        subject,
        view::{NoteView, View},
    },
    state::{lookup::Halt, reader::StateReader},
    time::Timestamp,
};

/// What a command's caller is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outcome {
    /// Whether it had all been done before, so that nothing new was saved.
    pub repeated: bool,
    /// The record, session, launch or credential that it was about, as it now stands.
    pub view: View,
    /// For a claim: what to write.
    pub payload: Option<Payload>,
}

impl Outcome {
    /// For a decision whose entries have been applied.
    pub(super) fn of(
        decision: &Decision,
        reader: StateReader<'_>,
        now: Timestamp,
    ) -> Result<Self, Halt> {
        let note =
            decision.note.as_ref().map(|note| NoteView::new(reader, note)).transpose()?.flatten();
        let mut view = match decision.subject {
            Some(id) => subject(reader, id, now)?,
            None => note.map_or(View::Done, |note| View::Note(Box::new(note))),
        };
        if !decision.shows_words {
            view.withhold_words();
        }
        view.keep_offers_within(decision.powers);
        Ok(Self {
            repeated: decision.entries().is_empty(),
            view,
            payload: decision.payload.clone(),
        })
    }

    /// The record whose secret answer this claim still needs.
    pub fn concealed(&self) -> Option<RecordId> {
        match self.payload {
            Some(Payload::Concealed(record)) => Some(record),
            _ => None,
        }
    }

    /// Fills in the answer that [`Decision::secret`] gave.
    pub fn reveal(&mut self, answer: Answer) {
        self.payload = Some(Payload::Reply(Reply::Answer(answer)));
    }
}
