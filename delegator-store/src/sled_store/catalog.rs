//! Finds every frame: old ones through sled, and the latest from memory until they are filed.
//!
//! Filing happens a segment at a time on a thread of its own, so a commit waits for the journal alone.

use std::{
    fs::{self, File},
    mem,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
};

use delegator_core::{Entry, Id, IdPrefix, Key, Span};

use super::{
    closing,
    index::{Block, Index},
    trust,
};
use crate::{
    error::{Context, Result, StoreError},
    files,
    head::Head,
    journal::{self, Commit, FrameRef, Position, Reader},
    os,
    progress::{Meter, Progress},
    segment::{self, Segment},
    tree::TileRoot,
};

/// A segment is filed once it holds this many entries.
const LIVE_ENTRIES: usize = if cfg!(test) { 16 } else { 4096 };
/// Larger when catching up, because sled takes long sorted runs much faster.
const BULK_ENTRIES: usize = LIVE_ENTRIES * 32;
/// Consecutive frames share one read of the journal, up to this many.
const RUN_FRAMES_MAX: usize = 64;

pub(super) struct Catalog {
    journal: File,
    path: PathBuf,
    /// None while the disk has no room for it. Then `recent` holds the whole log.
    index: Option<Index>,
    /// The segment that follows the index, and the thread that files it.
    filing: Option<(Arc<Segment>, JoinHandle<Result<Index>>)>,
    /// Why a filing failed. sled is asked nothing more after that, since it might never reply.
    failure: Arc<OnceLock<StoreError>>,
    recent: Segment,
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
        let path = folder.join(journal::FILE);
        let open = || File::open(&path).context("open", &path);
        let mut reader = Reader::new(open()?, &path, from)?.reaching(Some(end.head));
        let mut catalog = Self {
            journal: open()?,
            path,
            index,
            filing: None,
            failure: Arc::default(),
            recent: Segment::after(from),
            retry_at: end.head.seq + LIVE_ENTRIES as u64,
        };
        let mut meter = Meter::new(progress, from.offset, end.offset);
        while catalog.end().head.seq < end.head.seq
            && let Some((frame, end)) = reader.next_frame()?
        {
            catalog.recent.push(&frame.entry()?, end);
            if frame.flags().last && catalog.recent.ends().len() >= BULK_ENTRIES {
                catalog.file_recent()?;
            }
            meter.reach(end.offset);
        }
        if catalog.recent.ends().len() >= LIVE_ENTRIES {
            catalog.file_recent()?;
        }
        Ok(catalog)
    }

    /// Builds a new index from the journal, without opening the old files. If the disk will not take
    /// one, it is all kept in memory.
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
            tracing::warn!(%error, "keeping the index in memory until it can be written");
            let _ = discard_index(folder);
            Self::resume(folder, None, end, progress)
        })
    }

    /// Takes in a commit that the journal has saved.
    pub(super) fn add(&mut self, commit: &Commit) -> Result<()> {
        self.recent.add(commit);
        if self.index.is_none() && commit.head().seq >= self.retry_at {
            return Err(StoreError::other("there is no index"));
        }
        if self.index.is_some() && self.recent.ends().len() >= LIVE_ENTRIES {
            self.start_filing()?;
        }
        Ok(())
    }

    pub(super) fn end(&self) -> Position {
        self.recent.end()
    }

    /// Makes something of each frame of the page that follows a position.
    pub(super) fn read<T>(
        &self,
        after: u64,
        limit: usize,
        make: impl Fn(FrameRef<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut block, mut page) = (Block::default(), Vec::new());
        let end_of = |seq| self.end_of(seq, &mut block);
        let last = segment::last_of_page(after, limit, self.end().head.seq, end_of)?;
        if last > after {
            self.visit_run(after, last, &mut block, &mut |frame, _| {
                make(frame).map(|made| page.push(made))
            })?;
        }
        Ok(page)
    }

    pub(super) fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        let mut seqs = self.readable()?.map_or(Ok(Vec::new()), |index| index.seqs(key, span))?;
        if let Key::Request(id) = key {
            let found = self.entries(&seqs)?.into_iter();
            seqs = found.filter(|entry| entry.request == Some(id)).map(|entry| entry.seq).collect();
        }
        seqs.extend(self.segments().flat_map(|segment| segment.seqs(key, span)));
        self.entries(segment::select(&seqs, span))
    }

    fn entries(&self, seqs: &[u64]) -> Result<Vec<Entry>> {
        let mut entries = Vec::with_capacity(seqs.len());
        self.visit(seqs, |frame, _| frame.entry().map(|entry| entries.push(entry)))?;
        Ok(entries)
    }

    /// Visits the frames at these ascending positions, each with its offset in the journal.
    pub(super) fn visit(
        &self,
        seqs: &[u64],
        mut visit: impl FnMut(FrameRef<'_>, u64) -> Result<()>,
    ) -> Result<()> {
        let mut block = Block::default();
        for run in
            seqs.chunk_by(|one, next| one + 1 == *next).flat_map(|run| run.chunks(RUN_FRAMES_MAX))
        {
            let after = run[0].checked_sub(1).ok_or_else(|| StoreError::missing(0))?;
            self.visit_run(after, run[run.len() - 1], &mut block, &mut visit)?;
        }
        Ok(())
    }

    /// It reads the frame before the run too, for its hash, so that nothing is served unverified.
    fn visit_run(
        &self,
        after: u64,
        last: u64,
        block: &mut Block,
        visit: &mut dyn FnMut(FrameRef<'_>, u64) -> Result<()>,
    ) -> Result<()> {
        let from = self.end_of(after.saturating_sub(1), block)?;
        let (mut offset, to) = (self.end_of(after, block)?, self.end_of(last, block)?);
        if !(from <= offset && offset < to && to <= self.end().offset) {
            return Err(StoreError::missing(last));
        }
        let mut bytes = vec![0; (to - from) as usize];
        os::read_exact_at(&self.journal, &mut bytes, from).context("read", &self.path)?;
        let (before, run) = bytes.split_at((offset - from) as usize);
        let head =
            if after == 0 { Head::default() } else { FrameRef::saved(before, after)?.head() };
        for frame in journal::frames_in(run, head) {
            let frame = frame?;
            visit(frame, offset)?;
            offset += frame.bytes.len() as u64;
        }
        Ok(())
    }

    fn end_of(&self, seq: u64, block: &mut Block) -> Result<u64> {
        match (self.segments().find_map(|segment| segment.end_of(seq)), self.readable()?) {
            (Some(end), _) => Ok(end.offset),
            (None, Some(index)) if seq <= index.filed().head.seq => index.end_of(seq, block),
            (None, _) => Err(StoreError::missing(seq)),
        }
    }

    pub(super) fn tile_roots(&self) -> Result<Vec<TileRoot>> {
        self.readable()?.map_or(Ok(Vec::new()), Index::tile_roots)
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
        if let Some(index) = self.index.as_mut().filter(|_| !self.recent.ends().is_empty()) {
            file(index, &self.recent, &self.failure)?;
            self.recent = Segment::after(self.recent.end());
        }
        Ok(())
    }

    /// Waits for the last filing first, so that writers cannot outrun sled for long.
    fn start_filing(&mut self) -> Result<()> {
        self.finish_filing()?;
        let Some(mut index) = self.index.clone() else { return Ok(()) };
        let next = Segment::after(self.end());
        let segment = Arc::new(mem::replace(&mut self.recent, next));
        let (shared, failure) = (Arc::clone(&segment), Arc::clone(&self.failure));
        let thread = thread::Builder::new()
            .name("delegator-index".into())
            .spawn(move || file(&mut index, &shared, &failure).map(|()| index))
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

fn file(index: &mut Index, segment: &Segment, failure: &OnceLock<StoreError>) -> Result<()> {
    index.file(segment).inspect_err(|error| drop(failure.set(error.clone())))
}

pub(super) fn discard_index(folder: &Path) -> Result<()> {
    trust::withdraw(folder)?;
    let path = folder.join(trust::INDEX);
    let removed = fs::remove_dir_all(&path).or_else(|error| fs::remove_file(&path).or(Err(error)));
    files::if_present(removed).context("remove", &path).map(drop)
}
