//! Routes that describe themselves. Each one's part of the OpenAPI document comes from its
//! handler's signature, so the two cannot differ.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    handler::Handler,
    routing::{get, post},
};
use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, transform::transform_subschemas,
};
use serde_json::{Map, Value, json};

use super::{
    Shared,
    extract::{Bearer, Body, Speaks},
    rejection::Rejection,
};
use crate::http::wire::{self, ErrorBody};

const LIMITS: &str = "A string's `maxLength` is also its limit in UTF-8 bytes, which JSON Schema has no \
    word for. A request that fits its schema can still be refused by the rules, with status 401, 403, \
    404 or 409 and a code that says why.";

pub(super) struct Api {
    router: Router<Arc<Shared>>,
    paths: Map<String, Value>,
    schemas: SchemaGenerator,
}

/// What a handler's parameter adds to its operation.
pub(super) trait Parameter {
    fn describe(_operation: &mut Value, _schemas: &mut SchemaGenerator) {}
}

impl<T> Parameter for State<T> {}

impl Parameter for Bearer {
    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["security"] = json!([{ "token": [] }]);
    }
}

impl Parameter for Speaks {
    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["parameters"] = json!([{
            "name": wire::VERSION_HEADER,
            "in": "header",
            "description": "The wire version that the client speaks. The reply holds only what that version has.",
            "schema": { "type": "integer", "minimum": 1, "maximum": u32::MAX, "default": 1 },
        }]);
    }
}

impl<T: JsonSchema, const LIMIT: usize> Parameter for Body<T, LIMIT> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        operation["requestBody"] =
            content(&format!("At most {LIMIT} bytes"), schemas.subschema_for::<T>());
        operation["requestBody"]["required"] = true.into();
    }
}

/// A handler that replies with JSON or a rejection.
pub(super) trait Operation<Signature> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator);
}

macro_rules! operation {
    ($($parameter:ident),*) => {
        impl<F, Pending, Reply: JsonSchema, $($parameter: Parameter),*> Operation<(Reply, $($parameter),*)> for F
        where
            F: Fn($($parameter),*) -> Pending,
            Pending: Future<Output = Result<Json<Reply>, Rejection>>,
        {
            fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
                $($parameter::describe(operation, schemas);)*
                operation["responses"] = json!({
                    "200": content("Done", schemas.subschema_for::<Reply>()),
                    "default": content("Refused or failed", schemas.subschema_for::<ErrorBody>()),
                });
            }
        }
    };
}

operation!(A, B);
operation!(A, B, C);
operation!(A, B, C, D);

/// schemars gives a wide integer's size only as a `format`, which validators pass over.
fn add_integer_range(schema: &mut Schema) {
    let most = match schema.get("format").and_then(Value::as_str) {
        Some("uint32") => Some(u64::from(u32::MAX)),
        Some("uint64") => Some(u64::MAX),
        Some("uint") => Some(usize::MAX as u64),
        _ => None,
    };
    if let Some(most) = most {
        schema.insert("maximum".into(), most.into());
    }
    transform_subschemas(&mut add_integer_range, schema);
}

fn content(description: &str, schema: Schema) -> Value {
    json!({ "description": description, "content": { "application/json": { "schema": schema } } })
}

impl Api {
    pub(super) fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { router: Router::new(), paths: Map::new(), schemas: settings.into_generator() }
    }

    pub(super) fn post<H, Extractors: 'static, Signature>(
        mut self,
        path: &str,
        summary: &str,
        handler: H,
    ) -> Self
    where
        H: Handler<Extractors, Arc<Shared>> + Operation<Signature>,
    {
        let mut operation =
            json!({ "operationId": path.rsplit('/').next(), "summary": summary, "security": [] });
        H::describe(&mut operation, &mut self.schemas);
        self.paths.insert(path.into(), json!({ "post": operation }));
        Self { router: self.router.route(path, post(handler)), ..self }
    }

    /// The routes, and one more that serves their description.
    pub(super) fn described_at(mut self, path: &str) -> Router<Arc<Shared>> {
        let mut schemas = self.schemas.take_definitions(true);
        schemas
            .values_mut()
            .filter_map(|schema| schema.try_into().ok())
            .for_each(add_integer_range);
        let document = Arc::new(json!({
            "openapi": "3.1.0",
            "info": { "title": "Delegator hub", "version": env!("CARGO_PKG_VERSION"), "description": LIMITS },
            "paths": self.paths,
            "components": {
                "schemas": schemas,
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            },
        }));
        self.router.route(path, get(async move || Json(Value::clone(&document))))
    }
}
