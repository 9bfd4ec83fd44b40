//! A proof shows one record to someone who has only the public key, and nothing in it can be changed.

use delegator_core::{Caller, Resolution, Selector, Stage, Token};
use delegator_store::{
    Ledger, LedgerError, MemoryStore, SledStore,
    audit::Log,
    proof::{Proof, ProofError, Proven, PublicKey, SignedHead, SigningKey},
    testing::ScriptedBridge,
};
use serde_json::{Value, json};

use crate::{PERMISSION, Story};

async fn prove(story: &Story, key: &SigningKey) -> String {
    let proof = story.ledger.prove(&story.bridge.owner, story.bridge.record(PERMISSION), key).await;
    proof.unwrap().to_string()
}

fn check(file: &str, key: &SigningKey) -> Result<Proven, ProofError> {
    Proof::from_bytes(file.as_bytes())?.verify(key.public())
}

#[tokio::test]
async fn it_shows_who_allowed_what_and_no_other_record() {
    let (story, key) = (Story::new().await, SigningKey::generate().unwrap());
    let file = prove(&story, &key).await;
    assert!(file.contains("\"command\": \"rm -rf build\"") && !file.contains("Postgres"));
    let Proven { record, log_records, .. } = check(&file, &key).unwrap();
    assert_eq!((record.resolution, record.stage), (Some(Resolution::Allowed), Stage::Completed));
    assert_eq!(
        (record.resolved_by.unwrap().label.as_str(), log_records),
        ("phone", story.ledger.head().seq)
    );
    assert!(matches!(
        check(&file, &SigningKey::generate().unwrap()),
        Err(ProofError::OtherKey { .. })
    ));

    let compact = serde_json::from_str::<Value>(&file).unwrap().to_string();
    for saved in [format!("\u{feff}{}", file.replace('\n', "\r\n")), compact] {
        check(&saved, &key).unwrap();
    }
    let phone = Caller::bearer(&Token::new("phone"));
    assert!(matches!(
        story.ledger.prove(&phone, record.id, &key).await,
        Err(LedgerError::Refused(_))
    ));
}

/// The JSON pointer of every value.
fn pointers(value: &Value, at: String) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| pointers(field, format!("{at}/{key}"))).collect()
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| pointers(item, format!("{at}/{index}")))
            .collect(),
        _ => Vec::new(),
    };
    [inner, vec![at]].concat()
}

#[tokio::test]
async fn changing_adding_or_removing_any_value_fails() {
    let (story, key) = (Story::new().await, SigningKey::generate().unwrap());
    let file = prove(&story, &key).await;
    let sound: Value = serde_json::from_str(&file).unwrap();
    for pointer in pointers(&sound, String::new()) {
        let mut forged = sound.clone();
        match forged.pointer_mut(&pointer).unwrap() {
            Value::String(text) => {
                let other = if text.starts_with('1') { "2" } else { "1" };
                text.replace_range(..text.len().min(1), other);
            }
            Value::Array(items) if !items.is_empty() => drop(items.pop()),
            Value::Object(fields) => drop(fields.insert("allowed".into(), true.into())),
            Value::Bool(flag) => *flag = !*flag,
            value => *value = json!(value.as_u64().unwrap_or(0) + 1),
        }
        assert!(check(&forged.to_string(), &key).is_err(), "{pointer}");
    }
    let repeated = file.replacen("\"command\": \"", "\"command\": \"ls\", \"command\": \"", 1);
    assert!(check(&repeated, &key).is_err());
}

#[tokio::test]
async fn only_the_keys_holder_can_say_that_a_text_was_erased() {
    let (story, key) = (Story::new().await, SigningKey::generate().unwrap());
    let mut before: Value = serde_json::from_str(&prove(&story, &key).await).unwrap();
    story.erase(Selector::text("rm -rf").unwrap()).await;
    let file = prove(&story, &key).await;
    assert!(!file.contains("rm -rf") && check(&file, &key).unwrap().erased == 1);

    let after: Value = serde_json::from_str(&file).unwrap();
    for field in ["event", "chain"] {
        before["entries"][0][field] = after["entries"][0][field].clone();
    }
    let error = check(&before.to_string(), &key).unwrap_err();
    assert!(error.to_string().contains("not all those that were signed for"), "{error}");
}

/// A proof takes its root from tiles and `tlog_tiles`, and a signed head from one pass of its own.
#[tokio::test]
async fn every_way_to_the_root_agrees_on_both_sides_of_each_tile() {
    let (folder, key) = (tempfile::tempdir().unwrap(), SigningKey::generate().unwrap());
    let mut ledger = Ledger::open(SledStore::open(&folder).unwrap()).await.unwrap();
    let bridge = ScriptedBridge::begin(&ledger, "api").await.unwrap();
    for number in 0..160 {
        for (caller, request) in bridge.lifecycle(number) {
            ledger.execute(caller, request).await.unwrap();
            if ![255, 0, 1].contains(&(ledger.head().seq % 256)) {
                continue;
            }
            // Closing files the tiles in the index.
            if ledger.head().seq / 256 != 1 {
                ledger.close().await.unwrap();
                ledger = Ledger::open(SledStore::open(&folder).unwrap()).await.unwrap();
            }
            for record in [0, number / 2, number].map(|number| bridge.record(number)) {
                let proof = ledger.prove(&bridge.owner, record, &key).await.unwrap();
                assert_eq!(proof.verify(key.public()).unwrap().record.id, record);
                assert_eq!(
                    proof.signed_head(),
                    Log::open(&folder).unwrap().sign_head(&key).unwrap().1
                );
            }
        }
    }
    assert!(ledger.head().seq > 3 * 256 + 1);
    ledger.close().await.unwrap();
}

#[tokio::test]
async fn a_signed_head_shows_a_cut_or_a_rewrite_but_not_growth_or_an_erasure() {
    let (story, key) = (Story::new().await, SigningKey::generate().unwrap());
    let (head, signed) = story.log().sign_head(&key).unwrap();
    let saved = format!("\u{feff}{}", signed.to_string().trim_end().replace('\n', " \r\n"));
    let trusted = SignedHead::from_bytes(saved.as_bytes()).unwrap().verify(key.public()).unwrap();
    let export = story.export();
    story.erase(Selector::text("rm -rf").unwrap()).await;
    assert_eq!(story.log().verify_signed(trusted).unwrap().anchor, Some(head.seq));

    let (cut, _) = export.trim_end().rsplit_once('\n').unwrap();
    let rewritten = Story::new().await;
    for (log, why) in
        [(Log::from_export(cut.as_bytes()), "cut short"), (rewritten.log(), "rewritten")]
    {
        let error = log.verify_signed(trusted).unwrap_err();
        assert!(error.is_corrupt() && error.to_string().contains(why), "{error}");
    }
    let longer = signed.to_string().replacen(&format!("\n{}\n", head.seq), "\n99\n", 1);
    let forged = SignedHead::from_bytes(longer.as_bytes()).unwrap().verify(key.public());
    assert!(matches!(forged, Err(ProofError::Altered { .. })));
    let (_, empty) = Log::from_store(MemoryStore::new()).sign_head(&key).unwrap();
    assert_eq!(
        story.log().verify_signed(empty.verify(key.public()).unwrap()).unwrap().anchor,
        Some(0)
    );
}

#[test]
fn a_key_reads_back_and_no_error_repeats_a_secret() {
    let key = SigningKey::generate().unwrap();
    let read = SigningKey::from_bytes(format!("\u{feff}{}\r\n", key.expose()).as_bytes()).unwrap();
    assert_eq!(read.public().to_string(), key.public().to_string());
    let seed = &key.expose()[key.expose().len() - 30..][..20];
    let cut =
        SigningKey::from_bytes(&key.expose().as_bytes()[..key.expose().len() - 4]).unwrap_err();
    let as_public = key.expose().parse::<PublicKey>().unwrap_err();
    assert!(!format!("{cut} {as_public} {key:?}").contains(seed));
    assert!(as_public.to_string().contains("secret half"));
}
