//! Reading a frame that an agent's JSON library wrote and ours would refuse. A request that was
//! dropped for that would leave its agent waiting for ever.

use std::collections::BTreeMap;

use serde_json::{Value, value::RawValue};

/// The frame, or null if it is not JSON. A member that is nested too deeply reads as null, so that
/// its request is still seen, and refused.
pub(crate) fn parse_frame(frame: &str) -> Value {
    serde_json::from_str(frame).unwrap_or_else(|_| {
        let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(frame) else {
            return Value::Null;
        };
        let read = |json: &RawValue| {
            serde_json::from_str(&without_lone_surrogates(json.get())).unwrap_or_default()
        };
        Value::Object(members.into_iter().map(|(name, json)| (name, read(json))).collect())
    })
}

/// JavaScript writes half a surrogate pair when it cuts text inside an emoji.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::new();
    let mut rest = json;
    while let Some((before, escape)) = rest.find('\\').map(|at| rest.split_at(at)) {
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, false),
            (Some(0xd800..=0xdfff), _) => (6, true),
            _ => (escape.ceil_char_boundary(2), false),
        };
        repaired.extend([before, if is_lone { "\u{fffd}" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse_frame;

    #[test]
    fn half_an_emoji_or_deep_nesting_does_not_hide_a_request() {
        let cut = parse_frame(r#"{"id":1,"params":["\ud83d\ude00 \\ud83d \ud83d"]}"#);
        assert_eq!(cut, json!({"id": 1, "params": ["😀 \\ud83d \u{fffd}"]}));
        let deep = format!(r#"{{"id":1,"params":{}{}}}"#, "[".repeat(500), "]".repeat(500));
        assert_eq!(parse_frame(&deep), json!({"id": 1, "params": null}));
        assert!(parse_frame("not json").is_null());
    }
}
