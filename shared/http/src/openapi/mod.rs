//! Describes a handler for `/openapi.json`: its extractors give the request, and its return type gives the answer.

mod describe;
mod operation;
mod simplify;

pub use describe::{Describe, Described, Errors, EventStream, KeyOptional, NotModified, Raw};
pub use operation::{Operation, Scheme};
pub(crate) use simplify::simplify;
