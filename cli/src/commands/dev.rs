//! `postern dev`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use postern_domain::config::AgentConfig;
use postern_domain::dates::{days_after, today};
use postern_domain::ids::AgentId;
use postern_domain::keys::Credential;
use postern_domain::public_url::PublicUrl;
use postern_domain::represent::schema;
use postern_platform::clock::SystemClock;
use postern_platform::{aws, logs, settings};
use postern_service::gates::Owner;
use postern_service::owner::wire::{IssuedKey, NewAdminKey, NewKey};
use postern_service::{Error, Service, http};
use serde_json::{Value, json};

use super::apply::{Options, apply};
use super::assignment;
use crate::client::Client;
use crate::config;
use crate::files::{read_text, write_private};
use crate::local::{self, DEFAULT_DATA_DIR, DevFile, LocalAws};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Where the database, the keys and `dev.json` are kept
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA_DIR)]
    data: PathBuf,
    /// The loopback port; 0 picks a free one
    #[arg(long, default_value_t = 7878)]
    port: u16,
    /// A config folder to apply at the start
    #[arg(long, value_name = "DIR")]
    config: Option<PathBuf>,
    /// A value for `${NAME}` in the config
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment, requires = "config")]
    vars: Vec<(String, String)>,
    /// Make a guest key for this agent, and print a request to try
    #[arg(long = "try", value_name = "AGENT", requires = "config")]
    try_agent: Option<AgentId>,
    /// The agent whose card is served at `/.well-known/`
    #[arg(long, value_name = "AGENT", env = settings::DEFAULT_AGENT)]
    default_agent: Option<AgentId>,
    /// Resolve and dial nothing outside loopback
    #[arg(long)]
    offline: bool,
}

pub async fn run(args: Args, output: Output) -> Result<()> {
    let vars = args.vars.into_iter().collect();
    let agents = args.config.map(|folder| config::load(&folder, &vars)).transpose()?.unwrap_or_default();
    logs::start(std::io::stderr);
    let cloud = LocalAws::start(&args.data).await?;
    // Its presence means "ready", so one left by a killed run must go.
    _ = std::fs::remove_file(DevFile::path(&args.data));

    let (listener, url) = local::listen(args.port).await?;
    let public_url: PublicUrl = url.parse()?;
    let mut settings = cloud.provision(public_url.clone()).await?;
    settings.default_agent = args.default_agent;
    let service = Service::new(settings, &aws::at_endpoint(&cloud.endpoint), Arc::new(SystemClock));
    let admin_key = admin_key(&service, &args.data).await?;
    let server = tokio::spawn(local::serve(listener, http::app(local::routes(), service)));

    let client = Client::new(public_url.clone(), admin_key.clone())?;
    apply(&client, &agents, Options::default()).await?;
    let trial = match &args.try_agent {
        Some(agent) => trial(&client, &public_url, agent, &agents).await?,
        None => "Make a key with `postern key create --agent AGENT --name NAME`.".to_owned(),
    };
    let ready = DevFile { url, admin_key, aws_endpoint: cloud.endpoint.clone() };
    ready.write(&args.data)?;
    output.either(&ready, &format!("\nPostern is running at {public_url}. Ctrl-C stops it.\n\n{trial}\n"))?;

    tokio::select! {
        stopped = server => stopped??,
        interrupted = tokio::signal::ctrl_c() => interrupted?,
    }
    Ok(std::fs::remove_file(DevFile::path(&args.data))?)
}

/// The same key from run to run, unless it has been revoked.
async fn admin_key(service: &Service, data: &Path) -> Result<Credential> {
    let path = data.join("admin.key");
    if let Ok(saved) = read_text(&path).map(|text| Credential::presented(&text)) {
        match service.admit_admin(Some(&saved)).await {
            Err(Error::Unauthenticated(_)) => {}
            admitted => return Ok(admitted.map(|_| saved)?),
        }
    }
    let new = NewAdminKey { name: "postern dev".to_owned(), read_only: false };
    let issued = service.create_admin_key(&Owner::bootstrapping(), &new).await?;
    write_private(&path, issued.key.reveal().as_bytes())?;
    Ok(issued.key)
}

async fn trial(
    client: &Client,
    url: &PublicUrl,
    agent: &AgentId,
    agents: &BTreeMap<AgentId, AgentConfig>,
) -> Result<String> {
    let proposal = agents.get(agent).filter(|config| config.enabled).and_then(trial_proposal);
    let proposal =
        proposal.with_context(|| format!("`--try {agent}` needs an enabled agent with a `[represent]` table"))?;
    let guest = NewKey { name: "Guest".to_owned(), tier: None, scopes: None };
    let issued: IssuedKey = client.post(&format!("agents/{agent}/keys"), &guest).await?;
    let (key, body) = (issued.key.reveal(), proposal.to_string().replace('\'', r"'\''"));
    Ok(format!(
        "A guest key for `{agent}`:\n\n  {key}\n\nMake a proposal:\n\n  curl {} -H 'Authorization: Bearer {key}' -d '{body}'",
        url.represent(),
    ))
}

/// The card's example, with values that the bar allows, so that it gets as far as the price.
fn trial_proposal(config: &AgentConfig) -> Option<Value> {
    let (kind, bar) = config.kinds().next()?;
    let mut proposal = schema::example(kind, bar)["arguments"].take();
    for (term, value) in proposal["terms"].as_object_mut()? {
        if let Some(allowed) = bar.allow.get(term).and_then(|values| values.first()) {
            value.clone_from(allowed);
        } else if term == kind.date_term() {
            *value = json!(today(days_after(Timestamp::now(), 120)));
        }
    }
    Some(proposal)
}
