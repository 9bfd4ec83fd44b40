//! The working set as bytes. Any doubt about one costs only a longer start.

use delegator_core::{Entry, WireVersion, WorkingSet};
use sha2::{Digest, Sha256};

use super::memory::page;
use crate::{
    error::{Result, StoreError},
    store::EventStore,
};

/// The working set's layout may change with any release. Two releases may share a version number,
/// but never a wire version.
fn heading() -> String {
    format!(
        "delegator checkpoint {} {} format 2\n",
        env!("CARGO_PKG_VERSION"),
        WireVersion::CURRENT
    )
}

/// Returns its size. It holds the last entry too, which ties it to this very log.
pub(super) async fn keep(store: &dyn EventStore, set: &WorkingSet) -> Result<usize> {
    let contents = (set, last_entry(store, set).await?);
    let body = postcard::to_allocvec(&contents).map_err(StoreError::other)?;
    store.keep_checkpoint(&[heading().as_bytes(), &Sha256::digest(&body), &body].concat()).await?;
    Ok(body.len())
}

pub(super) async fn load(store: &dyn EventStore) -> Option<WorkingSet> {
    let bytes = store.checkpoint().await.ok()??;
    let (digest, body) = bytes.strip_prefix(heading().as_bytes())?.split_at_checked(32)?;
    if Sha256::digest(body)[..] != *digest {
        return None;
    }
    let ((set, last), rest) =
        postcard::take_from_bytes::<(WorkingSet, Option<Entry>)>(body).ok()?;
    (rest.is_empty() && last_entry(store, &set).await.ok()? == last).then_some(set)
}

async fn last_entry(store: &dyn EventStore, set: &WorkingSet) -> Result<Option<Entry>> {
    let Some(before) = set.state().head().checked_sub(1) else { return Ok(None) };
    Ok(page(store, before, 1).await?.pop())
}
