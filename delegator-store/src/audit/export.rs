//! The export: one line of JSON for each record.
//!
//! Reading rejects any line that says more, less or otherwise than its frame would be exported as.

use std::{
    io::{BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, de};

use super::{
    json,
    line::{Chain, Line},
};
use crate::{
    error::{Cause, Context, Result, StoreError},
    head::Head,
    journal::{Format, FrameRef, Position},
};

/// Room for the largest record with every byte escaped.
const LINE_BYTES_MAX: u64 = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A later format may have other fields, so its number is read before any of them.
#[derive(Deserialize)]
struct Versioned {
    chain: Version,
}

#[derive(Deserialize)]
struct Version {
    format: u8,
}

#[derive(Deserialize)]
struct ChainOfLine {
    chain: Chain,
}

pub(super) struct Writer<W: Write>(BufWriter<W>);

impl<W: Write> Writer<W> {
    pub(super) fn new(output: W) -> Self {
        Self(BufWriter::with_capacity(64 << 10, output))
    }

    pub(super) fn write(&mut self, line: &Line) -> Result<()> {
        let mut line = json::to_visible(line).map_err(StoreError::other)?;
        line.push('\n');
        self.0.write_all(line.as_bytes()).context("write", Path::new("the export"))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.0.flush().context("write", Path::new("the export"))
    }
}

pub(super) struct Reader<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    path: PathBuf,
    line: Vec<u8>,
    line_number: u64,
    frame: Vec<u8>,
    end: Position,
    is_within_commit: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn new(input: Box<dyn Read + 'a>, path: &Path) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, input),
            path: path.to_owned(),
            line: Vec::new(),
            line_number: 0,
            frame: Vec::new(),
            end: Position { head: Head::default(), offset: 0 },
            is_within_commit: false,
        }
    }

    pub(super) fn is_within_commit(&self) -> bool {
        self.is_within_commit
    }

    pub(super) fn next_frame(&mut self) -> Result<Option<(FrameRef<'_>, Position)>> {
        let seq = self.end.head.seq + 1;
        if !self.read_line()? {
            // A failed export leaves an empty file, which must not pass for a sound log.
            let empty = || Err(StoreError::damaged(seq, "the export is empty"));
            return if seq == 1 { empty() } else { Ok(None) };
        }
        let mut line = self.parse(seq)?;
        if !line.rebuild(self.end.head.hash, &mut self.frame)? {
            return Err(self.damaged("its fields do not match its hash"));
        }
        if line.chain.first == self.is_within_commit {
            return Err(self.damaged("it does not follow on from the commit before"));
        }
        self.is_within_commit = !line.chain.last;
        self.end.head = Head { seq, hash: line.chain.hash };
        Ok(Some((FrameRef::saved(&self.frame, seq)?, self.end)))
    }

    /// Reads the next line that is not blank, and says whether there is one.
    fn read_line(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            self.line_number += 1;
            let mut input = self.input.by_ref().take(LINE_BYTES_MAX);
            let length = input.read_until(b'\n', &mut self.line).context("read", &self.path)?;
            self.end.offset += length as u64;
            if length as u64 == LINE_BYTES_MAX {
                return Err(self.damaged(format!("it is over {LINE_BYTES_MAX} bytes")));
            }
            if self.line_number == 1 && matches!(self.line[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
            {
                return Err(StoreError::other("this file is UTF-16; save the export as UTF-8"));
            }
            if length == 0 || !self.text().is_empty() {
                return Ok(length > 0);
            }
        }
    }

    fn text(&self) -> &[u8] {
        self.line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.line).trim_ascii()
    }

    fn parse(&self, seq: u64) -> Result<Line> {
        let unreadable = |error: serde_json::Error| {
            let version = serde_json::from_slice(self.text());
            if version.is_ok_and(|Versioned { chain }| chain.format > Format::Split as u8) {
                return Cause::NewerFormat { seq }.into();
            }
            let cause = json::cause(&error);
            self.damaged(format!("it is not a record as this release exports one: {cause}"))
        };
        // Two passes are faster than one through `flatten`.
        let ChainOfLine { chain } = serde_json::from_slice(self.text()).map_err(unreadable)?;
        let line = Line { entry: serde_json::from_slice(self.text()).map_err(unreadable)?, chain };
        if line.entry.seq != seq {
            return Err(self.damaged(format!("record {} is in its place", line.entry.seq)));
        }
        if !json::says_exactly(self.text(), &line).map_err(unreadable)? {
            return Err(unreadable(de::Error::custom(
                "a field has been added, removed or respelled",
            )));
        }
        Ok(line)
    }

    fn damaged(&self, reason: impl std::fmt::Display) -> StoreError {
        StoreError::damaged(self.end.head.seq + 1, format!("{reason} (line {})", self.line_number))
    }
}
