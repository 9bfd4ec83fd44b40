//! JSON Schemas for the types that write their own JSON.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{id::Id, time::Timestamp};

impl JsonSchema for Id {
    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^[0-9a-fA-F]{32}$" })
    }
}

impl JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "format": "date-time",
            "description": "In UTC, from 1970 on.",
            "pattern": "^(19[7-9][0-9]|[2-9][0-9]{3})-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]{1,9})?(Z|\\+00:00)$",
        })
    }
}

pub(crate) fn add_bridge_kind(schema: &mut Schema) {
    add_kind(schema, "bridge");
}

pub(crate) fn add_stop_kind(schema: &mut Schema) {
    add_kind(schema, "stop");
}

/// Serde writes a tagged struct's tag as a field, but schemars describes tags only on enums.
fn add_kind(schema: &mut Schema, kind: &str) {
    if let Some(properties) = schema.get_mut("properties").and_then(|all| all.as_object_mut()) {
        properties.insert("kind".into(), json_schema!({ "type": "string", "const": kind }).into());
    }
    if let Some(required) = schema.get_mut("required").and_then(|all| all.as_array_mut()) {
        required.push("kind".into());
    }
}
