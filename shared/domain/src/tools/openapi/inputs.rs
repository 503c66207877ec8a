//! Gathers an operation's parameters and body into one flat set of arguments.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::schema::Converter;
use super::{Document, Operation, body};
use crate::base::file::File;
use crate::base::text::excerpt;
use crate::tools::{Api, Body, Encoding, FORM, Input, Place, Style, name_in};

struct Gathered<'a, 'd> {
    document: &'d Document<'a>,
    schemas: Converter<'a, 'd>,
    inputs: Vec<Input>,
    body: Option<Body>,
    properties: Map<String, Value>,
    required: Vec<String>,
    /// If the body may be left out: the arguments that it needs once it has any.
    required_in_body: Option<Vec<String>>,
    /// The text of each `{…}` in the path.
    placeholders: Vec<&'d str>,
}

pub(super) fn read<'a>(
    document: &Document<'a>,
    operation: &Operation<'a>,
    path: &'a str,
    (index, api): (usize, &Api),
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

    let schemas = Converter::new(document, index);
    let placeholders = path.split('{').skip(1).filter_map(|rest| rest.split('}').next()).collect();
    let mut all = Gathered {
        document,
        schemas,
        inputs: Vec::new(),
        body: None,
        properties: Map::new(),
        required: Vec::new(),
        required_in_body: None,
        placeholders,
    };
    for parameter in parameters {
        all.parameter(parameter, operation, api)?;
    }
    if let Some(body) = operation.fields.get("requestBody") {
        all.request_body(document.follow(body)?)?;
    }
    for name in all.placeholders {
        if !all.inputs.iter().any(|input| input.place == Place::Path && input.name == name) {
            return Err(format!("its path has `{{{name}}}`, which no parameter describes"));
        }
    }

    let mut schema = json!({"type": "object", "properties": all.properties, "required": all.required});
    if let Some(required) = all.required_in_body {
        let fields = all.inputs.iter().filter(|input| input.place == Place::Body);
        schema["if"]["anyOf"] = fields.map(|input| json!({"required": [input.argument]})).collect();
        schema["then"]["required"] = required.into();
    }
    let definitions = all.schemas.definitions()?;
    if !definitions.is_empty() {
        schema["$defs"] = definitions.into();
    }
    Ok((all.inputs, all.body, schema))
}

/// The pattern for path steps such as `projects/*/topics/**`. Without it, a value could reach any other operation.
fn pattern_of(steps: &str) -> String {
    let step = |step: &str| match step {
        "*" => "[^/]+".to_owned(),
        "**" => ".+".to_owned(),
        word => word.replace('.', r"\."),
    };
    format!("^{}$", steps.split('/').map(step).collect::<Vec<_>>().join("/"))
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

/// How a form's `encoding` says to write one field, if it says. A style overrides a content type.
fn stated_style(encoding: &Value) -> Option<(Style, bool)> {
    if ["style", "explode", "allowReserved"].iter().any(|keyword| encoding.get(keyword).is_some()) {
        return Some(style(encoding, Place::Body, false));
    }
    encoding["contentType"].as_str().filter(|media_type| media_type.contains("json")).map(|_| (Style::Json, false))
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

        let place = match parameter["in"].as_str() {
            Some("path") => Place::Path,
            Some("query") => Place::Query,
            Some("cookie") => Place::Cookie,

            Some("header") => Place::Header,
            Some("formData") if parameter["type"] == "file" => {
                self.body = Some(body::best([body::MULTIPART].into_iter(), false)?.1);
                self.add(name, Place::Body, (Style::Form, true), File::schema(), parameter["required"] == true);
                return Ok(());
            }
            Some("formData") if self.body.is_some() => Place::Body,
            Some("formData") => {
                let offered = consumes(FORM);
                let forms = offered.iter().copied().filter(|name| name.contains("form"));
                self.body = Some(body::best(forms.clone().chain(forms.count().eq(&0).then_some(FORM)), false)?.1);
                Place::Body
            }
            Some("body") => {
                let (_, body) = body::best(consumes("application/json").into_iter(), parameter["required"] == true)?;
                return self.add_body(body, parameter, parameter);
            }
            _ => return Err(format!("its parameter `{name}` is in no known place")),
        };
        if api.sets(place, name) {
            return Ok(());
        }
        let content = parameter["content"].as_object().and_then(|content| content.iter().next());
        let (schema, style) = match (content, parameter.get("schema")) {
            (Some((media_type, media)), _) if media_type.contains("json") => (&media["schema"], (Style::Json, false)),
            (Some((_, media)), _) => (&media["schema"], style(parameter, place, false)),
            // Swagger writes the schema's keywords on the parameter itself.
            (None, schema) => (schema.unwrap_or(parameter), style(parameter, place, self.document.is_swagger())),
        };
        let mut schema = self.schemas.convert(&[schema])?;
        if let (Value::Object(schema), Some(description)) = (&mut schema, parameter["description"].as_str()) {
            schema.insert("description".to_owned(), excerpt(description.trim(), 300).into());
        }
        let placeholder =
            self.placeholders.iter().copied().find(|it| place == Place::Path && name_in(it) == name_in(name));
        if let Some((schema, (_, steps))) = schema.as_object_mut().zip(placeholder.and_then(|it| it.split_once('='))) {
            schema.entry("pattern").or_insert_with(|| pattern_of(steps).into());
        }
        let input = self.add(name, place, style, schema, place == Place::Path || parameter["required"] == true);
        input.allows_reserved = parameter["allowReserved"] == true || placeholder.is_some_and(|it| it != name_in(it));
        placeholder.unwrap_or(name).clone_into(&mut input.name);
        Ok(())
    }

    fn request_body(&mut self, request: &'a Value) -> Result<(), String> {
        let Some(content) = request["content"].as_object().filter(|content| !content.is_empty()) else {
            return Ok(());
        };
        let (name, body) = body::best(content.keys().map(String::as_str), request["required"] == true)?;
        self.add_body(body, request, &content[name])
    }

    /// Adds the body's arguments: one for each field of an object, or a single one named `body` for anything else.
    fn add_body(&mut self, mut body: Body, request: &Value, media: &'a Value) -> Result<(), String> {
        let (schema, is_form) = (&media["schema"], body.encoding == Encoding::Form);
        let encodings = &media["encoding"];
        if let Some(fields) = body::fields(self.document, schema)?
            .filter(|_| matches!(body.encoding, Encoding::Json | Encoding::Form | Encoding::Multipart))
        {
            if self.document.is_optional(request) && fields.iter().any(|field| field.is_required) {
                self.required_in_body = Some(Vec::new());
            }
            for body::Field { name, choices, is_required } in fields {
                let stated = stated_style(&encodings[name]).filter(|_| body.encoding != Encoding::Json);
                let mut each = choices.iter().map(|all| self.schemas.convert(all)).collect::<Result<Vec<_>, _>>()?;
                let file = (body.encoding == Encoding::Multipart)
                    .then(|| body::file_schema(self.document, &choices[0]))
                    .flatten();
                let schema =
                    file.unwrap_or_else(|| if each.len() == 1 { each.remove(0) } else { json!({"anyOf": each}) });
                let input = self.add(name, Place::Body, stated.unwrap_or((Style::Form, true)), schema, is_required);
                input.allows_reserved = encodings[name]["allowReserved"] == true;
                input.objects_as_json = (is_form || body.encoding == Encoding::Multipart) && stated.is_none();
            }
        } else {
            let fields = encodings.as_object().into_iter().flatten().filter(|_| is_form);
            body.styles.extend(fields.filter_map(|(name, encoding)| Some((name.clone(), stated_style(encoding)?))));
            let schema = match body.encoding {
                Encoding::Binary => File::schema(),
                Encoding::Xml => json!({"type": "string", "description": "The XML document."}),
                _ => self.schemas.convert(&[schema])?,
            };
            self.add("body", Place::WholeBody, (Style::Form, true), schema, body.required).objects_as_json = is_form;
        }
        self.body = Some(body);
        Ok(())
    }

    fn add(
        &mut self,
        name: &str,
        place: Place,
        (style, explode): (Style, bool),
        schema: Value,
        is_required: bool,
    ) -> &mut Input {
        let mut argument = name.to_owned();
        while self.properties.contains_key(&argument) {
            argument = format!("{place}_{argument}");
        }
        // If two places require the same name, such as an `id` in the path and the body, the caller gives it only once.
        let defaults_to = (is_required && argument != name && self.required.iter().any(|other| other == name))
            .then(|| name.to_owned());
        if is_required && defaults_to.is_none() {
            let in_body = self.required_in_body.as_mut().filter(|_| place == Place::Body);
            in_body.unwrap_or(&mut self.required).push(argument.clone());
        }
        self.properties.insert(argument.clone(), schema);
        let at = self.inputs.len();
        self.inputs.push(Input {
            argument,
            name: name.to_owned(),
            place,
            style,
            explode,
            defaults_to,
            allows_reserved: false,
            objects_as_json: false,
        });
        &mut self.inputs[at]
    }
}
