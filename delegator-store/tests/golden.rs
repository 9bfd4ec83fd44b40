//! The stored bytes of every event variant, and of every enum value inside one.
//!
//! Each line of `format-1.txt` is a type, its bytes in hex, and its JSON. Logs that exist hold those
//! bytes, so add a line for a new variant and never change one.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as the test may")]

use std::{collections::BTreeSet, fmt::Debug};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// Checks a type's lines, and gives the variants that they cover.
fn check<T: Serialize + DeserializeOwned + PartialEq + Debug>(name: &str) -> BTreeSet<String> {
    let lines = include_str!("format-1.txt").lines();
    let lines =
        lines.filter_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.split_once(' '));
    let check_line = |(golden, json): (&str, &str)| {
        let value: T = serde_json::from_str(json).unwrap();
        let bytes = postcard::to_allocvec(&value).unwrap();
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, golden, "{name} {json}");
        assert_eq!(postcard::from_bytes::<T>(&bytes).unwrap(), value);
        match serde_json::from_str(json).unwrap() {
            Value::Object(variant) => variant.keys().next().unwrap().clone(),
            word => word.as_str().unwrap().to_owned(),
        }
    };
    lines.map(check_line).collect()
}

/// Serde lists an enum's variants when it is given one that it does not know.
fn variants<T: DeserializeOwned + Debug>() -> BTreeSet<String> {
    let error = serde_json::from_str::<T>(r#""?""#).unwrap_err().to_string();
    error.split('`').skip(3).step_by(2).map(Into::into).collect()
}

#[test]
fn an_entry_keeps_its_bytes() {
    assert_eq!(check::<delegator_core::Entry>("Entry").len(), 1);
}

#[test]
fn every_stored_variant_keeps_its_bytes() {
    macro_rules! check_enums {
        ($($name:ident)*) => {$(
            let covered = check::<delegator_core::$name>(stringify!($name));
            assert_eq!(covered, variants::<delegator_core::$name>(), "a variant has no line");
        )*};
    }
    check_enums! {
        Event RecordChange SessionChange LaunchChange CredentialChange
        Action Ask Body Circumstance ConfigReview Moment Party Reply Ruling Setting
        ActionOutcome Basis Channel Compatibility Fact FieldKind Liveness Reach Route Scope Source
        Stage Status ActionResult EndCause TurnOutcome
        TerminalReply TerminalRoute ErasureTarget
    }
}
