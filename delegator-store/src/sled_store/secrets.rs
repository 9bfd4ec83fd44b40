//! One private file for each secret. sled would keep an erased value in its own log.

use std::{
    fs,
    path::{Path, PathBuf},
};

use delegator_core::RecordId;

use crate::{
    error::{Context, Result},
    files, os,
};

pub(super) struct Secrets {
    folder: PathBuf,
}

impl Secrets {
    /// Erases any secret that a crash left half written.
    pub(super) fn open(store: &Path) -> Result<Self> {
        let secrets = Self { folder: store.join("secrets") };
        for path in secrets.paths()? {
            if path.extension().is_some_and(|extension| extension == files::DRAFT) {
                shred(&path)?;
            }
        }
        Ok(secrets)
    }

    pub(super) fn keep(&self, record: RecordId, secret: &[u8]) -> Result<()> {
        os::create_private_folder(&self.folder).context("create", &self.folder)?;
        files::sync_parent(&self.folder)?;
        files::replace(&self.path(record), secret)
    }

    pub(super) fn read(&self, record: RecordId) -> Result<Option<Vec<u8>>> {
        files::read(&self.path(record))
    }

    pub(super) fn erase(&self, record: RecordId) -> Result<()> {
        shred(&self.path(record))
    }

    pub(super) fn holders(&self) -> Result<Vec<RecordId>> {
        let record = |path: PathBuf| path.file_name()?.to_str()?.parse().ok().map(RecordId);
        Ok(self.paths()?.into_iter().filter_map(record).collect())
    }

    fn path(&self, record: RecordId) -> PathBuf {
        self.folder.join(record.to_string())
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        let listing =
            files::if_present(fs::read_dir(&self.folder)).context("list", &self.folder)?;
        let paths = listing.into_iter().flatten();
        paths.map(|file| Ok(file.context("list", &self.folder)?.path())).collect()
    }
}

/// Overwrites a file before removing it, which clears its blocks where the file system writes in
/// place. It is removed even if that fails.
fn shred(path: &Path) -> Result<()> {
    let _ = os::private_file().open(path).and_then(|file| {
        os::write_all_at(&file, &vec![0; file.metadata()?.len() as usize], 0)?;
        file.sync_data()
    });
    files::remove(path)
}
