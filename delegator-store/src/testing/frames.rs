//! The part of the conformance suite for a store that keeps frames.

#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

use delegator_core::{Entry, Erasure, ErasureTarget, Event, TextPlace};

use super::{assert_holds, samples};
use crate::{
    head::Head,
    journal::{Commit, Frame},
    store::EventStore,
    tree::Tiler,
};

/// `log` is what the store holds already.
pub(super) async fn check<S: EventStore>(mut open: impl AsyncFnMut() -> S, mut log: Vec<Entry>) {
    let store = open().await;
    if store.read_frames(0, 1).await.is_err_and(|error| error.lacks_frames()) {
        return store.close().await.unwrap();
    }
    let (head, mut frames) = (store.head().await.unwrap(), all_frames(&store).await);
    assert_eq!(frames.last().map(Frame::head), Some(head), "`append` saves frames too");
    let stranger = Commit::seal(Head { seq: head.seq, ..Head::default() }, samples(head.seq, 1));
    let refused = store.append_commit(&stranger.unwrap()).await;
    assert!(
        refused.is_err_and(|error| error.is_conflict()),
        "a commit follows a hash, and not only a position"
    );

    let texts = [2, 3, 200].map(|step| TextPlace::new(head.seq + step, 0));
    let (erasure, mut entries) =
        (Erasure::new(ErasureTarget::Text, "a leak", texts.into()), samples(head.seq, 300));
    entries[299].event = Event::Erased(erasure.clone().into());
    let commit = Commit::seal(head, entries).unwrap();
    assert_eq!(store.append_commit(&commit).await.unwrap(), commit.head());
    frames.extend(commit.frames());
    assert!(all_frames(&store).await == frames, "a store keeps a commit's own frames");

    for _ in 0..2 {
        store.erase_texts(&erasure).await.unwrap();
    }
    log.extend_from_slice(commit.entries());
    log.iter_mut().for_each(|entry| erasure.apply_to(entry));
    frames.iter_mut().for_each(|frame| _ = frame.erase(&erasure));
    assert_holds(&store, &log).await;
    store.close().await.unwrap();
    drop(store);

    let store = open().await;
    assert!(
        all_frames(&store).await == frames,
        "an erasure lasts, and changes nothing but its texts"
    );
    assert_eq!(store.head().await.unwrap(), commit.head());
    let mut tiler = Tiler::default();
    let roots: Vec<_> = frames.iter().filter_map(|frame| tiler.push(frame.head().hash)).collect();
    assert!(roots.starts_with(&store.tile_roots().await.unwrap()), "a tile's root is wrong");
    store.close().await.unwrap();
}

async fn all_frames(store: &impl EventStore) -> Vec<Frame> {
    let mut frames = Vec::new();
    while let page = store.read_frames(frames.len() as u64, 300).await.unwrap()
        && !page.is_empty()
    {
        assert!(page.len() <= 300, "read_frames passed its limit");
        frames.extend(page);
    }
    frames
}
