//! One private file for each secret. sled would keep an erased value in its own log.

use std::path::{Path, PathBuf};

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
        for path in files::list(&secrets.folder)?.iter().filter(|path| files::is_draft(path)) {
            files::shred(path)?;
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
        files::shred(&self.path(record))
    }

    pub(super) fn holders(&self) -> Result<Vec<RecordId>> {
        let record = |path: PathBuf| path.file_name()?.to_str()?.parse().ok().map(RecordId);
        Ok(files::list(&self.folder)?.into_iter().filter_map(record).collect())
    }

    fn path(&self, record: RecordId) -> PathBuf {
        self.folder.join(record.to_string())
    }
}
