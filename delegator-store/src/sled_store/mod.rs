//! The store on disk: a journal that holds the frames, and sled to find them.

mod catalog;
mod closing;
mod index;
mod recovery;
mod rewrite;
mod secrets;
#[cfg(test)]
mod tests;
mod trust;

use std::{
    fmt,
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard},
};

use async_trait::async_trait;
use delegator_core::{Entry, Erasure, Id, IdPrefix, Key, RecordId, Span};
pub use recovery::Repair;

use self::{catalog::Catalog, secrets::Secrets};
use crate::{
    audit::Log,
    error::{Cause, Context, Result, StoreError},
    files,
    head::Head,
    journal::{self, Commit, Frame, Medium, Position, Writer},
    os,
    progress::Progress,
    store::EventStore,
    tree::TileRoot,
};

const LOCK: &str = "lock";
const CHECKPOINT: &str = "checkpoint";

/// An [`EventStore`] in a folder, which one process holds at a time.
///
/// Its methods block on the disk. A [`Ledger`](crate::Ledger) writes from a thread of its own, so
/// that no executor waits for a sync. Dropping the store closes it.
pub struct SledStore {
    folder: PathBuf,
    repairs: Vec<Repair>,
    /// None once closed. Taken before `catalog` when both are needed.
    files: Mutex<Option<Files>>,
    /// Apart from `files`, so that reads do not wait for a sync. An error once closed, or if the
    /// index failed and the journal could not be read to replace it.
    catalog: RwLock<Result<Catalog>>,
}

struct Files {
    journal: Writer,
    secrets: Secrets,
    lock: Lock,
}

impl SledStore {
    /// Opens the store in a folder, which is created private if it is missing.
    ///
    /// # Errors
    ///
    /// If another process holds it, saved events are damaged, a newer release wrote it, or the folder
    /// cannot be used. The journal is then left as it was.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::open_with_progress(folder, |_| {})
    }

    /// Like [`open`](Self::open), and reports on a long rebuild, such as follows a power cut.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn open_with_progress(
        folder: impl AsRef<Path>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Self, StoreError> {
        Self::open_on(folder.as_ref(), |file| Box::new(file), &mut progress)
    }

    /// What opening it had to put right. Tell the user.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    fn open_on(
        folder: &Path,
        medium: impl FnOnce(File) -> Box<dyn Medium>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let (folder, lock) = take_folder(folder)?;
        let (journal, catalog, repairs) = recovery::recover(&folder, medium, progress)?;
        let files = Files { journal, secrets: Secrets::open(&folder)?, lock };
        Ok(Self { folder, repairs, files: Mutex::new(Some(files)), catalog: Ok(catalog).into() })
    }

    fn lock_files(&self) -> MutexGuard<'_, Option<Files>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_catalog(&self) -> RwLockWriteGuard<'_, Result<Catalog>> {
        self.catalog.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_files<T>(&self, work: impl FnOnce(&mut Files) -> Result<T>) -> Result<T> {
        let mut files = self.lock_files();
        let files = files.as_mut().ok_or(Cause::Closed)?;
        files.journal.check_in_place()?;
        work(files)
    }

    /// Reads, and if the index fails, rebuilds it and reads again.
    fn with_catalog<T>(&self, read: impl Fn(&Catalog) -> Result<T>) -> Result<T> {
        let attempt = || {
            let catalog = self.catalog.read().unwrap_or_else(PoisonError::into_inner);
            read(catalog.as_ref().map_err(Clone::clone)?)
        };
        attempt().or_else(|_| {
            self.with_files(|files| {
                // Another reader may have rebuilt it meanwhile.
                attempt().or_else(|error| {
                    // No index can make up for a frame that has rotted, and the other frames can still be read.
                    if let Err(damage) = Log::open(&self.folder).and_then(|log| log.verify(None))
                        && damage.is_corrupt()
                    {
                        return Err(damage);
                    }
                    self.rebuild(&mut self.lock_catalog(), files.journal.end(), &error);
                    attempt()
                })
            })
        })
    }

    fn rebuild(&self, catalog: &mut Result<Catalog>, end: Position, cause: &StoreError) {
        tracing::warn!(%cause, "rebuilding the index from the journal");
        // The old one must let go of its files first.
        *catalog = Err(cause.clone());
        *catalog = Catalog::rebuild(&self.folder, end, &mut |_| {});
    }

    fn save(&self, files: &mut Files, commit: &Commit) -> Result<Head> {
        commit.check_follows(files.journal.end().head)?;
        let end = files.journal.append(commit)?;
        // The commit is saved, whatever becomes of the index.
        let mut catalog = self.lock_catalog();
        if let Ok(Err(error)) = catalog.as_mut().map(|catalog| catalog.add(commit)) {
            self.rebuild(&mut catalog, end, &error);
        }
        Ok(end.head)
    }

    fn shut(&self) -> Result<()> {
        let mut files = self.lock_files();
        let Some(Files { mut journal, lock: _lock, .. }) = files.take() else { return Ok(()) };
        let catalog = std::mem::replace(&mut *self.lock_catalog(), Err(Cause::Closed.into()));
        journal.check_in_place()?;
        let is_indexed = catalog.and_then(Catalog::close).unwrap_or(false);
        if !is_indexed {
            trust::withdraw(&self.folder)?;
        }
        journal.settle()?;
        journal::note_head(&self.folder, journal.end())?;
        if is_indexed { trust::mark_clean(&self.folder) } else { Ok(()) }
    }
}

#[async_trait]
impl EventStore for SledStore {
    async fn head(&self) -> Result<Head> {
        self.with_catalog(|catalog| Ok(catalog.end().head))
    }

    async fn append(&self, expected: u64, entries: &[Entry]) -> Result<Head> {
        self.with_files(|files| {
            let commit = Commit::of_format_1(files.journal.end().head, expected, entries)?;
            self.save(files, &commit)
        })
    }

    async fn append_commit(&self, commit: &Commit) -> Result<Head> {
        self.with_files(|files| self.save(files, commit))
    }

    async fn read(&self, after: u64, limit: usize) -> Result<Vec<Entry>> {
        self.with_catalog(|catalog| catalog.read(after, limit, |frame| frame.entry()))
    }

    async fn read_frames(&self, after: u64, limit: usize) -> Result<Vec<Frame>> {
        self.with_catalog(|catalog| catalog.read(after, limit, |frame| Ok(frame.into())))
    }

    async fn erase_texts(&self, erasure: &Erasure) -> Result<()> {
        let seqs: Vec<_> = erasure.seqs().collect();
        let blanks = self.with_catalog(|catalog| {
            let mut blanks = Vec::new();
            catalog.visit(&seqs, |frame, offset| {
                blanks.extend(frame.blanks(erasure).map(|blank| (offset, blank)));
                Ok(())
            })?;
            Ok(blanks)
        })?;
        self.with_files(|files| {
            files.journal.mark_erased(&blanks)?;
            // Waits for each reader that may have seen a text unmarked, and so is still checking its bytes.
            drop(self.lock_catalog());
            // Even with nothing left to overwrite, since a killed writer may not have synced its zeros.
            files.journal.overwrite(&blanks)?;
            recovery::shred_leftovers(&self.folder)
        })
    }

    async fn tile_roots(&self) -> Result<Vec<TileRoot>> {
        self.with_catalog(Catalog::tile_roots)
    }

    async fn find(&self, key: Key, span: Span) -> Result<Vec<Entry>> {
        self.with_catalog(|catalog| catalog.find(key, span))
    }

    async fn subjects(&self, prefix: &IdPrefix, limit: usize) -> Result<Vec<Id>> {
        self.with_catalog(|catalog| catalog.subjects(prefix, limit))
    }

    async fn keep_secret(&self, record: RecordId, secret: &[u8]) -> Result<()> {
        self.with_files(|files| files.secrets.keep(record, secret))
    }

    async fn secret(&self, record: RecordId) -> Result<Option<Vec<u8>>> {
        self.with_files(|files| files.secrets.read(record))
    }

    async fn erase_secret(&self, record: RecordId) -> Result<()> {
        self.with_files(|files| files.secrets.erase(record))
    }

    async fn secret_holders(&self) -> Result<Vec<RecordId>> {
        // A ledger lists them as it recovers, and must still be readable with its journal gone.
        self.lock_files().as_ref().ok_or(Cause::Closed)?.secrets.holders()
    }

    async fn keep_checkpoint(&self, checkpoint: &[u8]) -> Result<()> {
        self.with_files(|files| {
            journal::note_head(&self.folder, files.journal.end())?;
            files::replace(&self.folder.join(CHECKPOINT), checkpoint)
        })
    }

    async fn checkpoint(&self) -> Result<Option<Vec<u8>>> {
        self.with_files(|_| files::read(&self.folder.join(CHECKPOINT)))
    }

    async fn close(&self) -> Result<()> {
        self.shut()
    }
}

impl Drop for SledStore {
    fn drop(&mut self) {
        if let Err(error) = self.shut() {
            tracing::warn!(%error, "the store was not closed cleanly");
        }
    }
}

impl fmt::Debug for SledStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SledStore").field("folder", &self.folder).finish_non_exhaustive()
    }
}

/// Creates a store's folder if it is missing, and takes its lock.
fn take_folder(folder: &Path) -> Result<(PathBuf, Lock)> {
    let folder = std::path::absolute(folder).context("find", folder)?;
    let missing = folder.ancestors().take_while(|path| !path.exists()).count();
    os::create_private_folder(&folder).context("create", &folder)?;
    folder.ancestors().take(missing).try_for_each(files::sync_parent)?;
    let lock = Lock::take(&folder)?;
    Ok((folder, lock))
}

/// Keeps other processes out.
struct Lock(File);

impl Lock {
    fn take(folder: &Path) -> Result<Self> {
        let path = folder.join(LOCK);
        let file = os::open_or_create(&path).context("open", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Cause::Locked(folder.to_owned()).into()),
            Err(TryLockError::Error(error)) => Err(error).context("lock", &path),
        }
    }
}

impl Drop for Lock {
    /// Closing the file is not enough while a forked child still shares it.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
