//! Recovery. These tests sit inside the crate to replace its disk and to file after few entries.

mod damage;
mod disk;
mod full_disk;
mod kills;
mod power_cuts;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{Path, PathBuf},
};

use delegator_core::{ErasureTarget, Event, TextPlace};
use futures::executor::block_on;
use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};

use super::*;
use crate::testing::{assert_holds, sample, samples};

/// A count or a seed from the environment, or the quick default.
fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn rng(trial: u64) -> TestRng {
    let seed = [setting("DELEGATOR_TEST_SEED", 1), trial, 0, 0].map(u64::to_le_bytes);
    TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_flattened())
}

fn end(store: &SledStore) -> u64 {
    block_on(store.head()).unwrap().seq
}

/// Commits hold 1 to 16 entries, by a rule that lets any test tell where they end.
fn commit_length(after: u64) -> u64 {
    1 + u64::from(Id::derive(&[&after.to_be_bytes()]).as_bytes()[0] % 16)
}

/// Every twentieth entry erases from those before it, but not from the first commit.
fn planned(seq: u64) -> Entry {
    let is_erasure = seq >= 40 && seq.is_multiple_of(20);
    let texts = (seq.saturating_sub(19)..seq).step_by(3).map(|seq| TextPlace::new(seq, 0));
    let erasure =
        Event::Erased(Erasure::new(ErasureTarget::Text, "a leak", texts.collect()).into());
    if is_erasure { Entry { event: erasure, ..sample(seq) } } else { sample(seq) }
}

fn erasures(after: u64, last: u64) -> impl Iterator<Item = Erasure> {
    (after + 1..=last).filter_map(|seq| match planned(seq).event {
        Event::Erased(erasure) => Some(*erasure),
        _ => None,
    })
}

/// The first commit is in format 1, as if the first release had begun the log.
fn commit(store: &SledStore) -> Result<u64> {
    let head = block_on(store.head())?;
    let entries: Vec<_> =
        (1..=commit_length(head.seq)).map(|step| planned(head.seq + step)).collect();
    let saved = match head.seq {
        0 => block_on(store.append(0, &entries)),
        _ => block_on(store.append_commit(&Commit::seal(head, entries)?)),
    };
    Ok(saved?.seq)
}

/// Carries out the erasures that were saved past a position, as a ledger does, and gives the log's end.
fn erase_since(store: &SledStore, after: u64) -> Result<u64> {
    let end = end(store);
    erasures(after, end).try_for_each(|erasure| block_on(store.erase_texts(&erasure))).map(|()| end)
}

/// Checks that it holds every saved entry under every key, and no part of a commit.
fn assert_intact(store: &SledStore, saved: u64) {
    assert_intact_and_erased(store, saved, 0);
}

/// The erasures up to `erased` were reported done. Any later one may have been cut short, and is finished.
fn assert_intact_and_erased(store: &SledStore, saved: u64, erased: u64) {
    let end = end(store);
    assert!(end >= saved, "{saved} entries were saved, and only {end} remain");
    let mut boundaries = std::iter::successors(Some(0), |seq| Some(seq + commit_length(*seq)));
    assert_eq!(boundaries.find(|seq| *seq >= end), Some(end), "a commit is there in part");
    assert_in_no_file(&store.folder, erased);
    erase_since(store, erased).unwrap();
    assert_in_no_file(&store.folder, end);
    let mut log: Vec<_> = (1..=end).map(planned).collect();
    for erasure in erasures(0, end) {
        erasure.seqs().for_each(|seq| erasure.apply_to(&mut log[seq as usize - 1]));
    }
    block_on(assert_holds(store, &log));
    assert!(!Log::open(&store.folder).unwrap().verify(None).unwrap().erasure_unfinished);
}

fn assert_in_no_file(folder: &Path, erased: u64) {
    let gone: BTreeSet<_> =
        erasures(0, erased).flat_map(|erasure| erasure.texts).map(|place| place.seq).collect();
    for (path, bytes) in contents(folder) {
        for at in memchr::memmem::find_iter(&bytes, "entry ") {
            let digits = bytes[at + 6..].split(|byte| *byte == b' ').next().unwrap();
            let seq = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
            assert!(
                !seq.is_some_and(|seq| gone.contains(&seq)),
                "{path:?} has the text of {seq:?}"
            );
        }
    }
}

/// Lets go of the store as a killed process would, with no clean close.
fn abandon(store: SledStore) {
    *store.lock_catalog() = Err(Cause::Closed.into());
    *store.lock_files() = None;
}

/// Makes the next open believe that the machine has restarted.
fn reboot(folder: &Path) {
    let mark = folder.join(trust::RUNNING);
    if mark.exists() {
        fs::write(mark, "an earlier boot").unwrap();
    }
}

fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    if path.is_file() {
        return fs::read(path).map(|bytes| (path.to_owned(), bytes)).into_iter().collect();
    }
    // sled renames files while it is open.
    fs::read_dir(path)
        .into_iter()
        .flatten()
        .flat_map(|file| contents(&file.unwrap().path()))
        .collect()
}

#[test]
fn it_conforms_while_it_files_in_the_background() {
    let folder = tempfile::tempdir().unwrap();
    block_on(crate::testing::conformance(async || SledStore::open(&folder).unwrap()));
}

#[cfg(unix)]
#[test]
fn nothing_in_it_is_open_to_other_users() {
    use std::os::unix::fs::PermissionsExt;
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("store");
    let store = SledStore::open(&folder).unwrap();
    commit(&store).unwrap();
    let record = RecordId(Id::derive(&[]));
    block_on(store.keep_secret(record, b"secret")).unwrap();
    block_on(store.keep_checkpoint(b"state")).unwrap();
    drop(store);
    let children = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
    for path in children.chain([folder.join(format!("secrets/{record}")), folder.clone()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
