//! Gathers an operation's parameters and body into one flat set of arguments.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::schema::Converter;
use super::{Document, Operation};
use crate::base::text::excerpt;
use crate::tools::{Api, Body, Encoding, FORM, Input, Place, Style};

/// Headers that Postern or the HTTP client sets, and that a caller therefore cannot.
const OWN_HEADERS: [&str; 8] =
    ["accept", "authorization", "connection", "content-length", "content-type", "cookie", "host", "transfer-encoding"];

struct Gathered<'a, 'd> {
    document: &'d Document<'a>,
    schemas: Converter<'a, 'd>,
    inputs: Vec<Input>,
    body: Option<Body>,
    properties: Map<String, Value>,
    required: Vec<String>,
}

pub(super) fn read<'a>(
    document: &Document<'a>,
    operation: &Operation<'a>,
    path: &str,
    api: &Api,
) -> Result<(Vec<Input>, Option<Body>, Value), String> {
    let mut parameters: Vec<&Value> = Vec::new();
    for holder in [operation.path_item, operation.fields] {
        for parameter in holder["parameters"].as_array().into_iter().flatten() {
            let parameter = document.follow(parameter)?;
            parameters.retain(|earlier| (&earlier["name"], &earlier["in"]) != (&parameter["name"], &parameter["in"]));
            parameters.push(parameter);
        }
    }
    // The first to claim a name keeps it: the path, then the other parameters, then the body.
    parameters.sort_by_key(|parameter| (parameter["in"] != "path", parameter["in"] == "body"));

    let schemas = Converter::new(document);
    let mut all =
        Gathered { document, schemas, inputs: Vec::new(), body: None, properties: Map::new(), required: Vec::new() };
    for parameter in parameters {
        all.parameter(parameter, operation, api)?;
    }
    if let Some(body) = operation.fields.get("requestBody") {
        all.request_body(document.follow(body)?)?;
    }
    let in_path = path.split('{').skip(1).filter_map(|rest| rest.split('}').next());
    for name in in_path {
        if !all.inputs.iter().any(|input| input.place == Place::Path && input.name == name) {
            return Err(format!("its path has `{{{name}}}`, which no parameter describes"));
        }
    }

    let mut schema = json!({"type": "object", "properties": all.properties, "required": all.required});
    let definitions = all.schemas.definitions()?;
    if !definitions.is_empty() {
        schema["$defs"] = definitions.into();
    }
    Ok((all.inputs, all.body, schema))
}

fn encoding(media_type: &str) -> Option<Encoding> {
    match media_type.split(';').next()?.trim() {
        "application/json" | "*/*" => Some(Encoding::Json),
        json if json.ends_with("+json") => Some(Encoding::Json),
        FORM => Some(Encoding::Form),
        text if text.starts_with("text/") && !text.ends_with("xml") => Some(Encoding::Text),
        _ => None,
    }
}

/// The offered media type that Postern writes best.
fn best_body<'m>(offered: impl Iterator<Item = &'m str> + Clone, required: bool) -> Result<(&'m str, Body), String> {
    let usable = offered.clone().filter_map(|name| Some((encoding(name)?, name != "application/json", name)));
    let (encoding, _, name) = usable.min().ok_or_else(|| {
        format!(
            "its body is {}, and only JSON, forms and plain text can be sent",
            offered.collect::<Vec<_>>().join(" or ")
        )
    })?;
    let in_place_of_a_range = if encoding == Encoding::Text { "text/plain" } else { "application/json" };
    let media_type = if name.contains('*') { in_place_of_a_range } else { name }.to_owned();
    Ok((name, Body { media_type, encoding, required }))
}

/// The style in which a parameter or a form's field is written, and its OpenAPI `explode` flag.
fn style(holder: &Value, place: Place, is_swagger: bool) -> (Style, bool) {
    let usual = if matches!(place, Place::Path | Place::Header) { Style::Simple } else { Style::Form };
    if is_swagger {
        return match holder["collectionFormat"].as_str() {
            Some("multi") => (usual, true),
            Some("ssv") => (Style::SpaceDelimited, false),
            Some("pipes") => (Style::PipeDelimited, false),
            Some("tsv") => (Style::TabDelimited, false),
            _ => (usual, false),
        };
    }
    let style = Style::deserialize(&holder["style"]).unwrap_or(usual);
    (style, holder["explode"].as_bool().unwrap_or(style == Style::Form))
}

impl<'a> Gathered<'a, '_> {
    fn parameter(&mut self, parameter: &'a Value, operation: &Operation<'a>, api: &Api) -> Result<(), String> {
        let name = parameter["name"].as_str().ok_or("one of its parameters has no name")?;
        let consumes = operation.fields["consumes"].as_array().or(self.document.root["consumes"].as_array());
        let consumes = |usual| {
            consumes
                .filter(|types| !types.is_empty())
                .map_or(vec![usual], |types| types.iter().filter_map(Value::as_str).collect())
        };
        let is_own = |header: &str| header.eq_ignore_ascii_case(name);
        let place = match parameter["in"].as_str() {
            Some("path") => Place::Path,
            Some("query") => Place::Query,
            Some("cookie") => Place::Cookie,
            Some("header") if OWN_HEADERS.into_iter().any(is_own) => return Ok(()),
            Some("header") => Place::Header,
            Some("formData") if parameter["type"] == "file" => return Err("it takes a file upload".to_owned()),
            Some("formData") => {
                let offered = consumes(FORM);
                let forms = offered.iter().copied().filter(|name| name.contains("form"));
                self.body = Some(best_body(forms.clone().chain(forms.count().eq(&0).then_some(FORM)), false)?.1);
                Place::Body
            }
            Some("body") => {
                let (_, body) = best_body(consumes("application/json").into_iter(), parameter["required"] == true)?;
                return self.add_body(body, &parameter["schema"], &Value::Null);
            }
            _ => return Err(format!("its parameter `{name}` is in no known place")),
        };
        if api.credential.as_ref().is_some_and(|credential| credential.form().sets(place, name)) {
            return Ok(());
        }
        let content = parameter["content"].as_object().and_then(|content| content.iter().next());
        let (schema, style) = match (content, parameter.get("schema")) {
            (Some((media_type, media)), _) if media_type.contains("json") => (&media["schema"], (Style::Json, false)),
            (Some((_, media)), _) => (&media["schema"], style(parameter, place, false)),
            // Swagger writes the schema's keywords on the parameter itself.
            (None, schema) => (schema.unwrap_or(parameter), style(parameter, place, self.document.is_swagger())),
        };
        let mut schema = self.schemas.convert(schema)?;
        if let (Value::Object(schema), Some(description)) = (&mut schema, parameter["description"].as_str()) {
            schema.insert("description".to_owned(), excerpt(description.trim(), 300).into());
        }
        self.add(name, place, style, schema, place == Place::Path || parameter["required"] == true);
        Ok(())
    }

    fn request_body(&mut self, request: &'a Value) -> Result<(), String> {
        let Some(content) = request["content"].as_object().filter(|content| !content.is_empty()) else {
            return Ok(());
        };
        let (name, body) = best_body(content.keys().map(String::as_str), request["required"] == true)?;
        self.add_body(body, &content[name]["schema"], &content[name]["encoding"])
    }

    /// Adds the body's arguments: one for each field of an object, or a single one named `body` for anything else.
    fn add_body(&mut self, body: Body, schema: &'a Value, encodings: &Value) -> Result<(), String> {
        let (mut fields, mut required) = (Vec::new(), Vec::new());
        if body.encoding != Encoding::Text
            && self.gather_fields(schema, &mut fields, &mut required, 0)?
            && !fields.is_empty()
        {
            for (name, field) in fields {
                if !self.schemas.is_read_only(field) {
                    let schema = self.schemas.convert(field)?;
                    self.add(
                        name,
                        Place::Body,
                        style(&encodings[name], Place::Body, false),
                        schema,
                        required.contains(&name),
                    );
                }
            }
        } else {
            let schema = self.schemas.convert(schema)?;
            self.add("body", Place::WholeBody, (Style::Form, true), schema, body.required);
        }
        self.body = Some(body);
        Ok(())
    }

    /// Collects the fields of `schema` and of any `allOf`. Returns `false` if the schema may allow other fields too.
    fn gather_fields(
        &self,
        schema: &'a Value,
        fields: &mut Vec<(&'a str, &'a Value)>,
        required: &mut Vec<&'a str>,
        depth: usize,
    ) -> Result<bool, String> {
        let schema = self.document.follow(schema)?;
        let choices = || ["oneOf", "anyOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
        let adds_fields = |choice: &Value| {
            ["properties", "$ref", "type", "allOf"].iter().any(|keyword| choice.get(keyword).is_some())
        };
        if depth > 4
            || schema["additionalProperties"].is_object()
            || schema["additionalProperties"] == true
            || choices().any(adds_fields)
        {
            return Ok(false);
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            if !fields.iter().any(|(earlier, _)| earlier == name) {
                fields.push((name, field));
            }
        }
        required.extend(schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str));
        for part in schema["allOf"].as_array().into_iter().flatten().take(16) {
            if !self.gather_fields(part, fields, required, depth + 1)? {
                return Ok(false);
            }
        }
        // JSON objects have no order, but the `required` list keeps the author's, so sort the fields by that.
        fields.sort_by_key(|(name, _)| required.iter().position(|first| first == name).unwrap_or(usize::MAX));
        Ok(true)
    }

    fn add(&mut self, name: &str, place: Place, (style, explode): (Style, bool), schema: Value, is_required: bool) {
        let mut argument = name.to_owned();
        while self.properties.contains_key(&argument) {
            argument = format!("{place}_{argument}");
        }
        // If two places require the same name, such as an `id` in the path and the body, the caller gives it only once.
        let defaults_to = (is_required && argument != name && self.required.iter().any(|other| other == name))
            .then(|| name.to_owned());
        if is_required && defaults_to.is_none() {
            self.required.push(argument.clone());
        }
        self.properties.insert(argument.clone(), schema);
        self.inputs.push(Input { argument, name: name.to_owned(), place, style, explode, defaults_to });
    }
}
