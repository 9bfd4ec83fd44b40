//! Entry points for fuzzers. Each takes any bytes, and panics only on a bug.

#![allow(clippy::unwrap_used, reason = "a failure here is a finding")]

use std::{io::Cursor, path::Path};

use delegator_core::Entry;

use crate::{
    audit::Log,
    head::Head,
    journal::{self, Commit, MAGIC, Position, Reader},
};

/// Reads the bytes as a journal, and as what follows a sound commit, which must then survive.
pub fn journal(bytes: &[u8]) {
    read_journal(bytes);
    let sound = super::samples(0, 2);
    let read = read_journal(&[&journal_of(&sound), bytes].concat());
    assert!(read.starts_with(&sound));
}

/// Decodes the bytes as a stored entry. One that decodes must be stored and read back the same.
pub fn entry(bytes: &[u8]) -> Option<Entry> {
    let (seq, _) = postcard::take_from_bytes(bytes).ok()?;
    let entry = journal::decode(seq, bytes).ok()?;
    assert_eq!(journal::decode(seq, &journal::encode(&entry).unwrap()).unwrap(), entry);
    Some(entry)
}

/// Verifies the bytes as an export. One that verifies must export again to the same head.
pub fn export(bytes: &[u8]) {
    let mut again = Vec::new();
    if let Ok(head) = Log::from_export(bytes).export(&mut again) {
        assert_eq!(Log::from_export(again.as_slice()).head().unwrap(), head);
    }
}

/// A journal of one commit, to seed a corpus. The entries count from 1.
pub fn journal_of(entries: &[Entry]) -> Vec<u8> {
    [&MAGIC[..], &Commit::seal(Head::default(), 0, entries).unwrap().bytes].concat()
}

fn read_journal(bytes: &[u8]) -> Vec<Entry> {
    let Ok(mut reader) = Reader::new(Cursor::new(bytes), Path::new(""), Position::START) else {
        return Vec::new();
    };
    std::iter::from_fn(|| reader.next_frame().ok()??.entry().ok()).collect()
}
