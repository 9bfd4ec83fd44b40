//! Serves every read: old entries from sled, and the latest from memory until they are filed.
//!
//! Filing happens a segment at a time on a thread of its own, so a commit waits for the journal alone.

use std::{
    fs::{self, File},
    mem,
    path::Path,
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
};

use delegator_core::{Entry, Id, IdPrefix, Key, Span};

use super::{closing, index::Index, trust};
use crate::{
    error::{Context, Result, StoreError},
    files,
    journal::{self, Commit, Position, Reader},
    progress::{Meter, Progress},
    segment::{self, Segment},
};

/// A segment is filed once it holds this many entries or bytes.
struct Batch {
    entries: usize,
    bytes: usize,
}

const LIVE: Batch = Batch { entries: if cfg!(test) { 16 } else { 4096 }, bytes: 2 << 20 };
/// Larger when catching up, because sled takes long sorted runs much faster.
const BULK: Batch = Batch { entries: LIVE.entries * 32, bytes: 32 << 20 };

impl Batch {
    fn is_filled_by(&self, segment: &Segment) -> bool {
        segment.entry_count() >= self.entries || segment.byte_count() >= self.bytes
    }
}

pub(super) struct Catalog {
    /// None while the disk has no room for it. Then `recent` holds the whole log.
    index: Option<Index>,
    /// The segment that follows the index, and the thread that files it.
    filing: Option<(Arc<Segment>, JoinHandle<Result<Index>>)>,
    /// Why a filing failed. sled is asked nothing more after that, since it might never reply.
    failure: Arc<OnceLock<StoreError>>,
    recent: Segment,
    end: Position,
    /// With no index: the position at which to try building one again.
    retry_at: u64,
}

impl Catalog {
    /// Brings an index up to the journal's end.
    pub(super) fn resume(
        folder: &Path,
        index: Option<Index>,
        end: Position,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let from = index.as_ref().map_or(Position::START, Index::filed);
        let mut catalog = Self {
            index,
            filing: None,
            failure: Arc::default(),
            recent: Segment::after(from.head.seq),
            end: from,
            retry_at: end.head.seq + LIVE.entries as u64,
        };
        let path = folder.join(journal::FILE);
        let file = File::open(&path).context("open", &path)?;
        let mut reader = Reader::new(file, &path, from)?.reaching(Some(end.head));
        let mut meter = Meter::new(progress, from.offset, end.offset);
        while catalog.end.head.seq < end.head.seq
            && let Some(frame) = reader.next_frame()?
        {
            catalog.recent.push(&frame.entry()?, frame.payload);
            catalog.end = frame.end;
            if frame.flags.last && BULK.is_filled_by(&catalog.recent) {
                catalog.file_recent()?;
            }
            meter.reach(frame.end.offset);
        }
        if LIVE.is_filled_by(&catalog.recent) {
            catalog.file_recent()?;
        }
        Ok(catalog)
    }

    /// Builds a new index from the journal, without opening the old files. If the disk will not take
    /// one, everything is served from memory.
    pub(super) fn rebuild(
        folder: &Path,
        end: Position,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let mut on_disk = || {
            discard_index(folder)?;
            trust::mark_running(folder);
            let index = Index::open(&folder.join(trust::INDEX))?;
            Self::resume(folder, Some(index), end, progress)
        };
        on_disk().or_else(|error| {
            tracing::warn!(%error, "serving the log from memory until its index can be written");
            let _ = discard_index(folder);
            Self::resume(folder, None, end, progress)
        })
    }

    /// Takes in a commit that the journal has saved.
    pub(super) fn add(&mut self, entries: &[Entry], commit: &Commit, end: Position) -> Result<()> {
        for (entry, payload) in entries.iter().zip(commit.payloads()) {
            self.recent.push(entry, payload);
        }
        self.end = end;
        if self.index.is_none() && end.head.seq >= self.retry_at {
            return Err(StoreError::other("there is no index"));
        }
        if self.index.is_some() && LIVE.is_filled_by(&self.recent) {
            self.start_filing()?;
        }
        Ok(())
    }

    pub(super) fn end(&self) -> Position {
        self.end
    }

    pub(super) fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        if let Some(index) = self.readable()?.filter(|index| after < index.filed().head.seq) {
            return index.read(after, limit);
        }
        let next = after.saturating_add(1);
        let segment = self.segments().find(|segment| segment.payload(next).is_some());
        segment.map_or(Ok(Vec::new()), |segment| segment.read(after, limit))
    }

    pub(super) fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        let mut seqs = self.readable()?.map_or(Ok(Vec::new()), |index| index.seqs(key, span))?;
        seqs.extend(self.segments().flat_map(|segment| segment.seqs(key, span)));
        let seqs = segment::select(&seqs, span);
        let mut entries = match self.readable()? {
            Some(index) => index
                .entries(&seqs[..seqs.partition_point(|seq| *seq <= index.filed().head.seq)])?,
            None => Vec::new(),
        };
        for &seq in &seqs[entries.len()..] {
            let payload = self.segments().find_map(|segment| segment.payload(seq));
            entries.push(journal::decode(seq, payload.unwrap_or_default())?);
        }
        Ok(entries)
    }

    pub(super) fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>> {
        let index = self.readable()?;
        let mut ids = index.map_or(Ok(Vec::new()), |index| index.subjects(prefix, limit))?;
        ids.extend(self.segments().flat_map(|segment| segment.subjects(prefix).take(limit)));
        ids.sort_unstable();
        ids.dedup();
        ids.truncate(limit);
        Ok(ids)
    }

    /// Files everything and lets sled go. Says whether there is an index to trust next time.
    pub(super) fn close(mut self) -> Result<bool> {
        self.finish_filing()?;
        self.file_recent()?;
        self.close_index()
    }

    fn close_index(&mut self) -> Result<bool> {
        let has_failed = self.failure.get().is_some();
        let wait = if has_failed { closing::WAIT_AFTER_FAILURE } else { closing::WAIT };
        self.index.take().map_or(Ok(false), |index| closing::close(index, wait).map(|()| true))
    }

    fn readable(&self) -> Result<Option<&Index>> {
        self.failure.get().cloned().map_or(Ok(self.index.as_ref()), Err)
    }

    fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.filing.iter().map(|(segment, _)| &**segment).chain([&self.recent])
    }

    fn file_recent(&mut self) -> Result<()> {
        if let Some(index) = self.index.as_mut().filter(|_| self.recent.entry_count() > 0) {
            file(index, &self.recent, self.end, &self.failure)?;
            self.recent = Segment::after(self.end.head.seq);
        }
        Ok(())
    }

    /// Waits for the last filing first, so that writers cannot outrun sled for long.
    fn start_filing(&mut self) -> Result<()> {
        self.finish_filing()?;
        let Some(mut index) = self.index.clone() else { return Ok(()) };
        let segment = Arc::new(mem::replace(&mut self.recent, Segment::after(self.end.head.seq)));
        let (shared, end, failure) = (Arc::clone(&segment), self.end, Arc::clone(&self.failure));
        let thread = thread::Builder::new()
            .name("delegator-index".into())
            .spawn(move || file(&mut index, &shared, end, &failure).map(|()| index))
            .map_err(StoreError::other)?;
        self.filing = Some((segment, thread));
        Ok(())
    }

    fn finish_filing(&mut self) -> Result<()> {
        if let Some((_, thread)) = self.filing.take() {
            let filed = thread.join().map_err(|_| StoreError::other("the index's thread panicked"));
            self.index = Some(filed??);
        }
        Ok(())
    }
}

impl Drop for Catalog {
    fn drop(&mut self) {
        let _ = self.finish_filing();
        let _ = self.close_index();
    }
}

fn file(
    index: &mut Index,
    segment: &Segment,
    end: Position,
    failure: &OnceLock<StoreError>,
) -> Result<()> {
    index.file(segment, end).inspect_err(|error| drop(failure.set(error.clone())))
}

fn discard_index(folder: &Path) -> Result<()> {
    trust::withdraw(folder)?;
    let path = folder.join(trust::INDEX);
    let removed = fs::remove_dir_all(&path).or_else(|error| fs::remove_file(&path).or(Err(error)));
    files::if_present(removed).context("remove", &path).map(drop)
}
