//! A proof as a file, and what it takes to believe it.

use std::fmt::{self, Write};

use delegator_core::{Entry, RecordId, RecordView};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::ser::PrettyFormatter;
use signed_note::Note;
use tlog_tiles::Hash;

use super::{
    error::{ProofError, altered, unreadable},
    keys::{PublicKey, SigningKey},
    signed_head::{SignedHead, TrustedHead},
    text,
};
use crate::{
    audit::{json, line::Line},
    error::StoreError,
    hash::ChainHash,
    journal::{FrameRef, TextState},
};

const WHAT: &str = "a proof";
const VERSION: u64 = 1;

/// One record's entries, each with its path to the root of a signed head. It prints as readable JSON.
/// Nothing in it can be believed until it has been [checked](Self::verify).
#[derive(Clone, Debug)]
pub struct Proof(Fields);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Fields {
    delegator_proof: u64,
    record: RecordId,
    entries: Vec<Included>,
    signed_head: String,
    /// A second signed note. The paths show that each entry is in the log, but only the log's keeper can
    /// say that none of the record's is left out, and that a text which is absent was erased.
    signed_list: String,
}

/// An entry as an export has it, and what places it in the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Included {
    #[serde(flatten)]
    pub(super) line: Line,
    /// The hash of the frame before it.
    pub(super) previous: ChainHash,
    /// The start of its RFC 6962 inclusion path, in base64.
    pub(super) path: Vec<String>,
    /// How many hashes follow those: the last ones of the path of the entry before it. Entries that are
    /// near each other share most of their paths.
    pub(super) path_shared: usize,
}

#[derive(Deserialize)]
struct Versioned {
    delegator_proof: u64,
}

/// What a [`Proof`] shows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Proven {
    /// The record, as its entries leave it.
    pub record: RecordView,
    /// Those entries.
    pub entries: Vec<Entry>,
    /// How many of their texts had been erased.
    pub erased: u64,
    /// How many records the log had. The proof says nothing of what was added to this one later.
    pub log_records: u64,
}

impl Proof {
    /// The most that a proof's file may hold. A usual one has about ten thousand bytes.
    pub const BYTES_MAX: usize = 64 << 20;

    pub(super) fn sign(
        record: RecordId,
        mut entries: Vec<Included>,
        head: TrustedHead,
        key: &SigningKey,
    ) -> Result<Self, StoreError> {
        let erased = check_entries(record, &mut entries, head).map_err(StoreError::other)?;
        let signed_list = key.sign(list(record, &entries, &erased, head).as_bytes())?;
        let signed_head = head.sign(key)?.to_string();
        Ok(Self(Fields { delegator_proof: VERSION, record, entries, signed_head, signed_list }))
    }

    /// Whether a file that starts with these bytes is meant as a proof, even if it is a broken one.
    pub fn starts(bytes: &[u8]) -> bool {
        // An export is JSON too, but none of its keys is this one, whatever its texts say.
        const KEY: &[u8] = b"\"delegator_proof\"";
        let is_key = |at: usize| bytes[at + KEY.len()..].trim_ascii_start().starts_with(b":");
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        json.starts_with(b"{") && memchr::memmem::find_iter(bytes, KEY).any(is_key)
    }

    /// Reads one from a file. Its spacing, line endings and order of keys do not matter.
    ///
    /// # Errors
    ///
    /// If it is no proof, or says more, less or otherwise than its fields would be printed as.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ProofError> {
        if bytes.len() > Self::BYTES_MAX {
            return Err(unreadable(WHAT, format!("it is over {} bytes", Self::BYTES_MAX)));
        }
        let text = text::of(bytes, WHAT)?;
        let broken = |error: serde_json::Error| {
            unreadable(WHAT, format!("{} (line {})", json::cause(&error), error.line()))
        };
        let Versioned { delegator_proof: version } = serde_json::from_str(text).map_err(broken)?;
        if version > VERSION {
            return Err(ProofError::Newer);
        }
        let fields =
            Fields { delegator_proof: VERSION, ..serde_json::from_str(text).map_err(broken)? };
        if !json::says_exactly(text.as_bytes(), &fields).map_err(broken)? {
            return Err(altered("a field has been added, removed or respelled"));
        }
        Ok(Self(fields))
    }

    /// The head that its entries are proved against. The log can be verified against that too.
    pub fn signed_head(&self) -> SignedHead {
        SignedHead::unchecked(self.0.signed_head.clone())
    }

    /// Checks that its entries are in the log that this key signs, as they read here, and that the key's
    /// holder gave them as all that the record had.
    ///
    /// # Errors
    ///
    /// If another key signed it, or anything in it has been changed.
    pub fn verify(&self, key: &PublicKey) -> Result<Proven, ProofError> {
        let head = self.signed_head().verify(key)?;
        let Fields { record, mut entries, signed_list, .. } = self.0.clone();
        let erased = check_entries(record, &mut entries, head)?;
        let note = Note::from_bytes(signed_list.as_bytes())
            .map_err(|_| altered("its list is no signed note"))?;
        if key.open(&note)? != list(record, &entries, &erased, head).as_bytes() {
            return Err(altered("its entries and texts are not all those that were signed for"));
        }
        let entries: Vec<_> = entries.into_iter().map(|included| included.line.entry).collect();
        let record =
            RecordView::of_entries(&entries).ok_or_else(|| altered("its record has no start"))?;
        Ok(Proven { record, entries, erased: erased.len() as u64, log_records: head.records })
    }
}

/// Gives each erased text, as its entry's position and its index.
fn check_entries(
    record: RecordId,
    entries: &mut [Included],
    head: TrustedHead,
) -> Result<Vec<String>, ProofError> {
    let (mut bytes, mut erased, mut whole_path) = (Vec::new(), Vec::new(), Vec::new());
    for Included { line, previous, path, path_shared } in entries {
        let seq = line.entry.seq;
        let fails = |why: &str| altered(format!("entry {seq} {why}"));
        if !line.rebuild(*previous, &mut bytes).map_err(|_| ProofError::Newer)? {
            return Err(fails("does not match its hash"));
        }
        let own: Option<Vec<_>> = path.iter().map(|hash| Hash::parse_hash(hash).ok()).collect();
        let parts = own.zip(whole_path.len().checked_sub(*path_shared));
        let (own, unshared) = parts.ok_or_else(|| fails("has no path"))?;
        whole_path.splice(..unshared, own);
        let leaf = tlog_tiles::record_hash(&line.chain.hash.0);
        tlog_tiles::check_record(&whole_path, head.records, head.root, seq - 1, leaf)
            .map_err(|_| fails("is not in the log that was signed"))?;
        let frame = FrameRef::saved(&bytes, seq).map_err(|_| fails("does not match its hash"))?;
        if frame.lacks_texts() || line.entry.event.subject() != Some(record.0) {
            return Err(fails("lacks a text, or is about another record"));
        }
        let absent = frame.texts().filter(|text| text.state == TextState::Erased);
        erased.extend(absent.map(|text| format!("{seq}:{}", text.index)));
    }
    Ok(erased)
}

/// Its second line is no number, so it cannot be taken for a head that the same key signed.
fn list(record: RecordId, entries: &[Included], erased: &[String], head: TrustedHead) -> String {
    let mut text = format!(
        "delegator proof {VERSION}\nrecord {record}\ntree {} {}\nentries",
        head.records, head.root
    );
    entries.iter().for_each(|included| _ = write!(text, " {}", included.line.entry.seq));
    text.push_str("\nerased");
    erased.iter().for_each(|place| _ = write!(text, " {place}"));
    text + "\n"
}

/// It ends in a line break.
impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut output =
            serde_json::Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b" "));
        self.serialize(&mut output).map_err(|_| fmt::Error)?;
        let text = String::from_utf8(output.into_inner()).map_err(|_| fmt::Error)?;
        writeln!(f, "{}", json::visible(text))
    }
}

impl Serialize for Proof {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
