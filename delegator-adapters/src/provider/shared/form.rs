//! Elicitation forms: a flat JSON Schema becomes a question, and its answer typed content.

use std::{collections::BTreeSet, fmt};

use delegator_core::{
    Answer, Field, FieldKind, FieldOption, Question, Reply, limits::LIST_ITEMS_MAX,
};
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Map, Value, json};

use super::{Json, wrong_kind};
use crate::provider::Undeliverable;

/// Limits that a field cannot enforce, so the owner is shown them instead.
const HINTS: [&str; 9] = [
    "format",
    "pattern",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "default",
];

pub(crate) struct Form {
    pub(crate) question: Question,
    /// One for each field; none if the form only asks for a confirmation.
    slots: Vec<Slot>,
}

struct Slot {
    name: String,
    /// The native value of each option.
    values: Vec<Value>,
    /// The property that takes text which is none of the options.
    custom: Option<String>,
}

impl Form {
    /// `order` names the properties as their author listed them.
    pub(crate) fn new(request: &Value, schema: &Value, order: &[String]) -> Result<Self, String> {
        if !matches!(request["mode"].as_str(), None | Some("form")) {
            return Err(format!("only forms are carried, not mode {}", request["mode"]));
        }
        let Some(properties) = schema["properties"].as_object() else {
            return Err("the form has no list of properties".into());
        };
        if properties.len() > LIST_ITEMS_MAX {
            return Err(format!("the form has more than {LIST_ITEMS_MAX} fields"));
        }
        let mut names: Vec<_> = properties.keys().collect();
        names.sort_by_key(|name| order.iter().position(|listed| listed == *name));
        let (mut fields, mut slots) = (Vec::new(), Vec::<Slot>::new());
        for name in names {
            if slots.iter().any(|slot| slot.custom.as_ref() == Some(name)) {
                continue;
            }
            let (mut field, values) = field(name, &properties[name])?;
            // Claude's ACP adapter pairs each choice with a property for free text.
            let custom = Some(format!("{name}_custom")).filter(|custom| {
                name.starts_with("question_")
                    && !values.is_empty()
                    && properties.contains_key(custom)
            });
            field.free_text = custom.is_some();
            field.optional = custom.is_none() && !schema["required"].list().contains(&json!(name));
            fields.push(field);
            slots.push(Slot { name: name.clone(), values, custom });
        }
        let mut title = request["message"].words();
        match (fields.as_mut_slice(), slots.as_slice()) {
            ([], _) => {
                let options = vec![option("Accept".into(), "")];
                let prompt = title.take().unwrap_or_else(|| "Go on?".into());
                fields.push(Field { options, ..Field::new(FieldKind::One, prompt) });
            }
            // A lone field with no words of its own is what the message asks.
            ([field], [slot]) if properties[&slot.name]["description"].is_null() => {
                if let Some(message) = title.take() {
                    field.header = heading(&slot.name, &properties[&slot.name]);
                    field.prompt = message + &hints(&properties[&slot.name]);
                }
            }
            _ => {}
        }
        Ok(Self { question: Question { title, ..Question::new(fields) }, slots })
    }

    /// The form of a JSON-RPC elicitation request. `frame` is its text, which keeps the order.
    pub(crate) fn of_request(params: &Value, frame: &str) -> Result<Self, String> {
        let order = serde_json::from_str::<Request>(frame)
            .map_or_else(|_| Vec::new(), |request| request.params.schema.properties);
        Self::new(params, &params["requestedSchema"], &order)
    }

    /// Says which MCP server asks, since the words are not the agent's own.
    pub(crate) fn asked_by(mut self, server: &str) -> Self {
        let words = self.question.title.map_or_else(|| ".".into(), |title| format!(": {title}"));
        self.question.title = Some(format!("The MCP server {server:?} asks{words}"));
        self
    }

    /// The elicitation's result.
    pub(crate) fn result(&self, reply: &Reply) -> Result<Value, Undeliverable> {
        match reply {
            Reply::Answer(answer) => {
                Ok(json!({"action": "accept", "content": self.content(answer)?}))
            }
            Reply::Decline => Ok(json!({"action": "decline"})),
            _ => Err(wrong_kind()),
        }
    }

    fn content(&self, answer: &Answer) -> Result<Map<String, Value>, Undeliverable> {
        let mut content = Map::new();
        for ((slot, field), given) in self.slots.iter().zip(&self.question.fields).zip(&answer.0) {
            let (mut values, mut typed) = (Vec::new(), Vec::new());
            for text in &given.values {
                match field.options.iter().position(|option| option.label == *text) {
                    Some(index) => values.push(slot.values[index].clone()),
                    None if slot.custom.is_some() => typed.push(text.as_str()),
                    None => values.push(value(field.kind, text).ok_or_else(wrong_kind)?),
                }
            }
            if let Some(custom) = slot.custom.as_ref().filter(|_| !typed.is_empty()) {
                content.insert(custom.clone(), typed.join(", ").into());
            }
            if !values.is_empty() {
                let many = field.kind == FieldKind::Many;
                let value = if many { values.into() } else { values.swap_remove(0) };
                content.insert(slot.name.clone(), value);
            }
        }
        Ok(content)
    }
}

fn field(name: &str, property: &Value) -> Result<(Field, Vec<Value>), String> {
    let many = property["type"] == "array";
    let mut choices = choices(if many { &property["items"] } else { property });
    let kind = match property["type"].text() {
        "string" if is_secret(property) && choices.is_empty() => FieldKind::Secret,
        _ if is_secret(property) => {
            return Err(format!("the form's secret field {name:?} is not plain text"));
        }
        _ if !choices.is_empty() && many => FieldKind::Many,
        _ if !choices.is_empty() => FieldKind::One,
        "boolean" => {
            choices = [("Yes", true), ("No", false)]
                .map(|(label, value)| (option(label.into(), ""), value.into()))
                .into();
            FieldKind::One
        }

        "string" => FieldKind::Text,
        "integer" => FieldKind::Integer,
        "number" => FieldKind::Number,
        _ => return Err(format!("the form's field {name:?} is of a kind that is not carried")),
    };
    let (options, values) = choices.into_iter().unzip();
    let (header, prompt) = match property["description"].words() {
        Some(description) => (heading(name, property), description),
        None => (String::new(), heading(name, property)),
    };
    Ok((Field { header, options, ..Field::new(kind, prompt + &hints(property)) }, values))
}

fn is_secret(property: &Value) -> bool {
    property["format"] == "password" || property["writeOnly"] == true
}

fn heading(name: &str, property: &Value) -> String {
    property["title"].words().unwrap_or_else(|| name.to_owned())
}

fn hints(property: &Value) -> String {
    let hints: Vec<_> = HINTS
        .iter()
        .filter(|hint| !property[**hint].is_null())
        .filter(|hint| **hint != "default" || !is_secret(property))
        .map(|hint| format!("{hint} {}", property[*hint].plain()))
        .collect();
    if hints.is_empty() { String::new() } else { format!(" ({})", hints.join(", ")) }
}

fn choices(property: &Value) -> Vec<(FieldOption, Value)> {
    let titled = property["oneOf"].list().iter().chain(property["anyOf"].list());
    let titled = titled.filter_map(|entry| {
        Some((entry.get("const")?, &entry["title"], entry["description"].text()))
    });
    let listed = property["enum"].list().iter().enumerate();
    let listed = listed.map(|(index, value)| (value, &property["enumNames"][index], ""));
    let entries: Vec<_> = titled.chain(listed).collect();
    // An answer names its option by label, so titles serve only where no two are alike.
    let titles: BTreeSet<_> = entries.iter().filter_map(|(_, title, _)| title.words()).collect();
    let distinct = titles.len() == entries.len();
    entries
        .into_iter()
        .map(|(value, title, description)| {
            (option(if distinct { title } else { value }.plain(), description), value.clone())
        })
        .collect()
}

fn option(label: String, description: &str) -> FieldOption {
    FieldOption { label, description: description.to_owned() }
}

fn value(kind: FieldKind, text: &str) -> Option<Value> {
    match kind {
        FieldKind::Text | FieldKind::Secret => Some(text.into()),
        FieldKind::Integer | FieldKind::Number => text
            .parse::<i64>()
            .ok()
            .map(Value::from)
            .or_else(|| serde_json::Number::from_f64(text.parse().ok()?).map(Value::Number)),
        _ => None,
    }
}

// A `Value` sorts its keys, so their order is read from the frame's text.
#[derive(Deserialize)]
struct Request {
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    #[serde(rename = "requestedSchema")]
    schema: Schema,
}

#[derive(Deserialize)]
struct Schema {
    #[serde(deserialize_with = "keys")]
    properties: Vec<String>,
}

fn keys<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Keys;

    impl<'de> Visitor<'de> for Keys {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut keys = Vec::new();
            while let Some((key, IgnoredAny)) = map.next_entry()? {
                keys.push(key);
            }
            Ok(keys)
        }
    }

    deserializer.deserialize_map(Keys)
}
