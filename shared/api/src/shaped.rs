//! A wrapper that gives untyped JSON a schema in the API reference.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};
use serde_json::Value;

/// A JSON value that is serialized unchanged but documented with the schema of `T`, such as a signed card.
#[derive(Debug)]
pub struct Shaped<T>(Value, PhantomData<fn() -> T>);

impl<T> From<Value> for Shaped<T> {
    fn from(value: Value) -> Self {
        Self(value, PhantomData)
    }
}

impl<T> Serialize for Shaped<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Shaped<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("Shaped<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
