//! Walks from an agent's MCP URL to its token endpoint, as an assistant that is given only that URL would.

use anyhow::{Context, Result, ensure};
use postern_api::oauth::ResourceMetadata;
use serde_json::Value;

use crate::http::{http_client, send};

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
    Ok(format!("its metadata leads from {mcp_url} to a token endpoint"))
}

/// A base path is no fault, since keys work there.
pub fn warning(a2a_url: &str) -> Option<&'static str> {
    let path = url::Url::parse(a2a_url).ok()?.path().to_owned();
    (!path.starts_with("/a2a/p/")).then_some(
        "an assistant will not find it, as it looks at the host's root; use a custom domain with no base path",
    )
}

#[cfg(test)]
mod tests {
    use super::warning;

    #[test]
    fn only_a_base_path_gets_the_warning() {
        assert_eq!(warning("https://door.example/a2a/p/ada"), None);
        assert!(warning("https://door.example/live/a2a/p/ada").is_some());
    }
}
