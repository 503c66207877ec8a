//! OAuth for callers: from an agent's URL to a token, and to the end of its grant.

mod clients;
mod consent;
mod invitations;
mod issuers;
mod tokens;

use postern_tests::{Answer, App};
use serde_json::{Value, json};

/// The status of an MCP request with the access token in `tokens`.
async fn status_with(app: &App, tokens: &Answer) -> u16 {
    app.holder_of(tokens.text("access_token")).mcp_rpc("tools/list", json!({})).await.status
}

/// Sums up an answer in OAuth's own form, as in `400 invalid_grant`.
fn refusal(answer: &Answer) -> String {
    format!("{} {}", answer.status, answer.text("error"))
}

async fn grants(app: &App) -> Vec<Value> {
    app.json("grant list --agent ada").await.as_array().unwrap().clone()
}
