//! A data folder of each released format opens, whole. Never regenerate one: add the next beside it.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

use std::{fs, path::Path};

use delegator_core::{Caller, Query, RecordId};
use delegator_store::{
    Ledger, SledStore,
    audit::{Log, Replay},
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

#[tokio::test]
async fn format_1_replays_and_opens_to_the_state_that_it_was_saved_with() {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1");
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
