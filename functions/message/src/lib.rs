//! The message function: A2A 1.0 over JSON-RPC.

mod jsonrpc;
mod operations;
mod protojson;
mod task;

use axum::routing::post;
use postern_service::Routes;

pub fn routes() -> Routes {
    Routes::new().route("/a2a/p/{agent}", post(jsonrpc::serve)).route("/a2a/p/{agent}/", post(jsonrpc::serve))
}
