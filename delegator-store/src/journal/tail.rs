//! Tells a torn write from damage to saved events.
//!
//! A commit is written only after the one before it is durable. So if a later commit starts among
//! the bytes that do not verify, those bytes had been reported saved.

use std::io::{self, Read, Seek, SeekFrom};

use super::{
    frame::{self, Position},
    header::{COMMIT_BYTES_MAX, HASH_BYTES, Header},
    texts::LENGTH_BYTES,
};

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
    // If the damage is in the flawed frame's stored hash, the next frame links to its true one. If it is
    // in that frame's texts, the stored hash cannot be found from the frame's end, and is the true one.
    let true_hash = Header::parse(bytes)
        .and_then(|header| bytes.get(..header.hashed_bytes()))
        .map(|hashed| frame::hash(&flaw.head.hash.0, hashed))
        .unwrap_or_default();
    let mut hashed_bytes = 0;
    (HASH_BYTES..bytes.len()).any(|start| {
        let header = Header::parse(&bytes[start..]).filter(|header| header.flags.first);
        let Some(frame) = header.and_then(|header| bytes[start..].get(..header.chained_bytes()))
        else {
            return false;
        };
        hashed_bytes += frame.len();
        let (hashed, stored) = frame.split_at(frame.len() - HASH_BYTES);
        let before = hash_offsets(&bytes[..start], start as u64);
        let before = before.map(|offset| &bytes[offset as usize..][..HASH_BYTES]);
        hashed_bytes / REHASH_FACTOR_MAX > bytes.len()
            || before
                .chain([&true_hash.0[..]])
                .any(|previous| frame::hash(previous, hashed).0 == stored)
    })
}

/// Where the hash of a frame is that has these last bytes and ends at `end`: in format 1, and in format 2.
fn hash_offsets(last_bytes: &[u8], end: u64) -> impl Iterator<Item = u64> + use<> {
    let texts = last_bytes.last_chunk().map(|length| u64::from(u32::from_le_bytes(*length)));
    let trailers = [Some(0), texts.map(|texts| texts + 2 * LENGTH_BYTES as u64)];
    trailers.into_iter().filter_map(move |trailer| end.checked_sub(trailer? + HASH_BYTES as u64))
}

/// Whether the frame with this position's hash ends at its offset.
pub(super) fn ends_at(source: &mut (impl Read + Seek), end: Position) -> io::Result<bool> {
    let last_bytes = read_at(source, end.offset.saturating_sub(LENGTH_BYTES as u64), LENGTH_BYTES)?;
    for offset in hash_offsets(&last_bytes, end.offset) {
        if read_at(source, offset, HASH_BYTES)? == end.head.hash.0 {
            return Ok(true);
        }
    }
    Ok(false)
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
