//! Elicitation forms: a flat JSON Schema becomes a question, and its answer typed content.

mod field;
pub(crate) mod order;
pub(crate) mod schema;

use delegator_core::{
    Answer, Field, FieldAnswer, FieldKind, Question, Reply, limits::LIST_ITEMS_MAX,
};
use serde_json::{Map, Value, json};

use self::{
    field::{field, heading, hints, option},
    schema::FormSchema,
};
use super::{parse::shown, reasons::wrong_kind};
use crate::provider::codec::Undeliverable;

/// The only option of a form that has no fields.
const CONFIRMATION: &str = "Accept";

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
    /// The form of an elicitation, or the reason to refuse it. `order` names the properties as their
    /// author listed them.
    pub(crate) fn new(
        mode: Option<&str>,
        message: Option<String>,
        schema: Option<FormSchema>,
        order: &[String],
    ) -> Result<Self, String> {
        if let Some(mode) = mode.filter(|mode| *mode != "form") {
            return Err(format!("only forms are carried, not mode {mode:?}"));
        }
        let FormSchema { title, description, properties, required } = schema.unwrap_or_default();
        let (properties, required) = (properties.unwrap_or_default(), required.unwrap_or_default());
        if properties.is_empty() && !required.is_empty() {
            return Err("the form requires fields, and describes none".into());
        }
        let mut words: Vec<_> = [message, title, description].into_iter().flatten().collect();
        words.dedup();
        let mut message = (!words.is_empty()).then(|| words.join("\n"));
        if properties.len() > LIST_ITEMS_MAX {
            return Err(format!("the form has more than {LIST_ITEMS_MAX} fields"));
        }
        let mut ordered: Vec<_> = properties.iter().collect();
        ordered.sort_by_key(|(name, _)| order.iter().position(|listed| listed == *name));
        let mut fields = Vec::new();
        let mut slots = Vec::<Slot>::new();
        for (name, property) in ordered {
            if slots.iter().any(|slot| slot.custom.as_ref() == Some(name)) {
                continue;
            }
            let (mut field, values) = field(name, property)?;
            // Claude's ACP adapter pairs each choice with a property for free text.
            let custom = Some(format!("{name}_custom")).filter(|custom| {
                name.starts_with("question_")
                    && !values.is_empty()
                    && properties.contains_key(custom)
            });
            field.free_text = custom.is_some();
            field.optional = custom.is_none() && !required.contains(name);
            fields.push(field);
            slots.push(Slot { name: name.clone(), values, custom });
        }
        match (fields.as_mut_slice(), slots.as_slice()) {
            ([], _) => {
                let options = vec![option(CONFIRMATION)];
                let prompt = message.take().unwrap_or_else(|| "Go on?".into());
                fields.push(Field { options, ..Field::new(FieldKind::One, prompt) });
            }
            // A lone field with no words of its own is what the message asks.
            ([field], [slot]) => {
                let property = &properties[&slot.name];
                if let Some(message) = message.take_if(|_| property.description.is_none()) {
                    field.header = heading(&slot.name, property);
                    field.prompt = message + &hints(property);
                }
            }
            _ => {}
        }
        Ok(Self { question: Question { title: message, ..Question::new(fields) }, slots })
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

    /// The answer that an elicitation's content stands for.
    pub(crate) fn answer_in(&self, content: &Map<String, Value>) -> Answer {
        if self.slots.is_empty() {
            return Answer::of([CONFIRMATION]);
        }
        let given = |(slot, field): (&Slot, &Field)| {
            let label = |value: &Value| match slot.values.iter().position(|known| known == value) {
                Some(index) => field.options[index].label.clone(),
                None => shown(value),
            };
            let values = match content.get(&slot.name) {
                Some(Value::Array(values)) => values.iter().map(label).collect(),
                value => value.into_iter().map(label).collect(),
            };
            FieldAnswer { values, note: None }
        };
        Answer(self.slots.iter().zip(&self.question.fields).map(given).collect())
    }

    fn content(&self, answer: &Answer) -> Result<Map<String, Value>, Undeliverable> {
        let mut content = Map::new();
        for ((slot, field), given) in self.slots.iter().zip(&self.question.fields).zip(&answer.0) {
            let mut values = Vec::new();
            let mut typed = Vec::new();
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
