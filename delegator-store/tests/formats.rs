//! A data folder of each released format opens, whole. Never regenerate one: add the next beside it.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

use std::{
    fs,
    path::{Path, PathBuf},
};

use delegator_core::{Caller, Query, RecordId, Resolution};
use delegator_store::{
    Ledger, SledStore,
    audit::{Log, Replay},
    proof::{Proof, PublicKey, SignedHead},
};
use serde_json::{Value, json};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Later releases may add fields, but change none.
#[track_caller]
fn assert_keeps(path: &str, expected: &Value, actual: &Value) {
    match (expected, actual) {
        (Value::Object(fields), _) => fields
            .iter()
            .for_each(|(key, value)| assert_keeps(&format!("{path}.{key}"), value, &actual[key])),
        (Value::Array(items), Value::Array(found)) if items.len() == found.len() => {
            items.iter().zip(found).for_each(|(item, found)| assert_keeps(path, item, found));
        }
        _ => assert_eq!(expected, actual, "at {path}"),
    }
}

fn sample(format: u8) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/formats/{format}"))
}

#[tokio::test]
async fn format_1_replays_and_opens_to_the_state_that_it_was_saved_with() {
    assert_replays_and_opens(&sample(1)).await;
}

/// Its log starts in format 1, and has erased texts.
#[tokio::test]
async fn format_2_replays_and_opens_to_the_state_that_it_was_saved_with() {
    assert_replays_and_opens(&sample(2)).await;
}

#[test]
fn the_export_the_signed_head_and_the_proof_of_format_2_still_verify() {
    let (read, log) = (
        |name| fs::read(sample(2).join(name)).unwrap(),
        |name| Log::open(sample(2).join(name)).unwrap(),
    );
    let mut export = Vec::new();
    log("store").export(&mut export).unwrap();
    assert!(export == read("export.jsonl"));

    let key = PublicKey::from_bytes(&read("key.txt")).unwrap();
    let signed = SignedHead::from_bytes(&read("signed-head.txt")).unwrap().verify(&key).unwrap();
    for name in ["store", "export.jsonl"] {
        let verified = log(name).verify_signed(signed).unwrap();
        assert_eq!((verified.anchor, verified.erased), (Some(verified.head.seq - 1), 2));
    }
    let proven = Proof::from_bytes(&read("proof.json")).unwrap().verify(&key).unwrap();
    assert_eq!((proven.record.resolution, proven.erased), (Some(Resolution::Allowed), 1));
}

async fn assert_replays_and_opens(sample: &Path) {
    let expected: Value =
        serde_json::from_slice(&fs::read(sample.join("state.json")).unwrap()).unwrap();
    let mut everything = Replay::default();
    everything.grep = Some(String::new());
    assert_keeps(
        "replay",
        &expected,
        &json!(Log::open(sample.join("store")).unwrap().replay(&everything).unwrap()),
    );

    for without_index in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        copy(&sample.join("store"), folder.path());
        if without_index {
            fs::remove_dir_all(folder.path().join("index")).unwrap();
            fs::remove_file(folder.path().join("checkpoint")).unwrap();
        }
        let (ledger, me) =
            (Ledger::open(SledStore::open(&folder).unwrap()).await.unwrap(), Caller::host("test"));
        assert_eq!(json!(ledger.head().hash), expected["hash"]);
        assert_keeps(
            "open",
            &expected["open"],
            &json!(ledger.query(&me, Query::Open).await.unwrap())["records"],
        );
        for record in expected["matches"].as_array().unwrap() {
            let id: RecordId = serde_json::from_value(record["id"].clone()).unwrap();
            assert_keeps(
                "record",
                record,
                &json!(ledger.query(&me, Query::Record { id }).await.unwrap())["record"],
            );
        }
        ledger.close().await.unwrap();
    }
}
