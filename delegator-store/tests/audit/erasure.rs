//! After an erasure every fact still verifies, and nothing else can go missing unnoticed (R16).

use std::fs;

use delegator_core::{Actor, Channel, Command, Label, Selector, Timestamp};
use delegator_store::{
    Ledger, SledStore,
    audit::{Log, Replay},
    testing::ScriptedBridge,
};

use crate::{PERMISSION, Story};

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|part| part == text.as_bytes())
}

#[tokio::test]
async fn the_earlier_head_verifies_and_the_stages_are_the_same() {
    let story = Story::new().await;
    let before = story.log().replay(&Replay::default()).unwrap();
    story.erase(Selector::record(story.bridge.record(PERMISSION))).await;
    assert!(!holds(&fs::read(story.folder.path().join("journal")).unwrap(), "rm -rf"));
    let export = story.export();
    assert!(!export.contains("rm -rf") && export.contains("Postgres"));
    for log in [story.log(), Log::from_export(export.as_bytes())] {
        let verified = log.verify(Some(before.head.hash)).unwrap();
        assert_eq!((verified.anchor, verified.erased), (Some(before.head.seq), 5));
    }
    let after = story.log().replay(&Replay::default()).unwrap();
    assert_eq!((after.stages, after.open, after.violations), (before.stages, before.open, vec![]));
}

#[tokio::test]
async fn no_byte_of_the_journal_can_change_unnoticed() {
    let story = Story::new().await;
    story.erase(Selector::text("rm -rf").unwrap()).await;
    let head = story.ledger.head().hash;
    let mut journal = fs::read(story.folder.path().join("journal")).unwrap();
    journal.truncate(journal.iter().rposition(|byte| *byte != 0).unwrap() + 4);
    let path = story.folder.path().join("copy");
    for (offset, change) in (0..journal.len()).zip([1, 3, 0x80].into_iter().cycle()) {
        journal[offset] ^= change;
        fs::write(&path, &journal).unwrap();
        // Where an erased text was, only zeros may be.
        let verified = Log::open(&path).and_then(|log| log.verify(Some(head)));
        assert!(verified.ok().is_none_or(|verified| verified.erasure_unfinished), "byte {offset}");
        journal[offset] ^= change;
    }
}

#[tokio::test]
async fn a_text_that_is_blanked_with_no_erasure_fails() {
    let story = Story::new().await;
    story.erase(Selector::text("rm -rf").unwrap()).await;
    let export = story.export();
    let (without_erasure, _) = export.trim_end().rsplit_once('\n').unwrap();
    let error = Log::from_export(without_erasure.as_bytes()).verify(None).unwrap_err();
    assert!(
        error.is_corrupt() && error.to_string().contains("no erasure in the log lists it"),
        "{error}"
    );
    for (text, forged) in [
        ("[erased]", "ls"),
        ("[erased]", ""),
        ("\"Postgres\"", "\"[erased]\""),
        ("{\"erased\":\"", "{\"left_out\":\""),
    ] {
        let forged = export.replacen(text, forged, 1);
        assert!(
            forged != export
                && Log::from_export(forged.as_bytes()).verify(None).unwrap_err().is_corrupt()
        );
    }
}

#[tokio::test]
async fn an_export_without_texts_has_the_same_head_and_stages() {
    let story = Story::new().await;
    story.erase(Selector::text("rm -rf").unwrap()).await;
    let mut export = Vec::new();
    let head = story.log().export_without_texts(&mut export).unwrap();
    for text in ["Postgres", "database", "naïve", "A leak", "salt"] {
        assert!(!holds(&export, text), "{text}");
    }
    let verified =
        Log::from_export(export.as_slice()).verify(Some(story.ledger.head().hash)).unwrap();
    assert!(verified.head == head && verified.erased == 1 && verified.left_out > 8);
    let [whole, bare] = [story.log(), Log::from_export(export.as_slice())]
        .map(|log| log.replay(&Replay::default()).unwrap());
    assert_eq!((bare.stages, bare.violations), (whole.stages, vec![]));
    let folder = tempfile::tempdir().unwrap();
    assert!(
        SledStore::import(&folder, Log::from_export(export.as_slice()))
            .unwrap_err()
            .is_unimportable()
    );
}

#[tokio::test]
async fn format_1_can_be_erased_once_it_is_chained_anew() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    fs::write(&journal, include_bytes!("releases/0.1.0.journal")).unwrap();
    let (log, bridge) = (|| Log::open(&folder).unwrap(), ScriptedBridge::new("api"));
    let erase = async |text| {
        let ledger = Ledger::open(SledStore::open(&folder).unwrap()).await.unwrap();
        let note = Command::Post {
            project: "shop".parse().unwrap(),
            task: None,
            text: format!("Never {text}"),
        };
        ledger.execute(&bridge.owner, note).await.unwrap();
        let found = log().select(Selector::text(text).unwrap()).unwrap().selection;
        for erasure in found.erasures("A leak") {
            ledger.execute(&bridge.owner, Command::Erase(erasure)).await.unwrap();
        }
        ledger.close().await.unwrap();
        (found.texts.len(), found.in_format_1)
    };
    assert_eq!(erase("rm -rf").await, (1, 1));
    assert!(log().export_without_texts(Vec::new()).unwrap_err().is_format_1());
    let entries = log().tail(usize::MAX).unwrap();

    let by = Actor { label: Label::lossy("owner"), channel: Channel::Library, credential: None };
    let rechain =
        || SledStore::rechain(&folder, by.clone(), Timestamp::from_millis(1), |_| {}).unwrap();
    let rechained = rechain();
    let mut now = log().tail(usize::MAX).unwrap();
    assert!(format!("{:?}", now.pop()).contains(&rechained.old.hash.to_string()));
    assert_eq!((now, rechained.converted, log().head().unwrap()), (entries, 22, rechained.new));
    let error = log().verify(Some(rechained.old.hash)).unwrap_err();
    assert!(error.is_corrupt() && error.to_string().contains("chained anew"), "{error}");
    assert_eq!((rechain().converted, log().head().unwrap()), (0, rechained.new));

    assert_eq!(erase("rm -rf").await, (2, 0));
    assert!(!holds(&fs::read(&journal).unwrap(), "rm -rf"));
    assert_eq!(log().replay(&Replay::default()).unwrap().violations, []);
}
