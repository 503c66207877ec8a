//! The local stack: the functions' own routers on one loopback port, in front of a stand-in for AWS.

mod aws;
mod gateway;
mod issuer;
mod jobs;
mod kms;
mod messaging;
mod sample_api;
mod tables;

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use axum::Router;
use postern_domain::access::Credential;
use postern_domain::base::digest::Digest;
use postern_http::document::Document;
use postern_http::routes::{self, Routes, Served};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::net::TcpListener;

use crate::files::{read_text, write_private};

pub use aws::LocalAws;
pub(crate) use gateway::remap_headers;
pub use issuer::{LOCAL_OWNER, LocalIssuer};
pub use jobs::JobQueue;
pub(crate) use sample_api::sample_api;
pub(crate) use tables::arn;
pub use tables::{STACK, URL_TAG};

pub(crate) const DEFAULT_DATA_DIR: &str = ".postern";

type DeclareRoutes<R> = fn(&mut R);

/// Lists each function that serves HTTP: its name, and the `routes` function that declares its routes.
fn declarations<R: Routes>() -> [(&'static str, DeclareRoutes<R>); 8] {
    [
        ("auction", postern_auction::routes),
        ("card", postern_card::routes),
        ("debate", postern_debate::routes),
        ("mcp", postern_mcp::routes),
        ("message", postern_message::routes),
        ("oauth", postern_oauth::routes),
        ("owner", postern_owner::routes),
        ("represent", postern_represent::routes),
    ]
}

pub fn functions() -> [(&'static str, routes::Router); 8] {
    declarations().map(|(name, routes)| (name, Served::router(routes)))
}

/// The API of all the functions, as `docs/openapi.json` has it.
pub fn openapi() -> Value {
    Document::of(declarations().map(|(_, routes)| routes))
}

/// Merges all the functions' routes into one router. On AWS, API Gateway does this.
pub fn routes() -> routes::Router {
    functions().into_iter().fold(Router::new(), |all, (_, routes)| all.merge(routes))
}

/// A listener on loopback, with its URL. Port 0 picks a free one.
pub async fn listen(port: u16) -> Result<(TcpListener, String)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {port}; choose another with `--port`"))?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}

pub async fn serve(listener: TcpListener, router: Router) -> std::io::Result<()> {
    use axum::serve::ListenerExt;
    let router = router.layer(axum::middleware::from_fn(gateway::finish_regardless));
    // Nagle's algorithm would hold some replies back for 40 ms.
    axum::serve(listener.tap_io(|connection| _ = connection.set_nodelay(true)), router).await
}

/// Reads the key file `name`, first creating it with 32 random bytes if it does not exist.
fn key_file(data: &Path, name: &str) -> Result<Vec<u8>> {
    let path = data.join(name);
    if !path.exists() {
        write_private(&path, &Digest::of(postern_platform::random()).0)?;
    }
    Ok(std::fs::read(&path)?)
}

/// The contents of `dev.json`, which `postern dev` writes once it is ready, to tell other commands how to reach it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DevFile {
    pub url: String,
    pub admin_key: Credential,
    pub aws_endpoint: String,
}

impl DevFile {
    pub fn path(data: &Path) -> PathBuf {
        data.join("dev.json")
    }

    pub fn read(data: &Path) -> Result<Self> {
        Ok(serde_json::from_str(&read_text(&Self::path(data))?)?)
    }

    pub(crate) fn write(&self, data: &Path) -> Result<()> {
        write_private(&Self::path(data), &serde_json::to_vec_pretty(self)?)
    }
}
