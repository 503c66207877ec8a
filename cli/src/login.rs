//! Keeps the tokens of the last `postern login` in the user's config folder, and renews them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use postern_domain::access::Credential;
use postern_domain::access::oidc::{self, Endpoints, Tokens};
use postern_domain::base::jws::Jws;
use postern_platform::runtime::env::optional;
use postern_platform::upstream::key_sets::decoded;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::files::{read_text, write_private};
use crate::http::{http_client, open, send};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    format: u32,
    pub url: String,
    client: String,
    token_endpoint: Url,
    revocation_endpoint: Option<Url>,
    tokens: Tokens,
}

fn path() -> Option<PathBuf> {
    let folder = optional("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".config")));
    Some(folder?.join("postern").join("login.json"))
}

async fn ask_for_tokens(endpoint: &Url, form: String) -> Result<Tokens> {
    send(
        http_client(endpoint.as_str())?
            .post(endpoint.clone())
            .header("content-type", postern_domain::tools::FORM)
            .body(form),
    )
    .await
}

impl Login {
    /// Exchanges a code for tokens, and keeps them.
    pub async fn finish(url: String, client: String, endpoints: Endpoints, exchange: String) -> Result<Self> {
        let Endpoints { token_endpoint, revocation_endpoint, .. } = endpoints;
        let tokens = ask_for_tokens(&token_endpoint, exchange).await.context("the issuer gave no token")?;
        let login = Self { format: FORMAT, url, client, token_endpoint, revocation_endpoint, tokens };
        login.write().map(|()| login)
    }

    pub fn read() -> Result<Option<Self>> {
        let Some(path) = path().filter(|path| path.exists()) else { return Ok(None) };
        let login = serde_json::from_str(&read_text(&path)?).ok().filter(|login: &Self| login.format == FORMAT);
        login.map(Some).with_context(|| format!("cannot read `{}`; run `postern logout`", path.display()))
    }

    /// Revokes the refresh token at its issuer, if the issuer offers that.
    pub async fn revoke(self) -> Result<()> {
        let Some((url, token)) = self.revocation_endpoint.zip(self.tokens.refresh_token) else { return Ok(()) };
        let request = http_client(url.as_str())?.post(url).header("content-type", postern_domain::tools::FORM);
        open(request.body(oidc::revocation_body(&self.client, &token))).await.map(drop)
    }

    /// Deletes the saved login, and returns whether there was one.
    pub fn forget() -> Result<bool> {
        Ok(path().filter(|path| path.exists()).map(std::fs::remove_file).transpose()?.is_some())
    }

    fn write(&self) -> Result<()> {
        let path = path().context("there is no home folder; set XDG_CONFIG_HOME")?;
        path.parent().map(std::fs::create_dir_all).transpose()?;
        write_private(&path, &serde_json::to_vec_pretty(self)?)
    }

    /// Returns the ID token's claims without checking its signature. Only the deployment needs to trust them.
    pub fn claims(&self) -> Value {
        Jws::from_compact(self.tokens.id_token.reveal()).ok().and_then(|jws| decoded(&jws.payload)).unwrap_or_default()
    }

    /// Returns the ID token, after renewing it if it has less than a minute left.
    pub async fn token(mut self) -> Result<Credential> {
        if self.claims()["exp"].as_i64() < Some(Timestamp::now().as_second() + 60) {
            let ended = format!("your sign-in has ended; run `postern login {}`, or `postern logout`", self.url);
            let refresh = self.tokens.refresh_token.context(ended.clone())?;
            self.tokens = ask_for_tokens(&self.token_endpoint, oidc::refresh_body(&self.client, &refresh))
                .await
                .context(ended)?;
            self.tokens.refresh_token.get_or_insert(refresh);
            self.write()?;
        }
        Ok(self.tokens.id_token)
    }
}
