//! A failed write saves nothing, loses nothing, and is not the end.

use super::{disk::Disk, *};

fn commit_until_it_fails(store: &SledStore) -> (u64, StoreError) {
    loop {
        let saved = end(store);
        if let Err(error) = commit(store) {
            return (saved, error);
        }
    }
}

#[test]
fn a_full_journal_serves_reads_and_takes_writes_once_there_is_room() {
    let folder = tempfile::tempdir().unwrap();
    let disk = Disk::under(folder.path());
    let store = disk.open().unwrap();
    disk.state().capacity = Some(300_000);
    let (saved, error) = commit_until_it_fails(&store);
    assert!(error.is_full() && !error.is_outcome_unknown(), "{error}");
    assert_eq!(end(&store), saved);
    assert_eq!(crate::audit::Log::open(&folder).unwrap().head().unwrap().seq, saved);
    assert_intact(&store, saved);

    disk.state().capacity = None;
    let saved = commit(&store).unwrap();
    drop(store);
    assert_intact(&SledStore::open(&folder).unwrap(), saved);
}

#[test]
fn a_commit_that_can_be_neither_synced_nor_removed_has_an_unknown_outcome() {
    let folder = tempfile::tempdir().unwrap();
    let disk = Disk::under(folder.path());
    let store = disk.open().unwrap();
    let saved = commit(&store).unwrap();
    disk.state().calls_left = Some(1);
    assert!(block_on(store.append(saved, &samples(saved, 50))).unwrap_err().is_outcome_unknown());
    assert!(!commit(&store).unwrap_err().is_outcome_unknown(), "this one was never written");

    disk.state().calls_left = None;
    let saved = commit(&store).unwrap();
    abandon(store);
    let store = SledStore::open(&folder).unwrap();
    assert_eq!(end(&store), saved);
    assert!(!matches!(store.repairs(), [Repair::TornTail { .. }, ..]), "it was removed whole");
}

#[test]
fn without_an_index_it_serves_from_memory_and_builds_one_when_it_can() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(&folder).unwrap();
    let saved = commit(&store).unwrap();
    let position = store.with_files(|files| Ok(files.journal.end())).unwrap();
    *store.lock_catalog() = Catalog::resume(folder.path(), None, position, &mut |_| {});
    fs::remove_dir_all(folder.path().join(trust::INDEX)).unwrap();
    assert_intact(&store, saved);
    let saved = (0..20).map(|_| commit(&store).unwrap()).last().unwrap();
    drop(store);
    let store = SledStore::open(&folder).unwrap();
    assert_eq!(store.repairs(), []);
    assert_intact(&store, saved);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, to mount a small file system"]
fn a_real_disk_fills_up_and_is_cleared() {
    for trial in 0..setting("DELEGATOR_TEST_FULL_DISKS", 10) {
        let mut mount = std::process::Command::new("mount");
        let disk = kills::Mount::new(mount.args(["-t", "tmpfs", "-o", "size=32m", "tmpfs"]));
        let [folder, ballast] = ["store", "ballast"].map(|name| disk.path().join(name));
        let store = SledStore::open(&folder).unwrap();
        fs::write(&ballast, vec![1; (31 << 20) - rng(trial).random_range(0..1 << 20)]).unwrap();
        let (saved, error) = commit_until_it_fails(&store);
        assert!(error.is_full() && !error.is_outcome_unknown(), "{error}");
        assert_intact(&store, saved);

        // It closes and opens with not a block to spare.
        fs::write(disk.path().join("more"), vec![1; 4 << 20]).unwrap_err();
        drop(store);
        fs::write(disk.path().join("yet more"), vec![1; 4 << 20]).unwrap_err();
        let store = SledStore::open(&folder).unwrap();
        assert_intact(&store, saved);

        fs::remove_file(ballast).unwrap();
        let saved = (0..20).map(|_| commit(&store).unwrap()).last().unwrap();
        drop(store);
        assert_intact(&SledStore::open(&folder).unwrap(), saved);
    }
}
