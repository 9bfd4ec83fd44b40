//! Giving a closed store a whole journal at once: an imported one, or its own in format 2.
//!
//! The new journal is written beside the old, and takes its name last. A crash leaves one or the other.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use delegator_core::{Actor, Timestamp};

use super::{CHECKPOINT, SledStore, catalog, recovery, take_folder};
use crate::{
    audit::{Log, rechain::Rechained},
    error::{Cause, Context, Result, StoreError},
    files,
    head::Head,
    journal::{self, MAGIC, Position},
    os,
    progress::Progress,
};

impl SledStore {
    /// Fills the empty store in a folder from a log, such as an export, and gives its head: the same as
    /// that log's. It is [`Log::import_into`] for a store that is closed, and is all or nothing.
    ///
    /// # Errors
    ///
    /// If the store is in use or has any record, or as for `import_into`.
    pub fn import(folder: impl AsRef<Path>, log: Log<'_>) -> Result<Head, StoreError> {
        // Also before the lock, since that a store has records says more than that a hub holds it.
        require_empty(folder.as_ref())?;
        let (folder, _lock) = take_folder(folder.as_ref())?;
        require_empty(&folder)?;
        let mut draft = Draft::create(&folder)?;
        let head = log.for_each_commit(|commit| draft.write(commit.bytes()))?;
        draft.install(head)?;
        Ok(head)
    }

    /// Stores the whole log in format 2, so that the texts which were saved in format 1 can be erased.
    ///
    /// Every entry stays as it is, but every hash changes, so no earlier head can be checked any more. A
    /// last entry records that, with the old head, as done `by` this actor.
    ///
    /// # Errors
    ///
    /// If the store is in use, or its log is damaged. Nothing has then been changed.
    pub fn rechain(
        folder: impl AsRef<Path>,
        by: Actor,
        now: Timestamp,
        progress: impl FnMut(Progress),
    ) -> Result<Rechained, StoreError> {
        let (folder, _lock) = take_folder(folder.as_ref())?;
        let mut draft = Draft::create(&folder)?;
        let log = Log::open(&folder)?.on_progress(progress);
        let rechained = log.rechain(by, now, |frame| draft.write(frame.bytes))?;
        if rechained.converted > 0 {
            draft.install(rechained.new)?;
        }
        Ok(rechained)
    }
}

fn require_empty(folder: &Path) -> Result<()> {
    let records = match journal::noted_head(folder)? {
        _ if folder.join(journal::FILE).exists() => Log::open(folder)?.head()?.seq,
        noted => noted.map_or(0, |noted| noted.head.seq),
    };
    if records > 0 { Err(Cause::NotEmpty { records }.into()) } else { Ok(()) }
}

/// A journal that is being written. It is removed unless it is installed.
struct Draft {
    folder: PathBuf,
    path: PathBuf,
    file: BufWriter<File>,
    length: u64,
}

impl Draft {
    fn create(folder: &Path) -> Result<Self> {
        let path = folder.join(journal::FILE).with_extension(files::DRAFT);
        let file = os::open_empty(&path);
        let file = BufWriter::with_capacity(1 << 20, file.context("create", &path)?);
        let mut draft = Self { folder: folder.into(), path, file, length: 0 };
        draft.write(&MAGIC).map(|()| draft)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes).context("write", &self.path)
    }

    /// Everything else in the folder describes the old journal, which is whole without it.
    fn install(mut self, head: Head) -> Result<()> {
        let Self { folder, path, file, .. } = &mut self;
        file.flush().and_then(|()| file.get_ref().sync_all()).context("write", path)?;
        catalog::discard_index(folder)?;
        files::shred(&folder.join(CHECKPOINT))?;
        recovery::shred_leftovers(folder)?;
        journal::forget_head(folder)?;
        os::rename(path, &folder.join(journal::FILE)).context("rename", path)?;
        files::sync_parent(path)?;
        journal::note_head(&self.folder, Position { head, offset: self.length })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
