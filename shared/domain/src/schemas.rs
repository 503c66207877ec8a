//! JSON Schemas for the types that read their own input, and so have none derived.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::auction::{Figure, Priority};
use crate::controls::Surface;
use crate::dates::WrittenDate;
use crate::debate::{Addressing, Call, Remark};
use crate::digest::Digest;
use crate::ids::{AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName, SessionId};
use crate::money::Amount;
use crate::represent::{Body, Kind, Proposal};

macro_rules! schemas {
    ($($($name:ident),+ => $schema:expr;)+) => {
        $($(impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                let schema: fn(&mut SchemaGenerator) -> Schema = $schema;
                schema(generator)
            }
        })+)+
    };
}

schemas! {
    AdminKeyId, AgentId, ContactId, InboxId, KeyId, LetterId, SecretName, Surface => |_| json_schema!({"type": "string"});
    SessionId => |_| json_schema!({"type": "string", "format": "uuid"});
    Digest => |_| json_schema!({"type": "string", "pattern": "^[0-9a-fA-F]{64}$"});
    Amount, Figure => |_| json_schema!({"type": ["number", "string"], "examples": [4000, "4,000"]});
    WrittenDate => |_| json_schema!({"type": "string", "examples": ["2027-05-08", "May 8, 2027"]});
    Priority => |_| json_schema!({"description": "Anything else is `normal`.", "examples": ["low", "normal", "high", "urgent"]});
    Kind => |_| json_schema!({"type": "string", "examples": ["booking", "deal", "role", "meeting"]});
    Proposal => SchemaGenerator::subschema_for::<Body>;
    Call => |generator| json_schema!({"allOf": [generator.subschema_for::<Remark>(), generator.subschema_for::<Addressing>()]});
}
