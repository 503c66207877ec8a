//! The message function: A2A over JSON-RPC and HTTP+JSON, Amplifier's wire, and knocking.

mod amplifier;
mod call;
mod failure;
mod jsonrpc;
mod knock;
mod operations;
mod rest;
mod rest_v03;
mod stream;

use axum::routing::{any, get, post};
use postern_service::http::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .route("/a2a/p/{agent}", post(jsonrpc::serve))
        .route("/a2a/p/{agent}/", post(jsonrpc::serve))
        .route("/a2a/p/{agent}/{*rest}", any(rest::serve))
        .route("/a2a/p/{agent}/knock", post(knock::serve))
        .route("/a2a/p/{agent}/a2a/v1/message:send", post(amplifier::send))
        .route("/a2a/p/{agent}/a2a/v1/tasks/{task}", get(amplifier::get))
        .route("/a2a/v1/stream-check", get(stream::check))
        .route("/a2a/v1/message:send", post(amplifier::send))
        .route("/a2a/v1/tasks/{task}", get(amplifier::get))
}
