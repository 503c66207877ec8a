//! The message function: A2A 1.0 over JSON-RPC, Amplifier's wire, and knocking.

mod amplifier;
mod jsonrpc;
mod knock;
mod operations;
mod protojson;
mod task;

use axum::routing::{get, post};
use postern_service::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .route("/a2a/p/{agent}", post(jsonrpc::serve))
        .route("/a2a/p/{agent}/", post(jsonrpc::serve))
        .route("/a2a/p/{agent}/knock", post(knock::serve))
        .route("/a2a/p/{agent}/a2a/v1/message:send", post(amplifier::send))
        .route("/a2a/p/{agent}/a2a/v1/tasks/{task}", get(amplifier::get))
        .route("/a2a/v1/message:send", post(amplifier::send))
        .route("/a2a/v1/tasks/{task}", get(amplifier::get))
}
