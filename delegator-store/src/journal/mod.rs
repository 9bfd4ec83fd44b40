//! The journal: the one lasting format. Everything else in a store can be rebuilt from it.

mod commit;
mod frame;
mod header;
mod owned;
mod reader;
mod tail;
mod texts;
mod writer;

use std::path::Path;

pub use commit::Commit;
pub(crate) use commit::{Sealing, seal_frame};
pub(crate) use frame::{FrameRef, MAGIC, Position, frames_in};
pub(crate) use header::{Flags, Format};
pub use owned::Frame;
pub(crate) use reader::Reader;
pub(crate) use texts::{Blank, SALT_BYTES, Salts, Seal, TextState};
pub(crate) use writer::{Medium, Writer};

use crate::{
    error::{Result, StoreError},
    files,
};

/// The journal's name in a store's folder.
pub(crate) const FILE: &str = "journal";
/// Names a position that the journal is known to have reached, which exposes a truncation.
const HEAD_FILE: &str = "head";

/// The position last noted in a store's folder. An unreadable note proves nothing.
pub(crate) fn noted_head(folder: &Path) -> Result<Option<Position>> {
    let note = files::read(&folder.join(HEAD_FILE))?;
    Ok(note.and_then(|note| serde_json::from_slice(&note).ok()))
}

/// For a journal that is about to be replaced by one with other hashes.
pub(crate) fn forget_head(folder: &Path) -> Result<()> {
    files::remove(&folder.join(HEAD_FILE))
}

pub(crate) fn note_head(folder: &Path, position: Position) -> Result<()> {
    let note = serde_json::to_vec(&position).map_err(StoreError::other)?;
    files::replace(&folder.join(HEAD_FILE), &note)
}
