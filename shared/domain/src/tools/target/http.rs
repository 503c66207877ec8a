//! Writes checked arguments as an HTTP request. A caller's value can never change the request's shape.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::upload::multipart;
use crate::base::file::File;
use crate::base::json::MAX_BODY_BYTES;
use crate::base::text::as_words;
use crate::tools::credential::call::{HttpCall, Payload, RESERVED, escape};
use crate::tools::{Arguments, Fault, Input, Place, Style, Tool};

/// What a query value with `allowReserved` still escapes: whatever would end it, or be decoded as something else.
const RESERVED_IN_QUERY: &AsciiSet = &RESERVED
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',');

/// An operation of an HTTP API.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    /// Whose operation this is: an index into the config's `[[apis]]`, which goes on into its `[[mcp]]`.
    pub api: usize,
    pub method: String,
    /// The URL template, with `{name}` for each path parameter.
    pub url: String,
    pub body: Option<Body>,
    /// The media type to ask for, where it is not `application/json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accept: Option<String>,
    /// The MCP server's own name for the tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    pub media_type: String,
    pub encoding: Encoding,
    pub required: bool,
    /// For a form that is one argument: the style and `explode` flag of each field that the document gives one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub styles: BTreeMap<String, (Style, bool)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Json,
    Form,
    Text,
    Multipart,
    /// XML that the caller writes, as text.
    Xml,
    /// One file.
    Binary,
}

impl Operation {
    /// The `Accept` header. Anything is taken as a last resort, since a 406 could follow a write that was made.
    pub fn accept_header(&self) -> String {
        format!("{}, */*;q=0.1", self.accept.as_deref().unwrap_or("application/json"))
    }

    /// Builds the HTTP request for a call of `tool`, which must be the tool that this operation belongs to.
    pub fn call(&self, tool: &Tool, arguments: &Arguments) -> Result<HttpCall, Fault> {
        let mut call = HttpCall {
            is_repeatable: tool.effect == crate::tools::Effect::Read,
            ..HttpCall::new(&self.method, &self.url)
        };
        let (mut query, mut cookies, mut form) = (Vec::new(), Vec::new(), Vec::new());
        let (mut fields, mut whole) = (Map::new(), None);
        let form_styles = self.body.as_ref().filter(|body| body.encoding == Encoding::Form).map(|body| &body.styles);
        let is_form = form_styles.is_some();
        let is_given = |input: &Input| input.place == Place::Body && arguments.contains_key(&input.argument);
        let omits_body = tool.may_omit_body() && !tool.inputs.iter().any(is_given);
        for input in tool.inputs.iter().filter(|input| !(omits_body && input.place == Place::Body)) {
            let shared = || Some(tool.cleaned(&input.argument, arguments.get(input.defaults_to.as_ref()?)?.clone()));
            let Some(value) = arguments.get(&input.argument).cloned().or_else(shared) else { continue };
            let is_json = matches!(input.place, Place::Body | Place::WholeBody) && !is_form;
            if !is_json && repeated_bytes(input.name.len(), &value) > MAX_BODY_BYTES {
                return Err(Fault::new(&input.argument, "has too many items to send"));
            }
            match input.place {
                Place::Path => call.url = call.url.replace(&format!("{{{}}}", input.name), &segment(input, &value)?),
                Place::Query => query.extend(pairs(input, &value)),
                Place::Cookie => cookies.extend(pairs(input, &value)),
                Place::Header => call.headers.push((input.name.clone(), header(input, &value)?)),
                Place::Body | Place::WholeBody => {
                    match (form_styles, &value) {
                        (Some(styles), Value::Object(fields))
                            if input.place == Place::WholeBody && input.objects_as_json =>
                        {
                            form.extend(form_pairs(input, fields, styles));
                        }
                        (Some(_), _) => form.extend(pairs(input, &value)),
                        (None, _) => {}
                    }
                    if input.place == Place::Body {
                        fields.insert(input.name.clone(), value);
                    } else {
                        whole = Some(value);
                    }
                }
            }
        }
        if !query.is_empty() {
            call.url = format!("{}?{}", call.url, query.join("&"));
        }
        if !cookies.is_empty() {
            call.headers.push(("cookie".to_owned(), cookies.join("; ")));
        }
        if let Some(body) = self.body.as_ref().filter(|body| body.required || whole.is_some() || !fields.is_empty()) {
            let content = whole.unwrap_or(fields.into());
            let (media_type, bytes) = body.write(tool, &content, &form)?;
            call.headers.push(("content-type".to_owned(), media_type));
            call.body = Some(Payload(bytes));
        }
        Ok(call)
    }
}

impl Body {
    /// Returns the media type and the bytes of `content`. `form` is the same content as a form's pairs.
    fn write(&self, tool: &Tool, content: &Value, form: &[String]) -> Result<(String, Vec<u8>), Fault> {
        let not_a_file = |argument: &str| Fault::new(argument, "is not a file with its bytes in base64");
        let text = match self.encoding {
            Encoding::Json => content.to_string(),
            Encoding::Form => form.join("&"),
            Encoding::Text | Encoding::Xml => as_words(content),
            Encoding::Multipart => {
                let fields = content.as_object().ok_or_else(|| Fault::new("body", "is not an object"))?;
                let is_broken = |item: &Value| item.get("$file").is_some() && File::of(item).is_none();
                if let Some((name, _)) = fields.iter().find(|(_, field)| {
                    is_broken(field) || field.as_array().is_some_and(|all| all.iter().any(is_broken))
                }) {
                    return Err(not_a_file(name));
                }
                let is_json = |name: &str| {
                    tool.inputs
                        .iter()
                        .any(|input| input.place == Place::Body && input.name == name && input.style == Style::Json)
                };
                return Ok(multipart(
                    &fields.iter().flat_map(|(name, field)| styled(tool, name, field)).collect::<Vec<_>>(),
                    is_json,
                ));
            }
            Encoding::Binary => {
                let file = File::of(content).ok_or_else(|| not_a_file("body"))?;
                return Ok((
                    if self.media_type.contains('*') { file.media_type } else { self.media_type.clone() },
                    file.bytes,
                ));
            }
        };
        Ok((self.media_type.clone(), text.into_bytes()))
    }
}

/// The parts for one field of a multipart form. A list or an object with a stated style is written as in a query.
fn styled(tool: &Tool, name: &str, field: &Value) -> Vec<(String, Value)> {
    let items = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
    let is_data = (field.is_array() || field.is_object()) && items.iter().all(|item| item.get("$file").is_none());
    let input = tool.inputs.iter().find(|input| input.place == Place::Body && input.name == name);
    match input.filter(|input| is_data && input.style != Style::Json && !(input.objects_as_json && input.explode)) {
        Some(input) => {
            let query = pairs(input, field).join("&");
            url::form_urlencoded::parse(query.as_bytes()).map(|(name, text)| (name.into_owned(), text.into())).collect()
        }
        None => vec![(name.to_owned(), field.clone())],
    }
}

/// Estimates the bytes that names add to a query or form, where each item may repeat the names of all its parents.
/// `above` is the length of those names so far.
fn repeated_bytes(above: usize, value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| repeated_bytes(above + name.len() + 1, field)).sum(),
        Value::Array(items) => items.iter().map(|item| repeated_bytes(above + 1, item)).sum(),
        _ => above,
    }
}

/// A value's pieces: a list's items, or an object's names and values.
fn pieces(input: &Input, value: &Value, escape: impl Fn(&str) -> String) -> Vec<String> {
    match value {
        _ if input.style == Style::Json => vec![escape(&value.to_string())],
        Value::Array(items) => items.iter().map(|item| escape(&as_words(item))).collect(),
        Value::Object(fields) => {
            let between = if input.explode { '=' } else { ',' };
            fields
                .iter()
                .map(|(name, field)| format!("{}{between}{}", escape(name), escape(&as_words(field))))
                .collect()
        }
        other => vec![escape(&as_words(other))],
    }
}

fn segment(input: &Input, value: &Value) -> Result<String, Fault> {
    let joined = match input.style {
        Style::Label => format!(".{}", pieces(input, value, escape).join(if input.explode { "." } else { "," })),
        Style::Matrix => format!(";{}", pairs(input, value).join(";")),
        _ => pieces(input, value, escape).join(","),
    };
    // Some servers decode `%2F` before they resolve dots, so escaping is not enough.
    let climbs =
        joined.replace("%5C", "%2F").split("%2F").any(|part| matches!(part.split("%3B").next(), Some("." | "..")));
    let joined = if input.allows_reserved { joined.replace("%2F", "/") } else { joined };
    if climbs || joined.split('/').any(str::is_empty) {
        return Err(Fault::new(&input.argument, "cannot be empty or hold a `.`, `..` or empty path step"));
    }
    Ok(joined)
}

fn header(input: &Input, value: &Value) -> Result<String, Fault> {
    let text = pieces(input, value, str::to_owned).join(",");
    if text.chars().any(char::is_control) {
        return Err(Fault::new(&input.argument, "cannot hold a line break or a control character"));
    }
    Ok(text)
}

/// `name=value` pairs, for a query, a form or cookies.
fn pairs(input: &Input, value: &Value) -> Vec<String> {
    let name = escape(&input.name);
    let escaped = if input.allows_reserved && input.place != Place::Path { RESERVED_IN_QUERY } else { RESERVED };
    let pieces = pieces(input, value, |text| utf8_percent_encode(text, escaped).to_string());
    match (input.style, value) {
        (_, Value::Null) => Vec::new(),
        (_, Value::Object(_)) if input.objects_as_json => vec![format!("{name}={}", escape(&value.to_string()))],
        (Style::DeepObject, Value::Object(_) | Value::Array(_)) => nested(&name, value),
        (style, Value::Object(_)) if input.explode && style != Style::Json => pieces,
        _ if input.explode => pieces.iter().map(|piece| format!("{name}={piece}")).collect(),
        (style, _) => {
            let between = match style {
                Style::SpaceDelimited => "%20",
                Style::PipeDelimited => "%7C",
                Style::TabDelimited => "%09",
                _ => ",",
            };
            let pieces: Vec<_> = if value.is_object() {
                pieces.iter().map(|pair| pair.replacen(',', between, 1)).collect()
            } else {
                pieces
            };
            vec![format!("{name}={}", pieces.join(between))]
        }
    }
}

/// The pairs of a form that is one argument. Each field is written as if it were an argument of its own.
fn form_pairs(whole: &Input, fields: &Map<String, Value>, styles: &BTreeMap<String, (Style, bool)>) -> Vec<String> {
    let each = fields.iter().flat_map(|(name, field)| {
        let stated = styles.get(name).copied();
        let (style, explode) = stated.unwrap_or((Style::Form, true));
        pairs(&Input { name: name.clone(), style, explode, objects_as_json: stated.is_none(), ..whole.clone() }, field)
    });
    each.collect()
}

fn nested(name: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| nested(&format!("{name}%5B{}%5D", escape(key)), field)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| nested(&format!("{name}%5B{index}%5D"), item)).collect()
        }
        other => vec![format!("{name}={}", escape(&as_words(other)))],
    }
}
