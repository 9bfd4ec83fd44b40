//! Opens a store's files, whatever state they were left in.

use std::{
    fmt,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use super::{
    catalog::Catalog,
    index::Index,
    trust::{self, Trust},
};
use crate::{
    error::{Context, Result, StoreError},
    files,
    journal::{self, Medium, Position, Reader, Writer},
    os,
    progress::Progress,
};

/// A journal this short is verified whole at every open, since that takes a few milliseconds.
const ALWAYS_VERIFIED_BYTES: u64 = if cfg!(test) { 0 } else { 1 << 20 };

/// Starts the name of a file that holds an unfinished write.
const TORN: &str = "torn-";

/// Something that opening a store had to put right. No saved event was lost by it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repair {
    /// The journal ended in a commit that was never finished, and so never reported saved.
    #[non_exhaustive]
    TornTail {
        /// The last whole record.
        after: u64,
        /// The length of what followed it.
        bytes: u64,
        /// The file that those bytes were moved to, unless the disk had no room.
        kept: Option<PathBuf>,
    },
    /// The index was missing, damaged or not to be trusted, and was rebuilt from the journal.
    #[non_exhaustive]
    Rebuilt {
        /// The records that it holds.
        records: u64,
    },
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TornTail { after, bytes, kept } => {
                write!(f, "removed an unfinished write of {bytes} bytes after record {after}")?;
                kept.iter().try_for_each(|path| write!(f, ", and kept it in {}", path.display()))
            }
            Self::Rebuilt { records } => write!(f, "rebuilt the index of {records} records"),
        }
    }
}

/// Nothing is changed until the journal has been found sound.
pub(super) fn recover(
    folder: &Path,
    medium: impl FnOnce(File) -> Box<dyn Medium>,
    progress: &mut dyn FnMut(Progress),
) -> Result<(Writer, Catalog, Vec<Repair>)> {
    let path = folder.join(journal::FILE);
    let noted = journal::noted_head(folder)?;
    let file = open_journal(&path, noted)?;
    let length = file.metadata().context("read", &path)?.len();
    let trust = trust::assess(folder)?;
    let from = noted.filter(|_| trust == Trust::Clean && length > ALWAYS_VERIFIED_BYTES);
    let mut reader = Reader::new(&file, &path, from.unwrap_or(Position::START))?
        .reaching(noted.map(|noted| noted.head));
    while let Some((frame, _)) = reader.next_frame()? {
        frame.entry()?;
    }
    let (end, torn_bytes) = (reader.committed(), reader.torn_bytes());

    let medium = medium(file.try_clone().context("open", &path)?);
    let mut writer = Writer::new(medium, path.clone(), end, length)?;
    files::sync_parent(&path)?;
    let index = open_index(folder, trust, end)?;
    for draft in files::list(folder)?.iter().filter(|path| files::is_draft(path)) {
        files::shred(draft)?;
    }

    let mut repairs = Vec::new();
    if torn_bytes > 0 {
        let kept = set_aside(folder, &file, end, torn_bytes).ok();
        writer.cut()?;
        repairs.push(Repair::TornTail { after: end.head.seq, bytes: torn_bytes, kept });
    }
    let catalog = match index.map(|index| Catalog::resume(folder, Some(index), end, progress)) {
        Some(Ok(catalog)) => catalog,
        _ => {
            let records = end.head.seq;
            repairs.extend((records > 0).then_some(Repair::Rebuilt { records }));
            Catalog::rebuild(folder, end, progress)?
        }
    };
    Ok((writer, catalog, repairs))
}

fn open_journal(path: &Path, noted: Option<Position>) -> Result<File> {
    let open = || os::open(path);
    if let Some(file) = files::if_present(open()).context("open", path)? {
        return Ok(file);
    }
    let had_records = noted
        .map_or_else(|| path.with_file_name(trust::INDEX).exists(), |noted| noted.head.seq > 0);
    if had_records {
        return Err(StoreError::damaged(1, format!("{} is missing", path.display())));
    }
    files::replace(path, &journal::MAGIC)?;
    open().context("open", path)
}

fn open_index(folder: &Path, trust: Trust, end: Position) -> Result<Option<Index>> {
    if trust == Trust::None {
        return Ok(None);
    }
    trust::withdraw_clean(folder)?;
    trust::mark_running(folder);
    let Ok(index) = Index::open(&folder.join(trust::INDEX)) else { return Ok(None) };
    let filed = index.filed();
    if filed.head.seq > end.head.seq {
        // Only saved events are filed. The note keeps a later rebuild from hiding their loss.
        let _ = journal::note_head(folder, filed);
        let reason = format!("it is missing, and the log had reached record {}", filed.head.seq);
        return Err(StoreError::damaged(end.head.seq + 1, reason));
    }
    Ok(Some(index))
}

fn set_aside(folder: &Path, mut journal: &File, end: Position, length: u64) -> Result<PathBuf> {
    let mut bytes = Vec::new();
    journal.seek(SeekFrom::Start(end.offset)).context("read", folder)?;
    journal.take(length).read_to_end(&mut bytes).context("read", folder)?;
    let name = format!("{TORN}{}-{}", end.head.seq, delegator_core::Id::derive(&[&bytes]).short());
    let path = folder.join(name);
    files::replace(&path, &bytes)?;
    Ok(path)
}

/// Destroys the unfinished writes that were set aside. None was ever saved, and any may hold a copy of
/// a text that is being erased, because its command was then sent again.
pub(super) fn shred_leftovers(folder: &Path) -> Result<()> {
    let is_torn = |path: &&PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TORN))
    };
    files::list(folder)?.iter().filter(is_torn).try_for_each(|path| files::shred(path))
}
