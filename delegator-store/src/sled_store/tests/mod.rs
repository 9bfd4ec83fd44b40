//! Recovery. These tests sit inside the crate to replace its disk and to file after few entries.

mod damage;
mod disk;
mod full_disk;
mod kills;
mod power_cuts;

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use futures::executor::block_on;
use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};

use super::*;
use crate::testing::{assert_holds, samples};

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

fn commit(store: &SledStore) -> Result<u64> {
    let after = end(store);
    Ok(block_on(store.append(after, &samples(after, commit_length(after))))?.seq)
}

/// Checks that it holds every saved entry under every key, and no part of a commit.
fn assert_intact(store: &SledStore, saved: u64) {
    let end = end(store);
    assert!(end >= saved, "{saved} entries were saved, and only {end} remain");
    let mut boundaries = std::iter::successors(Some(0), |seq| Some(seq + commit_length(*seq)));
    assert_eq!(boundaries.find(|seq| *seq >= end), Some(end), "a commit is there in part");
    block_on(assert_holds(store, &samples(0, end)));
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
        return [(path.to_owned(), fs::read(path).unwrap())].into();
    }
    fs::read_dir(path).unwrap().flat_map(|file| contents(&file.unwrap().path())).collect()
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
