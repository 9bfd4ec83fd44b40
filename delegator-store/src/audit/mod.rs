//! Reads a log without opening its store: beside a running hub, on a read-only copy, or as an export.
//!
//! Nothing here takes a lock or changes a file, and every call streams the log once and verifies its
//! chain on the way.
//!
//! ```
//! # use delegator_store::{SledStore, audit::Log};
//! # let folder = tempfile::tempdir()?;
//! # let store = SledStore::open(&folder)?;
//! # let first = delegator_store::testing::samples(0, 1);
//! # futures::executor::block_on(delegator_store::EventStore::append(&store, 0, &first))?;
//! let head = Log::open(&folder)?.head()?; // Keep this somewhere else.
//!
//! let mut export = Vec::new();
//! Log::open(&folder)?.export(&mut export)?;
//!
//! let verified = Log::from_export(export.as_slice()).verify(Some(head.hash))?;
//! assert_eq!(verified.anchor, Some(head.seq));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod export;
mod json;
mod judge;
mod replay;
mod search;
mod source;

use std::{collections::VecDeque, fmt, io::Read, io::Write, path::Path};

use delegator_core::{Caller, Entry, Event, Query, Timestamp, WorkingSet};
pub use replay::{Replay, Replayed, SearchedSession};
use serde::Serialize;

use self::{replay::Replayer, source::Source};
use crate::{
    error::{Cause, Result, StoreError},
    hash::ChainHash,
    head::Head,
    journal::Frame,
    ledger::LedgerError,
    progress::{Meter, Progress},
};

/// A log to be read once.
#[must_use]
pub struct Log<'a> {
    source: Source<'a>,
    progress: Box<dyn FnMut(Progress) + 'a>,
}

/// What [`Log::verify`] established.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// The last record. No record up to it has been edited without rewriting all that follow.
    #[serde(flatten)]
    pub head: Head,
    /// The position of the head that was kept elsewhere. Only up to there is the log known to be
    /// neither cut short nor rewritten.
    pub anchor: Option<u64>,
    /// Whether it ends in part of a commit: a write that is under way or was cut short.
    pub unfinished: bool,
}

impl<'a> Log<'a> {
    /// Opens a store's folder, a journal, or an export.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or is a journal that does not start as this release's do.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Ok(Self::new(Source::open(path.as_ref())?))
    }

    /// Reads an export from anywhere, such as a pipe.
    pub fn from_export(export: impl Read + 'a) -> Self {
        Self::new(Source::export(Box::new(export), Path::new("the export"), 0))
    }

    fn new(source: Source<'a>) -> Self {
        Self { source, progress: Box::new(|_| {}) }
    }

    /// Reports on long work, about once a megabyte.
    pub fn on_progress(self, progress: impl FnMut(Progress) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// The last record's position and hash. Kept elsewhere, they expose a later truncation or rewrite.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify).
    pub fn head(mut self) -> Result<Head, StoreError> {
        let head = self.scan(u64::MAX, |_, _| Ok(()))?;
        self.source.sync();
        Ok(head)
    }

    /// Checks every record against the chain, and that the chain passes through a head that was
    /// `kept` elsewhere. The log may have grown since.
    ///
    /// # Errors
    ///
    /// At the first record that is damaged or was written by a newer release, which the error names.
    /// If the kept head is not in the chain, the error [`is_corrupt`](StoreError::is_corrupt) too.
    pub fn verify(mut self, kept: Option<ChainHash>) -> Result<Verified, StoreError> {
        let mut anchor = (kept == Some(ChainHash::default())).then_some(0);
        let head = self.scan(u64::MAX, |frame, _| {
            if Some(frame.end.head.hash) == kept {
                anchor = Some(frame.end.head.seq);
            }
            Ok(())
        })?;
        if let (Some(kept), None) = (kept, anchor) {
            return Err(Cause::HeadNotFound { kept, records: head.seq }.into());
        }
        Ok(Verified { head, anchor, unfinished: self.source.is_unfinished() })
    }

    /// Writes every record as a line of JSON. The lines verify on their own, to the same head.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify), after writing every record before the one at fault; or if
    /// `output` fails.
    pub fn export(mut self, output: impl Write) -> Result<Head, StoreError> {
        let mut output = export::Writer::new(output);
        let head = self.scan(u64::MAX, |frame, entry| output.write(frame, &entry));
        output.flush().and(head)
    }

    /// Verifies the log, checks it against R1 to R15, and gives the state that it ends in.
    ///
    /// Memory follows the open records and the matches, plus a few dozen bytes for each closed record
    /// and the sessions' own state. The rules are checked on a second thread.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify). A broken rule is no error, but is in the result.
    pub fn replay(mut self, replay: &Replay) -> Result<Replayed, StoreError> {
        let mut replayer = Replayer::new(replay)?;
        let head = self.scan(replay.until.unwrap_or(u64::MAX), |frame, entry| {
            replayer.take(entry, frame.payload)
        })?;
        replayer.finish(head)
    }

    /// Checks, by the log's own credentials, that a caller may read all of it.
    ///
    /// Whoever can open the files can read them regardless. This is for a program that reads them on
    /// someone else's behalf.
    ///
    /// # Errors
    ///
    /// The refusal, or as for [`verify`](Self::verify).
    pub fn admit(mut self, caller: &Caller, now: Timestamp) -> Result<(), LedgerError> {
        let mut set = WorkingSet::default();
        self.scan(u64::MAX, |_, entry| {
            if let Event::Credential { .. } | Event::Session { .. } = entry.event {
                replay::fold(&mut set, entry);
            }
            Ok(())
        })?;
        Ok(replay::ask(&mut set, caller, &Query::Audit, now).map(drop)?)
    }

    /// The last `count` records, oldest first. Called again, it gives the last of those written since.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify).
    pub fn tail(&mut self, count: usize) -> Result<Vec<Entry>, StoreError> {
        self.source.resume()?;
        let mut latest = VecDeque::new();
        self.scan(u64::MAX, |_, entry| {
            latest.push_back(entry);
            latest.drain(..latest.len().saturating_sub(count));
            Ok(())
        })?;
        Ok(latest.into())
    }

    /// Visits each record up to position `until`, and returns the last one's head.
    fn scan(
        &mut self,
        until: u64,
        mut visit: impl FnMut(&Frame<'_>, Entry) -> Result<()>,
    ) -> Result<Head> {
        let mut meter = Meter::new(&mut self.progress, 0, self.source.length());
        let mut head = Head::default();
        while head.seq < until
            && let Some(frame) = self.source.next_frame()?
        {
            visit(&frame, frame.entry()?)?;
            meter.reach(frame.end.offset);
            head = frame.end.head;
        }
        Ok(head)
    }
}

impl fmt::Debug for Log<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").finish_non_exhaustive()
    }
}
