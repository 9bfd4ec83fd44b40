//! Letting go of sled, which may never return.
//!
//! When sled fails to write a large value, as on a full disk, it loses track of the buffer that was to
//! point at that value. From then on a flush, a drop, or a read of anything in that buffer waits for
//! ever. So an index is closed on a thread that can be left behind.

use std::{sync::mpsc, thread, time::Duration};

use super::index::Index;
use crate::error::{Result, StoreError};

/// How long an index that has shown no fault may take. sled's own threads can meet one unseen.
pub(super) const WAIT: Duration = Duration::from_secs(10);
/// An index that has failed is rebuilt anyway, so it gets only a moment to close its files.
pub(super) const WAIT_AFTER_FAILURE: Duration = Duration::from_millis(250);

/// After an error, the index's files must not be trusted.
pub(super) fn close(index: Index, wait: Duration) -> Result<()> {
    let (done, closed) = mpsc::channel();
    thread::Builder::new()
        .name("delegator-close".into())
        .spawn(move || drop(done.send(index.close())))
        .map_err(StoreError::other)?;
    closed.recv_timeout(wait).unwrap_or_else(|_| Err(StoreError::other("the index did not close")))
}
