//! Verified frames, from a journal or from an export.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use super::export;
use crate::{
    error::{Context, Result},
    journal::{self, Frame, MAGIC, Position},
};

pub(super) enum Source<'a> {
    Journal { reader: journal::Reader<File>, file: File, length: u64 },
    Export { reader: export::Reader<'a>, length: u64 },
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

    pub(super) fn length(&self) -> u64 {
        let (Self::Journal { length, .. } | Self::Export { length, .. }) = self;
        *length
    }

    pub(super) fn next_frame(&mut self) -> Result<Option<Frame<'_>>> {
        match self {
            Self::Journal { reader, .. } => reader.next_frame(),
            Self::Export { reader, .. } => reader.next_frame(),
        }
    }

    /// Goes on past the end that was found, in case more has been written.
    pub(super) fn resume(&mut self) -> Result<()> {
        match self {
            Self::Journal { reader, .. } => reader.resume(),
            Self::Export { .. } => Ok(()),
        }
    }

    pub(super) fn is_unfinished(&self) -> bool {
        match self {
            Self::Journal { reader, .. } => reader.torn_bytes() > 0,
            Self::Export { reader, .. } => reader.is_within_commit(),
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
