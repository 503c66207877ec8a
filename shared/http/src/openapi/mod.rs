//! How a handler shows in `/openapi.json`: its extractors give the request, and its result gives the answer.

mod describe;
mod operation;

pub use describe::{Describe, Described, Errors, EventStream, NotModified, Raw};
pub use operation::{Operation, Scheme};
