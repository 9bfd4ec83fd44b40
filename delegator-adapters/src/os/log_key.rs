//! The private file with the key that signs a log's heads.

use std::{io, path::Path};

use delegator_store::proof::SigningKey;

use super::private;

/// A file that is there but unreadable is never replaced: heads that were signed with it may be kept.
pub(crate) fn read_or_create(path: &Path) -> io::Result<SigningKey> {
    if !path.try_exists()? {
        let key = SigningKey::generate().map_err(io::Error::other)?;
        match private::create(path, &format!("{}\n", key.expose())) {
            // Another process was first, and its key is the one.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => created?,
        }
    }
    SigningKey::from_bytes(&private::read(path)?).map_err(io::Error::other)
}
