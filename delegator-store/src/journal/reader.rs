//! Streams the verified frames of whole commits, and judges what follows the last one.

use std::{
    collections::VecDeque,
    io::{Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use super::{
    frame::{FrameRef, MAGIC, Position, Start},
    header::COMMIT_BYTES_MAX,
    tail::{self, Tail},
};
use crate::{
    error::{Cause, Context, Result, StoreError},
    head::Head,
};

const READ_BYTES: usize = 128 << 10;

/// Reads a journal, which a writer may be extending meanwhile. It holds one commit at a time.
pub(crate) struct Reader<R> {
    source: R,
    path: PathBuf,
    /// The file's bytes from `buffer_offset` on.
    buffer: Vec<u8>,
    buffer_offset: u64,
    /// The end of the last whole commit.
    committed: Position,
    /// Verified frames that have yet to be handed out, with their places in the buffer.
    ready: VecDeque<(Range<usize>, Position)>,
    /// A head that the journal is known to have reached.
    reached: Head,
    /// Once the end is found: the length of a torn write there, or what is wrong.
    ending: Option<Result<u64>>,
}

impl<R: Read + Seek> Reader<R> {
    /// Starts at the end of a commit, which must be in this journal.
    pub(crate) fn new(source: R, path: &Path, from: Position) -> Result<Self> {
        let mut reader = Self {
            source,
            path: path.to_owned(),
            buffer: Vec::new(),
            buffer_offset: 0,
            committed: from,
            ready: VecDeque::new(),
            reached: Head::default(),
            ending: None,
        };
        match reader.bytes_at(0, MAGIC.len())?.split_last() {
            Some((version, name)) if *name == MAGIC[..MAGIC.len() - 1] && *version > 0 => {
                if *version > MAGIC[MAGIC.len() - 1] {
                    return Err(Cause::NewerFormat { seq: 1 }.into());
                }
            }
            _ => return Err(StoreError::damaged(1, "the file does not start as a journal does")),
        }
        if from.head.seq > 0 && !tail::ends_at(&mut reader.source, from).context("read", path)? {
            return Err(StoreError::damaged(from.head.seq, "it is not the one that was saved"));
        }
        reader.rewind()?;
        Ok(reader)
    }

    /// Counts it as damage if the journal does not pass through this head.
    pub(crate) fn reaching(self, head: Option<Head>) -> Self {
        Self { reached: head.unwrap_or_default(), ..self }
    }

    /// The end of the last whole commit that has been read.
    pub(crate) fn committed(&self) -> Position {
        self.committed
    }

    /// At the end: how many bytes of an unfinished write follow the last commit.
    pub(crate) fn torn_bytes(&self) -> u64 {
        self.ending.clone().and_then(Result::ok).unwrap_or(0)
    }

    /// Forgets that the end was found, so that later commits are read.
    pub(crate) fn resume(&mut self) -> Result<()> {
        self.ending.take_if(|ending| ending.is_ok()).map_or(Ok(()), |_| self.rewind())
    }

    /// The next frame, and where it ends in the file. Every sound frame before a damaged one comes
    /// before the error.
    pub(crate) fn next_frame(&mut self) -> Result<Option<(FrameRef<'_>, Position)>> {
        if self.ready.is_empty() && self.ending.is_none() {
            self.ending = self.advance().transpose();
        }
        match (self.ready.pop_front(), &self.ending) {
            (Some((bytes, end)), _) => {
                Ok(Some((FrameRef::saved(&self.buffer[bytes], end.head.seq)?, end)))
            }
            (None, Some(Err(error))) => Err(error.clone()),
            (None, _) => Ok(None),
        }
    }

    /// Readies one more commit, or else returns the length of the torn write at the end.
    fn advance(&mut self) -> Result<Option<u64>> {
        if self.verify_commit()? {
            return Ok(None);
        }
        let flaw = self.verified();
        let seq = flaw.head.seq + 1;
        let reason = if self.committed.head.seq < self.reached.seq {
            format!("it is altered or missing, and the log had reached record {}", self.reached.seq)
        } else {
            match tail::examine(&mut self.source, self.committed, flaw)
                .context("read", &self.path)?
            {
                Tail::Torn { bytes } => {
                    self.ready.clear();
                    return Ok(Some(bytes));
                }
                Tail::Saved => "it fails its hash, and later commits follow it".to_owned(),
            }
        };
        // A live writer may have finished this commit and made more, or erased a text, since it was read.
        self.rewind()?;
        if self.verify_commit()? {
            return Ok(None);
        }
        Err(StoreError::damaged(seq, format!("{reason} (byte {} of the journal)", flaw.offset)))
    }

    /// Verifies frames up to the end of a commit, and says whether it got there.
    fn verify_commit(&mut self) -> Result<bool> {
        let mut consumed = (self.committed.offset - self.buffer_offset) as usize;
        if consumed >= READ_BYTES {
            self.buffer.drain(..consumed);
            self.buffer_offset = self.committed.offset;
            consumed = 0;
        }
        let (mut start, mut head) = (consumed, self.committed.head);
        loop {
            let frame = match FrameRef::at_start_of(&self.buffer[start..], head.seq + 1) {
                Start::Frame(frame) => frame,
                Start::Short(length) => match self.fill(start + length)? {
                    true => continue,
                    false => return Ok(false),
                },
                Start::Rubbish => return Ok(false),
            };
            let (flags, end) = (frame.flags(), start + frame.bytes.len());
            if flags.first != self.ready.is_empty()
                || end - consumed > COMMIT_BYTES_MAX
                || !frame.is_sound(head.hash)
                || frame.lacks_texts()
            {
                return Ok(false);
            }
            frame.format()?;
            head = frame.head();
            if head.seq == self.reached.seq && head != self.reached {
                let reason = "the log up to it is not the one that was saved here";
                return Err(StoreError::damaged(head.seq, reason));
            }
            let position = Position { head, offset: self.buffer_offset + end as u64 };
            self.ready.push_back((start..end, position));
            if flags.last {
                self.committed = position;
                return Ok(true);
            }
            start = end;
        }
    }

    /// The end of the last frame that verified, whether or not its commit is whole.
    fn verified(&self) -> Position {
        self.ready.back().map_or(self.committed, |(_, position)| *position)
    }

    /// Reads until the buffer is this long, and says whether the file allowed it.
    fn fill(&mut self, length: usize) -> Result<bool> {
        if self.buffer.len() < length {
            let wanted = (length - self.buffer.len()).max(READ_BYTES);
            self.buffer.reserve(wanted);
            let mut source = self.source.by_ref().take(wanted as u64);
            source.read_to_end(&mut self.buffer).context("read", &self.path)?;
        }
        Ok(self.buffer.len() >= length)
    }

    /// Forgets everything that was read past the last whole commit.
    fn rewind(&mut self) -> Result<()> {
        self.ready.clear();
        self.buffer.clear();
        self.buffer_offset = self.committed.offset;
        self.source.seek(SeekFrom::Start(self.buffer_offset)).context("read", &self.path)?;
        Ok(())
    }

    fn bytes_at(&mut self, offset: u64, length: usize) -> Result<Vec<u8>> {
        tail::read_at(&mut self.source, offset, length).context("read", &self.path)
    }
}
