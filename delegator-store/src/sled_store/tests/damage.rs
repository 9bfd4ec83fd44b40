//! Torn tails are set aside, an index is rebuilt, and damage to saved events changes nothing.

use std::time::SystemTime;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::*;
use crate::journal::Reader;

/// A store of thirty commits, and where each of its frames ends.
struct Written {
    folder: TempDir,
    frames: Vec<Position>,
    /// The position before the last commit.
    before_last: usize,
}

impl Written {
    fn new(finish: fn(SledStore)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = SledStore::open(&folder).unwrap();
        let before_last = (0..29).map(|_| commit(&store).unwrap()).last().unwrap() as usize;
        commit(&store).unwrap();
        finish(store);
        let path = folder.path().join(journal::FILE);
        let mut reader = Reader::new(File::open(&path).unwrap(), &path, Position::START).unwrap();
        let ends = std::iter::from_fn(|| Some(reader.next_frame().unwrap()?.1));
        Self { frames: [Position::START].into_iter().chain(ends).collect(), folder, before_last }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn last(&self) -> usize {
        self.frames.len() - 1
    }

    fn end_of(&self, seq: usize) -> usize {
        self.frames[seq].offset as usize
    }

    fn edit_journal(&self, edit: impl FnOnce(&mut Vec<u8>)) {
        edit_file(&self.path(journal::FILE), edit);
    }

    /// Opening must fail, again and again, and change nothing.
    fn refusal(&self) -> StoreError {
        let before = contents(self.folder.path());
        let [_, error] = [(); 2].map(|()| SledStore::open(&self.folder).unwrap_err());
        assert!(before == contents(self.folder.path()), "a refused open changed a file");
        error
    }

    /// Also checks that an export names the same record, and gives every one before it.
    fn assert_refused_at(&self, seq: usize) -> StoreError {
        let error = self.refusal();
        assert_eq!(error.seq(), Some(seq as u64), "{error}");
        let mut export = Vec::new();
        let stopped = Log::open(&self.folder).and_then(|log| log.export(&mut export)).unwrap_err();
        assert_eq!(stopped.to_string(), error.to_string());
        assert_eq!(String::from_utf8(export).unwrap().lines().count(), seq - 1);
        error
    }
}

fn edit_file(path: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    edit(&mut bytes);
    fs::write(path, bytes).unwrap();
    // The file system's own clock may not have ticked since the store closed.
    File::options().write(true).open(path).unwrap().set_modified(SystemTime::now()).unwrap();
}

fn lose_power(store: SledStore) {
    let folder = store.folder.clone();
    abandon(store);
    reboot(&folder);
}

#[test]
fn a_torn_commit_is_set_aside_whole_and_reported() {
    for trial in 0..8 {
        let (written, mut rng) = (Written::new(lose_power), rng(trial));
        let (start, end) = (written.end_of(written.before_last), written.end_of(written.last()));
        let tear = rng.random_range(start + 1..end - 16);
        written.edit_journal(|bytes| match trial % 3 {
            0 => bytes.truncate(tear),
            1 => bytes[tear..].fill(0),
            _ => bytes[start..tear].fill(0),
        });
        let torn = fs::read(written.path(journal::FILE)).unwrap();

        let store = SledStore::open(&written.folder).unwrap();
        let [Repair::TornTail { after, bytes, kept: Some(kept) }, ..] = store.repairs() else {
            panic!("{:?}", store.repairs());
        };
        assert_eq!(*after, written.before_last as u64);
        assert_eq!(fs::read(kept).unwrap(), torn[start..][..*bytes as usize]);
        let saved = commit(&store).unwrap();
        assert_intact(&store, saved);
    }
}

#[test]
fn rubbish_after_a_clean_close_is_a_torn_tail() {
    let written = Written::new(drop);
    written.edit_journal(|bytes| bytes.extend(b"rubbish"));
    let store = SledStore::open(&written.folder).unwrap();
    assert!(matches!(store.repairs(), [Repair::TornTail { .. }, ..]));
    assert_intact(&store, written.last() as u64);
}

#[test]
fn a_changed_byte_in_any_saved_commit_names_its_record() {
    for finish in [drop, lose_power] {
        let (written, mut rng) = (Written::new(finish), rng(0));
        let before_last = written.before_last;
        let edges = [(1, 16), (before_last, written.end_of(before_last) - 1)];
        let anywhere = std::iter::repeat_with(|| {
            let seq = rng.random_range(1..=before_last);
            (seq, rng.random_range(written.end_of(seq - 1)..written.end_of(seq)))
        });
        let header = (0..6).map(|byte| (40, written.end_of(39) + byte));
        for (seq, offset) in edges.into_iter().chain(header).chain(anywhere.take(8)) {
            written.edit_journal(|bytes| bytes[offset] ^= 0x41);
            assert!(written.assert_refused_at(seq).is_corrupt());
            written.edit_journal(|bytes| bytes[offset] ^= 0x41);
        }
        assert_intact(&SledStore::open(&written.folder).unwrap(), written.last() as u64);
    }
}

/// The next commit links to a hash that lies before the texts, and has to be found all the same.
#[test]
fn damage_anywhere_in_the_frame_before_the_last_commit_is_no_torn_tail() {
    let written = Written::new(lose_power);
    let path = written.path(journal::FILE);
    let (start, end) =
        (written.end_of(written.before_last - 1), written.end_of(written.before_last));
    let sound = fs::read(&path).unwrap()[..written.end_of(written.last())].to_vec();
    for offset in start..end {
        let mut bytes = sound.clone();
        bytes[offset] ^= 0x41;
        let first =
            (0..written.before_last).rfind(|seq| sound[written.end_of(*seq)] & 1 == 1).unwrap();
        let mut reader =
            Reader::new(std::io::Cursor::new(bytes), &path, written.frames[first]).unwrap();
        let error = std::iter::repeat_with(|| reader.next_frame().map(|frame| frame.is_some()))
            .find(|read| !matches!(read, Ok(true)));
        assert!(error.unwrap().is_err_and(|error| error.is_corrupt()), "byte {}", offset - start);
    }
}

#[test]
fn a_frame_that_rots_in_an_open_store_is_never_served() {
    let written = Written::new(drop);
    let store = SledStore::open(&written.folder).unwrap();
    let journal = os::open(&written.path(journal::FILE)).unwrap();
    os::write_all_at(&journal, b"!", written.end_of(30) as u64 - 6).unwrap();
    assert_eq!(block_on(store.read(29, 1)).unwrap_err().seq(), Some(30));
    assert_eq!(block_on(store.read(40, 1)).unwrap(), [planned(41)]);
}

#[test]
fn a_journal_that_falls_short_of_its_noted_head_is_damaged() {
    let written = Written::new(drop);
    written.edit_journal(|bytes| bytes[written.end_of(written.last()) - 40] ^= 1);
    assert!(written.assert_refused_at(written.last()).is_corrupt());
    written.edit_journal(|bytes| bytes.truncate(written.end_of(written.before_last)));
    assert!(written.assert_refused_at(written.before_last + 1).is_corrupt());
    written.edit_journal(Vec::clear);
    assert!(written.assert_refused_at(1).is_corrupt());
    fs::remove_file(written.path(journal::FILE)).unwrap();
    assert!(written.refusal().is_corrupt());
}

#[cfg(target_os = "linux")]
#[test]
fn an_index_that_is_ahead_of_the_journal_is_never_rebuilt_over() {
    let written = Written::new(abandon);
    written.edit_journal(|bytes| bytes.truncate(16));
    assert!(SledStore::open(&written.folder).unwrap_err().is_corrupt());
    reboot(written.folder.path());
    assert!(written.refusal().is_corrupt());
}

#[test]
fn what_a_newer_release_wrote_is_refused_untouched() {
    // A later format, a later kind of event, and a longer event.
    let unknown_event = |seq: u64| {
        let entry = crate::testing::sample(seq);
        postcard::to_allocvec(&(seq, entry.at, entry.by, entry.request, 99_u32)).unwrap()
    };
    let known = |seq| postcard::to_allocvec(&sample(seq)).unwrap();
    for case in 0..3 {
        let written = Written::new(drop);
        let (last, seq) = (written.frames[written.last()], written.last() as u64 + 1);
        let (format, payload) = match case {
            0 => (3, known(seq)),
            1 => (1, unknown_event(seq)),
            _ => (1, [known(seq), vec![0]].concat()),
        };
        let frame = [&[0xfb, format], &(payload.len() as u32).to_le_bytes()[..], &payload].concat();
        let hash = Sha256::new_with_prefix(last.head.hash.0).chain_update(&frame).finalize();
        written.edit_journal(|bytes| {
            bytes.truncate(last.offset as usize);
            bytes.extend(frame.iter().chain(&hash));
        });
        assert!(written.assert_refused_at(seq as usize).is_newer_format());
    }
    let written = Written::new(drop);
    written.edit_journal(|bytes| bytes[15] += 1);
    assert!(written.assert_refused_at(1).is_newer_format());
}

#[test]
fn a_missing_or_damaged_index_is_rebuilt() {
    let harms: [fn(&Path); 5] = [
        |index| fs::remove_dir_all(index).unwrap(),
        |index| fs::remove_file(index.join("db")).unwrap(),
        |index| edit_file(&index.join("db"), |bytes| bytes.truncate(bytes.len() / 20)),
        |index| edit_file(&index.join("db"), |bytes| bytes[100..900].fill(7)),
        |index| edit_file(&index.join("conf"), |bytes| bytes.fill(b'x')),
    ];
    for harm in harms {
        let written = Written::new(drop);
        harm(&written.path(trust::INDEX));
        let store = SledStore::open(&written.folder).unwrap();
        assert_eq!(store.repairs(), [Repair::Rebuilt { records: written.last() as u64 }]);
        assert_intact(&store, written.last() as u64);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_index_that_fails_in_use_is_rebuilt_then() {
    let written = Written::new(abandon);
    let db = index::open_db(&written.path(trust::INDEX)).unwrap();
    db.remove([1, 0, 0, 0, 0, 0, 0, 0, 1]).unwrap().unwrap();
    db.flush().unwrap();
    drop(db);
    let store = SledStore::open(&written.folder).unwrap();
    assert_eq!(store.repairs(), [], "a kill alone costs no rebuild");
    assert_intact(&store, written.last() as u64);
}

#[test]
fn a_long_rebuild_shows_progress() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(&folder).unwrap();
    block_on(store.append(0, &samples(0, 7000))).unwrap();
    lose_power(store);
    let mut reports = Vec::new();
    SledStore::open_with_progress(&folder, |progress| reports.push(progress)).unwrap();
    assert!(reports.len() > 1 && reports.is_sorted_by_key(|progress| progress.done));
    assert!(reports.iter().all(|progress| progress.done <= progress.total));
}

#[cfg(unix)]
#[test]
fn nothing_is_saved_to_a_journal_that_was_removed_replaced_or_cut() {
    let mishaps: [fn(&Path); 3] = [
        |journal| fs::remove_file(journal).unwrap(),
        |journal| {
            fs::copy(journal, journal.with_extension("copy")).unwrap();
            fs::rename(journal.with_extension("copy"), journal).unwrap();
        },
        |journal| fs::write(journal, journal::MAGIC).unwrap(),
    ];
    for mishap in mishaps {
        let folder = tempfile::tempdir().unwrap();
        let store = SledStore::open(&folder).unwrap();
        commit(&store).unwrap();
        mishap(&folder.path().join(journal::FILE));
        let error = commit(&store).unwrap_err();
        assert!(error.to_string().contains("while it was open"), "{error}");
        assert!(!error.is_outcome_unknown());
    }
}

#[cfg(unix)]
#[test]
fn a_removed_store_leaves_its_successor_alone() {
    let folder = tempfile::tempdir().unwrap();
    let removed = SledStore::open(&folder).unwrap();
    (0..30).for_each(|_| _ = commit(&removed).unwrap());
    fs::remove_dir_all(&folder).unwrap();
    let saved = commit(&SledStore::open(&folder).unwrap()).unwrap();
    let before = contents(folder.path());

    assert!(block_on(removed.keep_checkpoint(b"another log's")).is_err());
    drop(removed);
    assert_eq!(contents(folder.path()), before);
    assert_intact(&SledStore::open(&folder).unwrap(), saved);
}
