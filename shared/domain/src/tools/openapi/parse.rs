//! Parses the text of an OpenAPI document, within limits on its size.

use postern_ledger::json_text::count_marks;
use serde_json::Value;
use serde_saphyr::{NonFiniteFloatPolicy, UserMessageFormatter};

use crate::base::invalid::Invalid;

pub const MAX_DOCUMENT_BYTES: u64 = 32 * 1024 * 1024;
/// The most values in a document. For scale, GitHub's API description has under half a million.
const MAX_VALUES: usize = 1_500_000;
/// The most objects in a JSON document. A parsed object takes twenty times the memory of a plain value.
const MAX_OBJECTS: usize = 500_000;
/// The most values that YAML aliases may expand to, since aliases can make a short file stand for a vast one.
const MAX_ALIASED_VALUES: usize = 200_000;

/// Parses `text` as JSON if it starts with `{`, and otherwise as YAML.
pub fn parse(text: &str) -> Result<Value, Invalid> {
    let parsed = if !text.trim_start().starts_with('{') {
        from_yaml(text).map_err(|error| error.render_with_formatter(&UserMessageFormatter))
    } else if count_marks(b'{', text) > MAX_OBJECTS {
        return Err(Invalid::new("", format!("has more than {MAX_OBJECTS} objects"), "cut it down"));
    } else if count_marks(b',', text) + count_marks(b'[', text) > MAX_VALUES {
        return Err(Invalid::new("", format!("has more than {MAX_VALUES} values"), "cut it down"));
    } else {
        serde_json::from_str(text).map_err(|error| error.to_string())
    };
    parsed.map_err(|error| {
        let remedy = if error.contains("too large") || error.contains("budget") {
            format!("keep it to 128 levels, 32 MiB and {MAX_VALUES} values, of which aliases give {MAX_ALIASED_VALUES}")
        } else if text.contains("\n\u{a0}") || text.contains("\n\t") {
            "mend the JSON or YAML there, and indent with ordinary spaces".to_owned()
        } else {
            "mend the JSON or YAML there".to_owned()
        };
        Invalid::new("", format!("cannot be read: {error}"), remedy)
    })
}

fn from_yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: MAX_VALUES,
            max_events: 2 * MAX_VALUES,
            max_depth: 128,
            max_total_scalar_bytes: 32 * 1024 * 1024,
            max_aliases: MAX_VALUES,
            max_anchors: MAX_VALUES,
            max_merge_keys: MAX_VALUES,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_VALUES },
        // These four options keep every item of `enum: [no, 007, 2020_01, 0XF]` a string.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        lowercase_radix_prefixes_only: true,
        // Read `.inf` and `.nan` as strings, so that one odd example does not fail the whole document.
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        ignore_binary_tag_for_string: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options)
}
