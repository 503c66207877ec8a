//! The documents by which a client finds its way from an agent's URL to a token.

use axum::Json;
use axum::http::Uri;
use axum::routing::get;
use postern_api::oauth::{ResourceMetadata, ServerMetadata};
use postern_domain::oauth::Resource;
use postern_http::Reply;
use postern_http::extract::Shared;
use postern_http::routes::{Router, Routes};
use postern_service::{Error, agent};

const RESOURCES: &str = "/.well-known/oauth-protected-resource";
const AUTH_METHODS: &[&str] = &["none", "client_secret_basic", "client_secret_post"];

pub fn routes(routes: &mut impl Routes) {
    routes.get("/.well-known/oauth-authorization-server", "The authorization server's metadata", get_server_metadata);
    routes.get(&format!("{RESOURCES}/mcp/p/{{agent}}"), "How to get a token for MCP", get_mcp_metadata);
    routes.get(&format!("{RESOURCES}/a2a/p/{{agent}}"), "How to get a token for A2A", get_a2a_metadata);
    routes.undocumented(|| {
        Router::new().route(&format!("{RESOURCES}/{{protocol}}/p/{{agent}}/"), get(get_resource_metadata))
    });
}

async fn get_server_metadata(app: Shared) -> Reply<ServerMetadata> {
    let url = &app.settings().public_url;
    Ok(Json(ServerMetadata {
        issuer: url.to_string(),
        authorization_endpoint: url.oauth("authorize"),
        token_endpoint: url.oauth("token"),
        registration_endpoint: url.oauth("register"),
        revocation_endpoint: url.oauth("revoke"),
        scopes_supported: &["a2a", "mcp:*", "confirm"],
        response_types_supported: &["code"],
        grant_types_supported: &["authorization_code", "refresh_token", "client_credentials"],
        code_challenge_methods_supported: &["S256"],
        token_endpoint_auth_methods_supported: AUTH_METHODS,
        revocation_endpoint_auth_methods_supported: AUTH_METHODS,
        client_id_metadata_document_supported: true,
        authorization_response_iss_parameter_supported: true,
    }))
}

async fn get_mcp_metadata(app: Shared, uri: Uri) -> Reply<ResourceMetadata> {
    get_resource_metadata(app, uri).await
}

async fn get_a2a_metadata(app: Shared, uri: Uri) -> Reply<ResourceMetadata> {
    get_resource_metadata(app, uri).await
}

async fn get_resource_metadata(app: Shared, uri: Uri) -> Reply<ResourceMetadata> {
    let path = uri.path().trim_start_matches(RESOURCES);
    let resource = Resource::at(path).ok_or(Error::NoAgent)?;
    agent::enabled(&app, &resource.agent).await?;
    let url = &app.settings().public_url;
    Ok(Json(ResourceMetadata {
        // A client compares this with what its person typed, so it keeps their spelling.
        resource: format!("{url}{path}"),
        authorization_servers: vec![url.to_string()],
        // Clients ask for all that is listed, and most keys lack `confirm`.
        scopes_supported: vec![resource.scope()],
        bearer_methods_supported: vec!["header".to_owned()],
    }))
}
