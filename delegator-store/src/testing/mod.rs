//! Checks for [`EventStore`](crate::EventStore) implementations.

mod conformance;
mod frames;
#[doc(hidden)]
pub mod fuzz;
#[allow(missing_docs, reason = "hidden, and no part of the promised API")]
mod scripted;

pub use conformance::{assert_holds, conformance, conformance_of_two_handles};
use delegator_core::{
    Actor, Channel, Entry, Event, Id, Label, RecordChange, RecordId, SessionId, Timestamp,
};
#[doc(hidden)]
pub use scripted::ScriptedBridge;

/// The entry that tests put at a position. It is always the same, and obeys no rule of the core's.
#[doc(hidden)]
pub fn sample(seq: u64) -> Entry {
    let id = |kind: &[u8], number: u64| Id::derive(&[kind, &number.to_be_bytes()]);
    let padding = if seq.is_multiple_of(97) { 20_000 } else { seq * 37 % 200 };
    let text = format!("entry {seq} {}", "x".repeat(padding as usize));
    let event = match seq % 3 {
        0 => Event::Captured { session: SessionId(id(b"session", seq % 2)), thread: None, text },
        // One kind of subject spans the whole log, and the other a short stretch.
        kind => Event::Record {
            id: RecordId(if kind == 1 { id(b"old", seq % 5) } else { id(b"new", seq / 10) }),
            change: RecordChange::Moved(Some(text)),
            step: None,
        },
    };
    Entry {
        seq,
        at: Timestamp::from_millis(seq),
        by: Actor { label: Label::lossy("sample"), channel: Channel::Library, credential: None },
        request: seq.is_multiple_of(2).then(|| id(b"request", seq)),
        event,
    }
}

/// That many samples, following a position.
#[doc(hidden)]
pub fn samples(after: u64, count: u64) -> Vec<Entry> {
    (after + 1..=after + count).map(sample).collect()
}
