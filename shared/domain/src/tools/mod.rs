//! An agent's tools: operations of its owner's APIs, offered as skills.

mod api;
mod arguments;
mod cleaning;
mod credential;
mod definitions;
pub mod openapi;
mod portable;
mod target;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use api::{Api, CALLER_HEADER, Errors, Headers, McpSource, sign_in_faults};
pub use arguments::{ArgumentType, Fault};
pub use credential::call::{FORM, HttpCall, Payload};
pub use credential::{Auth, Form, OAuth, UpstreamCredential};
pub use definitions::Definitions;
pub use portable::{has_portable_ending, portable_name};
pub use target::Target;
pub use target::http::{Body, Encoding, Operation};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Read,
    /// The tool changes something, so it runs only after a person confirms the call.
    Act,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub id: String,
    pub summary: String,
    pub description: String,
    pub effect: Effect,
    #[serde(flatten)]
    pub target: Target,
    pub inputs: Vec<Input>,
    /// The JSON Schema 2020-12 of the arguments. It refers only to its own `$defs`, or else to `shared`.
    pub schema: Value,
    #[serde(skip)]
    pub(crate) shared: Arc<Definitions>,
}

/// Where one argument goes in the HTTP request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub argument: String,
    /// The API's name for the input. It differs from `argument` where two inputs share a name.
    pub name: String,
    pub place: Place,
    pub style: Style,
    pub explode: bool,
    /// The argument to use if this one is not given.
    pub defaults_to: Option<String>,
    /// Whether characters such as `/` are sent as they are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allows_reserved: bool,
    /// Whether an object is written as JSON, as it is in a form's field that states no style.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub objects_as_json: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
    /// One field of the body.
    Body,
    WholeBody,
}

/// OpenAPI's ways of writing a list or an object as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
    Json,
}

pub type Arguments = Map<String, Value>;

impl Input {
    /// The name without a path placeholder's marks.
    pub(crate) fn plain_name(&self) -> &str {
        if self.place == Place::Path { name_in(&self.name) } else { &self.name }
    }
}

/// The parameter's name in a path's placeholder. `{+name}`, `{name+}` and `{name=projects/*}` may span path steps.
fn name_in(placeholder: &str) -> &str {
    placeholder.split('=').next().unwrap_or(placeholder).trim_matches('+')
}

impl Tool {
    /// Makes a tool that stands for a flow. It is routed to and checked like any tool, but has no HTTP call of its own.
    pub(crate) fn for_flow(id: &str, summary: &str, effect: Effect, schema: Value) -> Self {
        let input = |name: &String| Input {
            argument: name.clone(),
            name: name.clone(),
            place: Place::Body,
            style: Style::Json,
            explode: false,
            defaults_to: None,
            allows_reserved: false,
            objects_as_json: false,
        };
        let inputs = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(input).collect();
        Self {
            id: id.to_owned(),
            summary: summary.to_owned(),
            description: String::new(),
            effect,
            target: Target::Flow,
            inputs,
            schema,
            shared: Arc::default(),
        }
    }

    /// The tool as a caller is offered it, when rules set the arguments `bound`.
    pub(crate) fn without(&self, bound: &[&str]) -> Self {
        let mut tool = self.clone();
        tool.inputs.retain(|input| !bound.contains(&input.argument.as_str()));
        if let Some(properties) = tool.schema["properties"].as_object_mut() {
            properties.retain(|name, _| !bound.contains(&name.as_str()));
        }
        for list in ["/required", "/then/required", "/if/anyOf"] {
            if let Some(Value::Array(items)) = tool.schema.pointer_mut(list) {
                items.retain(|item| !bound.iter().any(|name| item == name || item["required"][0] == *name));
            }
        }
        if let Some(schema) =
            tool.schema.as_object_mut().filter(|it| it.get("if").is_some_and(|it| it["anyOf"][0].is_null()))
        {
            schema.retain(|keyword, _| keyword != "if" && keyword != "then");
        }
        tool
    }

    /// The arguments that have the same name at the API as `argument`, in any place. It is one of them.
    pub(crate) fn twins_of(&self, argument: &str) -> Vec<&Input> {
        let own = self.inputs.iter().find(|input| input.argument == argument);
        self.inputs
            .iter()
            .filter(|input| own.is_some_and(|own| own.plain_name().eq_ignore_ascii_case(input.plain_name())))
            .collect()
    }

    /// Each argument that takes a file, and whether it takes a list of them.
    pub fn file_arguments(&self) -> impl Iterator<Item = (&str, bool)> {
        let takes = |schema: &Value| {
            (schema["format"] == "file").then_some(false).or((schema["items"]["format"] == "file").then_some(true))
        };
        let is_upload = self.body().is_some_and(|body| matches!(body.encoding, Encoding::Multipart | Encoding::Binary));
        self.arguments().filter(move |_| is_upload).filter_map(move |(name, schema)| Some((name, takes(schema)?)))
    }

    pub fn body(&self) -> Option<&Body> {
        self.target.operation()?.body.as_ref()
    }

    /// The HTTP request for these arguments, unless the tool is a flow.
    pub fn http_call(&self, arguments: &Arguments) -> Option<Result<HttpCall, Fault>> {
        Some(self.target.operation()?.call(self, arguments))
    }

    pub fn is_flow(&self) -> bool {
        self.target == Target::Flow
    }

    /// Each argument's name and schema, in the API's order.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.inputs.iter().map(|input| (input.argument.as_str(), &self.schema["properties"][&input.argument]))
    }

    /// What the tool does, in one line: its summary, or else its description's first sentence, or else its id.
    pub fn purpose(&self) -> &str {
        let first_sentence = self.description.split(". ").next().and_then(|text| text.lines().next());
        [Some(self.summary.as_str()), first_sentence]
            .into_iter()
            .flatten()
            .find(|text| !text.is_empty())
            .unwrap_or(&self.id)
    }

    /// An argument that may be any run of path steps, and so can reach the API's other operations.
    pub fn open_path(&self) -> Option<&str> {
        let is_open = |input: &&Input| {
            let declared = &self.schema["properties"][&input.argument];
            let is_checked = |schema: &Value| schema.get("pattern").or(schema.get("enum")).is_some();
            input.place == Place::Path
                && input.allows_reserved
                && !is_checked(declared)
                && !is_checked(self.resolve(declared))
        };
        self.inputs.iter().find(is_open).map(|input| input.argument.as_str())
    }

    /// Whether the body has required fields, and yet may be left out as a whole.
    fn may_omit_body(&self) -> bool {
        self.schema.get("if").is_some()
    }

    pub fn requires(&self, argument: &str) -> bool {
        self.schema["required"].as_array().is_some_and(|required| required.iter().any(|name| name == argument))
    }
}
