//! The HTTP code that Postern's functions share: declaring routes, reading requests and sending errors.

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

use axum::middleware::{from_fn, map_response, map_response_with_state};
use postern_service::{App, Error};

use crate::routes::Router;

/// The result of most handlers: a JSON body or an error.
pub type Reply<T> = Result<axum::Json<T>, error::ApiError>;

/// Makes `routes` ready to serve, by adding Postern's 404 and 405 answers, request logging and the default headers.
pub fn serving(routes: Router, app: Arc<App>) -> axum::Router {
    routes
        .fallback(async || error::ApiError(Error::NotFound("no such route".to_owned())))
        .method_not_allowed_fallback(error::wrong_method)
        .layer(map_response_with_state(app.clone(), middleware::name_resource_metadata))
        .layer(map_response(middleware::private_by_default))
        .layer(from_fn(middleware::record))
        .with_state(app)
}
