//! The part of JSON Schema in which an elicitation describes its form.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Number, Value};

use crate::provider::shared::parse::{non_empty, present, tolerant, tolerant_text};

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct FormSchema {
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) title: Option<String>,
    #[serde(deserialize_with = "tolerant_text")]
    pub(crate) description: Option<String>,
    pub(crate) properties: Option<BTreeMap<String, Property>>,
    pub(crate) required: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Property {
    /// None for a list of types too. Such a property is carried only if it lists its values.
    #[serde(rename = "type", deserialize_with = "tolerant")]
    pub(crate) kind: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub(crate) title: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub(crate) description: Option<String>,
    pub(crate) format: Option<String>,
    pub(crate) write_only: Option<bool>,
    pub(crate) pattern: Option<String>,
    pub(crate) minimum: Option<Number>,
    pub(crate) maximum: Option<Number>,
    pub(crate) min_length: Option<Number>,
    pub(crate) max_length: Option<Number>,
    pub(crate) min_items: Option<Number>,
    pub(crate) max_items: Option<Number>,
    pub(crate) default: Option<Value>,
    #[serde(rename = "enum")]
    pub(crate) values: Option<Vec<Value>>,
    /// The titles of `values`, in their order.
    pub(crate) enum_names: Option<Vec<String>>,
    pub(crate) one_of: Option<Vec<TitledValue>>,
    pub(crate) any_of: Option<Vec<TitledValue>>,
    /// What an array may hold.
    pub(crate) items: Option<Box<Property>>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct TitledValue {
    /// None for an alternative that is a type and not a value.
    #[serde(rename = "const", deserialize_with = "present")]
    pub(crate) value: Option<Value>,
    #[serde(deserialize_with = "non_empty")]
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
}
