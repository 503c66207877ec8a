//! The commands for signing people in: `postern login`, `logout`, `token` and `owner invite`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::routing::get;
use postern_api::access::{Invitation, NewInvitation};
use postern_domain::access::oidc::{Attempt, Endpoints, discovery_url};
use postern_domain::base::invalid::filled;
use postern_domain::base::public_url::PublicUrl;
use postern_platform::runtime::clock::SystemClock;
use serde::Deserialize;
use serde_json::json;
use tokio::net::TcpListener;

use crate::client::Client;
use crate::http::{http_client, send};
use crate::local::{self, DEFAULT_DATA_DIR, DevFile, LocalIssuer};
use crate::login::Login;
use crate::output::{Output, inert};

/// The ports where `login` waits for the browser. They are fixed, as an issuer redirects only to registered URLs.
const CALLBACK_PORTS: [u16; 3] = [7879, 7880, 7881];

#[derive(clap::Args)]
pub struct LoginArgs {
    /// The deployment's URL
    url: PublicUrl,
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

#[derive(clap::Args)]
pub struct TokenArgs {
    /// A subject, or an email address
    user: String,
    /// The local stack's data folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA_DIR)]
    data: PathBuf,
    /// Print a link that signs a browser in, once
    #[arg(long)]
    link: bool,
}

#[derive(clap::Subcommand)]
pub enum OwnerCommand {
    /// Have Cognito mail someone a temporary password
    Invite { email: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignIn {
    issuer: String,
    client_id: Option<String>,
}

pub async fn login(LoginArgs { url, no_browser }: LoginArgs, output: Output) -> Result<()> {
    let fetch = |url: String| anyhow::Ok(http_client(&url)?.get(url));
    let SignIn { issuer, client_id } = send(fetch(format!("{url}/api/owner/v1/sign-in"))?).await?;
    let client = client_id.context("this deployment names no OIDC client; set its `Audience`")?;
    let endpoints: Endpoints =
        send(fetch(discovery_url(&issuer))?).await.context("cannot read the issuer's settings")?;

    let listener = listen().await?;
    let redirect = format!("http://localhost:{}/callback", listener.local_addr()?.port());
    let attempt = Attempt::new(client.clone(), redirect, postern_platform::random());
    let address = attempt.url(&endpoints);
    eprintln!("Sign in at:\n\n  {address}\n");
    if !no_browser && matches!(address.scheme(), "http" | "https") {
        _ = open::that_detached(address.as_str());
    }
    let code = tokio::time::timeout(Duration::from_mins(10), receive_code(listener, attempt.state()));
    let code = code.await.context("nobody signed in for ten minutes; run it again")??;

    let claims = Login::finish(url.to_string(), client, endpoints, attempt.exchange_body(&code)).await?.claims();
    let who = inert(claims["email"].as_str().or(claims["sub"].as_str()).unwrap_or_default());
    let data = json!({"url": url.to_string(), "subject": claims["sub"], "email": claims["email"]});
    Ok(output.either(&data, &format!("Signed in to {url} as {who}."))?)
}

async fn listen() -> Result<TcpListener> {
    for port in CALLBACK_PORTS {
        if let Ok((listener, _)) = local::listen(port).await {
            return Ok(listener);
        }
    }
    bail!("the ports {CALLBACK_PORTS:?} are all in use; free one of them")
}

async fn receive_code(listener: TcpListener, state: String) -> Result<String> {
    let (report, mut reports) = tokio::sync::mpsc::channel(1);
    let callback = async move |Query(query): Query<HashMap<String, String>>| {
        if query.get("state") != Some(&state) {
            return (StatusCode::BAD_REQUEST, "This is not the sign-in that the terminal waits for.");
        }
        _ = report.try_send(query);
        (StatusCode::OK, "You can close this tab, and go back to the terminal.")
    };
    tokio::spawn(local::serve(listener, Router::new().route("/callback", get(callback))));
    let mut answer = reports.recv().await.context("the browser's answer was lost")?;
    let why = answer.remove("error_description").or(answer.remove("error")).unwrap_or_default();
    answer.remove("code").with_context(|| format!("the issuer refused: {}", inert(&why)))
}

pub async fn logout(output: Output) -> Result<()> {
    if let Ok(Some(login)) = Login::read()
        && let Err(error) = login.revoke().await
    {
        eprintln!("warning: the issuer did not revoke the sign-in: {error:#}");
    }
    let text = if Login::forget()? { "Signed out." } else { "Nobody was signed in." };
    Ok(output.either(&json!({"success": true}), text)?)
}

pub fn token(TokenArgs { user, data, link }: &TokenArgs, output: Output) -> Result<()> {
    filled(254, "USER", user)?;
    let stack =
        DevFile::read(data).context("the local stack is not running; start `postern dev`, or pass its `--data`")?;
    let issuer = LocalIssuer::open(data, &stack.url, Arc::new(SystemClock))?;
    let (name, text) = if *link { ("link", issuer.link(user.trim())?) } else { ("token", issuer.token(user.trim())?) };
    Ok(output.either(&json!({name: text}), &text)?)
}

pub async fn owner(OwnerCommand::Invite { email }: OwnerCommand, output: Output) -> Result<()> {
    let invitation: Invitation = Client::from_env().await?.post("invitations", &NewInvitation { email }).await?;
    let done = if invitation.sent { "has been invited" } else { "can sign in already" };
    let text = format!("{} {done}. To let them answer for an agent, add them to its `owners`.", invitation.email);
    Ok(output.either(&invitation, &text)?)
}
