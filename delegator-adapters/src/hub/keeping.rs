//! Where a hub keeps the secrets that are not in its log: in files of its own, or where its team's other
//! hubs find them too.

use std::{fmt, io, path::PathBuf};

use async_trait::async_trait;

use crate::os::private;

/// One private value. `Display` says where it is.
#[async_trait]
pub(crate) trait Kept: fmt::Display + Send + Sync {
    /// None until it has been written.
    async fn read(&self) -> io::Result<Option<Vec<u8>>>;

    async fn write(&self, text: &str) -> io::Result<()>;
}

pub(crate) struct InFile(pub(crate) PathBuf);

#[async_trait]
impl Kept for InFile {
    async fn read(&self) -> io::Result<Option<Vec<u8>>> {
        match private::read(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            bytes => bytes.map(Some),
        }
    }

    async fn write(&self, text: &str) -> io::Result<()> {
        private::write(&self.0, text)
    }
}

impl fmt::Display for InFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}
