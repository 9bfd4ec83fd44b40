//! No saved event is lost when unsynced writes are, and no erased text comes back.

use super::{disk::Disk, *};

const CUTS_PER_STORE: u64 = 5;

#[test]
fn no_saved_event_is_lost_in_a_power_cut() {
    let cuts = setting("DELEGATOR_TEST_POWER_CUTS", 20);
    let (mut events, mut torn_tails, mut while_erasing) = (0, 0, 0);
    for trial in 0..cuts.div_ceil(CUTS_PER_STORE) {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), rng(trial));
        let disk = Disk::under(folder.path());
        let mut saved = 0;
        for _ in 0..CUTS_PER_STORE {
            let mut erased = saved;
            // An erasure makes far more calls than a commit, and would otherwise meet nearly every cut.
            let erases = rng.random_bool(0.5);
            let calls = rng.random_range(0..if erases { 100 } else { 40 });
            write_until_the_disk_goes(&disk, calls, &mut saved, erases.then_some(&mut erased));
            while_erasing += u64::from(erases && erasures(erased, saved).count() > 0);
            if rng.random_bool(0.3) {
                // It was only killed. What the next process shows must survive the cut too.
                let store = disk.open().unwrap();
                saved = end(&store);
                abandon(store);
            }
            disk.cut_power(&mut rng);
            lose_a_key(folder.path());

            let store = disk.open().unwrap();
            assert_intact_and_erased(&store, saved, erased);
            saved = end(&store);
            torn_tails += u64::from(matches!(store.repairs(), [Repair::TornTail { .. }, ..]));
            abandon(store);
        }
        events += saved;
    }
    println!(
        "{cuts} power cuts, {while_erasing} while erasing, {torn_tails} torn tails, {events} saved events, none lost"
    );
}

/// A long text spans many sectors, of which a cut keeps any.
#[test]
fn a_cut_at_any_point_of_an_erasure_leaves_its_text_whole_or_erased() {
    const LONG: u64 = 97;
    let erasure = Erasure::new(ErasureTarget::Text, "a leak", vec![TextPlace::new(LONG, 0)]);
    let mut entries = samples(0, 100);
    entries[99].event = Event::Erased(erasure.clone().into());
    let mut erased = sample(LONG);
    erasure.apply_to(&mut erased);
    for trial in 0..40 {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk::under(folder.path());
        let store = disk.open().unwrap();
        block_on(store.append_commit(&Commit::seal(Head::default(), entries.clone()).unwrap()))
            .unwrap();
        disk.state().calls_left = Some(trial % 5);
        let is_done = block_on(store.erase_texts(&erasure)).is_ok();
        abandon(store);
        disk.state().calls_left = None;
        disk.cut_power(&mut rng(trial));

        let store = disk.open().unwrap();
        assert_eq!(end(&store), 100);
        let read = block_on(store.read(LONG - 1, 1)).unwrap().remove(0);
        assert!(read == erased || (read == sample(LONG) && !is_done));
    }
}

/// It moves on the positions up to which the store reported that it had saved, and had erased.
fn write_until_the_disk_goes(
    disk: &Disk,
    calls: u64,
    saved: &mut u64,
    mut erased: Option<&mut u64>,
) {
    disk.state().calls_left = Some(calls);
    if let Ok(store) = disk.open() {
        while let Ok(seq) = commit(&store) {
            *saved = seq;
            if let Some(erased) = erased.as_deref_mut() {
                let Ok(seq) = erase_since(&store, *erased) else { break };
                *erased = seq;
            }
        }
        abandon(store);
    }
    disk.state().calls_left = None;
}

/// The worst that a cut does to sled: it opens, its marker is right, and a key is gone.
fn lose_a_key(folder: &Path) {
    let db = index::open_db(&folder.join(trust::INDEX)).unwrap();
    db.pop_max().unwrap();
    db.flush().unwrap();
}
