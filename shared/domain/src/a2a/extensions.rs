//! The A2A extensions that Postern's cards declare.

pub const SCHEMAS_EXTENSION: &str = "urn:postern:input-schemas:1";
/// Stands in for [`SCHEMAS_EXTENSION`] on a card whose schemas are too large to carry.
pub const SCHEMA_URL_EXTENSION: &str = "urn:postern:input-schema-url:1";
pub const A2UI_EXTENSION: &str = "https://a2ui.org/a2a-extension/a2ui/v0.9";

pub const A2UI_CATALOG: &str = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json";
