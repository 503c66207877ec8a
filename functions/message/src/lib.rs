//! The message function: serves A2A over JSON-RPC and HTTP+JSON, Amplifier's dialect of it, and strangers' knocks.

mod amplifier;
mod call;
mod failure;
mod jsonrpc;
mod knock;
mod operations;
mod rest;
mod rest_routes;
mod rest_v03;
mod schema;
mod stream;

use axum::routing::{any, post};
use postern_http::routes::{Router, Routes, Section};

pub fn routes(routes: &mut impl Routes) {
    routes.section(Section { tag: "contacts", prefix: "", warns: false });
    routes.post("/a2a/p/{agent}", "A2A over JSON-RPC, in 1.0 and 0.3", jsonrpc::call_a2a);
    routes.get("/a2a/p/{agent}/schema", "One skill's arguments, as a JSON Schema", schema::get_schema);
    routes.post("/a2a/p/{agent}/knock", "Ask to be let in", knock::knock);
    routes.post("/a2a/p/{agent}/a2a/v1/message:send", "Send on Amplifier's wire", amplifier::send_from_amplifier);
    routes.get("/a2a/p/{agent}/a2a/v1/tasks/{task}", "Read on Amplifier's wire", amplifier::get_for_amplifier);
    routes.post("/a2a/v1/message:send", "The same, to the default agent", amplifier::send_from_amplifier);
    routes.get("/a2a/v1/tasks/{task}", "The same, from the default agent", amplifier::get_for_amplifier);
    routes.undocumented(|| {
        Router::new()
            .route("/a2a/p/{agent}/", post(jsonrpc::call_a2a))
            .route("/a2a/p/{agent}/{*rest}", any(rest::serve))
    });
    rest_routes::describe(routes);
    routes.section(Section { tag: "admins", prefix: "", warns: false });
    routes.get("/a2a/v1/stream-check", "Two events, a second apart", stream::check_streaming);
}
