//! Builds one operation (a method on a path) of the OpenAPI document.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

/// A kind of credential, which OpenAPI calls a security scheme.
#[derive(Debug, Clone, Copy)]
pub enum Scheme {
    ContactKey,
    AdminKey,
    SignInToken,
    LinkToken,
}

impl Scheme {
    pub(crate) const ALL: [Self; 4] = [Self::ContactKey, Self::AdminKey, Self::SignInToken, Self::LinkToken];

    /// Returns the scheme's name in the document, and a sentence on where to get such a credential.
    pub(crate) fn described(self) -> (&'static str, &'static str) {
        match self {
            Self::ContactKey => ("contactKey", "From `postern key create`."),
            Self::AdminKey => ("adminKey", "From `postern bootstrap`."),
            Self::SignInToken => ("signInToken", "From the OIDC issuer."),
            Self::LinkToken => ("linkToken", "The fragment of a hosted page's URL."),
        }
    }
}

pub struct Operation<'a> {
    pub(crate) json: &'a mut Value,
    /// Requests and answers have separate generators, because a type's schema differs by direction: a field with a
    /// default is optional in a request, but always present in an answer.
    pub(crate) requests: &'a mut SchemaGenerator,
    pub(crate) answers: &'a mut SchemaGenerator,
}

impl Operation<'_> {
    /// Documents that the operation needs a credential of any one of `schemes`.
    pub fn security(&mut self, schemes: &[Scheme]) {
        self.json["security"] = schemes.iter().map(|scheme| json!({scheme.described().0: []})).collect();
    }

    /// Allows a call with no credential, beside those already named.
    pub fn anonymous(&mut self) {
        if let Value::Array(schemes) = &mut self.json["security"] {
            schemes.push(json!({}));
        }
    }

    pub fn header(&mut self, name: &str) {
        self.parameter(json!({"name": name, "in": "header", "schema": {"type": "string"}}));
    }

    /// Documents each field of `T` as an optional query parameter.
    pub fn query<T: JsonSchema>(&mut self) {
        let fields = T::json_schema(self.requests).to_value()["properties"].take();
        for (name, schema) in fields.as_object().into_iter().flatten() {
            let mut parameter = json!({"name": name, "in": "query", "schema": schema});
            // An `Option`'s schema also allows `null`. A query string cannot express that, so keep only the real type.
            if let Some(kind) = schema["type"].get(0) {
                parameter["schema"]["type"] = kind.clone();
            }
            self.parameter(parameter);
        }
    }

    pub fn takes<T: JsonSchema>(&mut self) {
        let content = json!({"application/json": {"schema": self.requests.subschema_for::<T>()}});
        self.json["requestBody"] = json!({"required": true, "content": content});
    }

    /// Documents a form as the body, with these `required` and `optional` text fields.
    pub fn takes_form(&mut self, required: &[&str], optional: &[&str]) {
        let fields: serde_json::Map<_, _> =
            required.iter().chain(optional).map(|name| ((*name).to_owned(), json!({"type": "string"}))).collect();
        let schema = json!({"type": "object", "properties": fields, "required": required});
        self.json["requestBody"] =
            json!({"required": true, "content": {"application/x-www-form-urlencoded": {"schema": schema}}});
    }

    pub fn creates<T: JsonSchema>(&mut self) {
        let content = json!({"application/json": {"schema": self.answers.subschema_for::<T>()}});
        self.json["responses"] = json!({"201": {"description": "It was made.", "content": content}});
    }

    pub fn gives<T: JsonSchema>(&mut self) {
        self.json["responses"]["200"]["content"]["application/json"] =
            json!({"schema": self.answers.subschema_for::<T>()});
    }

    pub fn streams(&mut self) {
        self.json["responses"]["200"]["content"]["text/event-stream"] = json!({});
    }

    pub fn may_be_unchanged(&mut self) {
        self.json["responses"]["304"] = json!({"description": "It has not changed since the tag in `If-None-Match`."});
    }

    pub fn fails_with<T: JsonSchema>(&mut self) {
        let content = json!({"application/json": {"schema": self.answers.subschema_for::<T>()}});
        self.json["responses"]["default"] =
            json!({"description": "What was wrong, and the remedy.", "content": content});
    }

    /// Describes all other statuses in words only, for a route whose error bodies are not all of one type.
    pub fn otherwise(&mut self, description: &str) {
        self.json["responses"]["default"] = json!({"description": description});
    }

    pub(crate) fn parameter(&mut self, parameter: Value) {
        if let Value::Array(parameters) = &mut self.json["parameters"] {
            parameters.push(parameter);
        }
    }
}
