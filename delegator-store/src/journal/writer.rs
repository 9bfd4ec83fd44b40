//! Makes a commit durable with one write and one sync.

use std::{fs::File, io, path::PathBuf};

use super::{Blank, Commit, Position, TextState};
use crate::{
    error::{Cause, Context, Result},
    files, os,
};

/// The file grows by written zeros, so that most syncs have no change of length to record.
const GROWTH_BYTES: u64 = 256 << 10;

/// What the journal is written to. Tests put a failing or forgetful disk here.
pub(crate) trait Medium: Send {
    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()>;
    fn truncate(&mut self, length: u64) -> io::Result<()>;
    fn sync(&mut self) -> io::Result<()>;
}

impl Medium for File {
    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        os::write_all_at(self, bytes, offset)
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.set_len(length)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }
}

pub(crate) struct Writer {
    medium: Box<dyn Medium>,
    path: PathBuf,
    inode: u64,
    end: Position,
    length: u64,
    /// Whether bytes of a failed commit may lie past `end`.
    unsettled: bool,
}

impl Writer {
    /// Takes over a journal. It syncs first, because a killed writer's last commit may be whole
    /// but not yet durable, and is about to be shown as saved.
    pub(crate) fn new(
        mut medium: Box<dyn Medium>,
        path: PathBuf,
        end: Position,
        length: u64,
    ) -> Result<Self> {
        medium.sync().context("sync", &path)?;
        let (inode, _) = os::inode_and_length(&path).context("find", &path)?;
        Ok(Self { medium, path, inode, end, length, unsettled: false })
    }

    /// Fails unless its path still leads to the file as it left it. A write to a removed file would
    /// succeed and save nothing, and the folder may be another store's by now.
    pub(crate) fn check_in_place(&self) -> Result<()> {
        let found =
            files::if_present(os::inode_and_length(&self.path)).context("find", &self.path)?;
        let is_in_place = found.is_some_and(|(inode, length)| {
            inode == self.inode && (self.unsettled || length == self.length)
        });
        if is_in_place { Ok(()) } else { Err(Cause::Displaced(self.path.clone()).into()) }
    }

    pub(crate) fn end(&self) -> Position {
        self.end
    }

    pub(crate) fn append(&mut self, commit: &Commit) -> Result<Position> {
        if commit.bytes().is_empty() {
            return Ok(self.end);
        }
        self.settle()?;
        if let Err(error) = self.write(commit).context("write", &self.path) {
            // After a failed sync the page cache proves nothing, so only a durable cut does.
            return Err(if self.cut().is_ok() { error } else { error.with_unknown_outcome() });
        }
        self.end =
            Position { head: commit.head(), offset: self.end.offset + commit.bytes().len() as u64 };
        Ok(self.end)
    }

    /// The first step of erasing: marks each text as erased, so that readers no longer look at its bytes.
    /// Each blank comes with the offset of its frame.
    pub(crate) fn mark_erased(&mut self, blanks: &[(u64, Blank)]) -> Result<()> {
        let mut states = blanks.iter().map(|(frame, blank)| frame + blank.state_at as u64);
        states
            .try_for_each(|offset| self.medium.write_at(&[TextState::Erased as u8], offset))
            .context("write", &self.path)
    }

    /// The second step. The marks are made durable first, because a text that a power cut left half
    /// overwritten and unmarked would look like damage.
    pub(crate) fn overwrite(&mut self, blanks: &[(u64, Blank)]) -> Result<()> {
        self.medium.sync().context("sync", &self.path)?;
        for (frame, Blank { salted, .. }) in blanks {
            let offset = frame + salted.start as u64;
            self.medium.write_at(&vec![0; salted.len()], offset).context("write", &self.path)?;
        }
        self.medium.sync().context("sync", &self.path)
    }

    /// Removes what a failed commit left, if that could not be done at the time.
    pub(crate) fn settle(&mut self) -> Result<()> {
        if self.unsettled { self.cut() } else { Ok(()) }
    }

    /// Durably removes everything past the last whole commit.
    pub(crate) fn cut(&mut self) -> Result<()> {
        self.unsettled = true;
        self.medium.truncate(self.end.offset).context("truncate", &self.path)?;
        self.medium.sync().context("sync", &self.path)?;
        self.length = self.end.offset;
        self.unsettled = false;
        Ok(())
    }

    fn write(&mut self, commit: &Commit) -> io::Result<()> {
        let end = self.end.offset + commit.bytes().len() as u64;
        if end <= self.length {
            self.medium.write_at(commit.bytes(), self.end.offset)?;
        } else {
            let length = end.next_multiple_of(GROWTH_BYTES);
            let mut padded = commit.bytes().to_vec();
            padded.resize((length - self.end.offset) as usize, 0);
            self.medium.write_at(&padded, self.end.offset)?;
            self.length = length;
        }
        self.medium.sync()
    }
}
