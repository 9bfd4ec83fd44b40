//! Reads a log from outside: beside a running hub, on a read-only copy, as an export, or in any store.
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

mod absences;
mod erasable;
mod export;
mod import;
pub(crate) mod json;
mod judge;
pub(crate) mod line;
pub(crate) mod pages;
pub(crate) mod rechain;
mod replay;
mod search;
mod source;

use std::{collections::VecDeque, fmt, io::Read, io::Write, path::Path, sync::Arc};

use delegator_core::{Caller, Entry, Event, Query, Timestamp, WorkingSet};
pub use erasable::Erasable;
pub use replay::{Replay, Replayed, SearchedSession};
use serde::Serialize;

use self::{absences::Absences, line::Line, pages::Pages, replay::Replayer, source::Source};
use crate::{
    error::{Cause, Result, StoreError},
    hash::ChainHash,
    head::Head,
    journal::FrameRef,
    ledger::{Ledger, LedgerError},
    progress::{Meter, Progress},
    store::EventStore,
};

/// A log to be read once.
#[must_use]
pub struct Log<'a> {
    source: Source<'a>,
    progress: Box<dyn FnMut(Progress) + 'a>,
    absences: Absences,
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
    /// How many of its texts are erased. The log records an erasure for each.
    pub erased: u64,
    /// How many texts an export has left out. Nothing is known of those, except that they existed.
    pub left_out: u64,
    /// Whether an erasure is saved, and was under way or cut short. The next ledger finishes it.
    pub erasure_unfinished: bool,
}

impl Ledger {
    /// Its log, as [`Log::from_store`] gives it. It checks no scope.
    pub fn log(&self) -> Log<'static> {
        Log::new(Source::Store(Pages::new(Arc::clone(self.store()))))
    }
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

    /// Reads any store, which a ledger may be writing meanwhile: give it an [`Arc`].
    ///
    /// Its calls block. If the store needs a runtime that has only one thread, make them on another.
    ///
    /// A store that [keeps no frames](EventStore::read_frames) can be replayed. It can be exported too,
    /// which gives its entries a new chain. Whatever would vouch for its own head fails.
    pub fn from_store(store: impl EventStore) -> Self {
        Self::new(Source::Store(Pages::new(Arc::new(store))))
    }

    fn new(source: Source<'a>) -> Self {
        Self { source, progress: Box::new(|_| {}), absences: Absences::default() }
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
        self.follow_chain(|_| {})
    }

    /// Visits each head of the chain, and makes sure that the last is durable.
    pub(crate) fn follow_chain(&mut self, mut visit: impl FnMut(Head)) -> Result<Head> {
        let head = self.scan_all(|frame, _| {
            visit(frame.head());
            Ok(())
        })?;
        self.source.sync();
        if self.source.has_own_hashes() { Ok(head) } else { Err(Cause::NoFrames.into()) }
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
        let head = self.follow_chain(|head| {
            if Some(head.hash) == kept {
                anchor = Some(head.seq);
            }
        })?;
        if let (Some(kept), None) = (kept, anchor) {
            return Err(self
                .rechained_since(0)
                .unwrap_or(Cause::HeadNotFound { kept, records: head.seq })
                .into());
        }
        Ok(self.verified(head, anchor))
    }

    /// After a scan: why a head at this position cannot be found, if the log was chained anew past it.
    pub(crate) fn rechained_since(&self, seq: u64) -> Option<Cause> {
        self.absences.rechained_at.filter(|at| *at > seq).map(|seq| Cause::HeadRechained { seq })
    }

    pub(crate) fn verified(&self, head: Head, anchor: Option<u64>) -> Verified {
        Verified {
            head,
            anchor,
            unfinished: self.source.is_unfinished(),
            erased: self.absences.erased(),
            left_out: self.absences.left_out,
            erasure_unfinished: self.absences.has_unfinished,
        }
    }

    /// Writes every record as a line of JSON. The lines verify on their own, to the same head.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify), after writing every record before the one at fault; or if
    /// `output` fails.
    pub fn export(mut self, output: impl Write) -> Result<Head, StoreError> {
        let mut output = export::Writer::new(output);
        let head = self.scan_all(|frame, entry| output.write(&Line::of(frame, entry)?));
        output.flush().and(head)
    }

    /// Like [`export`](Self::export), with every text left out. It verifies to the same head, and replays
    /// to the same stages.
    ///
    /// # Errors
    ///
    /// As for `export`; or at the first text that [`is_format_1`](StoreError::is_format_1).
    pub fn export_without_texts(mut self, output: impl Write) -> Result<Head, StoreError> {
        // Format 1 comes first in a log. Its lines are held back until it is known that none has a text,
        // so that a refusal leaves no short export which verifies.
        let (mut output, mut held) = (export::Writer::new(output), Vec::new());
        let head = self.scan_all(|frame, entry| {
            held.push(Line::without_texts(frame, entry)?);
            held.drain(..if frame.is_split() { held.len() } else { 0 })
                .try_for_each(|line| output.write(&line))
        });
        let head = head
            .and_then(|head| held.iter().try_for_each(|line| output.write(line)).map(|()| head));
        output.flush().and(head)
    }

    /// Verifies the log, checks it against R1 to R16, and gives the state that it ends in.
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
            replayer.take(entry, frame.bytes)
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
        self.scan_all(|_, entry| {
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
        self.scan_all(|_, entry| {
            latest.push_back(entry);
            latest.drain(..latest.len().saturating_sub(count));
            Ok(())
        })?;
        Ok(latest.into())
    }

    pub(crate) fn scan_all(
        &mut self,
        visit: impl FnMut(FrameRef<'_>, Entry) -> Result<()>,
    ) -> Result<Head> {
        self.scan(u64::MAX, visit)
    }

    /// Visits each record up to position `until`, and returns the last one's head.
    fn scan(
        &mut self,
        until: u64,
        mut visit: impl FnMut(FrameRef<'_>, Entry) -> Result<()>,
    ) -> Result<Head> {
        let (step, length) = (self.source.step(), self.source.length());
        let mut meter = Meter::in_steps_of(step, &mut self.progress, 0, length);
        let mut head = Head::default();
        while head.seq < until {
            let Some((frame, end)) = self.source.next_frame()? else {
                return self.absences.check().map(|()| head);
            };
            let entry = frame.entry()?;
            self.absences.take(frame, &entry);
            visit(frame, entry)?;
            meter.reach(end.offset);
            head = end.head;
        }
        Ok(head)
    }
}

impl fmt::Debug for Log<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").finish_non_exhaustive()
    }
}
