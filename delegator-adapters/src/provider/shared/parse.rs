//! From JSON to a codec's own types.
//!
//! A field is strict unless it says otherwise: a required one that is missing, or any one of the
//! wrong type, fails its whole frame. Fields that a type does not name are passed over.

use std::{fmt, iter};

use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeOwned, Error as _,
        value::{MapAccessDeserializer, MapDeserializer},
    },
};
use serde_json::Value;
use serde_path_to_error::Segment;

/// Why some JSON is not of the expected type. It names the field and never quotes a value, which
/// might be a secret.
#[derive(Clone, Debug)]
pub(crate) struct Malformed(String);

impl Malformed {
    fn new<'a>(path: impl Iterator<Item = &'a Segment>, error: &serde_json::Error) -> Self {
        let mut place = String::new();
        for segment in path {
            if !place.is_empty() && !matches!(segment, Segment::Seq { .. }) {
                place.push('.');
            }
            place.push_str(&segment.to_string());
        }
        // serde writes "invalid type: string "the value", expected struct OurName".
        let words = error.to_string();
        let cause = match words.rsplit_once(", expected ") {
            Some((_, kind)) if kind.starts_with("struct ") => "expected an object".to_owned(),
            Some((_, kind)) if kind.starts_with("internally") => "expected an object".to_owned(),
            Some((_, kind)) => format!("expected {kind}"),
            None => words,
        };
        Self(if place.is_empty() { cause } else { format!("{place}: {cause}") })
    }

    /// The reason to give for refusing the request that held it.
    pub(crate) fn refusal(&self) -> String {
        format!("the request cannot be read: {self}")
    }

    /// Leaves a trace of a frame that is dropped because of it.
    pub(crate) fn log(&self, frame: &str) {
        tracing::warn!(frame, cause = %self, "dropped a frame that cannot be read");
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(crate) fn parse<T: DeserializeOwned>(json: &Value) -> Result<T, Malformed> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| Malformed::new(error.path().iter(), error.inner()))
}

/// Parses `body` as the variant of the enum `T` that is called `name`; none if it has no such
/// variant. The enum is thereby the only list of the methods, or frame types, that a codec reads.
pub(crate) fn parse_named<T: DeserializeOwned>(
    name: &str,
    body: &Value,
) -> Result<Option<T>, Malformed> {
    let named = MapAccessDeserializer::new(MapDeserializer::new(iter::once((name, body))));
    match serde_path_to_error::deserialize(named) {
        Ok(parsed) => Ok(Some(parsed)),
        // A path starts with the variant, so an empty one means that no variant was found.
        Err(error) if error.path().iter().next().is_none() => Ok(None),
        Err(error) => Err(Malformed::new(error.path().iter().skip(1), error.inner())),
    }
}

/// Parses a request as [`parse_named`] does, or gives the reason to refuse it.
pub(crate) fn parse_request<T: DeserializeOwned>(name: &str, body: &Value) -> Result<T, String> {
    let request = parse_named(name, body).map_err(|malformed| malformed.refusal())?;
    request.ok_or_else(|| "Delegator does not carry this request".into())
}

/// A value that is understood, and also kept as it came so that it can be sent back.
pub(crate) struct Verbatim<T> {
    pub(crate) parsed: T,
    pub(crate) json: Value,
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Verbatim<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        Ok(Self { parsed: parse(&json).map_err(D::Error::custom)?, json })
    }
}

#[cfg(test)]
impl<T: schemars::JsonSchema> schemars::JsonSchema for Verbatim<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        T::json_schema(generator)
    }
}

/// A part of a notification that a request rests on. If it is malformed the notification still
/// counts, and the cause is kept for that request's refusal.
pub(crate) struct Deferred<T>(pub(crate) Result<T, Malformed>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(parse(&Value::deserialize(deserializer)?)))
    }
}

/// For a field whose frame must not be lost with it: a value of the wrong type reads as none.
/// Use it only where none leads to weaker evidence, or to fewer words.
pub(crate) fn tolerant<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    Ok(Option::deserialize(Value::deserialize(deserializer)?).unwrap_or(None))
}

/// For optional text, where agents write null and the empty string alike.
pub(crate) fn non_empty<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.filter(|text| !text.is_empty()))
}

/// Both [`tolerant`] and [`non_empty`].
pub(crate) fn tolerant_text<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(tolerant::<D, String>(deserializer)?.filter(|text| !text.is_empty()))
}

/// For a field where null is a value like any other, and only a missing one is none.
pub(crate) fn present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// An opaque value for a person to read: a string as it is, and anything else as JSON.
pub(crate) fn shown(json: &Value) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}
