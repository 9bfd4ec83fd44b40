//! Entries and their keys in sled. Any error or panic in here means that it must be rebuilt.
//!
//! | Key | Value |
//! |---|---|
//! | 0 | the marker: the journal position up to which everything is filed |
//! | 1, first position | a block of consecutive entries, each after its length |
//! | 2, a filed position | fingerprints of keys |
//! | `Key::to_bytes`, first position | positions filed under a subject or a topic |
//!
//! A kill can leave part of a segment past the marker. Readers ignore it, and the next filing, which
//! starts at the same marker and reaches at least as far, overwrites exactly those keys.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::{Arc, PoisonError, RwLock},
    thread,
    time::Duration,
};

use delegator_core::{Entry, Id, IdPrefix, Key, Span};

use super::fingerprints::{Fingerprint, Fingerprints, fingerprint};
use crate::{
    error::{Context, Result, StoreError},
    journal::{self, Position},
    os,
    segment::{PAGE_BYTES_MAX, Segment},
};

const MARKER: [u8; 1] = [0];
const BLOCK: [u8; 1] = [1];
const FINGERPRINTS: [u8; 1] = [2];
/// sled's cost is per insert, so entries share one. Much larger values would spill into blob files.
const BLOCK_BYTES: usize = 2048;
const FINGERPRINTS_PER_VALUE: usize = 400;
const POSTING_SEQS_MAX: usize = 256;
const CACHE_BYTES: u64 = 16 << 20;
/// sled's flusher syncs at every turn, even when idle, and no saved event depends on it.
const FLUSH_MILLIS: u64 = 10_000;
/// sled's own lock can outlive a dropped handle for a moment.
const LOCK_TRIES: u32 = 200;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub(super) struct Index {
    db: sled::Db,
    fingerprints: Arc<RwLock<Fingerprints>>,
    /// Readers are shown nothing past this.
    filed: Position,
}

impl Index {
    /// Opens or creates it. The caller holds the store's lock.
    pub(super) fn open(folder: &Path) -> Result<Self> {
        os::create_private_folder(folder).context("create", folder)?;
        // sled mistakes a snapshot that a kill cut short for a whole one.
        for file in fs::read_dir(folder).context("list", folder)? {
            let path = file.context("list", folder)?.path();
            if path.extension().is_some_and(|extension| extension == "generating") {
                fs::remove_file(&path).context("remove", &path)?;
            }
        }
        guard(|| {
            let db = open_db(folder)?;
            let filed = match db.get(MARKER)? {
                Some(marker) => postcard::from_bytes(&marker)?,
                None => Position::START,
            };
            let mut fingerprints = Fingerprints::new();
            for value in db.range(keyed(&FINGERPRINTS, 0)..=keyed(&FINGERPRINTS, filed.head.seq)) {
                fingerprints.extend(value?.1.as_chunks().0);
            }
            Ok(Self { db, fingerprints: Arc::new(fingerprints.into()), filed })
        })
    }

    pub(super) fn filed(&self) -> Position {
        self.filed
    }

    /// Files the segment that follows the marker. Plain inserts only buffer; a batch would do I/O.
    pub(super) fn file(&mut self, segment: &Segment, end: Position) -> Result<()> {
        guard(|| {
            self.file_entries(segment, end)?;
            let fingerprints = self.file_keys(segment)?;
            let values = fingerprints.chunks(FINGERPRINTS_PER_VALUE);
            for (seq, value) in (self.filed.head.seq + 1..).zip(values) {
                self.db.insert(keyed(&FINGERPRINTS, seq), value.as_flattened())?;
                self.fingerprints.write().unwrap_or_else(PoisonError::into_inner).extend(value);
            }
            self.db.insert(MARKER, postcard::to_allocvec(&end)?)?;
            self.filed = end;
            Ok(())
        })
    }

    fn file_entries(&self, segment: &Segment, end: Position) -> Unguarded<()> {
        let mut block = Vec::new();
        let mut first = self.filed.head.seq + 1;
        for (seq, payload) in segment.payloads(0) {
            block.extend((payload.len() as u32).to_le_bytes());
            block.extend(payload);
            if block.len() >= BLOCK_BYTES || seq == end.head.seq {
                self.db.insert(keyed(&BLOCK, first), block.as_slice())?;
                block.clear();
                first = seq + 1;
            }
        }
        Ok(())
    }

    /// A request id needs no more than its fingerprint, since only a retry ever finds one.
    fn file_keys(&self, segment: &Segment) -> Unguarded<Vec<Fingerprint>> {
        let mut fingerprints = Vec::new();
        for (key, seqs) in segment.postings() {
            if let Key::Request(_) = key {
                fingerprints.extend(seqs.iter().map(|seq| fingerprint(key, *seq)));
                continue;
            }
            fingerprints.push(fingerprint(key, seqs[0]));
            for seqs in seqs.chunks(POSTING_SEQS_MAX) {
                self.db.insert(keyed(&key.to_bytes(), seqs[0]), postcard::to_allocvec(seqs)?)?;
            }
        }
        Ok(fingerprints)
    }

    /// Decodes the entries at these ascending, filed positions, until they fill `bytes_max`.
    fn load(&self, seqs: impl Iterator<Item = u64>, bytes_max: usize) -> Result<Vec<Entry>> {
        guard(|| {
            let (mut entries, mut bytes, mut seqs) = (Vec::new(), 0, seqs.peekable());
            while let Some(&wanted) = seqs.peek().filter(|_| bytes < bytes_max) {
                let (key, block) = self.db.get_lt(keyed(&BLOCK, wanted + 1))?.ok_or(MISSING)?;
                let first = key.strip_prefix(&BLOCK).ok_or(MISSING)?.try_into()?;
                for (seq, payload) in (u64::from_be_bytes(first)..).zip(payloads(&block)) {
                    if seqs.next_if_eq(&seq).is_some() {
                        entries.push(journal::decode(seq, payload)?);
                        bytes += payload.len();
                    }
                }
                if seqs.peek() == Some(&wanted) {
                    return Err(MISSING.into());
                }
            }
            Ok(entries)
        })
    }

    pub(super) fn entries(&self, seqs: &[u64]) -> Result<Vec<Entry>> {
        self.load(seqs.iter().copied(), usize::MAX)
    }

    pub(super) fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        self.load((after + 1..=self.filed.head.seq).take(limit), PAGE_BYTES_MAX)
    }

    /// Ascending positions under a key, which include all that the span selects.
    pub(super) fn seqs(&self, key: Key, span: Span) -> Result<Vec<u64>> {
        let span = Span { before: span.before.min(self.filed.head.seq + 1), ..span };
        let is_within = |seq: &u64| span.after < *seq && *seq < span.before;
        let fingerprints = self.fingerprints.read().unwrap_or_else(PoisonError::into_inner);
        let mut candidates: Vec<_> = fingerprints.candidates(key).collect();
        drop(fingerprints);
        if candidates.is_empty() || span.after >= span.before.saturating_sub(1) {
            return Ok(Vec::new());
        }
        if let Key::Request(id) = key {
            candidates.retain(is_within);
            candidates.sort_unstable();
            candidates.dedup();
            let found = self.entries(&candidates)?.into_iter();
            return Ok(found.filter(|entry| entry.request == Some(id)).map(|e| e.seq).collect());
        }
        guard(|| {
            let key = key.to_bytes();
            let mut start = keyed(&key, span.after);
            // The posting that holds the span's first position may begin before it.
            if span.after > 0
                && let Some((earlier, _)) = self.db.get_lt(&start)?
                && earlier.starts_with(&key)
            {
                start = earlier.to_vec();
            }
            let mut postings = self.db.range(start..keyed(&key, span.before));
            let mut found = Vec::new();
            while found.len() < span.limit
                && let Some(posting) =
                    if span.newest { postings.next_back() } else { postings.next() }
            {
                let seqs: Vec<u64> = postcard::from_bytes(&posting?.1)?;
                found.extend(seqs.into_iter().filter(is_within));
            }
            found.sort_unstable();
            Ok(found)
        })
    }

    /// It may include subjects that are being filed, which are saved all the same.
    pub(super) fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>> {
        guard(|| {
            let mut cursor = keyed(&Key::Subject(prefix.first()).to_bytes(), 0);
            let end = keyed(&Key::Subject(prefix.last()).to_bytes(), u64::MAX);
            let mut ids = Vec::new();
            while ids.len() < limit
                && let Some((key, _)) = self.db.get_gt(&cursor)?
                && *key < *end
            {
                let id = Id::from_bytes(key.get(1..17).ok_or(MISSING)?.try_into()?);
                cursor = keyed(&Key::Subject(id).to_bytes(), u64::MAX);
                ids.push(id);
            }
            Ok(ids)
        })
    }

    /// Hands everything to the operating system, which is all that sled's flush does.
    pub(super) fn close(self) -> Result<()> {
        guard(move || Ok(self.db.flush().map(drop)?))
    }
}

const MISSING: &str = "an entry is missing";

pub(super) fn open_db(folder: &Path) -> sled::Result<sled::Db> {
    let config = || sled::Config::new().path(folder).cache_capacity(CACHE_BYTES);
    let open = || config().flush_every_ms(Some(FLUSH_MILLIS)).open();
    for _ in 1..LOCK_TRIES {
        match open() {
            // Only the message identifies this error.
            Err(error) if error.to_string().contains("could not acquire lock") => {
                thread::sleep(LOCK_PAUSE);
            }
            result => return result,
        }
    }
    open()
}

fn keyed(prefix: &[u8], seq: u64) -> Vec<u8> {
    [prefix, &seq.to_be_bytes()].concat()
}

fn payloads(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = block.split_first_chunk()?;
        let payload;
        (payload, block) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(payload)
    })
}

type Unguarded<T> = Result<T, Box<dyn std::error::Error>>;

/// sled panics on some damaged files.
fn guard<T>(work: impl FnOnce() -> Unguarded<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("sled panicked".into()))
        .map_err(|error| StoreError::other(format!("the index failed: {error}")))
}
