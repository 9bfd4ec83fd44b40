//! A journal from each release. They are never regenerated: a failure here is a broken format.

use std::fs;

use delegator_core::{Query, RecordView, Stage};
use delegator_store::{
    Ledger, SledStore,
    audit::{Log, Replay},
    testing::ScriptedBridge,
};

use crate::PERMISSION;

/// Each holds the [`Story`](crate::Story), beside its export.
const RELEASES: [&str; 1] = ["0.1.0"];

#[tokio::test]
async fn every_release_still_exports_replays_and_opens() {
    for release in RELEASES {
        let path = format!("{}/tests/audit/releases/{release}", env!("CARGO_MANIFEST_DIR"));
        let (journal, export) = (format!("{path}.journal"), format!("{path}.jsonl"));
        let mut exported = Vec::new();
        let head = Log::open(&journal).unwrap().export(&mut exported).unwrap();
        let expected = fs::read_to_string(&export).unwrap();
        assert!(String::from_utf8(exported).unwrap().lines().eq(expected.lines()));

        let replayed = Log::open(&export).unwrap().replay(&Replay::default()).unwrap();
        assert_eq!((replayed.head, replayed.violations), (head, Vec::new()));
        assert_eq!(replayed.stages, [(Stage::Pending, 1), (Stage::Completed, 2)].into());

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("journal"), fs::read(&journal).unwrap()).unwrap();
        let ledger = Ledger::open(SledStore::open(&folder).unwrap()).await.unwrap();
        let bridge = ScriptedBridge::new("api");
        let view = ledger.query(&bridge.owner, Query::Record { id: bridge.record(PERMISSION) });
        assert_eq!(RecordView::try_from(view.await.unwrap()).unwrap().stage, Stage::Completed);
        bridge.complete(&ledger, 9).await.unwrap();
        ledger.close().await.unwrap();
    }
}
