//! Erasure hides text, never facts (R16), and never a text on which a decision or a delivery still rests.

use super::{Decided, Deciding, check_text};
use crate::{
    event::Event,
    limits::{ERASED_TEXTS_MAX, NOTE_BYTES_MAX},
    model::{
        erasure::{Erasure, ErasureTarget},
        record::Record,
        refusal::{NotErasable, Refusal, within_limit},
    },
    state::lookup::Halt,
};

impl Deciding<'_> {
    pub(super) fn erase(&mut self, erasure: &Erasure) -> Decided {
        self.access.require_administrator()?;
        check_text("the reason", &erasure.reason, NOTE_BYTES_MAX)?;
        within_limit("the number of texts", erasure.texts.len(), ERASED_TEXTS_MAX)?;
        self.require_closed(erasure.target)?;
        let (state, texts) = (self.reader.state, &erasure.texts);
        if !texts.is_sorted_by(|one, next| one < next)
            || erasure.seqs().any(|seq| !(1..=state.head()).contains(&seq))
        {
            let why = "its texts must be in the log, and be listed once each in the log's order";
            return Err(NotErasable::refusal(why).into());
        }
        let takes_from = |seq| !erasure.texts_of(seq).is_empty();
        if let Some(record) = state.open_records().find(|record| seqs_of(record).any(takes_from)) {
            return Err(still_open(record).into());
        }
        if let Some(launch) = state.open_launches().find(|launch| takes_from(launch.settings_seq)) {
            let why = format!("bridge {} still waits to be started", launch.id.0.short());
            return Err(NotErasable::while_open(why).into());
        }
        if !texts.is_empty() {
            self.events.push(Event::Erased(erasure.clone().into()));
        }
        Ok(None)
    }

    fn require_closed(&self, target: ErasureTarget) -> Result<(), Halt> {
        match target {
            ErasureTarget::Record(id) => match self.reader.record(id)? {
                record if record.open => Err(still_open(record).into()),
                _ => Ok(()),
            },
            ErasureTarget::Session(id) => match self.reader.session(id)? {
                session if session.is_open() => {
                    Err(Refusal::SessionRunning { name: session.name.clone() }.into())
                }
                _ => Ok(()),
            },
            ErasureTarget::Text | ErasureTarget::Before(_) => Ok(()),
        }
    }
}

/// The positions of an open record's entries that can have texts. Circumstances follow its opening.
fn seqs_of(record: &Record) -> impl Iterator<Item = u64> {
    let described = (!record.circumstances.is_empty()).then_some(record.seq + 1);
    record.trail().map(|line| line.seq).chain(described)
}

fn still_open(record: &Record) -> Refusal {
    NotErasable::while_open(format!("{} {} is still open", record.kind(), record.id.0.short()))
}
