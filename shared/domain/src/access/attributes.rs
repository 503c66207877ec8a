//! What an owner states about a contact, for rules and upstreams to use.

use serde_json::{Map, Value};

use crate::base::invalid::Invalid;
use crate::base::json;

pub type Attributes = Map<String, Value>;

/// What `contact` has in an expression, whatever its attributes.
pub const OWN_FIELDS: [&str; 3] = ["id", "name", "tier"];
/// Attributes travel in a header, and servers limit those to about 8 KB.
const MAX_BYTES: usize = 4000;

pub fn check_attributes(attributes: &Attributes) -> Result<(), Invalid> {
    for name in attributes.keys() {
        if OWN_FIELDS.contains(&name.as_str()) {
            return Err(Invalid::new(
                format!("attributes.{name}"),
                "is the contact's own field",
                "choose another name",
            ));
        }
        if !is_identifier(name) {
            return Err(Invalid::new(format!("attributes.{name}"), "is not a name", "use letters, digits and `_`"));
        }
    }
    if json::write(attributes).len() > MAX_BYTES {
        return Err(Invalid::new(
            "attributes",
            format!("has more than {MAX_BYTES} bytes"),
            "keep fewer, or shorter ones",
        ));
    }
    Ok(())
}

/// Whether an expression can write `name` after a dot, or as a variable.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
