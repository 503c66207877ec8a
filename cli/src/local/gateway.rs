//! What API Gateway and Lambda do around a function, where a client could tell the difference.

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Runs a request to its end even if its client hangs up, as Lambda does.
pub async fn finish_regardless(request: Request, next: Next) -> Response {
    tokio::spawn(next.run(request)).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// Renames `WWW-Authenticate`, as API Gateway does with every function's answer.
pub async fn remap_headers(mut response: Response) -> Response {
    if let Some(challenge) = response.headers_mut().remove(WWW_AUTHENTICATE) {
        response.headers_mut().insert("x-amzn-remapped-www-authenticate", challenge);
    }
    response
}
