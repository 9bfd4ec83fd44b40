//! A JSON Schema as a plain list of alternatives, whichever way its generator spelled it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

/// One form that a value may take, with every reference and combination at its top resolved.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    /// Its JSON types; none for any.
    pub(crate) types: Option<BTreeSet<String>>,
    /// The only value that it may have, if there is just one.
    pub(crate) constant: Option<Value>,
    pub(crate) fields: BTreeMap<String, Value>,
    pub(crate) required: BTreeSet<String>,
    /// The schema of a list's elements.
    pub(crate) elements: Option<Value>,
    /// The schema of a map's values.
    pub(crate) entries: Option<Value>,
}

/// The alternatives of `schema`, whose references point into `document`.
pub(crate) fn shapes(document: &Value, schema: &Value) -> Vec<Shape> {
    let mut parts = Vec::new();
    if let Some(reference) = schema["$ref"].as_str() {
        let target = document.pointer(reference.trim_start_matches('#'));
        parts.push(shapes(document, target.expect("a reference points into its document")));
    }
    parts.extend(list(&schema["allOf"]).map(|part| shapes(document, part)));
    for choice in ["anyOf", "oneOf"].iter().filter_map(|keyword| schema.get(keyword)) {
        parts.push(list(choice).flat_map(|alternative| shapes(document, alternative)).collect());
    }
    parts.iter().fold(vec![Shape::of(schema)], |so_far, part| {
        so_far.iter().flat_map(|shape| part.iter().map(|other| shape.and(other))).collect()
    })
}

pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl Shape {
    /// What a schema says by itself.
    fn of(schema: &Value) -> Self {
        let names = |value: &Value| -> BTreeSet<_> {
            list(value).chain([value]).filter_map(Value::as_str).map(str::to_owned).collect()
        };
        let only_value = schema["enum"].as_array().filter(|values| values.len() == 1);
        Self {
            types: schema.get("type").map(names),
            constant: schema.get("const").or(only_value.map(|values| &values[0])).cloned(),
            fields: schema["properties"].as_object().cloned().into_iter().flatten().collect(),
            required: names(&schema["required"]),
            elements: schema.get("items").cloned(),
            entries: schema.get("additionalProperties").filter(|any| **any != false).cloned(),
        }
    }

    /// The shape of a value that has both.
    fn and(&self, other: &Self) -> Self {
        let mut fields = self.fields.clone();
        for (name, schema) in &other.fields {
            let earlier = fields.remove(name);
            let both = earlier.map(|earlier| json!({"allOf": [earlier, schema]}));
            fields.insert(name.clone(), both.unwrap_or_else(|| schema.clone()));
        }
        Self {
            types: match (&self.types, &other.types) {
                (Some(ours), Some(theirs)) => Some(ours & theirs),
                (ours, theirs) => ours.clone().or(theirs.clone()),
            },
            constant: self.constant.clone().or(other.constant.clone()),
            fields,
            required: &self.required | &other.required,
            elements: self.elements.clone().or(other.elements.clone()),
            entries: self.entries.clone().or(other.entries.clone()),
        }
    }

    pub(crate) fn takes(&self, kind: &str) -> bool {
        self.types.as_ref().is_none_or(|types| {
            types.contains(kind) || (kind == "integer" && types.contains("number"))
        })
    }

    /// The field that tells this alternative from others, with its value, as in `type` and `"diff"`.
    pub(crate) fn tag(&self, document: &Value) -> Option<(&str, Value)> {
        self.required.iter().find_map(|name| match &shapes(document, self.fields.get(name)?)[..] {
            [Self { constant: Some(value), .. }] => Some((name.as_str(), value.clone())),
            _ => None,
        })
    }
}
