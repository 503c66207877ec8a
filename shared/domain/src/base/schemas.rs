//! JSON Schemas for the types that parse their own input, and so cannot derive one.

use schemars::{Schema, json_schema};
use serde_json::Map;

use super::dates::WrittenDate;
use super::ids::{AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, LinkId, SecretName, SessionId};
use super::money::Amount;

/// Implements `JsonSchema` for each type named, with a closure that builds the schema. The schema is always inlined.
macro_rules! inline_schema {
    ($($name:ident),+ => $schema:expr) => {
        $(impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema = $schema;
                schema(generator)
            }
        })+
    };
}
pub(crate) use inline_schema;

inline_schema!(AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, LinkId, SecretName => |_| json_schema!({"type": "string"}));
inline_schema!(SessionId => |_| json_schema!({"type": "string", "format": "uuid"}));
inline_schema!(WrittenDate => |_| json_schema!({"type": "string", "examples": ["2027-05-08", "May 8, 2027"]}));
inline_schema!(Amount => |generator| if generator.contract().is_serialize() {
    json_schema!({"type": "number"})
} else {
    json_schema!({"type": ["number", "string"], "examples": [4000, "4,000"]})
});

/// Declares unit structs that only carry an object's JSON Schema, for JSON that no Postern type serialises. The fields
/// before the `;` are required, and those after it are optional.
#[macro_export]
macro_rules! object_schemas {
    ($($(#[doc = $doc:literal])* $name:ident { $($field:literal: $kind:ty),*; $($optional:literal: $other:ty),* })+) => {$(
        $(#[doc = $doc])*
        #[derive(Debug)]
        pub struct $name;

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let fields = [$(($field, generator.subschema_for::<$kind>()),)* $(($optional, generator.subschema_for::<$other>()),)*];
                $crate::base::schemas::object(&[$($doc),*], &[$($field),*], fields.into())
            }
        }
    )+};
}

/// The schema that [`object_schemas`] gives each of its types.
pub fn object(doc: &[&str], required: &[&str], fields: Vec<(&str, Schema)>) -> Schema {
    let properties: Map<_, _> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema.to_value())).collect();
    let mut schema = json_schema!({"type": "object", "properties": properties, "required": required});
    if !doc.is_empty() {
        schema.insert("description".to_owned(), doc.concat().trim().into());
    }
    schema
}
