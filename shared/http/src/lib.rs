//! What Postern's functions share: how routes are stated, how a request is read, and how an error is sent.

pub mod document;
pub mod error;
pub mod extract;
pub mod lambda;
mod middleware;
pub mod openapi;
pub mod request;
pub mod routes;
mod warnings;

use std::sync::Arc;

use axum::middleware::{from_fn, map_response};
use postern_service::{App, Error};

use crate::routes::Router;

/// What most handlers return.
pub type Reply<T> = Result<axum::Json<T>, error::ApiError>;

/// `routes`, ready to serve: with Postern's own answers for what they lack, the log, and the default headers.
pub fn serving(routes: Router, app: Arc<App>) -> axum::Router {
    routes
        .fallback(async || error::ApiError(Error::NotFound("no such route".to_owned())))
        .method_not_allowed_fallback(error::wrong_method)
        .layer(map_response(middleware::private_by_default))
        .layer(from_fn(middleware::record))
        .with_state(app)
}
