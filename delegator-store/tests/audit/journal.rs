//! Reading the journal itself: beside its writer, and whatever its bytes are.

use std::{fs, thread};

use delegator_core::{Command, Selector};
use delegator_store::{
    EventStore, SledStore,
    audit::Log,
    testing::{fuzz, samples},
};
use futures::executor::block_on;
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

use crate::Story;

#[test]
fn beside_a_live_writer_it_sees_whole_commits_and_no_damage() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(&folder).unwrap();
    let (mut following, mut followed) = (Log::open(&folder).unwrap(), Vec::new());
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for after in (0..1500).step_by(3) {
                block_on(store.append(after, &samples(after, 3))).unwrap();
            }
        });
        while !writer.is_finished() {
            assert_eq!(Log::open(&folder).unwrap().verify(None).unwrap().head.seq % 3, 0);
            followed.extend(following.tail(usize::MAX).unwrap());
        }
    });
    followed.extend(following.tail(usize::MAX).unwrap());
    assert!(followed == samples(0, 1500));
    assert_eq!(Log::open(&folder).unwrap().tail(2).unwrap(), samples(1498, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn beside_a_live_erasure_it_sees_each_text_whole_or_erased() {
    let story = Story::new().await;
    let folder = story.folder.path().to_owned();
    let (done, is_done) = std::sync::mpsc::channel::<()>();
    let reader = thread::spawn(move || {
        while is_done.try_recv() == Err(std::sync::mpsc::TryRecvError::Empty) {
            Log::open(&folder).unwrap().verify(None).unwrap();
        }
    });
    for number in 0..40 {
        let text = format!("secret {number}, {}", "x".repeat(20_000));
        let note = Command::Post { project: "shop".parse().unwrap(), task: None, text };
        story.ledger.execute(&story.bridge.owner, note).await.unwrap();
        story.erase(Selector::text(&format!("secret {number},")).unwrap()).await;
    }
    drop(done);
    reader.join().unwrap();
    assert_eq!(story.log().verify(None).unwrap().erased, 40);
}

#[tokio::test]
async fn a_copy_of_the_journal_alone_is_enough_and_is_left_as_it_was() {
    let (story, folder) = (Story::new().await, tempfile::tempdir().unwrap());
    let mut bytes = fs::read(story.folder.path().join("journal")).unwrap();
    bytes.extend(b"a torn write");
    let copy = folder.path().join("journal");
    fs::write(&copy, &bytes).unwrap();
    for path in [folder.path(), &copy] {
        let verified = Log::open(path).unwrap().verify(None).unwrap();
        assert_eq!((verified.head, verified.unfinished), (story.ledger.head(), true));
    }
    assert!(fs::read(&copy).unwrap() == bytes);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn the_stored_format_is_as_documented() {
    let hex: String = fuzz::journal_of(&samples(0, 2)).iter().map(|b| format!("{b:02x}")).collect();
    insta::assert_snapshot!(hex);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_bytes_make_a_reader_panic(changes in vec(any::<(Index, u8)>(), 0..4), cut: Index) {
        let mut bytes = fuzz::mixed_journal_of(&samples(0, 4));
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        let (start, rest) = bytes.split_at(cut.index(bytes.len()));
        for bytes in [&bytes, start, rest, &bytes[22..]] {
            fuzz::journal(bytes);
            fuzz::entry(bytes);
            fuzz::frame(bytes);
            fuzz::export(bytes);
        }
    }
}
