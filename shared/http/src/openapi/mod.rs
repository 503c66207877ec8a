//! Describes a handler for `/openapi.json`: its extractors give the request, and its return type gives the answer.

mod describe;
mod operation;

pub use describe::{Describe, Described, Errors, EventStream, NotModified, Raw};
pub use operation::{Operation, Scheme};
