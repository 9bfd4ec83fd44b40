//! What the ledger checks before it saves an erasure, so that the log never claims one that cannot be done.

use delegator_core::{Erasure, NotErasable};

use super::{LedgerError, Result};
use crate::{
    error::{Cause, StoreError},
    journal::Frame,
    store::EventStore,
};

pub(super) async fn check(store: &dyn EventStore, erasure: &Erasure) -> Result<()> {
    let refuse = |reason: String| LedgerError::Refused(NotErasable::refusal(reason));
    for seq in erasure.seqs() {
        let frame = match frame_at(store, seq).await {
            Err(error) if error.lacks_frames() => return Err(refuse(error.to_string())),
            frame => frame?,
        };
        let frame = frame.borrowed()?;
        if !frame.is_split() {
            return Err(refuse(Cause::Format1 { seq }.to_string()));
        }
        let mut held = frame.texts().map(|text| text.index);
        if let Some(place) =
            erasure.texts_of(seq).iter().find(|place| !held.any(|index| index == place.index))
        {
            return Err(refuse(format!("record {seq} has no text with the index {}", place.index)));
        }
    }
    Ok(())
}

async fn frame_at(store: &dyn EventStore, seq: u64) -> Result<Frame, StoreError> {
    let frame = store.read_frames(seq.saturating_sub(1), 1).await?.pop();
    frame.filter(|frame| frame.head().seq == seq).ok_or_else(|| StoreError::missing(seq))
}

/// The event is saved, so this failure must not be taken to mean that nothing was.
pub(super) fn unfinished(error: StoreError) -> LedgerError {
    LedgerError::Store(Cause::ErasureUnfinished(error).into())
}
