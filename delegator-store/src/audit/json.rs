//! JSON that reads the same to a person and to every program.

use std::{
    collections::BTreeMap,
    fmt::{self, Write},
};

use delegator_core::is_deceptive;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, SeqAccess, Visitor},
};

/// One line, with an escape for every character that could hide or reorder the text around it.
pub(super) fn to_visible(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(visible)
}

/// The same for JSON that has been written already. Its line breaks, which are not in any string, stay.
pub(crate) fn visible(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut visible = String::with_capacity(json.len());
    for character in json.chars() {
        if character != '\n' && is_deceptive(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(visible, "\\u{unit:04x}");
            }
        } else {
            visible.push(character);
        }
    }
    visible
}

/// Why some JSON could not be read, in few words that are safe to show.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    cause.chars().take(200).flat_map(char::escape_debug).collect()
}

/// Whether text is this value, apart from spacing, escapes and the order of keys.
pub(crate) fn says_exactly(text: &[u8], value: &impl Serialize) -> serde_json::Result<bool> {
    let expected = to_visible(value)?;
    Ok(text == expected.as_bytes()
        || serde_json::from_slice::<Strict>(text)? == serde_json::from_str(&expected)?)
}

/// Any JSON that an export can hold. A repeated key is an error, since readers differ on which wins.
#[derive(PartialEq)]
enum Strict {
    Null,
    Bool(bool),
    Number(u64),
    Text(String),
    List(Vec<Strict>),
    Object(BTreeMap<String, Strict>),
}

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Strict;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field of a record")
    }

    fn visit_unit<E>(self) -> Result<Strict, E> {
        Ok(Strict::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Strict, E> {
        Ok(Strict::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Strict, E> {
        Ok(Strict::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Strict, E> {
        Ok(Strict::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Strict, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Strict::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Strict, A::Error> {
        let mut object = BTreeMap::new();
        while let Some((key, value)) = fields.next_entry::<String, Strict>()? {
            if object.contains_key(&key) {
                return Err(A::Error::custom(format_args!("duplicate field `{key}`")));
            }
            object.insert(key, value);
        }
        Ok(Strict::Object(object))
    }
}
