//! The one place where errors get their A2A codes, for both bindings.

use a2a::error_code::{
    CONTENT_TYPE_NOT_SUPPORTED, INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR,
    TASK_NOT_FOUND, UNSUPPORTED_OPERATION,
};
use axum::http::StatusCode;
use postern_domain::base::invalid::Invalid;
use postern_http::error::status_of;
use postern_service::Error;
use serde_json::{Value, json};

/// The code for a caller who is refused, as for a bad key. A2A defines none, and JSON-RPC leaves this one to servers.
const REFUSED: i32 = -32000;

/// A service error with its A2A error code, which either binding can send.
pub struct Failure {
    /// The JSON-RPC code.
    code: i32,
    pub error: Error,
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let code = match error {
            Error::Invalid(_) => INVALID_PARAMS,
            Error::NoSession | Error::NotFound(_) => TASK_NOT_FOUND,
            Error::Conflict(_) => UNSUPPORTED_OPERATION,
            Error::Unavailable(_) => INTERNAL_ERROR,
            _ => REFUSED,
        };
        Self { code, error }
    }
}

impl Failure {
    /// Makes an error with one of A2A's own codes, for a fault that no service error maps to.
    pub fn new(code: i32, field: &str, problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { code, error: Invalid::new(field, problem, remedy).into() }
    }

    /// Changes the code to `new` if it is `old`, and otherwise leaves it.
    pub fn recoded(self, old: i32, new: i32) -> Self {
        Self { code: if self.code == old { new } else { self.code }, ..self }
    }

    fn is_posterns_own(&self) -> bool {
        matches!(self.code, REFUSED | INTERNAL_ERROR)
    }

    /// Returns the HTTP status and the JSON-RPC body. Errors that the protocol defines are sent with a 200, while
    /// Postern's own refusals and outages keep their HTTP status.
    pub fn for_json_rpc(&self, id: &Value) -> (StatusCode, Value) {
        let status = if self.is_posterns_own() { status_of(&self.error) } else { StatusCode::OK };
        let error = json!({"code": self.code, "message": self.error.to_string(), "data": self.details()});
        (status, json!({"jsonrpc": "2.0", "id": id, "error": error}))
    }

    /// Returns the HTTP status and the body for the HTTP+JSON binding, in the form of a `google.rpc.Status`.
    pub fn for_rest(&self) -> (StatusCode, Value) {
        let (status, name) = match (self.code, status_of(&self.error)) {
            (TASK_NOT_FOUND | METHOD_NOT_FOUND, _) => (StatusCode::NOT_FOUND, "NOT_FOUND"),
            (INVALID_PARAMS | INVALID_REQUEST | PARSE_ERROR | CONTENT_TYPE_NOT_SUPPORTED, _) => {
                (StatusCode::BAD_REQUEST, "INVALID_ARGUMENT")
            }
            _ if !self.is_posterns_own() => (StatusCode::BAD_REQUEST, "FAILED_PRECONDITION"),
            (_, status @ StatusCode::FORBIDDEN) => (status, "PERMISSION_DENIED"),
            (_, status @ (StatusCode::PAYLOAD_TOO_LARGE | StatusCode::TOO_MANY_REQUESTS)) => {
                (status, "RESOURCE_EXHAUSTED")
            }
            (_, status) => (status, self.error.code()),
        };
        let message = self.error.to_string();
        (
            status,
            json!({"error": {"code": status.as_u16(), "status": name, "message": message, "details": self.details()}}),
        )
    }

    fn details(&self) -> Vec<Value> {
        let (reason, domain) = if self.is_posterns_own() {
            (self.error.code(), "postern")
        } else {
            (a2a::error_reason(self.code), "a2a-protocol.org")
        };
        let mut details =
            vec![json!({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": domain})];
        if let Error::Invalid(invalid) = &self.error
            && !invalid.field.is_empty()
        {
            let violation = json!({"field": invalid.field, "description": invalid.problem});
            details.push(json!({"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": [violation]}));
        }
        details
    }
}
