//! Entry points for fuzzers. Each takes any bytes, and panics only on a bug.

#![allow(clippy::unwrap_used, reason = "a failure here is a finding")]

use std::{io::Cursor, path::Path};

use delegator_core::{Entry, Erasure, ErasureTarget, TextPlace};
use sha2::{Digest, Sha256};

use crate::{
    audit::Log,
    head::Head,
    journal::{Commit, Frame, MAGIC, Position, Reader},
};

/// Reads the bytes as a journal, and as what follows a sound commit, which must then survive.
pub fn journal(bytes: &[u8]) {
    read_journal(bytes);
    let sound = super::samples(0, 2);
    let read = read_journal(&[&mixed_journal_of(&sound), bytes].concat());
    assert!(read.starts_with(&sound));
}

/// Decodes the bytes as a stored entry. One that decodes must be stored and read back the same, in
/// both formats, and with all of its texts erased.
pub fn entry(bytes: &[u8]) -> Option<Entry> {
    let (mut entry, []) = postcard::take_from_bytes::<Entry>(bytes).ok()? else { return None };
    let follows = Head { seq: entry.seq.checked_sub(1)?, ..Head::default() };
    let one = std::slice::from_ref(&entry);
    let whole = Commit::of_format_1(follows, follows.seq, one).ok()?;
    assert_eq!(whole.frames().next().unwrap().entry().unwrap(), entry);

    let mut frame = Commit::seal(follows, one.into()).unwrap().frames().next().unwrap();
    assert_eq!(frame.entry().unwrap(), entry);
    let places = (0..entry.event.texts_mut().len() as u32)
        .map(|index| TextPlace::new(follows.seq + 1, index));
    let (erasure, mut erased) =
        (Erasure::new(ErasureTarget::Text, "", places.collect()), entry.clone());
    erasure.apply_to(&mut erased);
    frame.erase(&erasure);
    assert_eq!(
        Frame::from_bytes(entry.seq, frame.as_bytes().into()).unwrap().entry().unwrap(),
        erased
    );
    Some(entry)
}

/// Reads the bytes as one frame. It also reads them as a payload and a trailer under a right hash,
/// which a fuzzer would never come upon by itself.
pub fn frame(bytes: &[u8]) {
    let (payload, trailer) =
        bytes.split_at(usize::from(*bytes.first().unwrap_or(&0)).min(bytes.len()));
    let header = [&[0xfb, 2][..], &(payload.len().saturating_sub(1) as u32).to_le_bytes()].concat();
    let hashed = [&header, payload.get(1..).unwrap_or_default()].concat();
    let (hash, length) = (
        Sha256::new_with_prefix([0; 32]).chain_update(&hashed).finalize(),
        (trailer.len() as u32).to_le_bytes(),
    );
    let framed = [&hashed, &hash[..], &length, trailer, &length].concat();
    read_journal(&[&MAGIC[..], &framed].concat());
    let everything = Erasure::new(
        ErasureTarget::Text,
        "",
        (0..8).map(|index| TextPlace::new(1, index)).collect(),
    );
    for mut frame in
        [bytes.to_vec(), framed].into_iter().flat_map(|bytes| Frame::from_bytes(1, bytes))
    {
        let was_readable = frame.entry().is_ok();
        frame.erase(&everything);
        assert!(
            Frame::from_bytes(1, frame.as_bytes().into()).unwrap().entry().is_ok() || !was_readable
        );
    }
}

/// An input for [`frame`], which it reads as this entry if that is small.
pub fn frame_seed(entry: &Entry) -> Vec<u8> {
    let commit = Commit::seal(Head::default(), vec![Entry { seq: 1, ..entry.clone() }]).unwrap();
    let payload = commit.frame_refs().next().unwrap().payload();
    let trailer = &commit.bytes()[6 + payload.len() + 32..];
    [&[(payload.len() + 1) as u8], payload, &trailer[4..trailer.len() - 4]].concat()
}

/// Reads the bytes as each kind of key, as a signed head and as a proof. One that verifies with this key
/// must do so again once it has been printed.
#[cfg(feature = "proofs")]
pub fn proof(bytes: &[u8], key: &crate::proof::PublicKey) -> Option<crate::proof::Proven> {
    use crate::proof::{Proof, PublicKey, SignedHead, SigningKey};
    let _ = (SigningKey::from_bytes(bytes), PublicKey::from_bytes(bytes));
    let _ = SignedHead::from_bytes(bytes).map(|head| head.verify(key));
    let proof = Proof::from_bytes(bytes).ok()?;
    let proven = proof.verify(key).ok()?;
    assert_eq!(
        Proof::from_bytes(proof.to_string().as_bytes()).unwrap().verify(key).unwrap(),
        proven
    );
    Some(proven)
}

/// Verifies the bytes as an export. One that verifies must export again to the same head.
pub fn export(bytes: &[u8]) {
    let mut again = Vec::new();
    if let Ok(head) = Log::from_export(bytes).export(&mut again) {
        assert_eq!(Log::from_export(again.as_slice()).head().unwrap(), head);
        let store = crate::memory::MemoryStore::new();
        assert!(Log::from_export(bytes).import_into(&store).ok().is_none_or(|same| same == head));
    }
}

/// A journal of one commit in format 1, to seed a corpus. The entries count from 1.
pub fn journal_of(entries: &[Entry]) -> Vec<u8> {
    [&MAGIC[..], Commit::of_format_1(Head::default(), 0, entries).unwrap().bytes()].concat()
}

/// The same, with the later half of the entries in a second commit, in format 2.
pub fn mixed_journal_of(entries: &[Entry]) -> Vec<u8> {
    let (older, newer) = entries.split_at(entries.len() / 2);
    let older = Commit::of_format_1(Head::default(), 0, older).unwrap();
    [&MAGIC[..], older.bytes(), Commit::seal(older.head(), newer.into()).unwrap().bytes()].concat()
}

fn read_journal(bytes: &[u8]) -> Vec<Entry> {
    let Ok(mut reader) = Reader::new(Cursor::new(bytes), Path::new(""), Position::START) else {
        return Vec::new();
    };
    std::iter::from_fn(|| reader.next_frame().ok()??.0.entry().ok()).collect()
}
