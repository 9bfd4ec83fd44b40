//! What an auditor reads is what is verified.

use delegator_core::is_deceptive;
use delegator_store::{Head, StoreError, audit::Log};
use serde_json::{Value, json};

use crate::Story;

fn verify(export: &str) -> Result<Head, StoreError> {
    Log::from_export(export.as_bytes()).head()
}

/// The record that verifying names, once one line has been replaced.
fn fault_with(lines: &[&str], index: usize, line: &str) -> Option<u64> {
    let edited = [&lines[..index], &[line], &lines[index + 1..]].concat().join("\n");
    verify(&edited).err()?.seq()
}

/// Every way to change, add or remove one field or item.
fn edits(value: &Value) -> Vec<Value> {
    let with = |change: &dyn Fn(&mut Value)| {
        let mut edited = value.clone();
        change(&mut edited);
        edited
    };
    match value {
        Value::Null => vec![json!("x"), json!("")],
        Value::Bool(flag) => vec![json!(!flag)],
        Value::Number(number) => {
            let number = number.as_u64().unwrap();
            vec![json!(number ^ 1), json!(number + 1), json!(number.to_string())]
        }
        Value::String(text) => [format!("{text} "), text.to_uppercase(), text.replace('0', "1")]
            .into_iter()
            .chain([text.replace(".000Z", "Z"), text.replace("000Z", "0009Z")])
            .filter(|edited| edited != text)
            .map(Value::from)
            .collect(),
        Value::Array(items) => (0..items.len())
            .flat_map(|at| edits(&items[at]).into_iter().map(move |item| (at, item)))
            .map(|(at, item)| with(&|list| list[at] = item.clone()))
            .chain(
                items
                    .first()
                    .map(|first| json!([&items[..], std::slice::from_ref(first)].concat())),
            )
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, field)| {
                let changed =
                    edits(field).into_iter().map(move |to| with(&|all| all[key] = to.clone()));
                changed.chain([with(&|all| drop(all.as_object_mut().unwrap().remove(key)))])
            })
            .chain([with(&|all| all["approved_by"] = json!("the auditor"))])
            .collect(),
    }
}

#[tokio::test]
async fn it_verifies_alone_however_it_was_saved() {
    let story = Story::new().await;
    let export = story.export();
    assert!(!export.contains(|character| character != '\n' && is_deceptive(character)));
    let resorted = export.lines().map(|line| format!("{}\n", line.parse::<Value>().unwrap()));
    for saved in [
        export.clone(),
        export.replace('\n', "\r\n"),
        format!("\u{feff}{export}"),
        format!("\u{feff}\r\n{}", export.replace('\n', "\n \n\n")),
        export.trim_end().to_owned(),
        export.replace('ï', "\\u00ef").replace("\":", "\": "),
        resorted.collect(),
    ] {
        assert_eq!(verify(&saved).unwrap(), story.ledger.head());
    }
}

#[tokio::test]
async fn editing_adding_or_removing_any_field_names_its_record() {
    let export = Story::new().await.export();
    let lines: Vec<_> = export.lines().collect();
    let mut tried = 0;
    for (index, line) in lines.iter().enumerate() {
        for edited in edits(&line.parse().unwrap()) {
            let fault = fault_with(&lines[..=index], index, &edited.to_string());
            assert_eq!(fault, Some(index as u64 + 1), "{edited}");
            tried += 1;
        }
    }
    assert!(tried > 1000);
}

#[tokio::test]
async fn repeating_any_field_names_its_record() {
    let export = Story::new().await.export();
    let lines: Vec<_> = export.lines().collect();
    for (index, line) in lines.iter().enumerate() {
        for (start, _) in line.match_indices("{\"") {
            let key_end = start + line[start..].find("\":").unwrap() + 2;
            let mut values =
                serde_json::Deserializer::from_str(&line[key_end..]).into_iter::<Value>();
            let value = values.next().unwrap().unwrap();
            let twice = format!("{}{value},{}", &line[..key_end], &line[start + 1..]);
            assert_eq!(fault_with(&lines, index, &twice), Some(index as u64 + 1), "{twice}");
        }
    }
}

#[tokio::test]
async fn a_line_that_is_missing_repeated_cut_or_foreign_names_its_record() {
    let export = Story::new().await.export();
    let lines: Vec<_> = export.lines().collect();
    let doubled = format!("{0}{0}", lines[9]);
    for line in ["", lines[8], lines[10], &lines[9][..50], &doubled, "# approved", "[]", "null"] {
        assert_eq!(fault_with(&lines, 9, line), Some(10), "{line}");
    }
    assert!(verify("\n").unwrap_err().is_corrupt());
    let newer = export.replacen("\"format\":2", "\"format\":3", 1);
    assert!(verify(&newer).unwrap_err().is_newer_format());
}

#[tokio::test]
async fn only_a_kept_head_shows_a_truncation() {
    let story = Story::new().await;
    let (kept, export) = (story.log().head().unwrap(), story.export());
    let short = export.trim_end().rsplit_once('\n').unwrap().0.as_bytes();
    assert_eq!(Log::from_export(short).verify(None).unwrap().anchor, None);
    assert!(Log::from_export(short).verify(Some(kept.hash)).unwrap_err().is_corrupt());
    let first = export.lines().next().unwrap().as_bytes();
    assert!(Log::from_export(first).verify(None).unwrap().unfinished);

    story.bridge.complete(&story.ledger, 9).await.unwrap();
    let grown = story.log().verify(Some(kept.hash)).unwrap();
    assert_eq!((grown.anchor, grown.head.seq), (Some(kept.seq), kept.seq + 5));
}
