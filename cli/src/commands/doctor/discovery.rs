//! Walks from an agent's MCP URL to its token endpoint, as an assistant that is given only that URL would.

use anyhow::{Context, Result, ensure};
use postern_api::oauth::ResourceMetadata;
use serde_json::Value;

use crate::http::{http_client, send};

/// A base path is no fault, since keys work there. The detail then says that an assistant will not find its way.
pub async fn follow(a2a_url: &str) -> Result<String> {
    let (base, agent) = a2a_url.rsplit_once("/a2a/p/").context("the card has no address")?;
    let (client, mcp_url) = (http_client(base)?, format!("{base}/mcp/p/{agent}"));
    let resource: ResourceMetadata =
        send(client.get(format!("{base}/.well-known/oauth-protected-resource/mcp/p/{agent}"))).await?;
    ensure!(resource.resource == mcp_url, "the metadata is for `{}`, and not `{mcp_url}`", resource.resource);
    let server: Value = send(client.get(format!("{base}/.well-known/oauth-authorization-server"))).await?;
    ensure!(server["issuer"] == base, "the issuer is {}, and not `{base}`", server["issuer"]);
    let token_url = server["token_endpoint"].as_str().unwrap_or_default();
    let refusal: Value = client.post(token_url).body("grant_type=client_credentials").send().await?.json().await?;
    ensure!(refusal["error"] == "invalid_client", "`{token_url}` does not answer as a token endpoint");
    Ok(if url::Url::parse(base)?.path() == "/" {
        format!("an assistant can find its way from {mcp_url}")
    } else {
        "it answers, but an assistant will NOT find it, as it looks at the host's root; use a custom domain with no base path"
            .to_owned()
    })
}
