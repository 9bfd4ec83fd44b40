//! One suite for every store.

#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use delegator_core::{Entry, Id, IdPrefix, Key, Label, RecordId, Span};
use futures::{channel::oneshot, executor::block_on, future};

use super::samples;
use crate::{error::StoreError, head::Head, store::EventStore};

const RIVALS: usize = 4;
/// One race may by chance be run in single file.
const RACES: usize = 32;

/// Checks everything that [`EventStore`] promises, short of surviving a power cut.
///
/// `open` must give an empty store at first, and then the same storage again after each close.
/// Some appends are made at the same moment from other threads, within the caller's Tokio runtime
/// if it has one.
///
/// ```
/// # use delegator_store::{MemoryStore, testing::conformance};
/// let storage = MemoryStore::new();
/// futures::executor::block_on(conformance(async || storage.reopen()));
/// ```
///
/// # Panics
///
/// At the first promise that the store breaks.
pub async fn conformance<S: EventStore>(mut open: impl AsyncFnMut() -> S) {
    let store = Arc::new(open().await);
    assert_eq!(store.head().await.unwrap(), Head::default(), "a new store is empty");
    assert_eq!(store.checkpoint().await.unwrap(), None);
    let mut model = Model::default();
    model.compare(&store).await;
    for count in [1, 2, 64, 1, 700, 5, 1] {
        model.append(&store, count).await;
    }
    refuses_misplaced_appends(&store, model.head).await;
    for _ in 0..RACES {
        model.race(&[Arc::clone(&store)]).await;
    }
    model.compare(&store).await;
    keep_side_values(&store).await;
    store.close().await.unwrap();
    store.close().await.unwrap();
    let late = store.append(model.head.seq, &samples(model.head.seq, 1)).await;
    assert!(late.is_err(), "a closed store takes nothing");
    drop(store);

    let store = open().await;
    model.compare(&store).await;
    check_side_values(&store).await;
    for count in [3, 40, 1] {
        model.append(&store, count).await;
    }
    model.compare(&store).await;
    store.close().await.unwrap();
    drop(store);
    super::frames::check(open, model.log).await;
}

/// For a store that lets several handles be open at once: races appends through two of them, and checks
/// that one wins each race and that both then give the same log. The storage must be empty.
///
/// ```
/// # use delegator_store::{MemoryStore, testing::conformance_of_two_handles};
/// let storage = MemoryStore::new();
/// futures::executor::block_on(conformance_of_two_handles([storage.reopen(), storage.reopen()]));
/// ```
///
/// # Panics
///
/// At the first promise that the store breaks.
pub async fn conformance_of_two_handles<S: EventStore>(handles: [S; 2]) {
    let (handles, mut model) = (handles.map(Arc::new), Model::default());
    for _ in 0..RACES {
        model.race(&handles).await;
    }
    for handle in &handles {
        assert_eq!(
            handle.head().await.unwrap(),
            model.head,
            "each handle sees the other's appends"
        );
        assert_holds(handle, &model.log).await;
    }
}

/// Checks that a store holds exactly these entries, under every key.
#[doc(hidden)]
pub async fn assert_holds(store: &impl EventStore, log: &[Entry]) {
    let mut read = Vec::new();
    while let page = store.read(read.len() as u64, 300).await.unwrap()
        && !page.is_empty()
    {
        assert!(page.len() <= 300, "read passed its limit");
        read.extend(page);
    }
    assert!(read == log, "read gave {} entries unlike the {} appended", read.len(), log.len());
    let keys = by_key(log);
    let together = store.find_each(&Vec::from_iter(keys.keys().map(|key| (*key, Span::ALL)))).await;
    let mut together = together.unwrap().into_iter();
    for (key, filed) in keys {
        let found = store.find(key, Span::ALL).await.unwrap();
        assert!(found.iter().eq(filed), "wrong entries under {key:?}");
        assert!(together.next() == Some(found), "find_each differs from find under {key:?}");
    }
}

fn by_key(log: &[Entry]) -> BTreeMap<Key, Vec<&Entry>> {
    let mut keys = BTreeMap::<_, Vec<_>>::new();
    for entry in log {
        entry.keys().for_each(|key| keys.entry(key).or_default().push(entry));
    }
    keys
}

#[derive(Default)]
struct Model {
    head: Head,
    log: Vec<Entry>,
}

impl Model {
    async fn append(&mut self, store: &impl EventStore, count: u64) {
        let entries = samples(self.head.seq, count);
        let head = store.append(self.head.seq, &entries).await.unwrap();
        self.record(entries);
        assert_eq!(head, self.head, "append returns the head that `Head::advance` gives");
    }

    /// Rivals append different entries at the same position, and the log must hold the winner's.
    async fn race(&mut self, handles: &[Arc<impl EventStore>]) {
        let start = Arc::new(AtomicUsize::new(0));
        let rivals = (0..RIVALS).map(|rival| {
            let mut entries = samples(self.head.seq, 4);
            let label = Label::lossy(&format!("rival {rival}"));
            entries.iter_mut().for_each(|entry| entry.by.label = label.clone());
            append_on_a_thread(
                Arc::clone(&handles[rival % handles.len()]),
                self.head.seq,
                entries,
                Arc::clone(&start),
            )
        });
        let mut winners = Vec::new();
        for (result, entries) in future::join_all(rivals).await {
            match result {
                Ok(head) => winners.push((head, entries)),
                Err(error) => {
                    assert!(!error.is_outcome_unknown(), "a loser saves nothing: {error}")
                }
            }
        }
        assert_eq!(winners.len(), 1, "one of several rival appends wins");
        let (head, entries) = winners.remove(0);
        self.record(entries);
        assert_eq!(head, self.head, "the winner is given the head of its own entries");
    }

    fn record(&mut self, entries: Vec<Entry>) {
        self.head = self.head.advance(self.head.seq, &entries).unwrap();
        self.log.extend(entries);
    }

    async fn compare(&self, store: &impl EventStore) {
        assert_eq!(store.head().await.unwrap(), self.head);
        assert_holds(store, &self.log).await;
        for (index, entry) in self.log.iter().enumerate().step_by(7) {
            assert_eq!(store.read(index as u64, 1).await.unwrap(), std::slice::from_ref(entry));
        }
        assert_eq!(store.read(0, 0).await.unwrap(), []);
        assert_eq!(store.read(u64::MAX, usize::MAX).await.unwrap(), []);
        assert_eq!(store.find(Key::Topic(Id::derive(&[])), Span::ALL).await.unwrap(), []);
        self.compare_spans(store).await;
        self.compare_subjects(store).await;
    }

    async fn compare_spans(&self, store: &impl EventStore) {
        let end = self.head.seq;
        let bounds = [(0, u64::MAX), (3, end), (60, 500), (end / 2, end / 2 + 9), (9, 9), (end, 0)];
        for (key, filed) in by_key(&self.log).iter().filter(|(_, filed)| filed.len() > 10) {
            for ((after, before), limit) in bounds
                .into_iter()
                .flat_map(|bounds| [0, 1, 20, usize::MAX].map(|limit| (bounds, limit)))
            {
                let within = filed.iter().filter(|entry| after < entry.seq && entry.seq < before);
                let within: Vec<_> = within.copied().collect();
                let count = within.len().min(limit);
                for (newest, skip) in [(false, 0), (true, within.len() - count)] {
                    let span = Span { after, before, limit, newest };
                    let found = store.find(*key, span).await.unwrap();
                    let expected = within[skip..skip + count].iter().copied();
                    assert!(found.iter().eq(expected), "wrong entries in {span:?} of {key:?}");
                }
            }
        }
    }

    async fn compare_subjects(&self, store: &impl EventStore) {
        let all: BTreeSet<_> = self.log.iter().filter_map(|entry| entry.event.subject()).collect();
        let whole = all.iter().take(3).map(Id::to_string);
        for text in (0..16).map(|digit| format!("{digit:x}")).chain(whole) {
            let prefix: IdPrefix = text.parse().unwrap();
            for limit in [0, 2, usize::MAX] {
                let expected = all.range(prefix.first()..=prefix.last()).take(limit);
                let found = store.subjects(&prefix, limit).await.unwrap();
                assert!(found.iter().eq(expected), "wrong subjects under {prefix}");
            }
        }
    }
}

/// Appends once every rival is ready to. An append that never yields would otherwise finish before
/// the next one began.
async fn append_on_a_thread(
    store: Arc<impl EventStore>,
    expected: u64,
    entries: Vec<Entry>,
    ready: Arc<AtomicUsize>,
) -> (Result<Head, StoreError>, Vec<Entry>) {
    // A store that talks to a server may need its runtime, so the caller's thread is not blocked.
    let runtime = tokio::runtime::Handle::try_current().ok();
    let (finish, finished) = oneshot::channel();
    thread::spawn(move || {
        let _context = runtime.as_ref().map(tokio::runtime::Handle::enter);
        // A `Barrier` would wake them one at a time.
        ready.fetch_add(1, Ordering::SeqCst);
        while ready.load(Ordering::SeqCst) < RIVALS {
            thread::yield_now();
        }
        let result = block_on(store.append(expected, &entries));
        // The caller must hold the last handle, to let the storage go before it opens it again.
        drop(store);
        let _ = finish.send((result, entries));
    });
    finished.await.expect("a rival append panicked")
}

async fn refuses_misplaced_appends(store: &impl EventStore, head: Head) {
    for expected in [0, head.seq - 1, head.seq + 1] {
        let error = store.append(expected, &samples(expected, 1)).await.unwrap_err();
        assert!(error.is_conflict() && !error.is_outcome_unknown(), "{error}");
    }
    let with_gap = [samples(head.seq, 2), samples(head.seq + 3, 1)].concat();
    assert!(store.append(head.seq, &with_gap).await.is_err(), "entries must count on");
    assert_eq!(store.append(head.seq, &[]).await.unwrap(), head, "nothing was saved in part");
}

const KEPT: RecordId = RecordId(Id::from_bytes([1; 16]));
const ERASED: RecordId = RecordId(Id::from_bytes([2; 16]));

async fn keep_side_values(store: &impl EventStore) {
    store.erase_secret(ERASED).await.unwrap();
    store.keep_secret(ERASED, b"short-lived").await.unwrap();
    store.keep_secret(KEPT, b"the first, and longer").await.unwrap();
    store.keep_secret(KEPT, b"the second").await.unwrap();
    store.erase_secret(ERASED).await.unwrap();
    store.keep_checkpoint(b"the older one").await.unwrap();
    store.keep_checkpoint(b"newer").await.unwrap();
    check_side_values(store).await;
}

async fn check_side_values(store: &impl EventStore) {
    assert_eq!(store.secret(KEPT).await.unwrap().unwrap(), b"the second");
    assert_eq!(store.secret(ERASED).await.unwrap(), None);
    assert_eq!(store.secret_holders().await.unwrap(), [KEPT]);
    assert!(store.checkpoint().await.unwrap().is_none_or(|checkpoint| checkpoint == b"newer"));
}
