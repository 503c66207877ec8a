//! Sends an HTTP request, and turns a refusal into an error in the server's own words.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::{RequestBuilder, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::output::inert;

/// A server's refusal: its error message and its HTTP status.
#[derive(Debug, thiserror::Error)]
#[error("{0} ({1})")]
pub struct Refused(pub String, pub reqwest::StatusCode);

/// Builds an HTTP client for `url`. It follows no redirects, so that a key is never passed on to another address.
pub fn http_client(url: &str) -> Result<reqwest::Client> {
    let client = reqwest::Client::builder().redirect(redirect::Policy::none()).timeout(Duration::from_secs(40));
    // Plain HTTP is the local stack, which needs neither a proxy nor root certificates.
    Ok(if url.starts_with("http:") { client.no_proxy().tls_certs_only([]) } else { client }.build()?)
}

/// Sends `request` and parses the JSON answer. A refusal becomes an error with the server's own message.
pub async fn send<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let response = open(request).await?;
    let url = response.url().clone();
    response.json().await.with_context(|| format!("`{url}` did not answer with the JSON expected"))
}

pub async fn open(request: RequestBuilder) -> Result<reqwest::Response> {
    let response = request.send().await.context("cannot reach the server; is it running, and is the URL right?")?;
    let (status, url) = (response.status(), response.url().clone());
    if status.is_success() {
        return Ok(response);
    }
    let body: Value = response.json().await.unwrap_or_default();
    match body["error"].as_str().or(body["error"]["message"].as_str()) {
        Some(error) => bail!(Refused(inert(error), status)),
        None => bail!("`{url}` answered {status}; check the URL"),
    }
}
