//! Rewrites schemas into equivalent ones that stock client generators can read.

use schemars::Schema;
use schemars::transform::{ReplaceBoolSchemas, Transform, transform_subschemas};
use serde_json::Value;

pub(crate) fn simplify(schema: &mut Schema) {
    replace_booleans(schema);
    join_constants(schema);
}

/// Generators take `true` and `false` only as `additionalProperties`. Skipping that keyword skips what is inside it too.
fn replace_booleans(schema: &mut Schema) {
    let mut booleans = ReplaceBoolSchemas::default();
    booleans.skip_additional_properties = true;
    booleans.transform(schema);
    let mut inside = |inner: &mut Schema| {
        if inner.as_object().is_some() {
            replace_booleans(inner);
        }
    };
    transform_subschemas(&mut inside, schema);
}

/// An enum whose variants have doc comments comes as a `oneOf`. This makes it a plain `enum`, with the comments in
/// its description.
fn join_constants(schema: &mut Schema) {
    transform_subschemas(&mut join_constants, schema);
    let Some(Value::Array(choices)) = schema.get("oneOf").cloned() else { return };
    let values_of =
        |choice: &Value| choice.get("const").map(|one| vec![one.clone()]).or(choice["enum"].as_array().cloned());
    let Some(values) = choices.iter().map(values_of).collect::<Option<Vec<_>>>() else { return };

    let notes = choices
        .iter()
        .filter_map(|choice| Some(format!("`{}`: {}", choice["const"].as_str()?, choice["description"].as_str()?)));
    let own = schema.get("description").and_then(Value::as_str).map(str::to_owned);
    let description = own.into_iter().chain(notes).collect::<Vec<_>>().join("\n\n");
    schema.remove("oneOf");
    schema.insert("type".to_owned(), "string".into());
    schema.insert("enum".to_owned(), values.concat().into());
    schema.insert("description".to_owned(), description.into());
}
