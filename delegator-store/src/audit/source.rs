//! Verified frames, from a journal, an export or a store.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use super::{export, pages::Pages};
use crate::{
    error::{Context, Result},
    journal::{self, FrameRef, MAGIC, Position},
    progress::Meter,
};

const STEP_FRAMES: u64 = 8192;

pub(super) enum Source<'a> {
    Journal { reader: journal::Reader<File>, file: File, length: u64 },
    Export { reader: export::Reader<'a>, length: u64 },
    Store(Pages),
}

impl<'a> Source<'a> {
    pub(super) fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            // Read first, so that a live writer cannot put it past what is read next.
            let noted = journal::noted_head(path)?;
            let path = path.join(journal::FILE);
            return Self::journal(File::open(&path).context("open", &path)?, &path, noted);
        }
        let file = File::open(path).context("open", path)?;
        let mut start = Vec::new();
        (&file).take(MAGIC.len() as u64 - 1).read_to_end(&mut start).context("read", path)?;
        if start == MAGIC[..MAGIC.len() - 1] {
            return Self::journal(file, path, None);
        }
        let length = file.metadata().context("read", path)?.len();
        Ok(Self::export(Box::new(Cursor::new(start).chain(file)), path, length))
    }

    fn journal(file: File, path: &Path, noted: Option<Position>) -> Result<Self> {
        let length = file.metadata().context("read", path)?.len();
        let reader =
            journal::Reader::new(file.try_clone().context("open", path)?, path, Position::START)?;
        Ok(Self::Journal { reader: reader.reaching(noted.map(|noted| noted.head)), file, length })
    }

    pub(super) fn export(input: Box<dyn Read + 'a>, path: &Path, length: u64) -> Self {
        Self::Export { reader: export::Reader::new(input, path), length }
    }

    /// In the unit of its positions' offsets.
    pub(super) fn length(&self) -> u64 {
        match self {
            Self::Journal { length, .. } | Self::Export { length, .. } => *length,
            Self::Store(pages) => pages.length(),
        }
    }

    /// How many of those units lie between two reports of progress.
    pub(super) fn step(&self) -> u64 {
        if matches!(self, Self::Store(_)) { STEP_FRAMES } else { Meter::STEP_BYTES }
    }

    /// Whether its hashes are those that its store has.
    pub(super) fn has_own_hashes(&self) -> bool {
        !matches!(self, Self::Store(pages) if pages.lacks_frames)
    }

    pub(super) fn next_frame(&mut self) -> Result<Option<(FrameRef<'_>, Position)>> {
        match self {
            Self::Journal { reader, .. } => reader.next_frame(),
            Self::Export { reader, .. } => reader.next_frame(),
            Self::Store(pages) => pages.next_frame(),
        }
    }

    /// Goes on past the end that was found, in case more has been written.
    pub(super) fn resume(&mut self) -> Result<()> {
        match self {
            Self::Journal { reader, .. } => reader.resume(),
            Self::Export { .. } | Self::Store(_) => Ok(()),
        }
    }

    pub(super) fn is_unfinished(&self) -> bool {
        match self {
            Self::Journal { reader, .. } => reader.torn_bytes() > 0,
            Self::Export { reader, .. } => reader.is_within_commit(),
            Self::Store(_) => false,
        }
    }

    /// Makes what was read durable, in case a live writer had yet to sync it. Otherwise a power cut
    /// could later pass for a truncation. Where a read-only file cannot be synced, that risk stays.
    pub(super) fn sync(&self) {
        if let Self::Journal { file, .. } = self {
            let _ = file.sync_data();
        }
    }
}
