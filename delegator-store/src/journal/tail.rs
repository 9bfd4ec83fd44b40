//! Tells a torn write from damage to saved events.
//!
//! A commit is written only after the one before it is durable. So if a later commit starts among
//! the bytes that do not verify, those bytes had been reported saved.

use std::io::{self, Read, Seek, SeekFrom};

use super::frame::{self, COMMIT_BYTES_MAX, HASH_BYTES, Header, Position};

/// Real frames do not overlap, so only crafted bytes make the search hash this many times more.
const REHASH_FACTOR_MAX: usize = 16;
const CHUNK_BYTES: usize = 1 << 20;

/// What follows the last whole commit.
pub(super) enum Tail {
    /// At most one unfinished commit of this length, and then zeros.
    Torn { bytes: u64 },
    /// Events that were saved.
    Saved,
}

/// `flaw` is where the first frame that does not verify starts.
pub(super) fn examine(
    source: &mut (impl Read + Seek),
    committed: Position,
    flaw: Position,
) -> io::Result<Tail> {
    // A live writer would otherwise keep this loop going.
    let file_end = source.seek(SeekFrom::End(0))?;
    let mut written_end = committed.offset;
    for offset in (committed.offset..file_end).step_by(CHUNK_BYTES) {
        let chunk = read_at(source, offset, CHUNK_BYTES.min((file_end - offset) as usize))?;
        if let Some(last) = chunk.iter().rposition(|byte| *byte != 0) {
            written_end = offset + last as u64 + 1;
        }
        if written_end - committed.offset > COMMIT_BYTES_MAX as u64 {
            return Ok(Tail::Saved);
        }
    }
    // A last hash may end in zeros.
    let length = written_end.saturating_sub(flaw.offset) as usize + HASH_BYTES;
    Ok(if holds_later_commit(&read_at(source, flaw.offset, length)?, flaw) {
        Tail::Saved
    } else {
        Tail::Torn { bytes: written_end - committed.offset }
    })
}

fn holds_later_commit(bytes: &[u8], flaw: Position) -> bool {
    // If the damage is in the flawed frame's stored hash, the next frame links to its true one.
    let true_hash = Header::parse(bytes)
        .and_then(|header| bytes.get(..header.hashed_bytes()))
        .map(|hashed| frame::hash(&flaw.head.hash.0, hashed))
        .unwrap_or_default();
    let mut hashed_bytes = 0;
    (HASH_BYTES..bytes.len()).any(|start| {
        let header = Header::parse(&bytes[start..]).filter(|header| header.flags.first);
        let Some(frame) = header.and_then(|header| bytes[start..].get(..header.frame_bytes()))
        else {
            return false;
        };
        hashed_bytes += frame.len();
        let (hashed, stored) = frame.split_at(frame.len() - HASH_BYTES);
        hashed_bytes / REHASH_FACTOR_MAX > bytes.len()
            || [&bytes[start - HASH_BYTES..start], &true_hash.0]
                .iter()
                .any(|previous| frame::hash(previous, hashed).0 == stored)
    })
}

/// Up to `length` bytes; fewer at the end of the file.
pub(super) fn read_at(
    source: &mut (impl Read + Seek),
    offset: u64,
    length: usize,
) -> io::Result<Vec<u8>> {
    source.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::with_capacity(length);
    source.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
