//! Generates `/openapi.json` from the handlers: their extractors give the request, and their results the answer.

mod describe;
mod document;
mod operation;

pub use describe::{Describe, Described, Errors, EventStream, NotModified, Raw};
pub use document::Document;
pub use operation::{Operation, Scheme};
