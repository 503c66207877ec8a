//! JSON Schemas for the types that read their own input, and so have none derived.

use schemars::json_schema;

use super::dates::WrittenDate;
use super::ids::{AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName, SessionId};
use super::money::Amount;

/// Implements `JsonSchema` for each type named, from a function of the generator.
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

inline_schema!(AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName => |_| json_schema!({"type": "string"}));
inline_schema!(SessionId => |_| json_schema!({"type": "string", "format": "uuid"}));
inline_schema!(WrittenDate => |_| json_schema!({"type": "string", "examples": ["2027-05-08", "May 8, 2027"]}));
inline_schema!(Amount => |generator| if generator.contract().is_serialize() {
    json_schema!({"type": "number"})
} else {
    json_schema!({"type": ["number", "string"], "examples": [4000, "4,000"]})
});
