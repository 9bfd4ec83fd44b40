//! Where each frame is in the journal, and the keys that find it. sled holds no text, so an erasure has
//! nothing to do here. Any error or panic in here means that it must be rebuilt.
//!
//! | Key | Value |
//! |---|---|
//! | 0 | the marker: the journal position up to which everything is filed, and the unfinished tile |
//! | 1, first position | where the frame before it ends, and the lengths of consecutive frames |
//! | 2, a filed position | fingerprints of keys |
//! | 3, a filed position | the roots of the next tiles |
//! | `Key::to_bytes`, first position | positions filed under a subject or a topic |
//!
//! A kill can leave part of a segment past the marker. Readers ignore it, and the next filing, which
//! starts at the same marker and reaches at least as far, overwrites exactly those keys.

use std::{
    fs, mem,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::{Arc, PoisonError, RwLock},
    thread,
    time::Duration,
};

use delegator_core::{Id, IdPrefix, Key, Span};

use crate::{
    error::{Context, Result, StoreError},
    fingerprints::{Fingerprint, Fingerprints, fingerprint},
    journal::Position,
    os,
    segment::Segment,
    tree::{TILE_LEAVES, TileRoot, Tiler},
};

const MARKER: [u8; 1] = [0];
const BLOCK: [u8; 1] = [1];
const FINGERPRINTS: [u8; 1] = [2];
const TILES: [u8; 1] = [3];
/// sled's cost is per insert, so frames share one. Much larger values would spill into blob files.
const FRAMES_PER_BLOCK: usize = 128;
const TILES_PER_VALUE: usize = 64;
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
    tiler: Tiler,
}

/// Where some consecutive frames end.
#[derive(Default)]
pub(super) struct Block {
    /// The position of the frame whose end comes first.
    base: u64,
    ends: Vec<u64>,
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
            let (filed, tiler) = match db.get(MARKER)? {
                Some(marker) => postcard::from_bytes(&marker)?,
                None => (Position::START, Tiler::default()),
            };
            let mut fingerprints = Fingerprints::new();
            for value in db.range(keyed(&FINGERPRINTS, 0)..=keyed(&FINGERPRINTS, filed.head.seq)) {
                fingerprints.extend(value?.1.as_chunks().0);
            }
            Ok(Self { db, fingerprints: Arc::new(fingerprints.into()), filed, tiler })
        })
    }

    pub(super) fn filed(&self) -> Position {
        self.filed
    }

    /// Files the segment that follows the marker. Plain inserts only buffer; a batch would do I/O.
    pub(super) fn file(&mut self, segment: &Segment) -> Result<()> {
        guard(|| {
            self.file_blocks(segment)?;
            self.file_tiles(segment)?;
            let fingerprints = self.file_keys(segment)?;
            let values = fingerprints.chunks(FINGERPRINTS_PER_VALUE);
            for (seq, value) in (self.filed.head.seq + 1..).zip(values) {
                self.db.insert(keyed(&FINGERPRINTS, seq), value.as_flattened())?;
                self.fingerprints.write().unwrap_or_else(PoisonError::into_inner).extend(value);
            }
            self.db.insert(MARKER, postcard::to_allocvec(&(segment.end(), &self.tiler))?)?;
            self.filed = segment.end();
            Ok(())
        })
    }

    fn file_blocks(&self, segment: &Segment) -> Unguarded<()> {
        let mut offset = self.filed.offset;
        for ends in segment.ends().chunks(FRAMES_PER_BLOCK) {
            let start = offset;
            let length = |end: &Position| end.offset - mem::replace(&mut offset, end.offset);
            let block = (start, ends.iter().map(length).collect::<Vec<_>>());
            self.db.insert(keyed(&BLOCK, ends[0].head.seq), postcard::to_allocvec(&block)?)?;
        }
        Ok(())
    }

    fn file_tiles(&mut self, segment: &Segment) -> Unguarded<()> {
        let roots = segment.ends().iter().filter_map(|end| self.tiler.push(end.head.hash));
        let roots: Vec<_> = roots.map(|root| root.0).collect();
        for (seq, value) in (self.filed.head.seq + 1..).zip(roots.chunks(TILES_PER_VALUE)) {
            self.db.insert(keyed(&TILES, seq), value.as_flattened())?;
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

    /// The offset at which a filed frame ends. `block` is the one that was last read, and may hold it.
    pub(super) fn end_of(&self, seq: u64, block: &mut Block) -> Result<u64> {
        let find = |block: &Block| block.ends.get(seq.checked_sub(block.base)? as usize).copied();
        if let Some(end) = find(block) {
            return Ok(end);
        }
        guard(|| {
            // Its block is the one that also has the next frames, which are what is asked for next.
            let next = (seq + 1).min(self.filed.head.seq);
            let (key, value) = self.db.get_lt(keyed(&BLOCK, next + 1))?.ok_or(MISSING)?;
            let first = u64::from_be_bytes(key.strip_prefix(&BLOCK).ok_or(MISSING)?.try_into()?);
            let (mut end, lengths): (u64, Vec<u64>) = postcard::from_bytes(&value)?;
            let ends = [0].into_iter().chain(lengths).map(|length| {
                end = end.saturating_add(length);
                end
            });
            *block = Block { base: first.checked_sub(1).ok_or(MISSING)?, ends: ends.collect() };
            Ok(find(block).ok_or(MISSING)?)
        })
    }

    pub(super) fn tile_roots(&self) -> Result<Vec<TileRoot>> {
        guard(|| {
            let mut roots = Vec::new();
            for value in self.db.range(keyed(&TILES, 0)..=keyed(&TILES, self.filed.head.seq)) {
                roots.extend(value?.1.as_chunks().0.iter().copied().map(TileRoot));
            }
            let is_whole = roots.len() as u64 == self.filed.head.seq / TILE_LEAVES;
            if is_whole { Ok(roots) } else { Err("a tile is missing".into()) }
        })
    }

    /// Ascending positions under a key, which include all that the span selects. Those of a request id
    /// rest on its fingerprint alone, and have to be checked against their entries.
    pub(super) fn seqs(&self, key: Key, span: Span) -> Result<Vec<u64>> {
        let span = Span { before: span.before.min(self.filed.head.seq + 1), ..span };
        let is_within = |seq: &u64| span.after < *seq && *seq < span.before;
        let fingerprints = self.fingerprints.read().unwrap_or_else(PoisonError::into_inner);
        let mut candidates: Vec<_> = fingerprints.candidates(key).collect();
        drop(fingerprints);
        if candidates.is_empty() || span.after >= span.before.saturating_sub(1) {
            return Ok(Vec::new());
        }
        if let Key::Request(_) = key {
            candidates.retain(is_within);
            candidates.sort_unstable();
            candidates.dedup();
            return Ok(candidates);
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

const MISSING: &str = "a frame is missing";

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

type Unguarded<T> = Result<T, Box<dyn std::error::Error>>;

/// sled panics on some damaged files.
fn guard<T>(work: impl FnOnce() -> Unguarded<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("sled panicked".into()))
        .map_err(|error| StoreError::other(format!("the index failed: {error}")))
}
