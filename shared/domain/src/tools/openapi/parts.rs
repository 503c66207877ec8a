//! Lists the schemas that a value must fit at once, by following `$ref` and `allOf`.

use serde_json::Value;

use super::Document;

/// The most schemas that one value can be made to fit.
const MAX_PARTS: usize = 200;

/// One schema of a composition. Only its own keywords count: its `$ref` and `allOf` are parts of their own.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub schema: &'a Value,
    /// Whether this schema, or one that it is a part of, is marked `nullable`.
    pub is_nullable: bool,
    /// Whether a `$ref` led here.
    pub is_referred: bool,
    /// How many `allOf`s led here.
    pub depth: usize,
}

pub(super) struct Parts<'a>(pub Vec<Part<'a>>);

impl<'a> Parts<'a> {
    pub fn of(document: &Document<'a>, schemas: &[&'a Value]) -> Result<Self, String> {
        let mut parts = Self(Vec::new());
        // A subtype that declares a field again as `nullable` means that, whatever its parent says.
        let is_nullable = schemas.iter().any(|schema| is_marked_nullable(schema));
        for schema in schemas {
            parts.add(document, Part { schema, is_nullable, is_referred: false, depth: 0 })?;
        }
        Ok(parts)
    }

    fn add(&mut self, document: &Document<'a>, mut part: Part<'a>) -> Result<(), String> {
        let schema = part.schema;
        if self.has(schema) {
            return Ok(());
        }
        if self.0.len() == MAX_PARTS {
            return Err(format!("one of its values is made of more than {MAX_PARTS} schemas"));
        }
        part.is_nullable |= is_marked_nullable(schema);
        self.0.push(part);
        if let Some(reference) = schema["$ref"].as_str() {
            // This refuses a circle of references, which would otherwise pass for a schema that allows anything.
            document.follow(schema)?;
            self.add(document, Part { schema: document.target(reference)?, is_referred: true, ..part })?;
        }
        for schema in schema["allOf"].as_array().into_iter().flatten() {
            self.add(document, Part { schema, depth: part.depth + 1, ..part })?;
        }
        Ok(())
    }

    pub fn has(&self, schema: &Value) -> bool {
        self.0.iter().any(|part| std::ptr::eq(part.schema, schema))
    }

    /// The value of `keyword` in each part that has it.
    pub fn each(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |part| part.schema.get(keyword))
    }

    /// Each field's name, with every schema that a part gives it.
    pub fn fields(&self) -> Vec<(&'a str, Vec<&'a Value>)> {
        let mut fields = indexmap::IndexMap::<_, Vec<_>>::new();
        for (name, schema) in self.each("properties").filter_map(Value::as_object).flatten() {
            fields.entry(name.as_str()).or_default().push(schema);
        }
        fields.into_iter().collect()
    }

    /// The required fields, in the author's order. A `readOnly` one is not required of a request.
    pub fn required(&self, document: &Document<'a>) -> Vec<&'a str> {
        let names = self.each("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        let sent: indexmap::IndexSet<_> = names.filter(|name| !self.has_read_only(document, name)).collect();
        sent.into_iter().collect()
    }

    pub fn has_read_only(&self, document: &Document<'a>, field: &str) -> bool {
        is_read_only(document, &self.each("properties").filter_map(|fields| fields.get(field)).collect::<Vec<_>>())
    }
}

/// A subtype can take a parent's mark away, with `readOnly: false`.
pub(super) fn is_read_only<'a>(document: &Document<'a>, schemas: &[&'a Value]) -> bool {
    Parts::of(document, schemas)
        .is_ok_and(|parts| parts.each("readOnly").all(|flag| flag == true) && parts.each("readOnly").next().is_some())
}

fn is_marked_nullable(schema: &Value) -> bool {
    let lists_null = schema["type"].as_array().is_some_and(|types| types.contains(&"null".into()));
    lists_null && schema.get("enum").is_none() || schema["nullable"] == true || schema["x-nullable"] == true
}
