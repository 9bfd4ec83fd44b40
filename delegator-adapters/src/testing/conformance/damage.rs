//! The ways in which one frame can go wrong.

use serde_json::{Value, json};

/// How many beginnings of a frame are tried.
const CUTS_MAX: usize = 32;

/// Each sequence of frames that might come in this one's place.
pub(super) fn damaged(frame: &str) -> Vec<Vec<String>> {
    let cuts = (0..frame.len()).step_by(frame.len() / CUTS_MAX + 1);
    let cut = cuts.map(|length| frame[..frame.floor_char_boundary(length)].to_owned());
    let json = serde_json::from_str(frame).unwrap_or_default();
    let altered = altered(&json).into_iter().map(|json| json.to_string());
    let garbled = ["é".repeat(frame.len()), format!("{frame} {frame}"), "[".repeat(1000)];
    let mut damaged: Vec<_> = cut.chain(altered).chain(garbled).map(|frame| vec![frame]).collect();
    damaged.extend([Vec::new(), vec![frame.to_owned(); 2]]);
    damaged
}

/// Each copy of `json` in which one value is of another type, or one member is missing.
fn altered(json: &Value) -> Vec<Value> {
    let mut copies = vec![Value::Null, json!(""), json!(-1), json!([]), json!({})];
    for (name, member) in json.as_object().into_iter().flatten() {
        let mut copy = json.clone();
        for value in altered(member) {
            copy[name] = value;
            copies.push(copy.clone());
        }
        copy.as_object_mut().map(|members| members.remove(name));
        copies.push(copy);
    }
    for (index, element) in json.as_array().into_iter().flatten().enumerate() {
        let mut copy = json.clone();
        for value in altered(element) {
            copy[index] = value;
            copies.push(copy.clone());
        }
    }
    copies
}
